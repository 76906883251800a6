"""A notebook's code cells as one module. IPython's own lines pass through it as comments."""

import ast
import json
import re
from collections.abc import Iterator

import msgspec

from jtriage.check.documents import Document, Place, lines_of

_CELL = "#\ue000\n"
_HIDDEN = "#\ue001"
_MAGIC = re.compile(r"\s*(?:[%!?]|[\w, ]+=\s*[%!]|[\w.]+\?\??\s*$|(?:pip|conda|cd|ls) +[-\w./~])")
#: Cell magics whose body is Python.
_PYTHON_CELLS = ("%%time", "%%capture", "%%prun")
_SOURCE = re.compile(r'"source"\s*:\s*|"(?:[^"\\]++|\\.)*+"')


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


class Notebook(Document):
    def _code(self, decoded: str) -> str:
        self._cells = msgspec.json.decode(decoded, type=_Notebook).cells
        sources = ("".join(cell.source) if cell.cell_type == "code" else "" for cell in self._cells)
        return "".join(f"{_CELL}{_hidden(source)}\n" for source in sources)

    def place(self, line: int) -> Place:
        starts = [number for number, each in enumerate(lines_of(self.text)[:line], 1) if each == _CELL]
        return Place(line - starts[-1], len(starts)) if starts else Place(line)

    def parts(self, text: str) -> dict[int | None, str]:
        shown = re.sub(f"(?m)^.*{_HIDDEN}", "", text)
        return {number: cell[:-1] for number, cell in enumerate(shown.split(_CELL)[1:], 1)}

    def _whole(self) -> str:
        """Only the `source` of a changed cell is written anew."""
        whole, before, after = self._decoded, self.parts(self.original), self.parts(self.text)
        for number, start, end in reversed(list(self._sources())):
            if before[number] != after[number]:
                written = _written(after[number], whole[start:end], only_ascii=whole.isascii())
                whole = whole[:start] + written + whole[end:]
        return whole

    def _sources(self) -> Iterator[tuple[int, int, int]]:
        number = 0
        for found in _SOURCE.finditer(self._decoded):
            if not found[0].endswith('"'):
                source, end = json.JSONDecoder().raw_decode(self._decoded, found.end())
                later = (n for n in range(number, len(self._cells)) if self._cells[n].source == source)
                if (place := next(later, None)) is not None and source:
                    number = place + 1
                    yield number, found.end(), end


def _written(source: str, old: str, *, only_ascii: bool) -> str:
    if old.startswith('"'):
        return json.dumps(source, ensure_ascii=only_ascii)
    inside = old[1:-1]
    before, after = inside[: -len(inside.lstrip())], inside[len(inside.rstrip()) :]
    gap = before or (" " if '\\n", "' in inside else "")
    lines = (json.dumps(line, ensure_ascii=only_ascii) for line in lines_of(source))
    return f"[{before}{f',{gap}'.join(lines)}{after}]"


def _hidden(source: str) -> str:
    """A line that starts with `%` or `!` inside a statement is Python, and stays."""
    is_foreign = source.lstrip().startswith("%%") and not source.lstrip().startswith(_PYTHON_CELLS)
    done, is_continued = "", False
    for line in lines_of(source):
        if is_foreign or is_continued:
            done += _HIDDEN + line
        elif _MAGIC.match(line) and _ends_a_statement(done):
            done += f"{line[: -len(line.lstrip())]}pass {_HIDDEN}{line}"
        else:
            done += line
            continue
        is_continued = line.rstrip().endswith("\\")
    return done


def _ends_a_statement(code: str) -> bool:
    try:
        ast.parse(code)
    except SyntaxError as error:
        return not re.search("never closed|unterminated|unexpected EOF", error.msg)
    return True
