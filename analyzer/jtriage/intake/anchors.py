"""The words that make the sieve keep a line: the log's own marks, and the phrases that the rules need."""

from collections.abc import Iterable
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from jtriage.catalogue import grammar
from jtriage.catalogue.endings import wordings
from jtriage.rules import load_rulebook
from jtriage.rules.prefilter import required_phrases


class Reach(NamedTuple):
    """The lines that an excerpt takes round its anchor, and what one anchor's excerpts may add up to."""

    before: int
    after: int
    allowance: int
    is_failure: bool = False


FAILURE = Reach(before=40, after=40, allowance=800, is_failure=True)
WARNING = Reach(before=0, after=3, allowance=100)
#: The lines before a NaN show whether the loss grew first.
NOT_FINITE = Reach(before=12, after=3, allowance=400)
PHRASE = Reach(before=10, after=10, allowance=100)


class Anchor(NamedTuple):
    word: bytes
    reach: Reach


#: An anchor, after its position.
Hit = tuple[int, Anchor]


# What a failure that no rule knows may say. Case counts, so that a metric such as `top1_error` has none.
_ALARMS = (
    *('File "', "Error:", "Error\n", "Error\r", "Exception", "Interrupt", "[f 0", "[f 1", "[e 0", "[e 1"),
    *("CUDA error", " error:", "Kerror:", "merror:", " error C", " error LNK", " error #", "ERROR", "错误"),
    *("failed", "FAIL", "fatal", "Fatal", "undefined ", "not found", "No such file", "out of memory"),
    *("Mismatch", "mismatch", "Caught ", "signal ", "Killed", "core dumped", "exit code", "free()"),
    *("Segfault", "No space", "is overflow", "has no attr", "invalid pointer"),
)
_WARNINGS = ("[w 0", "[w 1", "Warning", "WARNING")
_NOT_FINITE = (
    *(" nan", "=nan", ":nan", "[nan", "(nan", "\tnan", "-nan", ",nan", "：nan", "NaN"),
    *(" inf ", " inf,", " inf]", " inf\n", " inf\r", "=inf", "[inf", "Infinity"),
)
_FAILURE_GRAMMAR = (grammar.TRACEBACK, grammar.BLOCK_LABEL, grammar.CRASH)
#: Shorter ones, such as `input` and `free`, are ordinary words.
_SHORTEST_MARK = 7


class Anchors:
    """Of the rules in force when it is made."""

    def __init__(self) -> None:
        marks = (phrase for pattern in _FAILURE_GRAMMAR for phrase in required_phrases(pattern) or ())
        marks = (mark for mark in marks if len(mark.encode()) >= _SHORTEST_MARK)
        phrases = (phrase for each in load_rulebook().phrase_book.by_pattern.values() for phrase in each)
        exact = _spelled(_WARNINGS, WARNING) | _spelled(_NOT_FINITE, NOT_FINITE) | _spelled(_ALARMS, FAILURE)
        self._exact = _Search(exact, overlapping=False)
        endings = (wording.phrase for wording in wordings())
        any_case = _spelled((*phrases, *endings), PHRASE) | _spelled(marks, FAILURE)
        self._any_case = _Search({word.lower(): reach for word, reach in any_case.items()}, overlapping=True)

    def find(self, text: bytes) -> list[Hit]:
        """Each anchor in the text, in order."""
        return sorted(self._exact.find(text) + self._any_case.find(text.lower()))

    def drop(self, anchors: set[Anchor]) -> None:
        """Stop looking for these, which may be on every line."""
        self._exact.drop(anchors)
        self._any_case.drop(anchors)


def _spelled(words: Iterable[str], reach: Reach) -> dict[bytes, Reach]:
    """The sieve searches bytes, before anything is decoded."""
    return {word.encode(encoding): reach for word in words for encoding in ("utf-8", "gb18030")}


class _Search:
    def __init__(self, words: dict[bytes, Reach], *, overlapping: bool) -> None:
        """Up to 64 words that may not overlap are found four times as fast."""
        self._overlapping = overlapping
        self._anchors = [Anchor(*item) for item in words.items()]
        self._automaton: BytesAhoCorasick | None = None

    def drop(self, anchors: set[Anchor]) -> None:
        if not anchors.isdisjoint(self._anchors):
            self._anchors = [anchor for anchor in self._anchors if anchor not in anchors]
            self._automaton = None

    def find(self, text: bytes) -> list[Hit]:
        if self._automaton is None:
            kind = MatchKind.Standard if self._overlapping else MatchKind.LeftmostFirst
            self._automaton = BytesAhoCorasick([anchor.word for anchor in self._anchors], kind)
        found = self._automaton.find_matches_as_indexes(text, overlapping=self._overlapping)
        return [(start, self._anchors[index]) for index, start, _ in found]
