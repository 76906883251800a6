"""Text search over past reports, in English and Chinese."""

from collections.abc import Iterable
from math import log

from jtriage.model.text import has_chinese
from jtriage.similar.corpus import PastReport
from jtriage.similar.words import chinese_words, is_filler

MOST_WORDS = 64
_PUNCTUATION = "\"'`,.;:!?()[]{}<>"


def search(query: str, reports: Iterable[PastReport], *, limit: int = 20) -> list[PastReport]:
    """The reports that hold most of the query, best first.

    Words are matched as typed, apart from case, so `g++` and `a.cc:20` need no quoting. Rare words count
    for more, and so does a match in the summary or the cause.
    """
    words = _words(query)
    texts = [(report, *_searchable(report)) for report in reports]
    holders = {word: sum(word in whole for _, _, whole in texts) for word in words}
    # Most pairs of characters in a Chinese sentence straddle two words; one that no report holds is noise.
    rarity = {
        word: log(1 + len(texts) / max(count, 1))
        for word, count in holders.items()
        if count or not has_chinese(word)
    }
    enough = sum(rarity.values()) * (0.3 if has_chinese(query) else 0.5)
    found = []
    for report, heading, whole in texts:
        held = sum(weight for word, weight in rarity.items() if word in whole)
        if held > enough:
            in_heading = sum(weight for word, weight in rarity.items() if word in heading)
            exact = query.strip().lower() == report.id.lower()
            found.append(((exact, held + in_heading / 2, not report.is_reproduction), report))
    found.sort(key=lambda pair: pair[0], reverse=True)
    return [report for _, report in found[:limit]]


def _words(query: str) -> list[str]:
    latin = "".join(char if char.isascii() or _is_letter(char) else " " for char in query.lower())
    typed = [word for chunk in latin.split() if (word := chunk.strip(_PUNCTUATION))]
    words = [word for word in typed if not is_filler(word)] + chinese_words(query)
    return list(dict.fromkeys(words or query.lower().split()))[:MOST_WORDS]


def _is_letter(char: str) -> bool:
    return char.isalpha() and not has_chinese(char)


def _searchable(report: PastReport) -> tuple[str, str]:
    """The heading, and the heading with everything else."""
    heading = "\n".join((report.id, report.cause or "", *report.summary)).lower()
    remedies = (text for remedy in report.remedies for text in remedy.what)
    rest = "\n".join((report.url or "", *map(str, report.environment.values()), *remedies, report.log))
    return heading, f"{heading}\n{rest.lower()}"
