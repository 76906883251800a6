"""Versions as intervals, since a log often gives only part of one, or a range.

"3.8" stands for every 3.8.x, and "<=3.8" takes all of them in.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from jtriage.model.language import Lang, Text

_PARTS = 4
_BASE = 10**6
_CLAUSE = re.compile(r"\s*(>=|<=|==|>|<|)\s*(\d{1,6}(?:\.\d{1,6}){0,3})")
_RANGE_WORDS = {
    (">=",): Text("{a} or later", "{a} 及以上"),
    ("<=",): Text("{a} or earlier", "{a} 及以下"),
    ("<",): Text("before {a}", "{a} 之前"),
    (">=", "<="): Text("{a} to {b}", "{a} 至 {b}"),
    (">=", "<"): Text("from {a}, before {b}", "{a} 起、{b} 之前"),
}


class Span(NamedTuple):
    """The versions from `low` to `high`, both included, each packed into one number."""

    low: int
    high: int

    def within(self, other: "Span") -> bool | None:
        """True if all of these versions are in `other`, False if none is, else None."""
        if self.high < other.low or self.low > other.high:
            return False
        return True if other.low <= self.low and self.high <= other.high else None


ANY = Span(0, _BASE**_PARTS)


def _prefix(version: str) -> Span:
    parts = [int(part) for part in version.split(".")]
    low = sum(part * _BASE ** (_PARTS - 1 - place) for place, part in enumerate(parts))
    return Span(low, low + _BASE ** (_PARTS - len(parts)) - 1)


@lru_cache(maxsize=1024)
def span(text: str) -> Span | None:
    """The span of "1.3.8.5" or of ">=1.3.9,<1.3.10"; None if it is neither. A suffix is ignored."""
    low, high = ANY
    for clause in text.split(","):
        if not (found := _CLAUSE.match(clause)):
            return None
        sign, bound = found[1], _prefix(found[2])
        if sign not in ("<", "<="):
            low = max(low, bound.high + 1 if sign == ">" else bound.low)
        if sign not in (">", ">="):
            high = min(high, bound.low - 1 if sign == "<" else bound.high)
    return Span(low, high)


def is_range(text: str) -> bool:
    """Whether the whole of `text` is well formed and admits some version."""
    versions = span(text)
    clauses = text.rstrip().split(",")
    return versions is not None and versions.low <= versions.high and all(map(_CLAUSE.fullmatch, clauses))


def satisfies(version: str | None, wanted: str) -> bool | None:
    """Whether a version, or a range of them, lies in the range `wanted`; None where that is unknown."""
    known, bounds = span(version or ""), span(wanted)
    return known.within(bounds) if known and bounds else None


def in_words(versions: str, lang: Lang) -> str:
    """A range such as ">=1.3.9,<=1.3.10" as "1.3.9 to 1.3.10". Any other form stays as it is."""
    clauses = _CLAUSE.findall(versions)
    words = _RANGE_WORDS.get(tuple(sign for sign, _ in clauses))
    return words.say(lang, a=clauses[0][1], b=clauses[-1][1]) if words else versions
