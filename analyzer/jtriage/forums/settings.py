"""Where the forums are and how to sign in, from the environment or any mapping like it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import httpx

from jtriage.forums.errors import SettingsError

GITHUB_API = "https://api.github.com"


@dataclass(frozen=True)
class DiscourseSettings:
    url: str
    api_key: str | None = field(default=None, repr=False)
    user: str | None = None

    @classmethod
    def load(cls, url: str | None = None, source: Mapping[str, str] = os.environ) -> Self:
        """The configured forum, or the one at `url`. The key goes only to the configured one."""
        configured = source.get("JTRIAGE_DISCOURSE_URL", "").strip()
        home = base_url(configured, "JTRIAGE_DISCOURSE_URL") if configured else None
        if url is not None and (other := base_url(url, "the forum's address")) != home:
            return cls(other)
        if home is None:
            raise SettingsError("no forum is configured; set JTRIAGE_DISCOURSE_URL")
        key = _header_value(source, "JTRIAGE_DISCOURSE_API_KEY")
        return cls(home, key, _header_value(source, "JTRIAGE_DISCOURSE_USER"))

    @property
    def credentials(self) -> dict[str, str]:
        """As request headers."""
        if not self.api_key:
            return {}
        return {"Api-Key": self.api_key} | ({"Api-Username": self.user} if self.user else {})


@dataclass(frozen=True)
class GitHubSettings:
    url: str  # of the API
    token: str | None = field(default=None, repr=False)

    @classmethod
    def load(cls, source: Mapping[str, str] = os.environ) -> Self:
        url = source.get("JTRIAGE_GITHUB_URL", "").strip() or GITHUB_API
        return cls(base_url(url, "JTRIAGE_GITHUB_URL"), _header_value(source, "JTRIAGE_GITHUB_TOKEN"))


def base_url(text: str, name: str) -> str:
    """A site's address without its last slash. Errors do not quote it, since it may hold a password."""
    try:
        url = httpx.URL(text)
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise SettingsError(f"{name} is not an http:// or https:// address")
    if url.userinfo or url.query or url.fragment:
        raise SettingsError(f"{name} must not hold a user name, a password, a query or a fragment")
    return str(url).rstrip("/")


def _header_value(source: Mapping[str, str], name: str) -> str | None:
    """An HTTP library would quote a value that it cannot send in its error."""
    value = source.get(name, "").strip()
    if not value.isprintable():
        raise SettingsError(f"{name} holds a line break or a control character")
    return value or None
