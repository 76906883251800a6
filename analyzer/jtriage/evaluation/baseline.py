"""Okapi BM25 over raw text: what a search box would find."""

import re
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from jtriage.similar.entries import Entry, Vocabulary, duplicate_groups
from jtriage.similar.words import chinese_words, latin_words

K1, B = 1.2, 0.75
#: Whole logs from one machine would otherwise find each other by their banner, whatever failed.
_INFO_RECORD = re.compile(r"\[i \d{4} [^\n]*")


class Bm25:
    """Searches each report's summaries and log. Near-duplicates take one place, as they do in a scan."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._causes = [entry.report.cause for entry in entries]
        self._groups = duplicate_groups(entries, Vocabulary(entries))
        self._vectorizer = CountVectorizer(analyzer=_words, dtype=np.float64)
        counts = self._vectorizer.fit_transform("\n".join((*r.summary, r.log)) for r, _ in entries).tocoo()
        lengths = np.bincount(counts.row, counts.data, minlength=len(entries))
        holders = np.bincount(counts.col)
        rarity = np.log(1 + (len(entries) - holders + 0.5) / (holders + 0.5))
        damping = K1 * (1 - B + B * lengths / lengths.mean())
        counts.data = rarity[counts.col] * counts.data * (K1 + 1) / (counts.data + damping[counts.row])
        self._weights = counts.tocsr()

    def causes_like(self, text: str, limit: int) -> list[str | None]:
        """The causes of the best reports, best first. A word counts once, however often a log repeats it."""
        query = self._vectorizer.transform([text]).sign()
        scores = (self._weights @ query.T).toarray().ravel()
        found: dict[int, str | None] = {}
        for number in np.argsort(-scores, kind="stable"):
            if len(found) == limit or scores[number] <= 0:
                break
            found.setdefault(self._groups[number], self._causes[number])
        return list(found.values())


def _words(text: str) -> list[str]:
    text = _INFO_RECORD.sub("", text)
    return latin_words(text) + chinese_words(text)
