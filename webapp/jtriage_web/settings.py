"""What the operator may set in the environment. docs/web.md describes each variable."""

import os
import secrets
from datetime import timedelta
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import NamedTuple, cast

from flask import current_app
from limits import parse_many

from jtriage import paths
from jtriage.kb.shares import LIFETIME
from jtriage.model.errors import JtriageError

Network = IPv4Network | IPv6Network

_KEY_BYTES = 32
_MOST_SHARE_DAYS = 3650


class Settings(NamedTuple):
    admin_token: str | None
    secret_key: str
    trusted_proxies: tuple[Network, ...]
    rate_limit: str
    write_limit: str
    share_lifetime: timedelta


def load_settings() -> Settings:
    return Settings(
        admin_token=_read("JTRIAGE_ADMIN_TOKEN") or None,
        trusted_proxies=_networks("JTRIAGE_TRUSTED_PROXY"),
        rate_limit=_limit("JTRIAGE_RATE_LIMIT", "20000/minute"),
        write_limit=_limit("JTRIAGE_WRITE_LIMIT", "600/minute"),
        share_lifetime=_days("JTRIAGE_SHARE_DAYS", LIFETIME),
        secret_key=_read("JTRIAGE_SECRET_KEY") or _kept_key(),
    )


def current_settings() -> Settings:
    return cast(Settings, current_app.extensions["settings"])


def _read(name: str) -> str:
    return os.environ.get(name, "").strip()


def _networks(name: str) -> tuple[Network, ...]:
    try:
        return tuple(ip_network(part, strict=False) for part in _read(name).replace(",", " ").split())
    except ValueError:
        raise JtriageError(f"{name}: give addresses or networks, such as 127.0.0.1,10.0.0.0/8") from None


def _limit(name: str, default: str) -> str:
    limit = _read(name) or default
    try:
        parse_many(limit)
    except ValueError:
        raise JtriageError(f"{name}: give a rate, such as 600/minute") from None
    return limit


def _days(name: str, default: timedelta) -> timedelta:
    days = _read(name) or str(default.days)
    if not (days.isdecimal() and 1 <= int(days) <= _MOST_SHARE_DAYS):
        raise JtriageError(f"{name}: give a number of days from 1 to {_MOST_SHARE_DAYS}")
    return timedelta(days=int(days))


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
