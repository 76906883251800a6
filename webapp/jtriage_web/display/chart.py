"""The geometry of a stacked bar chart: a bar for each release, a segment for each cause."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

#: Causes with a colour of their own. The rest share the last one.
MOST_COLOURS = 7
#: Or the causes of old releases, which have had longer to gather reports, would take them all.
_COLOURS_FOR_NEWEST = 4


class Segment(NamedTuple):
    cause: str | None  # None for the rest
    colour: int
    people: int
    start: float  # in per cent of the longest bar
    length: float


class Bar(NamedTuple):
    release: str
    people: int
    segments: list[Segment]


class Chart(NamedTuple):
    bars: list[Bar]
    coloured: list[str]
    totals: dict[str, int]  # of every cause, commonest first


def chart_of(counts: Mapping[str, Mapping[str, int]]) -> Chart:
    """`counts` has the newest release first."""
    totals = sum(map(Counter, counts.values()), Counter[str]())
    newest = Counter(next(iter(counts.values()), {})).most_common(_COLOURS_FOR_NEWEST)
    coloured = list(dict([*newest, *totals.most_common()]))[:MOST_COLOURS]
    longest = max((sum(causes.values()) for causes in counts.values()), default=1)
    bars = [_bar(release, causes, coloured, 100 / longest) for release, causes in counts.items()]
    return Chart(bars, coloured, dict(totals.most_common()))


def _bar(release: str, causes: Mapping[str, int], coloured: list[str], scale: float) -> Bar:
    rest = sum(count for cause, count in causes.items() if cause not in coloured)
    parts: list[tuple[str | None, int, int]] = [
        (cause, colour, causes.get(cause, 0)) for colour, cause in enumerate(coloured)
    ]
    segments, reached = [], 0
    for cause, colour, count in (*parts, (None, MOST_COLOURS, rest)):
        if count:
            segments.append(Segment(cause, colour, count, round(reached * scale, 2), round(count * scale, 2)))
            reached += count
    return Bar(release, reached, segments)
