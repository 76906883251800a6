"""The bot's settings, from a TOML file and the environment. The environment wins."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import msgspec

from jtriage import paths
from jtriage.configuration import SettingsError, read_settings, split_words, within
from jtriage.forums.discourse import DiscourseSettings
from jtriage.forums.gitea import GiteaSettings
from jtriage.forums.github import GitHubSettings
from jtriage.kb.ids import UnknownNameError, known_cause
from jtriage.model.errors import system_reason
from jtriage.model.language import Text

Settings = Mapping[str, str]
_Section = Literal["discourse", "github", "gitea", "bot"]

_NOT_TOML = Text("not valid TOML in UTF-8 ({why})", "不是有效的 UTF-8 TOML 文件（{why}）")
_NO_SECTION = Text(
    "settings go under [discourse], [github], [gitea] or [bot]",
    "设置项要写在 [discourse]、[github]、[gitea] 或 [bot] 下面",
)
_UNKNOWN = Text("[{section}] takes only {names}", "[{section}] 下面只能写 {names}")


class Policy(NamedTuple):
    post: bool = False
    require_approval: bool = False
    per_topic: Annotated[int, within(0)] = 5
    per_hour: Annotated[int, within(0)] = 60  # on each site
    poll_seconds: Annotated[int, within(1, 86_400)] = 20
    #: How long a forum may still be at work on a request that it did not answer.
    settle_seconds: Annotated[int, within(0, 3600)] = 10
    ignore_users: Annotated[frozenset[str], lambda names: frozenset(split_words(names.lower()))] = frozenset()
    short_answers: bool = True  # to a question with no log
    #: Beside those muted in the database, for a run that keeps none.
    mute: Annotated[frozenset[str], lambda names: frozenset(split_words(names))] = frozenset()

    @classmethod
    def load(cls, settings: Settings, *, post: bool, require_approval: bool) -> Self:
        policy = read_settings(cls, "JTRIAGE_BOT_", settings)
        try:
            mute = frozenset(map(known_cause, policy.mute))
        except UnknownNameError as error:
            raise SettingsError(error.text).about("JTRIAGE_BOT_MUTE") from None
        return policy._replace(post=post, require_approval=require_approval, mute=mute)


#: `url` under `[discourse]` in the file is JTRIAGE_DISCOURSE_URL in the environment.
NAMES = {
    "discourse": tuple(DiscourseSettings.__annotations__),
    "github": tuple(GitHubSettings.__annotations__),
    "gitea": tuple(GiteaSettings.__annotations__),
    "bot": tuple(name for name in Policy._fields if name not in ("post", "require_approval")),  # flags only
}


def load(file: Path | None = None) -> Settings:
    """By their names in the environment. A file that was asked for must exist."""
    if file is None and (named := os.environ.get("JTRIAGE_BOT_CONFIG")):
        file = Path(named)
    default = paths.home() / "bot.toml"
    settings = _read(file or default) if file or default.is_file() else {}
    names = (_variable(section, name) for section, names in NAMES.items() for name in names)
    return settings | {name: os.environ[name] for name in names if os.environ.get(name)}


def _variable(section: str, name: str) -> str:
    return f"JTRIAGE_{section}_{name}".upper()


def _read(file: Path) -> dict[str, str]:
    """As the environment would hold them, so that both take the same values."""
    try:
        document = tomllib.loads(file.read_text("utf-8-sig"))
        sections = msgspec.convert(document, dict[_Section, dict[str, Any]])
    except OSError as error:
        raise SettingsError(system_reason(error)).about(file) from None
    except msgspec.ValidationError:
        raise SettingsError(_NO_SECTION).about(file) from None
    except ValueError as error:
        raise SettingsError(_NOT_TOML.filled(why=error)).about(file) from None
    for section, values in sections.items():
        if not values.keys() <= set(NAMES[section]):
            raise SettingsError(_UNKNOWN.filled(section=section, names=", ".join(NAMES[section]))).about(file)
    return {
        _variable(section, name): ",".join(map(str, value if isinstance(value, list) else [value]))
        for section, values in sections.items()
        for name, value in values.items()
    }
