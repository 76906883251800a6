"""Finds the reports of an index that are most like one query."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from heapq import nlargest
from math import hypot
from typing import NamedTuple

from jtriage.knowledge.features import Terms, View
from jtriage.knowledge.index import SCALE, Card, Index, relevance

#: A query reads the postings of its rarest terms, up to this many.
POSTINGS_BUDGET = 20_000
#: So many candidates are then scored in full, for each place that the caller wants to fill.
CANDIDATES_PER_PLACE = 5
LIKELIEST_CAUSES = 3
#: A person's report is worth more than a reproduction that is about as close.
REPRODUCTION_DISCOUNT = 0.75


class Match(NamedTuple):
    card: Card
    relevance: float
    score: float  # the relevance, calibrated
    closeness: float  # the cosine of the two wordings
    shared: tuple[str, ...]  # the terms in both, heaviest first
    comparable: bool  # false for a report that lacks this view: one with no log, say


class Query:
    def __init__(self, index: Index, view: View, terms: Terms, causes: Sequence[str] = ()) -> None:
        """`causes` were diagnosed by other means, and are believed outright."""
        self.index, self.view, self.causes = index, view, causes
        self._terms = {term: index.term(term) for term in sorted(terms)}
        length = hypot(*(term.weight for term in self._terms.values()))
        self._products = {name: term.weight**2 / length for name, term in self._terms.items() if term.holders}
        votes: defaultdict[str, float] = defaultdict(float)
        for term in self._terms.values():
            share = term.weight / length / SCALE
            for cause, vote in term.votes.items():
                votes[cause] += share * vote
        self.beliefs = {cause: min(1.0, vote) for cause, vote in votes.items() if vote > 0}
        self.beliefs |= dict.fromkeys(causes, 1.0)

    def matches(self, numbers: Iterable[int]) -> list[Match]:
        return [self._match(number) for number in numbers]

    def candidates(self, places: int) -> Collection[int]:
        """The closest reports of all, and the closest of each likely cause however far they are."""
        rough, complete = self._rough_closeness()
        wanted = places * CANDIDATES_PER_PLACE * (1 if complete else 6)
        chosen = set(nlargest(wanted, rough, key=rough.__getitem__))
        likeliest = nlargest(LIKELIEST_CAUSES, self.beliefs, key=self.beliefs.__getitem__)
        numbers = sorted(rough)
        for cause in {*self.causes, *likeliest} & self.index.causes.keys():
            span = self.index.causes[cause]
            touched = numbers[bisect_left(numbers, span.start) : bisect_left(numbers, span.stop)]
            chosen.update(nlargest(wanted // 3, touched, key=rough.__getitem__), span[:places])
        return chosen

    def _rough_closeness(self) -> tuple[dict[int, float], bool]:
        """Cosines by report, and whether every term went into them."""
        rough: defaultdict[int, float] = defaultdict(float)
        budget = POSTINGS_BUDGET
        for term in sorted(self._products, key=lambda term: self._terms[term].holders):
            if budget <= 0:
                return rough, False
            product, postings = self._products[term], self.index.postings(self.view, term)
            budget -= len(postings)
            for number, inverse_length in postings:
                rough[number] += product * inverse_length
        return rough, True

    def _match(self, number: int) -> Match:
        card, wording = self.index.card(number), self.index.wording(self.view, number)
        shared = sorted(sorted(self._products.keys() & wording.terms), key=self._products.__getitem__)[::-1]
        closeness = min(1.0, sum(map(self._products.__getitem__, shared)) / wording.length)
        belief = self.beliefs.get(card.cause, 0.0) if card.cause else None
        discounted = closeness * REPRODUCTION_DISCOUNT if card.is_reproduction else closeness
        mixed = relevance(discounted, belief)
        score = self.index.score(self.view, mixed)
        return Match(card, mixed, score, closeness, tuple(shared), bool(wording.terms))
