"""Wraps mixed Chinese and Latin text by terminal columns.

textwrap counts characters and breaks only at spaces, and importing rich costs a third of a scan.
"""

import re
from collections.abc import Iterator, Sequence

from jtriage.model.text import columns

LABEL_WIDTH = 11

# A word, a code span, a short aside or one Chinese character, with the brackets and stops that belong to it.
_UNIT = r" *[（「“]?(?:(?:{span}[!-\u02ff])+|(?<=（)[^ -~（）]{{2,6}}(?=）)|[^ ])[，。；：！？、）」”]*"
_WITH_SPANS = re.compile(_UNIT.format(span=r"(?<![^ (（，。；：、])`[^` ][^`]{0,200}`|"))


def shown_width(line: str) -> int:
    """Colour codes take no room."""
    return columns(re.sub(r"\x1b\[[\d;]*m", "", line) if "\x1b" in line else line)


def pad(text: str, width: int) -> str:
    return text + " " * (width - columns(text))


def wrap(text: str, width: int, *, split_words: bool = False, taken: int = 0) -> list[str]:
    """By default a word longer than the width stays whole, so that links and names can be copied.

    A code span is broken only if no line can hold it. `taken` columns of the first line are in use already.
    """
    units = [
        piece
        for unit in _WITH_SPANS.findall(text)
        for piece in (re.findall(_UNIT.format(span=""), unit) if columns(unit.lstrip()) > width else [unit])
    ]
    if split_words:
        units = [piece for unit in units for piece in (unit if columns(unit) > width else [unit])]
    lines, used = [""], taken
    for unit in units:
        if used and used + columns(unit) > width:
            lines.append("")
            used, unit = 0, unit.lstrip()
        lines[-1] += unit
        used += columns(unit)
    return lines


def row(label: str, text: str, width: int, whole: Sequence[str] = ()) -> Iterator[tuple[str, str]]:
    """Each line's margin and words. The lines in `whole` follow the text, and are never wrapped."""
    margin = margin_of(label)
    lines = wrap(text, width - LABEL_WIDTH, taken=columns(margin) - LABEL_WIDTH) if text else []
    for place, line in enumerate([*lines, *whole]):
        yield " " * LABEL_WIDTH if place else margin, line


def margin_of(label: str) -> str:
    """A label too long for the margin runs on into the first line."""
    if columns(label) + 3 <= LABEL_WIDTH:
        return pad(f"  {label}", LABEL_WIDTH)
    return f"  {label}{': ' if label.isascii() else '：'}"
