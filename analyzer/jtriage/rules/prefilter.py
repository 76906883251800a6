"""The plain phrases that patterns need and a run holds, so that most patterns are never compiled or run."""

import re
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import accumulate, chain
from re import _parser  # type: ignore[attr-defined]  # no public module parses a pattern
from typing import Any

import msgspec
from ahocorasick_rs import AhoCorasick, Implementation

#: What any text that a pattern matches must hold: each phrase, and one outline of each list of them.
Outline = list["str | list[Outline]"]

#: In bytes. A shorter phrase is too common to search a log for, but can still rule out one line.
SHORTEST, SHORTEST_IN_OUTLINE = 3, 2
# POSIX classes and fuzzy matching: `re` parses these too, but reads them otherwise than `regex`.
_REGEX_ONLY = re.compile(r"\[:\^?[a-z]+:\]|\{[\d<= ]*[eids]")


class PhraseBook:
    def __init__(self, by_pattern: Mapping[str, list[str]], outlines: Mapping[str, msgspec.Raw]) -> None:
        self.outline = cache(lambda pattern: msgspec.json.decode(outlines[pattern]))
        #: The phrases of which a text must hold one for the pattern to match; empty where there are none.
        self.by_pattern = by_pattern
        self._phrases = list(dict.fromkeys(chain.from_iterable(by_pattern.values())))
        # This form of the automaton is the quickest to build, which is what a single scan pays for.
        self._automaton = AhoCorasick(self._phrases, implementation=Implementation.NoncontiguousNFA)

    def locate(self, texts: Sequence[str]) -> dict[str, set[int]]:
        """For each phrase that occurs in these lower-case texts, the places of the texts that hold it."""
        ends = list(accumulate(len(text) + 1 for text in texts))
        places: dict[str, set[int]] = {}
        for phrase, start, _ in self._automaton.find_matches_as_indexes("\n".join(texts), overlapping=True):
            places.setdefault(self._phrases[phrase], set()).add(bisect_right(ends, start))
        return places


def cues_of(required: Iterable[list[str]]) -> tuple[str, ...]:
    """Of the phrases that each of a match's patterns requires, those that are likely to be rarest."""
    return tuple(max(required, key=lambda phrases: min(map(len, phrases), default=0), default=()))


def fits(outline: Outline, text: str) -> bool:
    """Whether a lower-case text holds all that the outline asks for."""
    return all(
        part in text if isinstance(part, str) else any(fits(branch, text) for branch in part)
        for part in outline
    )


def outline_of(pattern: str) -> Outline | None:
    """None if the standard parser cannot read the pattern."""
    if _REGEX_ONLY.search(pattern):
        return None
    try:
        with warnings.catch_warnings(action="error"):
            return _of_sequence(_parser.parse(pattern))
    except (re.error, Warning, RecursionError, OverflowError):
        return None


def required_phrases(pattern: str) -> list[str] | None:
    """Lower-case phrases, one of which is in any text that the pattern matches.

    Empty if there is none to rely on; None if the standard parser cannot read the pattern.
    """
    if (outline := outline_of(pattern)) is None:
        return None
    phrases = _most_selective(outline)
    return sorted(set(phrases)) if _selectivity(phrases) >= SHORTEST else []


def _most_selective(outline: Outline) -> list[str]:
    choices = (
        [part] if isinstance(part, str) else [phrase for branch in part for phrase in _most_selective(branch)]
        for part in outline
    )
    return max(choices, key=_selectivity, default=[])


def _of_sequence(items: Any) -> Outline:
    parts: Outline = []
    phrase = ""
    for opcode, argument in items:
        if opcode.name == "LITERAL" and chr(argument).isprintable():
            phrase += chr(argument).lower()
        else:
            parts += [phrase, *_of_item(opcode.name, argument)]
            phrase = ""
    return [
        part
        for part in (*parts, phrase)
        if isinstance(part, list) or _selectivity([part]) >= SHORTEST_IN_OUTLINE
    ]


def _of_item(opcode: str, argument: Any) -> Outline:
    if opcode == "SUBPATTERN" or (opcode.endswith("_REPEAT") and argument[0] > 0):
        return _of_sequence(argument[-1])
    if opcode == "BRANCH" and all(branches := [_of_sequence(branch) for branch in argument[1]]):
        return [branches]
    return []


def _selectivity(phrases: list[str]) -> int:
    """The length in bytes of the shortest phrase, so that one Chinese word counts."""
    return min((len(phrase.encode()) for phrase in phrases), default=0)
