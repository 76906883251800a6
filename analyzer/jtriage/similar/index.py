"""A fitted similarity index, read record by record with nothing but the standard library."""

from functools import lru_cache
from math import exp, log
from typing import Any, NamedTuple

from jtriage.model.language import Text
from jtriage.similar.features import View, kind_weight
from jtriage.similar.table import Table

#: Raise this when the records or the fitting change: older indexes are then rebuilt.
FORMAT = 1
#: Fitted numbers are stored as whole multiples of 1 / SCALE.
SCALE = 1000
#: How much of a report's relevance comes from its cause; the rest comes from its wording.
CAUSE_SHARE = 0.75


class Card(NamedTuple):
    """What the index keeps of a report."""

    id: str
    url: str | None
    cause: str | None
    is_reproduction: bool
    group: int  # shared by near-duplicates
    summary: Text
    worked: Text | None
    failed: Text | None


class Wording(NamedTuple):
    """One view of a report."""

    terms: frozenset[str]
    length: float  # of its vector


class Term(NamedTuple):
    weight: float
    holders: int
    votes: dict[str, int]  # by cause, the fitted weight


def term_weight(term: str, holders: int, reports: int) -> float:
    return kind_weight(term) * (1 + log((1 + reports) / (1 + holders)))


def relevance(closeness: float, belief: float | None) -> float:
    """Mixes the cosine of two wordings with the model's belief that the report's cause is the query's.

    A report with no known cause has only its wording to speak for it, and that has to be close.
    """
    return (1 - CAUSE_SHARE) * closeness + CAUSE_SHARE * (closeness**3 if belief is None else belief)


class Index:
    """Reports are numbered so that those of one cause are consecutive, the most useful first."""

    def __init__(self, table: Table) -> None:
        header = table.get("header")
        if header["format"] != FORMAT:
            raise ValueError("the index is of another format")
        self._table = table
        self.size: int = header["size"]
        self.corpus_digest: str = header["corpus"]
        self.stamp: str | None = header["stamp"]
        self.causes = {cause: range(*span) for cause, span in header["causes"].items()}
        self._calibration: dict[View, list[int]] = header["calibration"]
        self.number_of = lru_cache(2048)(self._number_of)
        self.term = lru_cache(8192)(self._term)
        self.postings = lru_cache(8192)(self._postings)
        self.inverse_lengths = lru_cache(self._inverse_lengths)
        self.card = lru_cache(2048)(self._card)
        self.wording = lru_cache(2048)(self._wording)

    def score(self, view: View, relevance: float) -> float:
        """The chance that a report of this relevance has the query's cause."""
        slope, intercept = self._calibration[view]
        return 1 / (1 + exp(-(slope * relevance + intercept) / SCALE))

    def _number_of(self, report_id: str) -> int | None:
        number: int | None = self._table.get(id_key(report_id))
        return number

    def _term(self, term: str) -> Term:
        holders, votes = self._table.get(f"term {term}") or (0, {})
        return Term(term_weight(term, holders, self.size), holders, votes)

    def _postings(self, view: View, term: str) -> bytes:
        """The packed numbers of the reports that hold the term."""
        return self._table.packed(f"postings {view} {term}")

    def _inverse_lengths(self, view: View) -> bytes:
        """Packed, by report number. Zero for a report that is in none of this view's postings."""
        return self._table.packed(f"lengths {view}")

    def _card(self, number: int) -> Card:
        fields: dict[str, Any] = self._table.get(f"card {number}")
        texts: dict[str, Any] = {
            name: fields[name] and Text(*fields[name]) for name in ("summary", "worked", "failed")
        }
        return Card(**fields | texts)

    def _wording(self, view: View, number: int) -> Wording:
        terms, length = self._table.get(f"{view} {number}") or ("", SCALE)
        return Wording(frozenset(terms.split()), length / SCALE)


def id_key(report_id: str) -> str:
    return f"id {report_id!a}"
