"""The geometry round the recogniser: the strips that it reads best, and the spaces in what it read."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import fmean, median
from typing import NamedTuple

#: Corners as (x, y), clockwise from the top left.
Outline = Sequence[Sequence[float]]

_SHORTEST_TEXT = 8


class Stretch(NamedTuple):
    """Text along the line from (left, left_y) to (right, right_y)."""

    left: float
    left_y: float
    right: float
    right_y: float
    height: float

    @property
    def width(self) -> float:
        return self.right - self.left

    def level(self, slope: float) -> float:
        """The y at which its row meets the picture's left edge."""
        return (self.left_y + self.right_y - slope * (self.left + self.right)) / 2


def tidy(outlines: Sequence[Outline]) -> tuple[list[Stretch], float]:
    """The stretches, and how far rows drop for each pixel to the right, as they do in a photograph."""
    found = sorted(stretch for stretch in map(_stretch, outlines) if stretch.width > 0)
    if not found:
        return [], 0
    height = median(each.height for each in found)
    slope = median([(each.right_y - each.left_y) / each.width for each in found if _is_long(each)] or [0])
    tallest = _pitch([each.level(slope) for each in found], height)
    return _merged([_regular(each, height, tallest, slope) for each in found]), slope


def _pitch(levels: list[float], height: float) -> float:
    """From one row to the next. The outlines of small print are taller than that."""
    steps = [below - above for above, below in pairwise(sorted(levels))]
    return median([step for step in steps if 0.7 < step / height < 1.4] or [height])


def _stretch(outline: Outline) -> Stretch:
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = outline
    return Stretch(min(x0, x3), (y0 + y3) / 2, max(x1, x2), (y1 + y2) / 2, math.dist((x0, y0), (x3, y3)))


def _is_long(stretch: Stretch) -> bool:
    return stretch.width > 8 * stretch.height


def _regular(stretch: Stretch, height: float, tallest: float, slope: float) -> Stretch:
    """An outline leans and swells with the letters in it, and then takes in parts of the next row."""
    if 0.6 < stretch.height / height < 1.4:
        stretch = stretch._replace(height=min(height, tallest))
    lean = stretch.right_y - stretch.left_y - slope * stretch.width
    if abs(lean) < stretch.height / 4:
        stretch = stretch._replace(left_y=stretch.left_y + lean / 2, right_y=stretch.right_y - lean / 2)
    return stretch


def _merged(stretches: list[Stretch]) -> list[Stretch]:
    """Read apart, neighbours would repeat a letter that they share, or lose underscores between them."""
    merged: list[Stretch] = []
    for stretch in stretches:
        index = next((n for n, before in enumerate(merged) if _touch(before, stretch)), None)
        if index is None:
            merged.append(stretch)
        else:
            before = merged[index]
            merged[index] = _extended(
                max(before, stretch, key=lambda each: each.width),
                before.left,
                max(before.right, stretch.right),
            )
    return merged


def _touch(before: Stretch, after: Stretch) -> bool:
    height = max(before.height, after.height)
    return after.left - before.right < 2 * height and abs(after.left_y - before.right_y) < height / 3


def _extended(stretch: Stretch, left: float, right: float) -> Stretch:
    slope = (stretch.right_y - stretch.left_y) / stretch.width
    left_y = stretch.left_y + slope * (left - stretch.left)
    return Stretch(left, left_y, right, left_y + slope * (right - left), stretch.height)


def respace(text: str, centres: Sequence[float], inked: Sequence[bool]) -> str:
    """The recogniser drops some spaces and invents others. Where the ink is says which.

    `centres` has the x of each character but the spaces; `inked` has an entry for each x.
    """
    places = [index for index, character in enumerate(text) if not character.isspace()]
    if len(places) != len(centres) or len(places) < _SHORTEST_TEXT or not text.isascii():
        return text.strip()
    steps = [end - start for start, end in pairwise(centres)]
    usual = median(steps)
    cell = fmean(step for step in steps if step <= 1.5 * usual)
    spaced = text[places[0]]
    for (before, start), (index, end) in pairwise(zip(places, centres, strict=True)):
        apart = (end - start) / cell
        blank = _longest_blank(inked[max(0, round(start - cell / 4)) : round(end + cell / 4)]) / cell
        # An underscore lies so low that it may pass for a blank.
        underscores = (text[before] + text[index]).count("_")
        is_surely_spaced = apart > 1.5 and blank > 1 and not underscores
        is_surely_joined = (apart < 1.5 and blank < 0.5) or underscores == 2
        if is_surely_spaced or (index > before + 1 and not is_surely_joined):
            spaced += " "
        spaced += text[index]
    return spaced


def _longest_blank(inked: Sequence[bool]) -> int:
    return max((len(list(run)) for has_ink, run in groupby(inked) if not has_ink), default=0)
