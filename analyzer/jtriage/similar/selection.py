"""Decides which matches take the few places that an answer has."""

from collections.abc import Iterable, Sequence

from jtriage.similar.ranking import Match

#: Below this score a report is nothing like the query, and is not shown.
FLOOR = 0.08
#: Beside a diagnosed cause, a report of another cause needs this much.
_FLOOR_BESIDE_DIAGNOSIS = 0.3
#: Below this score a match is a guess, and a second guess at one cause would waste a place.
_GUESS = 0.5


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
