"""The rules in force: the bundled ones, with the user's own laid over them.

No scan parses TOML twice. A wheel carries the bundled rules as JSON, written when it is built. A checkout's
rules and the user's own are kept as JSON in the cache folder for as long as their files stay the same.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

import msgspec

from jtriage import __version__, paths
from jtriage.atomic import replace_file
from jtriage.rules.prefilter import PhraseBook
from jtriage.rules.records import KEYED_TABLES, YOURS, Bundle, Herring, Rule, Sign

PREBUILT = "rules.json"
ALWAYS = ""  # the phrase of a match that needs none
Stamp = tuple[str, ...]
_T = TypeVar("_T")


class Entry(msgspec.Struct, frozen=True):
    owner: Rule | Herring
    place: int  # of the match in its file
    match: Sign


class Rulebook:
    def __init__(self, *layers: Bundle) -> None:
        """Later layers replace what earlier ones have under the same id."""
        self._layers = layers
        self.rules = _merged(layer.rules for layer in layers)
        self.herrings = _merged(layer.herrings for layer in layers)
        self.questions = _merged(layer.questions for layer in layers)
        self.tables = _merged(layer.tables for layer in layers)
        self.phrase_book = PhraseBook(
            _merged(layer.phrases for layer in layers), _merged(layer.outlines for layer in layers)
        )
        self.problems = tuple(problem for layer in layers for problem in layer.problems)
        self._aliases = {alias: rule for rule in self.rules.values() for alias in rule.aliases}
        owners: list[Rule | Herring] = [*self.rules.values(), *self.herrings.values()]
        self._entries = [
            Entry(owner, place, match) for owner in owners for place, match in enumerate(owner.matches)
        ]
        self._by_phrase: dict[tuple[str, str], list[int]] = {}
        for number, entry in enumerate(self._entries):
            for phrase in entry.match.cues or (ALWAYS,):
                self._by_phrase.setdefault((entry.match.event, phrase), []).append(number)

    def entries_for(self, kind: str, phrases: Iterable[str]) -> list[Entry]:
        """The matches on this kind of event that can hold in a run with these phrases, in a fixed order."""
        found = {number for each in (ALWAYS, *phrases) for number in self._by_phrase.get((kind, each), ())}
        return [self._entries[number] for number in sorted(found)]

    def resolve(self, cause: str) -> Rule | None:
        """The rule with this id, present or former."""
        return self.rules.get(cause) or self._aliases.get(cause)

    def extended(self, layer: Bundle) -> "Rulebook":
        return Rulebook(*self._layers, layer)


def _merged(tables: Iterable[dict[str, _T]]) -> dict[str, _T]:
    merged: dict[str, _T] = {}
    for table in tables:
        merged |= table
    return merged


def load_rulebook() -> Rulebook:
    """Cheap to call for each scan; a running server sees an edited rule at once."""
    folder = paths.user_rules()
    stamp = _stamp_of(folder)
    return _with_user_rules(folder, stamp) if stamp else bundled_rulebook()


@cache
def bundled_rulebook() -> Rulebook:
    folder = paths.bundled("rules")
    if (prebuilt := folder / PREBUILT).is_file():
        return Rulebook(msgspec.json.decode(prebuilt.read_bytes(), type=Bundle))
    return Rulebook(_cached(folder, _stamp_of(folder, KEYED_TABLES), bundled=True))


@lru_cache(maxsize=1)
def _with_user_rules(folder: Path, stamp: Stamp) -> Rulebook:
    return bundled_rulebook().extended(_cached(folder, stamp, bundled=False))


def _stamp_of(folder: Path, skipped: tuple[str, ...] = ()) -> Stamp:
    """Changes when a rule file is added, removed or edited. Empty for a folder with none."""
    marks = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in skipped]
        for name in names:
            if name.endswith(".toml"):
                with suppress(OSError):
                    stat = Path(parent, name).stat()
                    marks.append(f"{parent!a} {name!a} {stat.st_mtime_ns} {stat.st_size} {__version__}")
    return tuple(sorted(marks))


def _cached(folder: Path, stamp: Stamp, *, bundled: bool) -> Bundle:
    """A damaged cache, or a read-only or full data folder, only makes a scan slower."""
    file = paths.caches() / ("bundled-rules.json" if bundled else "user-rules.json")
    with suppress(OSError, ValueError, msgspec.DecodeError):
        kept_for, kept = msgspec.json.decode(file.read_bytes(), type=tuple[Stamp, Bundle])
        if kept_for == stamp:
            return kept
    from jtriage.rules.rule_files import read_bundled, read_folder

    bundle = read_bundled(folder) if bundled else read_folder(folder, YOURS)
    if not bundle.problems:
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            replace_file(file, msgspec.json.encode((stamp, bundle)))
    return bundle
