"""Boxes to lines: put them back on the terminal's grid, and undo its wrapping."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from jtriage.intake.pictures.process import Box
from jtriage.intake.pictures.proofreading import are_two_words, proofread
from jtriage.intake.repair.seams import is_open
from jtriage.model.text import columns

#: Text of this many characters is the log's, not a tab's title or a name in a side bar.
_LONG = 30
_NARROWEST_TERMINAL = 40
_LONGEST_GAP = 4
_OUTVOTED_BY = 4


class _Row(NamedTuple):
    text: str
    left: float
    right: float
    middle: float


def lines_of(boxes: Sequence[Box]) -> list[str]:
    if not boxes:
        return []
    long = [box for box in boxes if len(box.text) >= _LONG] or boxes
    cell = max(1, median((box.right - box.left) / columns(box.text) for box in long))
    side_bar = min(box.left for box in long) - 2 * cell if long is not boxes else 0
    rows = [_row(group, cell) for group in _side_by_side([box for box in boxes if box.right >= side_bar])]
    return list(_Page(rows, cell).lines())


def _side_by_side(boxes: Sequence[Box]) -> list[list[Box]]:
    reach = median(box.height for box in boxes) * 0.45
    groups: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: box.middle):
        if groups and box.middle - groups[-1][0].middle < reach:
            groups[-1].append(box)
        else:
            groups.append([box])
    return [sorted(group, key=lambda box: box.left) for group in groups]


def _row(boxes: list[Box], cell: float) -> _Row:
    text = boxes[0].text
    for before, box in pairwise(boxes):
        text += " " * max(1, int((box.left - before.right) / cell)) + box.text
    return _Row(text, boxes[0].left, boxes[-1].right, median(box.middle for box in boxes))


class _Page:
    def __init__(self, rows: list[_Row], cell: float) -> None:
        self._rows, self._cell = rows, cell
        # An edge is the median of the rows that reach it, since `.` has less ink than `W`.
        lefts = [row.left for row in rows]
        rights = [row.right for row in rows if columns(row.text.replace("  ", "")) >= _NARROWEST_TERMINAL]
        leftmost = min(lefts)
        self._left = median(left for left in lefts if left < leftmost + 0.6 * cell)
        full = _at_margin(rights, 0.6 * cell)
        self._right = median(full or [0])
        self._is_margin_sure = len(full) > 1
        steps = sorted(below.middle - above.middle for above, below in pairwise(rows))
        self._pitch = steps[len(steps) // 3] if steps else 1

    def lines(self) -> Iterator[str]:
        line = self._indented(self._rows[0])
        for row, following in pairwise(self._rows):
            text = self._indented(following)
            has_blank_row = following.middle - row.middle > 1.6 * self._pitch
            unused = self._unused(row)
            if not has_blank_row and _runs_on(line, unused, text):
                line += (" " * unused or self._hidden_space(line, text)) + text
            else:
                yield proofread(line)
                yield from [""] * has_blank_row
                line = text
        yield proofread(line)

    def _hidden_space(self, line: str, following: str) -> str:
        """The only full row sets the margin itself, even if its last column held a space."""
        words = line.rpartition(" ")[2], following.partition(" ")[0]
        return " " if not self._is_margin_sure and are_two_words(*words) else ""

    def _indented(self, row: _Row) -> str:
        underscores = len(row.text) - len(row.text.lstrip("_"))
        return " " * _without_underscores(self._columns(row.left - self._left), underscores) + row.text

    def _unused(self, row: _Row) -> int:
        underscores = len(row.text) - len(row.text.rstrip("_"))
        return _without_underscores(self._columns(self._right - row.right), underscores)

    def _columns(self, pixels: float) -> int:
        return int((pixels / self._cell + 0.4) // 1)


def _at_margin(rights: list[float], tolerance: float) -> list[float]:
    """The widest rows, unless far more stop together before them: a status bar may be wider than the log."""

    def reaching(edge: float) -> list[float]:
        return [right for right in rights if edge - tolerance < right <= edge]

    def support(edge: float) -> int:
        return len(reaching(edge)) - _OUTVOTED_BY * sum(right > edge for right in rights)

    return reaching(max(sorted(rights, reverse=True), key=support, default=0))


def _without_underscores(columns: int, count: int) -> int:
    """Underscores lie so low that their columns may pass for blank ones."""
    return columns - min(max(columns, 0), count)


def _runs_on(line: str, unused: int, following: str) -> bool:
    """A full row may end in a space; a command has several before a flag."""
    most_unused = _LONGEST_GAP if following.lstrip().startswith(("-", '"')) else 1
    return 0 <= unused <= most_unused and is_open(line, proofread(following))
