"""Stretches of a log, and where their edges may fall.

A carriage return ends a line here too, so that an endless progress bar is many short lines.
"""

from typing import NamedTuple

from jtriage.intake import limits
from jtriage.intake.anchors import TRACEBACK

_TRACEBACK_LINES = 60
_LINE_SAMPLE_BYTES = 400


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


def add(excerpts: list[Excerpt], new: Excerpt) -> int:
    """Append an excerpt, merged with the last ones where they touch. Returns the weight added."""
    replaced = 0
    while excerpts and excerpts[-1].end >= new.offset:
        replaced += excerpts[-1].weight
        first, second = sorted((excerpts.pop(), new))
        new = first._replace(data=first.data + second.data[first.end - second.offset :])
    excerpts.append(new)
    return new.weight - replaced


def edges(data: bytearray, position: int, before: int, after: int) -> tuple[int, int]:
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


def line_at(data: bytearray, position: int) -> bytes:
    """The line round `position`, with the next one if that is indented and so continues it."""
    low, high = max(0, position - _LINE_SAMPLE_BYTES), position + _LINE_SAMPLE_BYTES
    start = max(data.rfind(b"\n", low, position), data.rfind(b"\r", low, position), low - 1) + 1
    end = data.find(b"\n", position, high)
    if end >= 0 and data[end + 1 : end + 2] == b" ":
        end = data.find(b"\n", end + 1, high)
    elif end < 0:
        end = data.find(b"\r", position, high)
    return bytes(data[start : high if end < 0 else end])


def _back(data: bytearray, position: int, count: int) -> int:
    """The start of the line `count` lines before the one that holds `position`."""
    lines = data[max(0, position - limits.REACH_BYTES) : position].splitlines(keepends=True)
    if lines and not lines[-1].endswith((b"\n", b"\r")):
        count += 1
    return position - sum(map(len, lines[max(0, len(lines) - count) :]))


def _forward(data: bytearray, position: int, count: int) -> int:
    """The end of the line `count` lines after the one that holds `position`."""
    lines = data[position : position + limits.REACH_BYTES].splitlines(keepends=True)
    return position + sum(map(len, lines[: count + 1]))
