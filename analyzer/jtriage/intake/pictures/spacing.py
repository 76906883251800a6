"""The recogniser drops some spaces and invents others. Where the ink is says which."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import fmean, median

_SHORTEST_TEXT = 8


def respace(text: str, centres: Sequence[float], inked: Sequence[bool]) -> str:
    """`centres` has the x of each character but the spaces; `inked` has an entry for each x."""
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
