"""What people met on each release series, and Jittor's own bugs by how many they hit on one."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from jtriage.catalogue.api import latest
from jtriage.kb.queue import in_release_order
from jtriage.kb.stats import people_by_cause_and_release
from jtriage.model.versions import satisfies
from jtriage.rules import load_rulebook
from jtriage.rules.records import Rule


class Bug(NamedTuple):
    rule: Rule
    on_release: int  # people
    undated: int  # whose logs may be from that release
    on_others: int
    unexpected: bool  # people met it on a release that it is not known to affect


class Ranking(NamedTuple):
    release: str  # a series, such as "1.3.11"
    bugs: list[Bug]  # most people first
    releases: list[str]  # that can be asked for, newest first


def people_by_series() -> dict[str, dict[str, int]]:
    """The newest series first, and in each the commonest cause."""
    counts: dict[str, Counter[str]] = {}
    for cause, people in people_by_cause_and_release().items():
        for release, number in people.items():
            if series := _series_of(release):
                counts.setdefault(series, Counter())[cause] += number
    return {series: dict(counts[series].most_common()) for series in reversed(in_release_order(counts))}


def ranking(release: str | None = None) -> Ranking:
    """By default on the newest release that jtriage knows. A bug that is absent there is left out."""
    newest, people = _series_of(latest()) or latest(), people_by_cause_and_release()
    seen = {_series_of(each) for releases in people.values() for each in releases}
    release = release or newest
    known = (
        _bug(rule, people.get(rule.id, {}), release)
        for rule in load_rulebook().rules.values()
        if rule.fault == "jittor"
    )
    present = [bug for bug in known if bug.on_release or _may_affect(bug.rule, release)]
    present.sort(key=lambda bug: (-bug.on_release, -bug.undated, -bug.on_others, bug.rule.id))
    return Ranking(release, present, in_release_order({newest, *seen})[::-1])


def _series_of(release: str) -> str | None:
    """None for a range that reaches over several."""
    first = re.search(r"\d+\.\d+\.\d+", release)
    return first[0] if first and satisfies(release, first[0]) else None


def _bug(rule: Rule, people: Mapping[str, int], release: str) -> Bug:
    def count(is_on_release: bool | None) -> int:
        return sum(number for met_on, number in people.items() if satisfies(met_on, release) is is_on_release)

    unexpected = any(satisfies(met_on, release) and not _may_affect(rule, met_on) for met_on in people)
    return Bug(rule, count(True), count(None), count(False), unexpected)


def _may_affect(rule: Rule, release: str) -> bool:
    return not rule.affects or satisfies(release, rule.affects) is not False
