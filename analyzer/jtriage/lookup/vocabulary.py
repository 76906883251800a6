"""Reads a text in either language as the entries of rules/search/words.toml that it uses."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from msgspec import Struct

_GAP, _WIDEST_GAP = "~", 3
_PAUSE = ","
_TOKEN = re.compile(r"[a-z]+(?:\+\+)?|\d+|[\u4e00-\u9fff]|[,;!?。\n]|\.\s")
_NEGATED = re.compile(r"\b(?:ca|can|wo|do|does|did|is|are|was|has|have|could|would)(?:n['’]?t|not)\b")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|(?<![su])s)$")
_STEM_END = re.compile(r"(?<=...)e$|(?<=([bdgmnprt]))\1$")
FILLER = "FILLER"
#: Entries that tell how something is asked, and not what.
MANNER = frozenset({"ASKING", "PORTING", "SETTLED", "JITTOR", "FIELD"})
_TROUBLE = frozenset({"FAIL", "HANG", "SLOW", "GROWS", "FLAT", "NOT_LEARNING", "AGAIN", "GARBAGE"})


def tokens(text: str) -> list[str]:
    """Stems, numbers and Chinese characters, with a comma for each pause."""
    plain = _NEGATED.sub("not", unicodedata.normalize("NFKC", text).lower())
    return [_stem(each) if each[0].isalnum() else _PAUSE for each in _TOKEN.findall(plain)]


def _stem(word: str) -> str:
    if len(word) < 4 or word.isdigit():
        return word
    return _STEM_END.sub("", _ENDING.sub("", word))


class Reading(NamedTuple):
    entries: frozenset[str]
    #: The tokens, each between spaces.
    spaced: str
    #: What is neither filler nor part of an entry: words, and pairs of Chinese characters.
    rest: frozenset[str]
    #: The same, with the words of entries too.
    words: frozenset[str]

    @property
    def complains(self) -> bool:
        return not self.entries.isdisjoint(_TROUBLE)

    @property
    def only_asks(self) -> bool:
        """As in "how do I save a model?", where nothing has gone wrong."""
        return "ASKING" in self.entries and not self.complains

    @property
    def is_only_manner(self) -> bool:
        """It may ask whether Jittor has something of PyTorch's, but does not say what."""
        return not self.rest and self.entries <= {*MANNER, "TORCH", "SUPPORT", "ATTRIBUTE", "ARGUMENT"}


class Vocabulary(Struct, frozen=True):
    #: Each phrase, as tokens between spaces, with the entries that it means.
    phrases: dict[str, list[str]]
    #: Every proper beginning of a phrase.
    openings: set[str]

    def read(self, said: Sequence[str]) -> Reading:
        found = [match for start in range(len(said)) for match in self._matches(said, (start,), said[start])]
        spans: dict[int, list[set[int]]] = {}
        for _, at in found:
            for place in at:
                spans.setdefault(place, []).append(set(at))
        kept = [
            (phrase, at)
            for phrase, at in found
            if (len(phrase) > 1 and "FIELD" in self.phrases[phrase])
            or not any(set(at) < span for span in spans[at[0]])
        ]
        entries = frozenset(name for phrase, _ in kept for name in self.phrases[phrase])
        filler = {place for phrase, at in kept if FILLER in self.phrases[phrase] for place in at}
        known = {place for _, at in kept for place in at}
        return Reading(entries - {FILLER}, f" {' '.join(said)} ", _words(said, known), _words(said, filler))

    def _matches(
        self, said: Sequence[str], places: tuple[int, ...], so_far: str
    ) -> Iterator[tuple[str, tuple[int, ...]]]:
        if so_far in self.phrases:
            yield so_far, places
        if so_far not in self.openings:
            return
        gapped = f"{so_far} {_GAP}"
        after = places[-1] + 1
        for place in range(after, min(len(said), after + 1 + _WIDEST_GAP * (gapped in self.openings))):
            if said[place] == _PAUSE:
                return
            if place == after:
                yield from self._matches(said, (*places, place), f"{so_far} {said[place]}")
            yield from self._matches(said, (*places, place), f"{gapped} {said[place]}")


def _words(said: Sequence[str], skipped: set[int]) -> frozenset[str]:
    left = [_PAUSE if place in skipped else each for place, each in enumerate(said)]
    pairs = (first + second for first, second in pairwise(left) if not (first.isascii() or second.isascii()))
    return frozenset([*pairs, *(each for each in left if each.isascii() and len(each) > 1)])


def vocabulary_of(entries: Mapping[str, str]) -> Vocabulary:
    listed = {name: [each.strip() for each in phrases.split(",")] for name, phrases in entries.items()}

    def phrases_of(name: str) -> Iterator[str]:
        for phrase in listed[name]:
            yield from phrases_of(phrase[1:]) if phrase.startswith("@") else _spellings(phrase)

    phrases: dict[str, list[str]] = {}
    for name in listed:
        for phrase in dict.fromkeys(phrases_of(name)):
            phrases.setdefault(phrase, []).append(name)
    openings = {phrase[: space.start()] for phrase in phrases for space in re.finditer(" ", phrase)}
    return Vocabulary(phrases, openings)


def _spellings(phrase: str) -> Iterator[str]:
    for words in product(*(slot.split("/") for slot in phrase.split())):
        yield " ".join(word if word == _GAP else " ".join(tokens(word)) for word in words)
