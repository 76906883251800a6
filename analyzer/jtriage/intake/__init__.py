"""Bytes in; repaired lines, grouped into process runs, out."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from jtriage.intake import limits, notebook, sources
from jtriage.intake.encoding import decode
from jtriage.intake.excerpts import Excerpt
from jtriage.intake.formats import is_picture
from jtriage.intake.repair import repair
from jtriage.intake.segments import split_runs
from jtriage.intake.sieve import Sieve
from jtriage.model.language import Text
from jtriage.model.observed import Line, Paste, Remark

_LINES_SKIPPED = Text(
    "This log is large ({size:.1f} MB). Its start, its end and the lines round each distinct error "
    "were read; the rest, repeats included, was skipped.",
    "这份日志很大（{size:.1f} MB），只分析了开头、结尾和每种报错附近的内容，"
    "其余部分（包括重复的报错）已跳过。",
)
_LINE_SHORTENED = Text(
    "Only the start and the end of lines over {limit} characters were read. The first is line {number}.",
    "超过 {limit} 个字符的行只读取了开头和结尾，第一处在第 {number} 行。",
)


def read(log: str | bytes | Path | BinaryIO) -> Paste:
    """Read a log. A str is the text itself, never a path. An InputError does not name the file."""
    rest = sources.blocks(log)
    first = next(rest, b"")
    blocks = chain([first], rest)
    if is_picture(first) and not isinstance(log, str):
        from jtriage.intake import pictures

        return pictures.mark(_read_text(pictures.read_text(blocks)))
    if notebook.is_notebook(first):
        return _read_notebook(blocks)
    return _read_text(log) if isinstance(log, str) else read_sieved(_sieved(blocks))


def read_sieved(excerpts: Sequence[Excerpt], text_of: Callable[[bytes], str] = decode) -> Paste:
    """Read what a sieve kept of a log that has ended."""
    lines = [line for excerpt in excerpts for line in repair(text_of(excerpt.data), excerpt.number)]
    remarks = []
    if len(excerpts) > 1:
        remarks.append(Remark("lines-skipped", _LINES_SKIPPED.filled(size=excerpts[-1].end / limits.MB)))
    if long := [line.number for line in lines if len(line.text) > limits.LINE_CHARACTERS]:
        lines = [_shorten(line) for line in lines]
        shortened = _LINE_SHORTENED.filled(limit=limits.LINE_CHARACTERS, number=long[0])
        remarks.append(Remark("line-shortened", shortened))
    return Paste(split_runs(lines), tuple(remarks))


def _sieved(blocks: Iterable[bytes]) -> list[Excerpt]:
    sieve = Sieve()
    for block in blocks:
        sieve.feed(block)
    return sieve.finish()


def _read_text(text: str) -> Paste:
    """Its bytes are our own UTF-8, so there is no encoding to ask about."""
    return read_sieved(_sieved(sources.blocks(text)), lambda data: data.decode(errors="replace"))


def _read_notebook(blocks: Iterable[bytes]) -> Paste:
    text, numbers = notebook.read_outputs(blocks)
    paste = _read_text(text)
    segments = tuple(
        tuple(Line(numbers[line.number - 1], line.text, numbers[line.last - 1]) for line in segment)
        for segment in paste.segments
    )
    return replace(paste, segments=segments)


def _shorten(line: Line) -> Line:
    if len(line.text) <= limits.LINE_CHARACTERS:
        return line
    half = (limits.LINE_CHARACTERS - len(" ... ")) // 2
    return line._replace(text=f"{line.text[:half]} ... {line.text[-half:]}")
