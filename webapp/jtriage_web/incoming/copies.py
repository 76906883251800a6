"""The masked text that a share stores, and the paste that it stands for.

The text is made of repaired lines, so a name that a terminal wrapped or coloured is masked too.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from jtriage import intake
from jtriage.intake import pictures
from jtriage.intake.redaction import redact
from jtriage.model.paste import Line, Paste

_SKIPPED = "[jtriage: lines skipped; the next is line {number}]"
_SKIPPED_PATTERN = re.compile(r"\[jtriage: lines skipped; the next is line (\d{1,9})\]")
_PICTURE = "[jtriage: read from a picture]"
#: Repair drops the odd line too, such as a code fence, and that is not worth a mark.
_LONGEST_UNMARKED_GAP = 10


def masked_copy(paste: Paste) -> str:
    return redact("\n".join(_copied_lines(paste))).rstrip() + "\n"


def read_copy(text: str) -> Paste:
    """Lines after a skipped stretch get back the numbers that they had in the whole log."""
    numbers, marks = [0], set()
    for place, line in enumerate(text.split("\n"), 1):
        skip = _SKIPPED_PATTERN.fullmatch(line)
        numbers.append(max(numbers[-1], int(skip[1]) - 1) if skip else numbers[-1] + 1)
        if skip or line == _PICTURE:
            marks.add(place)
    paste = intake.read(text)
    segments = (
        tuple(
            Line(numbers[line.number], line.text, numbers[line.last])
            for line in segment
            if line.number not in marks
        )
        for segment in paste.segments
    )
    paste = replace(paste, segments=tuple(filter(None, segments)))
    return pictures.mark(paste) if f"\n{_PICTURE}" in text else paste


def _copied_lines(paste: Paste) -> Iterator[str]:
    last = 0
    for segment in paste.segments:
        for line in segment:
            if line.number - last > _LONGEST_UNMARKED_GAP:
                yield _SKIPPED.format(number=line.number)
            yield line.text
            last = line.last
    if paste.from_picture:
        yield _PICTURE
