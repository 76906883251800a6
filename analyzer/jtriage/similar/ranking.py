"""Finds the reports of an index that are most like one query."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from math import hypot
from typing import NamedTuple

from jtriage.similar.cosine import closest
from jtriage.similar.features import Terms, View
from jtriage.similar.index import SCALE, Card, Index, relevance

#: Candidates beyond the places to fill, since some turn out to repeat each other.
_SPARE = 2
_LEAST_BELIEF = 0.03
#: A person's report is worth more than a reproduction that is about as close.
REPRODUCTION_DISCOUNT = 0.75


class Match(NamedTuple):
    card: Card
    view: View
    relevance: float
    score: float  # the relevance, calibrated
    closeness: float  # the cosine of the two wordings
    shared: tuple[str, ...]  # the terms in both, heaviest first
    comparable: bool  # false for a report that lacks this view: one with no log, say


class Query:
    def __init__(self, index: Index, view: View, terms: Terms, causes: Sequence[str] = ()) -> None:
        """`causes` were diagnosed by other means, and are believed outright."""
        self.index, self.view, self.causes = index, view, causes
        weighed = sorted(((name, index.term(name)) for name in terms), key=lambda t: (-t[1].weight, t[0]))
        length = hypot(*(term.weight for _, term in weighed))
        self._products = {name: term.weight**2 / length for name, term in weighed if term.holders}
        votes: defaultdict[str, float] = defaultdict(float)
        for _, term in weighed:
            share = term.weight / length / SCALE
            for cause, vote in term.votes.items():
                votes[cause] += share * vote
        self.beliefs = {cause: min(1.0, vote) for cause, vote in votes.items() if vote >= _LEAST_BELIEF}
        self.beliefs |= dict.fromkeys(causes, 1.0)

    def matches(self, numbers: Iterable[int]) -> list[Match]:
        return [self._match(number) for number in numbers]

    def candidates(self, places: int) -> set[int]:
        """The closest reports of all and of each likely cause, with the most useful of that cause."""
        spans = self.index.causes
        likeliest = nlargest(
            places + _SPARE, self.beliefs.keys() & spans.keys(), key=lambda c: (self.beliefs[c], c)
        )
        uncaused = range(min((span.start for span in spans.values()), default=self.index.size))
        searched = [uncaused, range(uncaused.stop, self.index.size), *(spans[cause] for cause in likeliest)]
        chosen = closest(self.index, self.view, self._products, searched, places + _SPARE)
        # A report with no log shares no term, and is found by its cause alone.
        return chosen.union(*(spans[cause][: places if cause in self.causes else 1] for cause in likeliest))

    def _match(self, number: int) -> Match:
        card, wording = self.index.card(number), self.index.wording(self.view, number)
        shared = tuple(filter(wording.terms.__contains__, self._products))
        closeness = min(1.0, sum(map(self._products.__getitem__, shared)) / wording.length)
        belief = self.beliefs.get(card.cause, 0.0) if card.cause else None
        discounted = closeness * REPRODUCTION_DISCOUNT if card.is_reproduction else closeness
        mixed = relevance(discounted, belief)
        score = self.index.score(self.view, mixed)
        return Match(card, self.view, mixed, score, closeness, shared, bool(wording.terms))
