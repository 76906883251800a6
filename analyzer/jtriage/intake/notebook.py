"""What the cells of a Jupyter notebook printed."""

import json
import json.scanner
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from jtriage.intake import limits
from jtriage.intake.encoding import decode
from jtriage.model.errors import InputError
from jtriage.model.language import Text

_TOO_LARGE = Text(
    "this notebook is too large; save the failing cell's output as text",
    "这个 notebook 太大了；请把报错那个单元格的输出存成文本",
)
_NOT_JSON = Text("this notebook is not valid JSON ({why})", "这个 notebook 不是合法的 JSON（{why}）")


class Outputs(NamedTuple):
    text: str
    #: For each line of `text`, the line of the notebook's file that holds it.
    numbers: list[int]


class _Placed(str):
    """A JSON string that knows its line in the file."""

    number: int


def is_notebook(start: bytes) -> bool:
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not text.startswith(b"{"):
        return False
    return bool(re.match(rb'\{\s*"(?:cells|metadata|nbformat\w*)"\s*:', text)) and b'"cells"' in text


def read_outputs(blocks: Iterable[bytes]) -> Outputs:
    notebook = _parse(_load(blocks))
    parts: list[str] = []
    numbers: list[int] = []
    at_line_start = True
    for part, number in _printed(notebook):
        if part:
            ends_line = part.endswith("\n")
            numbers += [number] * (at_line_start + part.count("\n") - ends_line)
            parts.append(part)
            at_line_start = ends_line
    return Outputs("".join(parts), numbers)


def _load(blocks: Iterable[bytes]) -> str:
    data, values = bytearray(), 0
    for block in blocks:
        data += block
        values += block.count(b",") + block.count(b"\\n")
        if len(data) > limits.NOTEBOOK_BYTES or values > limits.NOTEBOOK_VALUES:
            raise InputError(_TOO_LARGE)
    return decode(bytes(data)).removeprefix("\ufeff")


def _parse(source: str) -> object:
    """The C scanner cannot say where a string stood, so this uses the one written in Python."""
    decoder: Any = json.JSONDecoder(strict=False)
    parse_string = decoder.parse_string
    counted, number = 0, 1

    def parse_placed(text: str, start: int, strict: bool) -> tuple[_Placed, int]:
        nonlocal counted, number
        counted, number = start, number + text.count("\n", counted, start)
        value, end = parse_string(text, start, strict)
        placed = _Placed(value)
        placed.number = number
        return placed, end

    decoder.parse_string = parse_placed
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    try:
        return decoder.decode(source)
    except (ValueError, RecursionError) as error:
        raise InputError(_NOT_JSON.filled(why=error)) from error


def _printed(notebook: object) -> Iterator[tuple[str, int]]:
    for cell in _field(notebook, "cells"):
        for output in _field(cell, "outputs"):
            plain = [text for data in _field(output, "data") for text in _field(data, "text/plain")]
            texts = _strings(_field(output, "text") + plain)
            yield from ((text, text.number) for text in texts)
            if texts and not texts[-1].endswith("\n"):
                yield "\n", texts[-1].number
            yield from _error(output)


def _error(output: object) -> Iterator[tuple[str, int]]:
    traceback = _strings(_field(output, "traceback"))
    yield from ((entry + "\n", entry.number) for entry in traceback)
    if not traceback:
        for name in _strings(_field(output, "ename")):
            yield f"{name}: {''.join(_strings(_field(output, 'evalue')))}\n", name.number


def _field(parent: object, name: str) -> list[object]:
    """The format allows one value wherever it allows a list of them."""
    value = parent.get(name, []) if isinstance(parent, dict) else []
    return value if isinstance(value, list) else [value]


def _strings(values: list[object]) -> list[_Placed]:
    return [value for value in values if isinstance(value, _Placed)]
