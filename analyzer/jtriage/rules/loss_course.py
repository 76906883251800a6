"""The losses that a run prints, followed up to the first that is NaN or infinite."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

#: A loss has grown when it is this many times its lowest, or its first, value.
_GROWN = 10
#: So many finite values in a row show that the run got over a NaN.
_RECOVERED = 3
_LONGEST_LINE = 4000
_MOST_SERIES = 200

_VALUE = r"[-+]?(?:\d+\.?\d*(?:e[-+]?\d+)?|\.\d+|\.?nan|\.?inf(?:inity)?)(?![a-z_\d])"
_WORD = r"(?:loss(?:es)?|损失(?:函数)?值?)"
_SPLIT = r"[dg]|train(?:ing)?|val(?:id|idation)?|test|total"
_NAME = rf"(?:\b(?:{_SPLIT}) |(?<![\w/-])[\w/-]{{0,30}}?){_WORD}[\w/.]{{0,20}}?"
_WRAPPED = r"""(?:(?:jt\.Var|(?:np\.)?(?:float\d*|array)|tensor)\(|[\["'(])*"""
_NAMED = re.compile(
    rf"""(?P<name>{_NAME})(?: ?\(\w{{1,12}}\))?['"]?"""
    r"(?: ?(?:[:=：]|-+>) ?| (?:is|became|becomes):? | ?[为是]：? ?| )"
    rf"{_WRAPPED} ?(?P<value>{_VALUE})",
    re.IGNORECASE,
)
_ANNOUNCED = re.compile(
    r"\b(?P<value>nan)(?: or inf)? "
    r"(?:loss (?:detected|encountered|found)|(?:detected|found) in (?:the )?loss)",
    re.IGNORECASE,
)
_STEP = re.compile(
    r"(?<![a-z])(?:epoch|iter(?:ation)?s?|(?:global_)?step|batch|it|ep|episode)(?:\(\w+\))?\W{0,4}(?P<count>\d+)"
    r"(?:\]\[ ?(?P<inner>\d+))?|第 ?(?P<zh>\d+) ?(?:[轮步次批]|个 ?epoch)|(?P<bar>\d+)/\d+ \[\d",
    re.IGNORECASE,
)
_CELL = re.compile(r"[^\s|│┃,;]+")
_NUMBER = re.compile(_VALUE, re.IGNORECASE)
#: These hold a record, a limit or a setting, and start as infinity or NaN.
_NO_LOSS = re.compile(
    r"best|(?<![a-z])(?:min|max|prev|last|init)|lowest|scale|weight|thresh|patience|最[佳优好小低]",
    re.IGNORECASE,
)
_CODE = re.compile(
    r"^(?:#|//|>>>|(?:if|elif|while|assert|return|def)\b)|\b(?:print|float|isnan|raise \w+)\(|=="
)
#: Words of a sentence about a loss, which a program does not print beside one.
_PROSE = re.compile(
    r"\b(?:i|my|we|our|you|your|why|when|if|whether|how|may|might|can|could|would|should)\b(?![:=/])|[?？我吗]|如果|请问|为什么",
    re.IGNORECASE,
)
_SELF_TEST = re.compile(r"jittor[./\\]test[./\\]")
_SELF_TEST_STEP = re.compile(r"step [0-2], loss = ")


class Reading(NamedTuple):
    line: int
    text: str
    name: str
    written: str
    #: A table's first cell, which counts the steps, after its heading.
    row: str = ""

    @property
    def value(self) -> float:
        return float(self.written.replace(".n", "n").replace(".i", "i"))


class Course(NamedTuple):
    line: int
    fields: dict[str, Any]


def course_of(lines: list[tuple[int, str]]) -> Course | None:
    """Of the first loss that stays NaN or infinite, or else the first that was so for a while."""
    series: dict[str, list[Reading]] = {}
    for reading in _readings(lines):
        if reading.name in series or len(series) < _MOST_SERIES:
            series.setdefault(reading.name, []).append(reading)
    courses = [course for readings in series.values() if (course := _followed(readings, lines))]
    if not courses or any(_SELF_TEST.search(text) for _, text in lines):
        return None
    return min(courses, key=lambda each: (each.fields["recovered"], each.line))


def _followed(readings: list[Reading], lines: list[tuple[int, str]]) -> Course | None:
    finite = [math.isfinite(each.value) for each in readings]
    # A meter shows NaN or infinity until it has been given a value.
    begun = finite.index(True) if True in finite[: _RECOVERED + 1] else 0
    if False not in finite[begun:]:
        return None
    recovered = len(finite) > _RECOVERED and all(finite[-_RECOVERED:])
    place = finite.index(False, begun)
    if not recovered:
        healthy = (at for at in range(len(finite), _RECOVERED - 1, -1) if all(finite[at - _RECOVERED : at]))
        place = finite.index(False, max(begun, next(healthy, 0)))
    first = readings[place]
    before = [each for each, good in zip(readings[:place], finite, strict=False) if good]
    if not (before or first.row or any(_is_training(text) for _, text in lines)):
        return None
    if _SELF_TEST_STEP.match(first.text) and not before:
        return None
    steps = list(_STEP.finditer(first.row or first.text))
    counts = [int(count[:9]) for step in steps for count in step.groups() if count]
    sizes = [abs(each.value) for each in before]
    grew = len(sizes) > 1 and sizes[-1] >= _GROWN * max(min(sizes), min(1.0, sizes[0]), 1e-6)
    return Course(
        first.line,
        {
            "name": first.name,
            "value": first.written,
            "step": first.row or ", ".join(map(_step_in_words, steps[:2])),
            "at": str(first.line),
            "previous": before[-1].written if before else "",
            "lowest": min(before, key=lambda each: abs(each.value)).written if before else "",
            "grew": grew,
            "from_start": not before and bool(counts) and max(counts) <= 1,
            "recovered": recovered,
        },
    )


def _is_training(text: str) -> bool:
    return bool(_STEP.search(text) or re.search(r"\d(?:it/s|s/it)|\.(?:py|cc):\d+\] |\[\d+/\d+\]", text))


def _step_in_words(step: re.Match[str]) -> str:
    if step["zh"] or step["bar"]:
        return step[0].partition(" [")[0]
    word = re.split(r"[\W\d]", step[0])[0]
    return f"{word} {step['count']}" + (f" [{step['inner']}]" if step["inner"] else "")


def _readings(lines: Iterable[tuple[int, str]]) -> Iterator[Reading]:
    header: list[str] = []
    for number, text in lines:
        lowered = text.lower()
        if len(text) > _LONGEST_LINE:
            continue
        if "loss" in lowered or "损失" in text:
            if named := list(_named(number, text)):
                yield from named
            elif cells := _header(text):
                header = cells
        elif header:
            yield from _row(number, text, header)


def _named(number: int, text: str) -> Iterator[Reading]:
    for found in _NAMED.finditer(text):
        if _NO_LOSS.search(text, max(0, found.start() - 8), found.end("name")):
            continue
        reading = Reading(number, text, found["name"], found["value"].lower())
        if math.isfinite(reading.value) or _is_printed(found):
            yield reading
    if (announced := _ANNOUNCED.search(text)) and _is_printed(announced):
        yield Reading(number, text, "loss", "nan")


def _is_printed(found: re.Match[str]) -> bool:
    text = found.string
    if _CODE.search(text.replace("===", "").replace("==>", "")) or _PROSE.search(text):
        return False
    # `loss inf` may start `loss inf norm`, and `loss nan` a count of them.
    return not re.match(r" (?:norm|count|check|guard)|-[a-z]", text[found.end() :])


def _header(text: str) -> list[str]:
    joined = re.sub(rf"(?i)\b({_SPLIT}|best) (?=loss|acc)", r"\1_", text)
    cells = _CELL.findall(joined)
    is_header = len(cells) > 1 and all(re.fullmatch(r"[^\W\d][\w/@.%()-]*", cell) for cell in cells)
    return cells if is_header and not _PROSE.search(text) else []


def _row(number: int, text: str, header: list[str]) -> Iterator[Reading]:
    # A progress bar may follow the last column, after a colon.
    cells = _CELL.findall(text.partition(": ")[0])
    if len(cells) == len(header) and cells[0][0].isdigit():
        for name, cell in zip(header, cells, strict=True):
            if re.search(_WORD, name.lower()) and not _NO_LOSS.search(name) and _NUMBER.fullmatch(cell):
                yield Reading(number, text, name, cell.lower(), f"{header[0]} {cells[0]}")
