"""Text search over past reports, in English and Chinese."""

from collections.abc import Collection, Iterable, Mapping
from math import log
from types import MappingProxyType
from typing import NamedTuple

from jtriage.model.text import has_chinese
from jtriage.similar.corpus import PastReport
from jtriage.similar.words import chinese_words, is_filler

MOST_WORDS = 64
_PUNCTUATION = "\"'`,.;:!?()[]{}<>"


class Searched(NamedTuple):
    """A report's text, in lower case."""

    id: str
    heading: str
    whole: str  # the heading too
    is_reported: bool
    #: False for one that was picked for the query, and so says nothing of how rare a word is.
    counted: bool = True


def search(query: str, reports: Iterable[PastReport], *, limit: int = 20) -> list[PastReport]:
    by_id = {report.id: report for report in reports}
    return [by_id[name] for name in ranked(query, list(map(text_of, by_id.values())))[:limit]]


def ranked(
    query: str,
    texts: Collection[Searched],
    *,
    elsewhere: int = 0,
    holders_elsewhere: Mapping[str, int] = MappingProxyType({}),
) -> list[str]:
    """The ids of the texts that hold most of the query, best first.

    Words are matched as typed, apart from case, so `g++` and `a.cc:20` need no quoting. Rare words count
    for more, among the counted texts and those `elsewhere`, and so does a match in the summary or the cause.
    """
    holding = {word: [text for text in texts if word in text.whole] for word in words_of(query)}
    total = elsewhere + sum(text.counted for text in texts)
    holders = {
        word: holders_elsewhere.get(word, 0) + sum(text.counted for text in found)
        for word, found in holding.items()
    }
    # Most pairs of characters in a Chinese sentence straddle two words; one that no report holds is noise.
    rarity = {
        word: log(1 + total / max(count, 1))
        for word, count in holders.items()
        if count or not has_chinese(word)
    }
    enough = sum(rarity.values()) * (0.3 if has_chinese(query) else 0.5)
    held = dict.fromkeys((text.id for text in texts), 0.0)
    for word, weight in rarity.items():
        for text in holding[word]:
            held[text.id] += weight

    def rank(text: Searched) -> tuple[bool, float, bool]:
        in_heading = sum(weight for word, weight in rarity.items() if word in text.heading)
        return query.strip().lower() == text.id.lower(), held[text.id] + in_heading / 2, text.is_reported

    found = [text for text in texts if held[text.id] > enough]
    return [text.id for text in sorted(found, key=rank, reverse=True)]


def words_of(query: str) -> list[str]:
    latin = "".join(char if char.isascii() or _is_letter(char) else " " for char in query.lower())
    typed = [word for chunk in latin.split() if (word := chunk.strip(_PUNCTUATION))]
    words = [word for word in typed if not is_filler(word)] + chinese_words(query)
    return list(dict.fromkeys(words or query.lower().split()))[:MOST_WORDS]


def _is_letter(char: str) -> bool:
    return char.isalpha() and not has_chinese(char)


def text_of(report: PastReport) -> Searched:
    heading, rest = (part.lower() for part in searchable(report))
    return Searched(report.id, heading, f"{heading}\n{rest}", not report.is_reproduction)


def searchable(report: PastReport) -> tuple[str, str]:
    """The heading, and everything else."""
    remedies = (text for remedy in report.remedies for text in remedy.what)
    rest = "\n".join((report.url or "", *map(str, report.environment.values()), *remedies, report.log))
    return "\n".join((report.id, report.cause or "", *report.summary)), rest
