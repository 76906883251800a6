"""Groups unexplained failures that look like one problem."""

import re
from collections.abc import Iterable

from jtriage.kb.cases import Case

#: The share of their words that two symptoms must have in common.
_ALIKE = 0.8
#: A number that a symptom still holds is a code or a signal. Each Chinese character counts as a word.
_WORD = re.compile(r"[a-z0-9_]+|\w")


def by_symptom(cases: Iterable[Case]) -> list[list[Case]]:
    """The commonest symptoms lead groups, and a rarer one joins the first that it is like.

    Likeness is to the leader alone, so a chain of small differences cannot join unlike failures.
    """
    exact: dict[str, list[Case]] = {}
    for case in cases:
        exact.setdefault(case.diagnosis.symptom or case.id, []).append(case)
    groups: list[tuple[frozenset[str], list[Case]]] = []
    for _, members in sorted(exact.items(), key=lambda item: (-len(item[1]), item[0])):
        words = frozenset(_WORD.findall(members[0].diagnosis.symptom.lower()))
        group = next((group for leader, group in groups if _alike(words, leader)), None)
        if group is None:
            groups.append((words, members))
        else:
            group.extend(members)
    return [group for _, group in groups]


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    return bool(one) and len(one & other) >= _ALIKE * len(one | other)
