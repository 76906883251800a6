"""Finds the reports of an index that are most like one query, and fills an answer's few places."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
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


def votes_of(index: Index, terms: Terms) -> dict[str, float]:
    """What the fitted model makes of these terms, by cause."""
    weighed = [index.term(name) for name in sorted(terms)]
    length = hypot(*(term.weight for term in weighed))
    votes: defaultdict[str, float] = defaultdict(float)
    for term in weighed:
        share = term.weight / length / SCALE
        for cause, vote in term.votes.items():
            votes[cause] += share * vote
    return votes


class Query:
    def __init__(self, index: Index, view: View, terms: Terms, causes: Sequence[str] = ()) -> None:
        """`causes` were diagnosed by other means, and are believed outright."""
        self.index, self.view, self.causes = index, view, causes
        weighed = sorted(((name, index.term(name)) for name in terms), key=lambda t: (-t[1].weight, t[0]))
        length = hypot(*(term.weight for _, term in weighed))
        self._products = {name: term.weight**2 / length for name, term in weighed if term.holders}
        self.believe(votes_of(index, terms))

    def believe(self, votes: Mapping[str, float]) -> None:
        self.votes = votes
        self.beliefs = {cause: min(1.0, vote) for cause, vote in votes.items() if vote >= _LEAST_BELIEF}
        self.beliefs |= dict.fromkeys(self.causes, 1.0)

    def likeliest(self, places: int, among: Iterable[str] | None = None) -> list[str]:
        causes = self.beliefs if among is None else self.beliefs.keys() & among
        return nlargest(places + _SPARE, causes, key=lambda cause: (self.beliefs[cause], cause))

    def matches(self, numbers: Iterable[int]) -> list[Match]:
        return [self._match(number) for number in numbers]

    def candidates(self, places: int) -> set[int]:
        """The closest reports of all and of each likely cause, with the most useful of that cause."""
        spans = self.index.causes
        likeliest = self.likeliest(places, among=spans)
        uncaused = range(min((span.start for span in spans.values()), default=self.index.size))
        searched = [uncaused, range(uncaused.stop, self.index.size), *(spans[cause] for cause in likeliest)]
        chosen = {number for span in searched for number in self.closest(span, places + _SPARE)}
        # A report with no log shares no term, and is found by its cause alone.
        return chosen.union(*(spans[cause][: places if cause in self.causes else 1] for cause in likeliest))

    def closest(self, span: range, most: int) -> list[int]:
        sharing = compress(span, self._cosines[span.start : span.stop])
        return nlargest(most, sharing, key=self._cosines.__getitem__)

    def match(self, card: Card, closeness: float, shared: tuple[str, ...], *, comparable: bool) -> Match:
        belief = self.beliefs.get(card.cause, 0.0) if card.cause else None
        discounted = closeness * REPRODUCTION_DISCOUNT if card.is_reproduction else closeness
        mixed = relevance(discounted, belief)
        return Match(
            card, self.view, mixed, self.index.score(self.view, mixed), closeness, shared, comparable
        )

    @cached_property
    def _cosines(self) -> list[float]:
        """With every report, by number, and all scaled alike."""
        sums = [0.0] * self.index.size
        for term, product in self._products.items():
            for number in self.index.postings(self.view, term):
                sums[number] += product
        return list(map(mul, sums, self.index.inverse_lengths(self.view)))

    def _match(self, number: int) -> Match:
        wording = self.index.wording(self.view, number)
        shared = tuple(filter(wording.terms.__contains__, self._products))
        closeness = min(1.0, sum(map(self._products.__getitem__, shared)) / wording.length)
        return self.match(self.index.card(number), closeness, shared, comparable=bool(wording.terms))


class Search:
    """Of one fitted index."""

    def __init__(self, index: Index) -> None:
        self.index = index

    def cards(self, report_id: str) -> list[Card]:
        number = self.index.number_of(report_id)
        return [] if number is None else [self.index.card(number)]

    def matches(self, view: View, terms: Terms, causes: Sequence[str], places: int) -> list[Match]:
        query = Query(self.index, view, terms, causes)
        return query.matches(query.candidates(places))

    def are_duplicates(self, first: Card, second: Card) -> bool:
        return first.group == second.group

    def stand_in(self, best: Match, offered: Iterable[Match]) -> Match:
        """The near-duplicate to show in its place. A fitted index has chosen that already."""
        return best

    def fill_places(self, matches: Iterable[Match], causes: Sequence[str], limit: int) -> list[Match]:
        """Each diagnosed cause gets its best report; the other places go by score. Best first."""
        floor = _FLOOR_BESIDE_DIAGNOSIS if causes else FLOOR
        ranked = sorted((m for m in matches if m.score >= floor or m.card.cause in causes), key=_order)
        chosen: list[Match] = []

        def is_fresh(match: Match) -> bool:
            return not any(self._repeats(match, taken) for taken in chosen)

        def place_first(offered: Sequence[Match]) -> None:
            if len(chosen) < limit and (best := next(filter(is_fresh, offered), None)):
                better = self.stand_in(best, offered)
                chosen.append(better if is_fresh(better) else best)

        for cause in dict.fromkeys(causes):
            place_first([match for match in ranked if match.card.cause == cause])
        for _ in range(limit):
            place_first(ranked)
        return sorted(chosen, key=_order)

    def _repeats(self, match: Match, taken: Match) -> bool:
        """A near-duplicate adds nothing, and nor does a reproduction or a guess whose cause has a place."""
        new, old = match.card, taken.card
        is_redundant = match.score < _GUESS or new.is_reproduction
        same_cause = new.cause is not None and new.cause == old.cause
        return (is_redundant and same_cause) or self.are_duplicates(new, old)


def _order(match: Match) -> tuple[float, float, bool, str]:
    return -match.score, -match.relevance, not match.card.worked, match.card.id
