"""The bot's settings, from a TOML file and the environment. The environment wins."""

import os
import tomllib
from collections.abc import Mapping
from math import inf
from pathlib import Path
from typing import NamedTuple, Self

from jtriage import paths
from jtriage.forums.errors import SettingsError

#: `url` under `[discourse]` in the file is JTRIAGE_DISCOURSE_URL in the environment.
NAMES = {
    "discourse": ("url", "api_key", "user", "webhook_secret", "upload_hosts"),
    "github": ("url", "token", "user", "repo", "upload_hosts"),
    "bot": ("per_topic", "per_hour", "poll_seconds", "settle_seconds", "ignore_users"),
}

Settings = Mapping[str, str]


class Policy(NamedTuple):
    post: bool = False
    require_approval: bool = False
    per_topic: int = 5
    per_hour: int = 60  # on each site
    poll_seconds: int = 20
    #: How long a forum may still be at work on a request that it did not answer.
    settle_seconds: int = 10
    ignore_users: frozenset[str] = frozenset()

    @classmethod
    def load(cls, settings: Settings, *, post: bool, require_approval: bool) -> Self:
        default = cls()
        return cls(
            post,
            require_approval,
            per_topic=_number(settings, "JTRIAGE_BOT_PER_TOPIC", default.per_topic),
            per_hour=_number(settings, "JTRIAGE_BOT_PER_HOUR", default.per_hour),
            poll_seconds=_number(settings, "JTRIAGE_BOT_POLL_SECONDS", default.poll_seconds, 1, 86_400),
            settle_seconds=_number(settings, "JTRIAGE_BOT_SETTLE_SECONDS", default.settle_seconds, 0, 3600),
            ignore_users=frozenset(name.lower() for name in listed(settings, "JTRIAGE_BOT_IGNORE_USERS")),
        )


def load(file: Path | None = None) -> Settings:
    """By their names in the environment. A file that was asked for must exist."""
    if file is None and (named := os.environ.get("JTRIAGE_BOT_CONFIG")):
        file = Path(named)
    default = paths.home() / "bot.toml"
    settings = _read(file or default) if file or default.is_file() else {}
    names = (_variable(section, name) for section, names in NAMES.items() for name in names)
    return settings | {name: os.environ[name] for name in names if os.environ.get(name)}


def listed(settings: Settings, name: str) -> list[str]:
    return list(dict.fromkeys(settings.get(name, "").replace(",", " ").split()))


def _variable(section: str, name: str) -> str:
    return f"JTRIAGE_{section}_{name}".upper()


def _read(file: Path) -> dict[str, str]:
    try:
        sections = tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{file}: {error.strerror}") from None
    except ValueError as error:
        raise SettingsError(f"{file}: not valid TOML in UTF-8 ({error})") from None
    settings = {}
    for section, values in sections.items():
        if section not in NAMES or not isinstance(values, dict):
            raise SettingsError(f"{file}: settings go under [discourse], [github] or [bot]")
        if not values.keys() <= set(NAMES[section]):
            raise SettingsError(f"{file}: [{section}] takes only {', '.join(NAMES[section])}")
        for name, value in values.items():
            items = value if isinstance(value, list) else [value]
            settings[_variable(section, name)] = ",".join(map(str, items))
    return settings


def _number(settings: Settings, name: str, default: int, least: int = 0, most: float = inf) -> int:
    try:
        number = int(settings.get(name, default))
    except ValueError:
        raise SettingsError(f"{name} must be a whole number") from None
    if not least <= number <= most:
        raise SettingsError(
            f"{name} must be " + (f"at least {least}" if number < least else f"at most {most}")
        )
    return number
