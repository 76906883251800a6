"""What a maintainer has decided about the answers in one thread."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from jtriage.kb.ids import present_id
from jtriage.store.rows import DecisionRow


class Rulings(NamedTuple):
    wrong: Collection[str]
    corrected: Mapping[str, str]  # a wrong cause to the right one


def rulings_of(decisions: Sequence[DecisionRow]) -> Rulings:
    """`decisions` are oldest first, and a later one overrules."""
    wrong: set[str] = set()
    corrected: dict[str, str] = {}
    for decision in decisions:
        cause = present_id(decision.cause)
        if decision.action == "confirm":
            continue
        right = decision.corrected_to and present_id(decision.corrected_to)
        wrong = (wrong | {cause}) - {right}
        judged = [cause, *(earlier for earlier, later in corrected.items() if later == cause)]
        corrected = {one: later for one, later in corrected.items() if one not in (*judged, right)}
        corrected |= {one: right for one in judged if right and one != right}
    return Rulings(wrong, corrected)
