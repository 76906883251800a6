"""Stretches of a log, and where their edges may fall.

A carriage return ends a line here too, so that an endless progress bar is many short lines.
"""

from typing import NamedTuple

from jtriage.intake import limits

TRACEBACK = b"Traceback (most"
_TRACEBACK_LINES = 60
_LINE_SAMPLE_BYTES = 400
#: This part of the reach holds the lines that are wanted, as a rule, and is far quicker to split.
_NEAR = 8


class Excerpt(NamedTuple):
    offset: int
    #: The line that `data` starts in.
    number: int
    data: bytes

    @property
    def end(self) -> int:
        return self.offset + len(self.data)

    @property
    def weight(self) -> int:
        return max(self.data.count(b"\n"), len(self.data) // limits.LINE_WEIGHT)

    def around(self, position: int, before: int, after: int) -> "Excerpt":
        """So many lines before and after the one that holds this position of `data`."""
        start, end = _edges(self.data, position, before, after)
        return Excerpt(
            self.offset + start, self.number + self.data.count(b"\n", 0, start), self.data[start:end]
        )

    def line_at(self, position: int) -> bytes:
        """The line that holds this position of `data`; of a long one, the part round it."""
        before = self.data[max(0, position - _LINE_SAMPLE_BYTES) : position + 1]
        after = self.data[position + 1 : position + _LINE_SAMPLE_BYTES]
        return before.splitlines()[-1] + b"".join(after.splitlines()[:1])


def add(excerpts: list[Excerpt], new: Excerpt) -> int:
    """Append an excerpt, merged with the last ones where they touch. Returns the weight added."""
    replaced = 0
    while excerpts and excerpts[-1].end >= new.offset:
        replaced += excerpts[-1].weight
        first, second = sorted((excerpts.pop(), new))
        new = first._replace(data=first.data + second.data[first.end - second.offset :])
    excerpts.append(new)
    return new.weight - replaced


def _edges(data: bytes, position: int, before: int, after: int) -> tuple[int, int]:
    """The lines round `position`, widened so as not to cut a neighbouring traceback in two."""
    start, end = _back(data, position, before), _forward(data, position, after)
    if before:
        opening = data.rfind(TRACEBACK, _back(data, start, _TRACEBACK_LINES), start + len(TRACEBACK))
        if opening >= 0:
            start = _back(data, opening, 0)
    opening = data.rfind(TRACEBACK, start, end)
    if opening >= 0:
        furthest = max(end, _forward(data, opening, _TRACEBACK_LINES))
        following = data.find(TRACEBACK, end, furthest)
        end = furthest if following < 0 else max(end, _back(data, following, 0))
    return start, end


def _back(data: bytes, position: int, count: int) -> int:
    """The start of the line `count` lines before the one that holds `position`."""
    for reach in (limits.REACH_BYTES // _NEAR, limits.REACH_BYTES):
        lines = data[max(0, position - reach) : position].splitlines(keepends=True)
        if len(lines) > count + 1:
            break
    if lines and not lines[-1].endswith((b"\n", b"\r")):
        count += 1
    return position - sum(map(len, lines[max(0, len(lines) - count) :]))


def _forward(data: bytes, position: int, count: int) -> int:
    """The end of the line `count` lines after the one that holds `position`."""
    for reach in (limits.REACH_BYTES // _NEAR, limits.REACH_BYTES):
        lines = data[position : position + reach].splitlines(keepends=True)
        if len(lines) > count + 1:
            break
    return position + sum(map(len, lines[: count + 1]))
