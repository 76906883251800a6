"""The wording by which programs announce that a process has ended, or that it goes on."""

from functools import cache

from ahocorasick_rs import AhoCorasick, Implementation
from msgspec import Struct

from jtriage.catalogue.tables import rows
from jtriage.model.text import compiled, contains_any


class Wording(Struct, frozen=True):
    """A row of rules/facts/endings.tsv."""

    phrase: str
    reporter: str
    meaning: str
    pattern: str = ""

    @property
    def names_a_signal(self) -> bool:
        return self.reporter == "shell" and not self.pattern


@cache
def wordings() -> list[Wording]:
    return [Wording(*row) for row in rows("endings")]


@cache
def _phrases() -> AhoCorasick:
    return AhoCorasick([each.phrase for each in wordings()], implementation=Implementation.NoncontiguousNFA)


def wordings_in(text: str) -> list[Wording]:
    """Those whose phrase is in this lower-case line, in the table's order."""
    found = _phrases().find_matches_as_indexes(text, overlapping=True)
    return [wordings()[place] for place in sorted({place for place, _, _ in found})] if found else []


def sounds(tone: str, text: str) -> bool:
    """Whether a line has one of the tones of rules/facts/tones.tsv."""
    text = text.lower()
    return any(
        (not pattern or compiled(pattern[0]).search(text))
        for name, words, *pattern in rows("tones")
        if name == tone and contains_any(text, *words.split("|"))
    )
