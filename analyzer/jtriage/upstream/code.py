"""The user's source: what stands at a node, and edits that keep the rest of its line as it is."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from jtriage.model.report import Edit

ReadSource = Callable[[str], str | None]
Node = ast.expr | ast.stmt

_LONGEST_LINE = 160
_CONTEXT = 30
_LINE_END = re.compile(r"\r\n?|\n")
_PRIMARY = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.Constant, ast.Tuple, ast.List)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
#: A name, with its attributes and its keys.
_REFERENCE = re.compile(r"""(?<![\w.'"])[^\W\d]\w*(?:\.\w+|\[['"]\w+['"]\])*(?!\w|\s*=[^=])""")


class Splice(NamedTuple):
    """Puts `text` in place of a line's characters from `start` to `end`."""

    file: str
    line: int
    start: int
    end: int
    text: str


Change = tuple[Splice, ...]


def _place(node: ast.AST) -> tuple[object, ...]:
    return type(node), *(getattr(node, name, None) for name in node._attributes)


class File:
    """Nodes are known by their places, so those of any parse of the same text will do."""

    def __init__(self, name: str, lines: list[str]) -> None:
        self.name, self.lines = name, lines

    @cached_property
    def tree(self) -> ast.Module:
        try:
            return ast.parse("\n".join(self.lines))
        except (SyntaxError, ValueError, RecursionError):
            return ast.Module([], [])

    @cached_property
    def _parents(self) -> dict[tuple[object, ...], ast.AST]:
        found = {}
        for node in filter(_has_place, ast.walk(self.tree)):
            for child in ast.iter_child_nodes(node):
                placed = [child] if _has_place(child) else ast.iter_child_nodes(child)
                found.update({_place(each): node for each in placed})
        return found

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._parents.get(_place(node))

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while parent := self.parent(node):
            yield (node := parent)

    def _column(self, line: int, offset: int) -> int:
        """Python counts a node's columns in bytes."""
        return len(self.lines[line - 1].encode()[:offset].decode(errors="ignore"))

    def _start(self, node: Node | ast.keyword) -> tuple[int, int]:
        return node.lineno, self._column(node.lineno, node.col_offset)

    def _end(self, node: Node | ast.keyword) -> tuple[int, int]:
        line = node.end_lineno or node.lineno
        return line, self._column(line, node.end_col_offset or 0)

    def text(self, node: Node) -> str:
        (line, start), (last, end) = self._start(node), self._end(node)
        return self.lines[line - 1][start:end] if line == last else ast.unparse(node)

    def _between(self, start: tuple[int, int], end: tuple[int, int], text: str) -> Change:
        """Empty across lines, since an edit stays on one."""
        return (Splice(self.name, *start, end[1], text),) if start[0] == end[0] else ()

    def replace(self, node: Node, text: str) -> Change:
        """With brackets, where the new text would bind otherwise than the old."""
        parent, (line, start), (_, end) = self.parent(node), self._start(node), self._end(node)
        source = self.lines[line - 1]
        is_bracketed = source[:start].rstrip().endswith("(") and source[end:].lstrip().startswith(")")
        if isinstance(parent, ast.BinOp) and not is_bracketed:
            is_left = _place(parent.left) == _place(node)
            text = bracketed(text, binding(parent) + (not is_left and not _commutes(parent, text)))
        return self._between(self._start(node), self._end(node), text)

    def wrap(self, node: Node, before: str, after: str) -> Change:
        ends = ((self._start(node), before), (self._end(node), after))
        return tuple(splice for at, text in ends if text for splice in self._between(at, at, text))

    def follow(self, node: Node, suffix: str) -> Change:
        """Calls a method of its value, or subscripts it."""
        if isinstance(node, _PRIMARY):
            return self.wrap(node, "", suffix)
        return self.wrap(node, "(", f"){suffix}")

    def cut_after(self, inner: Node, outer: Node, suffix: str = "") -> Change:
        """Drops the method call or the subscript that `outer` puts on `inner`."""
        line, end = self._end(inner)
        rest = self.lines[line - 1][end:]
        brackets = len(rest) - len(rest.lstrip(") "))
        return self._between((line, end + brackets), self._end(outer), suffix)

    def replace_all(self, nodes: list[ast.expr], text: str) -> Change:
        """Of neighbours in a list."""
        return self._between(self._start(nodes[0]), self._end(nodes[-1]), text)

    def between(self, left: Node, right: Node, signs: str, sign: str) -> Change:
        """Another operator in place of the one of `signs` that stands there."""
        (line, start), (last, end) = self._end(left), self._start(right)
        found = [at for at in range(start, end) if line == last and self.lines[line - 1][at] in signs]
        return self._between((line, found[0]), (line, found[0] + 1), sign) if found else ()

    def add_statement(self, after: ast.stmt, text: str) -> Change:
        """On a line of its own."""
        line, indent = after.end_lineno or after.lineno, self.lines[after.lineno - 1][: self._start(after)[1]]
        end = (line, len(self.lines[line - 1].rstrip()))
        return () if indent.strip() else self._between(end, end, f"\n{indent}{text}")

    def is_alone(self, statement: ast.stmt) -> bool:
        """It has one line, and that line to itself."""
        return self.lines[statement.lineno - 1].partition("#")[0].strip() == self.text(statement)

    def swap(self, one: Node, other: Node) -> Change:
        first = self._between(self._start(one), self._end(one), self.text(other))
        second = self._between(self._start(other), self._end(other), self.text(one))
        return first + second if first and second else ()

    def add_argument(self, call: ast.Call, text: str) -> Change:
        if given := _arguments(call):
            line, end = self._end(given[-1])
            if not self.lines[line - 1][end:].lstrip().startswith(","):
                closing = self._end(call)
                end = closing[1] - 1 if closing[0] == line else end
            return self._between((line, end), (line, end), f", {text}")
        line, end = self._end(call)
        return self._between((line, end - 1), (line, end - 1), text)

    def drop_keyword(self, call: ast.Call, name: str) -> Change:
        given = _arguments(call)
        for before, each in pairwise(given):
            if isinstance(each, ast.keyword) and each.arg == name:
                return self._between(self._end(before), self._end(each), "")
        return ()

    def replace_keyword(self, call: ast.Call, name: str, text: str) -> Change:
        found = [each for each in call.keywords if each.arg == name]
        return self._between(self._start(found[0]), self._end(found[0]), text) if found else ()

    @cached_property
    def _reads(self) -> list[tuple[int, int, Counter[str]]]:
        """For the file and each class and function, outermost first: its lines, and what it reads."""
        blocks = [each for each in ast.walk(self.tree) if isinstance(each, (*_DEFINITIONS, ast.ClassDef))]
        whole = (0, len(self.lines), _count_reads(self.tree))
        return [whole, *((each.lineno, each.end_lineno or 0, _count_reads(each)) for each in blocks)]

    def reads(self, reference: str, line: int) -> int:
        """How often it is read: a local name in its function, `self.x` in its class, else anywhere."""
        blocks = [counts for first, last, counts in self._reads if first <= line <= last]
        reference = reference.replace('"', "'")
        if reference.isidentifier() and blocks[-1][f"={reference}"]:
            return blocks[-1][reference]
        return blocks[min(1, len(blocks) - 1) if reference.startswith("self.") else 0][reference]

    def binds(self, name: str) -> bool:
        """As a variable or a parameter, and not by an import or a definition."""
        return bool(self._reads[0][2][f"={name}"])


