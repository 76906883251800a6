"""The masked text that a share stores, and the paste that it stands for.

The text is made of repaired lines, so a name that a terminal wrapped or coloured is masked too.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice

from msgspec.structs import replace

from jtriage import intake
from jtriage.intake import pictures
from jtriage.intake.redaction import redact
from jtriage.model.observed import Line, Paste

_SKIPPED = "[jtriage: lines skipped; the next is line {number}]"
_SKIPPED_PATTERN = re.compile(r"\[jtriage: lines skipped; the next is line (\d{1,9})\]")
_NUMBERS = "[jtriage: these were lines {spans}]"
_NUMBERS_PATTERN = re.compile(r"\[jtriage: these were lines ([\d -]++)\]")
_SPAN = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?")
_PICTURE = "[jtriage: read from a picture]"
#: Repair drops the odd line too, such as a code fence, and that is not worth a mark.
_LONGEST_UNMARKED_GAP = 10


def masked_copy(paste: Paste) -> str:
    """Where repair has joined, split or dropped lines, a note at the end keeps their numbers."""
    copied = list(_copied_lines(paste))
    while copied and not copied[-1].text:
        copied.pop()
    lines, numbers = [line.text for line in copied], [line.number for line in copied]
    notes = [] if numbers == _counted(lines) else [_NUMBERS.format(spans=" ".join(_spans(numbers)))]
    notes += [_PICTURE] if paste.from_picture else []
    return redact("\n".join([*lines, "", *notes])).rstrip() + "\n"


def read_copy(text: str) -> Paste:
    """Its lines get back the numbers that they had in the whole log."""
    lines, notes = text.split("\n"), []
    while lines and (lines[-1] in ("", _PICTURE) or _NUMBERS_PATTERN.fullmatch(lines[-1])):
        notes.append(lines.pop())
    numbers = _noted(notes, len(lines)) or _counted(lines)
    logged = {place for place, line in enumerate(lines, 1) if not _SKIPPED_PATTERN.fullmatch(line)}

    def renumbered(line: Line) -> Line:
        last = numbers[line.last - 1]
        following = numbers[line.last] if line.last < len(numbers) else last
        return Line(numbers[line.number - 1], line.text, max(last, following - 1))

    paste = intake.read("".join(f"{line}\n" for line in lines))
    segments = (
        tuple(renumbered(line) for line in segment if line.number in logged) for segment in paste.segments
    )
    paste = replace(paste, segments=tuple(filter(None, segments)))
    return pictures.mark(paste) if _PICTURE in notes else paste


def _copied_lines(paste: Paste) -> Iterator[Line]:
    last = 0
    for line in chain.from_iterable(paste.segments):
        if line.number - last > _LONGEST_UNMARKED_GAP:
            yield Line(last + 1, _SKIPPED.format(number=line.number), line.number - 1)
        yield line
        last = line.last


def _counted(lines: Sequence[str]) -> list[int]:
    numbers, following = [], 1
    for line in lines:
        numbers.append(following)
        skip = _SKIPPED_PATTERN.fullmatch(line)
        following = max(following, int(skip[1])) if skip else following + 1
    return numbers


def _spans(numbers: Sequence[int]) -> Iterator[str]:
    for _, span in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in span)
        yield f"{first}-{rest[-1]}" if rest else str(first)


def _noted(notes: Sequence[str], count: int) -> list[int] | None:
    """None without a note that fits, as when the user has added or removed a line."""
    note = next(filter(None, map(_NUMBERS_PATTERN.fullmatch, notes)), None)
    spans = _SPAN.findall(note[1]) if note else []
    noted = chain.from_iterable(range(int(first), int(last or first) + 1) for first, last in spans)
    numbers = list(islice(noted, count + 1))
    return numbers if len(numbers) == count and numbers == sorted(numbers) else None
