"""Changes source text by position, so that comments and layout survive."""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from os.path import commonprefix
from typing import NamedTuple

from jtriage.model.report import Edit

Located = ast.expr | ast.stmt | ast.keyword


class Span(NamedTuple):
    start: int
    end: int


class Splice(NamedTuple):
    """Never crosses a line end."""

    start: int
    end: int
    new: str


Piece = str | Span


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self._lines: list[str] = re.findall(r"[^\r\n]*(?:\r\n?|\n|\Z)", text)
        self._starts = [0, *accumulate(map(len, self._lines))]

    def span(self, node: Located) -> Span:
        end = self._offset(node.end_lineno or 0, node.end_col_offset or 0)
        return Span(self._offset(node.lineno, node.col_offset), end)

    def _offset(self, line: int, byte: int) -> int:
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:byte].decode(errors="ignore"))

    def join(self, pieces: Iterable[Piece]) -> str:
        return "".join(each if isinstance(each, str) else self.text[each.start : each.end] for each in pieces)

    def splices(self, whole: Span, pieces: Sequence[Piece]) -> list[Splice]:
        """Turns `whole` into the pieces. Those that are already in order stay where they are."""
        found: list[Splice] = []
        at, pending = whole.start, ""
        for piece in [*pieces, Span(whole.end, whole.end)]:
            if isinstance(piece, Span) and piece.start >= at:
                found += self._fill(at, piece.start, pending)
                at, pending = piece.end, ""
            else:
                pending += self.join([piece])
        return found

    def _fill(self, start: int, end: int, new: str) -> list[Splice]:
        old = self.text[start:end]
        if not re.search(r"[\r\n]", old):
            same = len(commonprefix([old, new]))  # noqa: RUF071 (these are not paths)
            return [Splice(start + same, end, new[same:])] if old != new else []
        masked = re.sub(r"""(["']).*?\1|(#[^\r\n]*)""", lambda m: " " * len(m[0]) if m[2] else m[0], old)
        code = list(re.finditer(r"\S(?:[^\r\n]*\S)?", masked))
        if "".join(masked.split()).replace(",)", ")") == "".join(new.split()):
            return []
        # Punctuation stays on the first line and a closing bracket on the last, with the line ends between.
        texts = [""] * len(code)
        if code and code[0][0][0] == new[:1] and new[0] in ",(" and len(code) > 1:
            texts[0], new = new[0], new[1:].lstrip()
        if not code:
            return [Splice(end, end, new)]
        texts[-1] = new if code[-1].end() == len(old) else new.rstrip()
        return [
            Splice(start + each.start(), start + each.end(), text)
            for each, text in zip(code, texts, strict=True)
            if each[0] != text
        ]

    def edits(self, file: str, whole: Span, splices: Sequence[Splice]) -> tuple[Edit, ...]:
        """One for each changed line, with enough text before it to be the first of its kind there."""
        by_line: dict[int, list[Splice]] = {}
        for splice in splices:
            by_line.setdefault(bisect_right(self._starts, splice.start, hi=len(self._lines) - 1), []).append(
                splice
            )
        edits = []
        for number, own in by_line.items():
            line, base = self._lines[number - 1].rstrip("\r\n"), self._starts[number - 1]
            start, end = max(whole.start - base, 0), min(whole.end - base, len(line))
            while line.find(line[start:end]) < start:
                start -= 1
            edits.append(
                Edit(file, number, line[start:end], spliced(line[start:end], own, base + start), line)
            )
        return tuple(edits)


def spliced(text: str, splices: Iterable[Splice], offset: int = 0) -> str:
    parts, at = [], 0
    for start, end, new in sorted(splices, key=lambda each: each[:2]):
        parts += [text[at : start - offset], new]
        at = end - offset
    return "".join(parts) + text[at:]