class Code:
    """The user's files, with some edits made."""

    def __init__(self, read_source: ReadSource, edits: tuple[Edit, ...] = ()) -> None:
        self.read_source, self.made = read_source, edits
        self._files: dict[str, File] = {}

    def __getitem__(self, name: str) -> File:
        if name not in self._files:
            lines = _LINE_END.split((self.read_source(name) or "").removeprefix("\ufeff"))
            for edit in self.made:
                if edit.file == name:
                    lines[edit.line - 1] = lines[edit.line - 1].replace(edit.old, edit.new, 1)
            self._files[name] = File(name, lines)
        return self._files[name]

    def edits(self, change: Change) -> tuple[Edit, ...]:
        """One for each line, in the order of the change."""
        order = list(dict.fromkeys(splice[:2] for splice in change))
        splices = sorted(change, key=lambda splice: (order.index(splice[:2]), splice.start, splice.end))
        return tuple(self._edit(list(group)) for _, group in groupby(splices, lambda splice: splice[:2]))

    def _edit(self, splices: list[Splice]) -> Edit:
        file, line = splices[0][:2]
        source = self[file].lines[line - 1]
        start, end = len(source) - len(source.lstrip()), len(source.rstrip())
        if len(source) > _LONGEST_LINE:
            start, end = max(start, splices[0].start - _CONTEXT), min(end, splices[-1].end + _CONTEXT)
            while source.index(source[start:end]) != start:
                start -= 1
        new, position = "", start
        for splice in splices:
            new, position = new + source[position : splice.start] + splice.text, splice.end
        shown = source if len(source) <= _LONGEST_LINE else ""
        return Edit(file, line, source[start:end], new + source[position:end], shown)

    def old_text(self, splice: Splice) -> str:
        return self[splice.file].lines[splice.line - 1][splice.start : splice.end]


def references(text: str) -> Counter[str]:
    """The variables, attributes and settings that a piece of code reads."""
    return Counter(each.removesuffix(".shape") for each in _REFERENCE.findall(text))


def binding(node: ast.AST) -> int:
    """How tightly its operator binds."""
    if not isinstance(node, ast.BinOp):
        return 4 if isinstance(node, _PRIMARY) else 0
    return 1 if isinstance(node.op, ast.Add | ast.Sub) else 3 if isinstance(node.op, ast.Pow) else 2


def bracketed(text: str, least: int) -> str:
    return text if binding(ast.parse(text, mode="eval").body) >= least else f"({text})"


def _commutes(parent: ast.BinOp, text: str) -> bool:
    return isinstance(parent.op, ast.Add) or (isinstance(parent.op, ast.Mult) and "/" not in text)


def _has_place(node: ast.AST) -> bool:
    return hasattr(node, "lineno")


def _arguments(call: ast.Call) -> list[ast.expr | ast.keyword]:
    given: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    return sorted(given, key=lambda each: (each.lineno, each.col_offset))


def _dotted(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute) and (owner := _dotted(node.value)):
        return f"{owner}.{node.attr}"
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        return (owner := _dotted(node.value)) and f"{owner}[{node.slice.value!r}]"
    return None


def _count_reads(block: ast.AST) -> Counter[str]:
    """A name that it binds is counted as `=name`."""
    counts = Counter[str]()
    for node in ast.walk(block):
        if isinstance(node, ast.arg):
            counts[f"={node.arg}"] += 1
        elif name := _dotted(node):
            counts[name if isinstance(getattr(node, "ctx", None), ast.Load) else f"={name}"] += 1
    return counts
