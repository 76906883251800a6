"""Finds the reports of an index that are most like one query, and fills an answer's few places."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import compress
from math import hypot
from operator import mul

from msgspec import Struct

from jtriage.similar.features import Terms, View
from jtriage.similar.index import SCALE, Card, Index, relevance

#: Candidates beyond the places to fill, since some turn out to repeat each other.
_SPARE = 2
_LEAST_BELIEF = 0.03
#: A person's report is worth more than a reproduction that is about as close.
REPRODUCTION_DISCOUNT = 0.75
#: Below this score a report is nothing like the query, and is not shown.
FLOOR = 0.08
#: Beside a diagnosed cause, a report of another cause needs this much.
_FLOOR_BESIDE_DIAGNOSIS = 0.3
#: Below this score a match is a guess, and a second guess at one cause would waste a place.
_GUESS = 0.5


class Match(Struct, frozen=True):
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
        cosines, chosen = self._cosines(), set[int]()
        for span in searched:
            sharing = compress(span, cosines[span.start : span.stop])
            chosen.update(nlargest(places + _SPARE, sharing, key=cosines.__getitem__))
        # A report with no log shares no term, and is found by its cause alone.
        return chosen.union(*(spans[cause][: places if cause in self.causes else 1] for cause in likeliest))

    def _cosines(self) -> list[float]:
        """With every report, by number, and all scaled alike."""
        sums = [0.0] * self.index.size
        for term, product in self._products.items():
            for number in self.index.postings(self.view, term):
                sums[number] += product
        return list(map(mul, sums, self.index.inverse_lengths(self.view)))

    def _match(self, number: int) -> Match:
        card, wording = self.index.card(number), self.index.wording(self.view, number)
        shared = tuple(filter(wording.terms.__contains__, self._products))
        closeness = min(1.0, sum(map(self._products.__getitem__, shared)) / wording.length)
        belief = self.beliefs.get(card.cause, 0.0) if card.cause else None
        discounted = closeness * REPRODUCTION_DISCOUNT if card.is_reproduction else closeness
        mixed = relevance(discounted, belief)
        score = self.index.score(self.view, mixed)
        return Match(card, self.view, mixed, score, closeness, shared, bool(wording.terms))


def fill_places(matches: Iterable[Match], causes: Sequence[str], limit: int) -> list[Match]:
    """Each diagnosed cause gets its best report; the other places go by score. Best first."""
    floor = _FLOOR_BESIDE_DIAGNOSIS if causes else FLOOR
    ranked = sorted((m for m in matches if m.score >= floor or m.card.cause in causes), key=_order)
    chosen: list[Match] = []

    def place_first(offered: Iterable[Match]) -> None:
        fresh = (match for match in offered if not any(_repeats(match, taken) for taken in chosen))
        if len(chosen) < limit and (best := next(fresh, None)):
            chosen.append(best)

    for cause in dict.fromkeys(causes):
        place_first(match for match in ranked if match.card.cause == cause)
    for _ in range(limit):
        place_first(ranked)
    return sorted(chosen, key=_order)


def _order(match: Match) -> tuple[float, float, bool, str]:
    return -match.score, -match.relevance, not match.card.worked, match.card.id


def _repeats(match: Match, taken: Match) -> bool:
    """A near-duplicate adds nothing, and nor does a reproduction or a guess whose cause has a place."""
    new, old = match.card, taken.card
    if new.group == old.group:
        return True
    is_redundant = match.score < _GUESS or new.is_reproduction
    return is_redundant and new.cause is not None and new.cause == old.cause
