"""The recipes in rules/trials/, and the record of each beside it. docs/trials.md describes both."""

import hashlib
import tomllib
from pathlib import Path

import msgspec
from msgspec import Struct

from jtriage.rules.records import RemedyRule

FOLDER = Path(__file__).parents[2] / "rules" / "trials"


class Recipe(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    result: str
    program: str = ""
    setup: str = ""
    run: str = "python main.py"
    edit: tuple[tuple[str, str], ...] = ()
    apply: str = ""
    fill: dict[str, str] = {}
    tools: dict[str, tuple[str | None, ...]] = {}
    online: bool = False
    stops: str = ""
    stand_in: str = ""


class Trial(Struct, frozen=True):
    id: str
    cause: str
    recipe: Recipe

    def digest(self, remedy: RemedyRule) -> str:
        """The words count wherever the recipe, and not a command alone, carries them out."""
        in_words = self.recipe.edit or self.recipe.apply or not (remedy.command or remedy.env)
        words = remedy.text.en.replace("`", "") if in_words else None
        parts = self.recipe, remedy.command, remedy.env, words
        return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:12]


class Outcome(Struct, frozen=True, omit_defaults=True, kw_only=True):
    trial: str
    digest: str
    problem: str = ""  # empty if it passed
    command: str | None = None  # as jtriage showed it
    stops: str = ""
    stand_in: str = ""
    before: str = ""
    after: str = ""


def all_trials() -> list[Trial]:
    return [
        Trial(name, path.stem, msgspec.convert(recipe, Recipe))
        for path in sorted(FOLDER.glob("*.toml"))
        for name, recipe in tomllib.loads(path.read_text("utf-8")).items()
    ]


def outcomes(cause: str) -> dict[str, Outcome]:
    path = FOLDER / f"{cause}.jsonl"
    lines = path.read_bytes() if path.exists() else b""
    return {each.trial: each for each in msgspec.json.Decoder(Outcome).decode_lines(lines)}


def keep(cause: str, outcome: Outcome) -> None:
    """The outcomes of recipes that are gone go too."""
    kept = outcomes(cause) | {outcome.trial: outcome}
    names = tomllib.loads((FOLDER / f"{cause}.toml").read_text("utf-8"))
    lines = msgspec.json.Encoder().encode_lines([kept[name] for name in names if name in kept])
    (FOLDER / f"{cause}.jsonl").write_bytes(lines)
