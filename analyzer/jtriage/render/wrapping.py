"""Wraps mixed Chinese and Latin text by terminal columns.

textwrap counts characters and breaks only at spaces, and importing rich costs a third of a scan.
"""

import re

from jtriage.model.text import columns

LABEL_WIDTH = 11

# A word or one Chinese character, with the brackets and stops that may not be parted from it.
_UNIT = re.compile(r" *[（「“]?(?:[!-\u02ff]+|[^ ])[，。；：！？、）」”]*")


def pad(text: str, width: int) -> str:
    return text + " " * (width - columns(text))


def wrap(text: str, width: int, *, split_words: bool = False) -> list[str]:
    """By default a word longer than the width stays whole, so that links and names can be copied."""
    units = _UNIT.findall(text)
    if split_words:
        units = [piece for unit in units for piece in (unit if columns(unit) > width else [unit])]
    lines, used = [""], 0
    for unit in units:
        if used and used + columns(unit) > width:
            lines.append("")
            used, unit = 0, unit.lstrip()
        lines[-1] += unit
        used += columns(unit)
    return lines
