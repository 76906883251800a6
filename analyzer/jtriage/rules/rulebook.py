"""The rules in force: the bundled ones, with the user's own laid over them."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from jtriage import paths
from jtriage.rules import bundles
from jtriage.rules.building import build_herring, build_question, build_rule
from jtriage.rules.fields import TEXT_FIELDS
from jtriage.rules.phrases import PhraseBook
from jtriage.rules.records import Herring, Match, Rule

ALWAYS = ""  # the phrase of a match that needs none


class Entry(NamedTuple):
    place: int  # in the rulebook, which keeps the order of results fixed
    owner: Rule | Herring
    match: Match


class Rulebook:
    def __init__(self, *layers: dict[str, Any]) -> None:
        """Later layers replace what earlier ones have under the same id."""
        self._layers = layers

        def merged(section: str) -> dict[str, Any]:
            return {name: data for layer in layers for name, data in layer[section].items()}

        self.rules = {name: build_rule(name, data) for name, data in merged("rules").items()}
        self.herrings = {name: build_herring(name, data) for name, data in merged("herrings").items()}
        self.questions = {name: build_question(name, data) for name, data in merged("questions").items()}
        self.tables = merged("tables")
        self.phrase_book = PhraseBook(merged("phrases"))
        self.problems = tuple(problem for layer in layers for problem in layer["problems"])
        self._aliases = {alias: rule for rule in self.rules.values() for alias in rule.aliases}
        self._entries: dict[str, dict[str, list[Entry]]] = {kind: {} for kind in TEXT_FIELDS}
        owners: list[Rule | Herring] = [*self.rules.values(), *self.herrings.values()]
        matches = [(owner, match) for owner in owners for match in owner.matches]
        for place, (owner, match) in enumerate(matches):
            for phrase in self._best_phrases(match) or [ALWAYS]:
                self._entries[match.test["event"]].setdefault(phrase, []).append(Entry(place, owner, match))

    def _best_phrases(self, match: Match) -> list[str]:
        test = match.test
        choices = [
            self.phrase_book.by_pattern[test[field]] for field in TEXT_FIELDS[test["event"]] if field in test
        ]
        return max(choices, key=lambda phrases: min(map(len, phrases), default=0), default=[])

    def entries_for(self, kind: str, phrases: Iterable[str]) -> list[Entry]:
        """The matches on this kind of event that can hold in a run with these phrases."""
        by_phrase = self._entries[kind]
        found = {entry.place: entry for phrase in (ALWAYS, *phrases) for entry in by_phrase.get(phrase, ())}
        return [found[place] for place in sorted(found)]

    def resolve(self, cause: str) -> Rule | None:
        """The rule with this id, present or former."""
        return self.rules.get(cause) or self._aliases.get(cause)

    def extended(self, layer: dict[str, Any]) -> "Rulebook":
        return Rulebook(*self._layers, layer)


def load_rulebook() -> Rulebook:
    """Cheap to call for each scan; a running server sees an edited rule at once."""
    folder = paths.user_rules()
    stamp = bundles.stamp_of(folder)
    return _with_user_rules(folder, stamp) if stamp else bundled_rulebook()


@lru_cache(maxsize=1)
def bundled_rulebook() -> Rulebook:
    return Rulebook(bundles.bundled_rules())


@lru_cache(maxsize=1)
def _with_user_rules(folder: Path, stamp: bundles.Stamp) -> Rulebook:
    return Rulebook(bundles.bundled_rules(), bundles.user_rules(folder, stamp))
