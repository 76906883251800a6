"""What the operator may set in the environment. docs/web.md describes each variable."""

import os
import secrets
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated, NamedTuple, cast

from flask import current_app
from limits import parse_many

from jtriage import paths
from jtriage.configuration import advised, read_settings, split_words, within
from jtriage.kb.shares import LIFETIME
from jtriage.model.language import Text

Network = IPv4Network | IPv6Network

_KEY_BYTES = 32
_BAD_RATE = Text("give a rate, such as 600/minute", "请填写频率，例如 600/minute")
_BAD_NETWORKS = Text(
    "give addresses or networks, such as 127.0.0.1,10.0.0.0/8", "请填写地址或网段，例如 127.0.0.1,10.0.0.0/8"
)


def _networks(text: str) -> tuple[Network, ...]:
    return tuple(ip_network(part, strict=False) for part in split_words(text))


def _rate(text: str) -> str:
    parse_many(text)
    return text


class WebSettings(NamedTuple):
    admin_token: str | None = None
    secret_key: str = ""
    trusted_proxy: Annotated[tuple[Network, ...], _networks, advised(_BAD_NETWORKS)] = ()
    rate_limit: Annotated[str, _rate, advised(_BAD_RATE)] = "20000/minute"
    write_limit: Annotated[str, _rate, advised(_BAD_RATE)] = "600/minute"
    share_days: Annotated[int, within(1, 3650)] = LIFETIME.days
    workers: Annotated[int, within(0, 256)] = 0


def load_settings(*, default_workers: int = 0) -> WebSettings:
    settings = read_settings(WebSettings, "JTRIAGE_", os.environ)
    if not os.environ.get("JTRIAGE_WORKERS", "").strip():
        settings = settings._replace(workers=default_workers)
    return settings._replace(secret_key=settings.secret_key or _kept_key())


def current_settings() -> WebSettings:
    return cast(WebSettings, current_app.extensions["settings"])


def _kept_key() -> str:
    """A key that outlives a restart, so that open pages go on working; a new one if it cannot be kept."""
    path, new = paths.home() / "web-secret-key", secrets.token_hex(_KEY_BYTES)
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
        if len(path.read_bytes()) < len(new):
            path.write_text(new, "ascii")
        return path.read_text("ascii", errors="ignore").strip() or new
    except OSError:
        return new
