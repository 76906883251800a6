"""Searches the user's reports beside the bundled ones, with bounded work however many there are."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from itertools import chain
from math import fsum, sqrt
from typing import NamedTuple

from jtriage.similar.features import VIEWS, Terms, View, identity_of, prose_terms
from jtriage.similar.index import NEAR_DUPLICATE, OWN, RIDGE_PENALTY, Card, Index, term_weight
from jtriage.similar.own_index import OwnIndex, OwnReport, shelf_of, whole_term
from jtriage.similar.ranking import Match, Query, Search, votes_of

#: A query reads the postings of its rarest terms, up to these limits for each shelf.
_MOST_TERMS, _MOST_OF_A_TERM, _MOST_POSTINGS = 64, 256, 1500
_CANDIDATES = 8
#: The examples from which the model is corrected: the user's closest, and the closest bundled ones.
_EXAMPLES, _ANCHORS = 14, 10
_LABEL_PENALTY = 0.25


class _Example(NamedTuple):
    terms: Terms
    cause: str | None  # None for a bundled report, which the model has learnt already
    penalty: float


class JointSearch(Search):
    """For one scan. The user's reports are compared by weights that count the holders in both indexes."""

    def __init__(self, index: Index, own: OwnIndex) -> None:
        super().__init__(index)
        self._own, self._size = own, index.size + own.header().size
        self._holders: dict[str, int] = {}  # among the user's reports
        self._squares: dict[str, float] = {}  # of the terms' weights
        self._lengths: dict[Terms, float] = {}
        self._reports: dict[Card, OwnReport] = {}

    def cards(self, report_id: str) -> list[Card]:
        return [report.card for report in self._read(self._own.named(report_id))] or super().cards(report_id)

    def matches(self, view: View, terms: Terms, causes: Sequence[str], places: int) -> list[Match]:
        query = Query(self.index, view, terms, causes)
        self._weigh(terms)
        found = self._closest(view, terms, caused=True) + self._closest(view, terms, caused=False)
        # A summary can explain a log, and an error a question.
        others = self._closest("en" if view == "failure" else "failure", terms, caused=True)
        if examples := self._examples(terms, [report for report in found + others if report.card.cause]):
            anchors = self._anchors(query)
            query.believe(self._corrected(query.votes, terms, examples, anchors))
        for cause in query.likeliest(places):
            found += self._read(self._own.of_cause(cause, places if cause in causes else 1))
        bundled = query.matches(query.candidates(places))
        replaced = self._own.present([match.card.id for match in bundled])
        self._weigh(Terms().union(*(report.terms[view] for report in found)))
        own = [self._match(query, terms, report) for report in {each.card: each for each in found}.values()]
        return own + [match for match in bundled if match.card.id not in replaced]

    def are_duplicates(self, first: Card, second: Card) -> bool:
        if OWN not in (first.group, second.group):
            return super().are_duplicates(first, second)
        if first.id == second.id:
            return True
        one, other = self._identity(first), self._identity(second)
        self._weigh(one | other)
        return self._cosine(one, other) >= NEAR_DUPLICATE

    def stand_in(self, best: Match, offered: Iterable[Match]) -> Match:
        """An unexplained copy of the query is its closest report, but one that was solved says more."""

        def worth(match: Match) -> tuple[bool, bool, bool]:
            own = self._reports.get(match.card)
            return bool(own and own.is_label), bool(match.card.cause), bool(match.card.worked)

        better = (
            match
            for match in offered
            if OWN in (best.card.group, match.card.group)
            and worth(match) > worth(best)
            and best.card.cause in (None, match.card.cause)
            and self.are_duplicates(best.card, match.card)
        )
        return max(better, key=worth, default=best)

    def _closest(self, view: View, terms: Terms, *, caused: bool) -> list[OwnReport]:
        """The best by the lists that were read whole, and the best with a sample of the longer ones too."""
        held = sorted(filter(self._holders.get, terms), key=lambda term: (self._holders[term], term))
        by_whole: defaultdict[int, float] = defaultdict(float)
        by_all: defaultdict[int, float] = defaultdict(float)
        shelf, read = shelf_of(view, caused=caused), 0
        for term in held[:_MOST_TERMS]:
            postings = self._own.postings(shelf, term, _MOST_OF_A_TERM)
            sums, product = by_whole if len(postings) < _MOST_OF_A_TERM else by_all, self._squares[term]
            for key, size in postings:
                sums[key] += product / sqrt(size)
            if (read := read + len(postings)) >= _MOST_POSTINGS:
                break
        keys = [key for key, _ in self._own.postings(shelf, whole_term(terms), _CANDIDATES)]
        keys += nlargest(_CANDIDATES, by_whole, key=by_whole.__getitem__)
        keys += nlargest(_CANDIDATES, by_all, key=lambda key: by_all[key] + by_whole.get(key, 0))
        return self._read(chain.from_iterable(map(self._own.worded, dict.fromkeys(keys))))

    def _examples(self, terms: Terms, reports: Sequence[OwnReport]) -> list[_Example]:
        examples = dict.fromkeys(
            _Example(wording, report.card.cause, _LABEL_PENALTY if report.is_label else RIDGE_PENALTY)
            for report in reports
            for wording in report.terms.values()
            if not wording.isdisjoint(terms)
        )
        # As in a fit, the words of a cause's own id are an example of it.
        new_causes = sorted({str(example.cause) for example in examples}.difference(self.index.causes))
        examples |= dict.fromkeys(_Example(prose_terms(cause), cause, RIDGE_PENALTY) for cause in new_causes)
        self._weigh(Terms().union(*(example.terms for example in examples)))
        return nlargest(_EXAMPLES, examples, key=lambda example: self._cosine(terms, example.terms))

    def _anchors(self, query: Query) -> list[_Example]:
        closest = query.closest(range(self.index.size), _ANCHORS)
        replaced = self._own.present([self.index.card(number).id for number in closest])
        kept = [number for number in closest if self.index.card(number).id not in replaced]
        anchors = [_Example(self.index.wording(query.view, n).terms, None, RIDGE_PENALTY) for n in kept]
        self._weigh(Terms().union(*(anchor.terms for anchor in anchors)))
        return anchors

    def _corrected(
        self, votes: Mapping[str, float], terms: Terms, own: Sequence[_Example], anchors: Sequence[_Example]
    ) -> dict[str, float]:
        """Fits what the bundled model gets wrong about these few examples, by the same ridge regression.

        In its dual form that is one small system of equations, whose solution is each example's say.
        """
        examples = [*own, *anchors]
        likeness = [
            [self._cosine(a.terms, b.terms) for b in examples[: n + 1]] for n, a in enumerate(examples)
        ]
        for row, example in zip(likeness, examples, strict=True):
            row[-1] += example.penalty
        says = _solve(likeness, [self._cosine(terms, example.terms) for example in examples])
        corrected = defaultdict(float, votes)
        for example, say in zip(own, says, strict=False):
            corrected[str(example.cause)] += say
            for cause, vote in votes_of(self.index, example.terms).items():
                corrected[cause] -= say * vote
        return corrected

    def _match(self, query: Query, terms: Terms, report: OwnReport) -> Match:
        wording = report.terms[query.view]
        shared = sorted(terms & wording, key=lambda term: (-self._squares[term], term))
        return query.match(report.card, self._cosine(terms, wording), tuple(shared), comparable=bool(wording))

    def _identity(self, card: Card) -> Terms:
        if card.group == OWN:
            return identity_of(self._reports[card].terms)
        number = self.index.number_of(card.id)
        return identity_of({view: self.index.wording(view, number).terms for view in VIEWS})

    def _read(self, reports: Iterable[OwnReport]) -> list[OwnReport]:
        return [self._reports.setdefault(report.card, report) for report in reports]

    def _weigh(self, terms: Terms) -> None:
        if new := terms.difference(self._squares):
            own, bundled = self._own.holders(new), self.index.holders(new)
            self._holders |= own
            for term in new:
                holders = own.get(term, 0) + bundled.get(term, 0)
                self._squares[term] = term_weight(term, holders, self._size) ** 2

    def _cosine(self, first: Terms, second: Terms) -> float:
        product = fsum(map(self._squares.__getitem__, first & second))
        return product and min(1.0, product / self._length(first) / self._length(second))

    def _length(self, terms: Terms) -> float:
        if terms not in self._lengths:
            self._lengths[terms] = sqrt(fsum(map(self._squares.__getitem__, terms)))
        return self._lengths[terms]


def _solve(lower: Sequence[Sequence[float]], right: Sequence[float]) -> list[float]:
    """Solves a positive definite system, given its lower triangle. NumPy would take longer to import."""
    size = len(right)
    rows = [[*lower[n], *(lower[m][n] for m in range(n + 1, size)), right[n]] for n in range(size)]
    for n in range(size):
        pivot = rows[n] = [value / rows[n][n] for value in rows[n]]
        for m in range(size):
            if m != n and (factor := rows[m][n]):
                rows[m] = [value - factor * other for value, other in zip(rows[m], pivot, strict=True)]
    return [row[-1] for row in rows]
