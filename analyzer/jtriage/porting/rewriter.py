"""Finds the PyTorch habits in code, and the edits that port them. Nothing is run or imported."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from jtriage.model.language import Text
from jtriage.model.report import Edit
from jtriage.porting.names import Scope, key_of
from jtriage.porting.patterns import Match, Outline, may_hold, outline_of
from jtriage.porting.replacements import NoEditError, Replacement
from jtriage.porting.rows import Rewrite, Row, explain, in_general
from jtriage.porting.splices import Located, Source, Span, Splice, spliced

Lookup = Callable[[str], Sequence[tuple[Row, Rewrite]]]
_KEYED = {ast.Attribute, ast.Name, ast.Call, ast.Subscript, ast.BinOp, ast.UnaryOp, ast.Assign, ast.AugAssign}
_PASSES = 8
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Finding(NamedTuple):
    row: Row
    rewrite: Rewrite
    node: Located
    line: int
    message: Text
    #: Empty where no edit can be written. Those of two findings on one line may overlap: use `apply`.
    edits: tuple[Edit, ...] = ()
    splices: tuple[Splice, ...] = ()
    safe: bool = False
    #: Import statements that the edit needs and the code lacks.
    imports: tuple[str, ...] = ()


def findings_in(
    tree: ast.Module,
    text: str,
    scope: Scope,
    lookup: Lookup,
    file: str = "",
    among: Iterable[ast.AST] | None = None,
) -> list[Finding]:
    """In the order of the source; of two that start together, the outer comes first.

    A caller who has the nodes at hand passes them as `among`, which saves a walk of the tree.
    """
    found = _Search(tree, text, scope, file).run(lookup, among)
    return sorted(
        found,
        key=lambda each: (
            each.line,
            each.node.col_offset,
            -(each.node.end_lineno or 0),
            -(each.node.end_col_offset or 0),
        ),
    )


def apply(text: str, findings: Iterable[Finding]) -> str:
    """A finding that touches an earlier one's change is left out: search the result again for it."""
    taken: list[Splice] = []
    for finding in findings:
        if not any(a.start <= b.end and b.start <= a.end for a in finding.splices for b in taken):
            taken += finding.splices
    return spliced(text, taken)


def port(text: str, scope: Scope, lookup: Lookup) -> tuple[str, list[Finding]]:
    """The module with every edit made, safe or not, and the findings of each round."""
    seen: list[Finding] = []
    for _ in range(_PASSES):
        findings = findings_in(ast.parse(text), text, scope, lookup)
        seen += findings
        before, text = text, apply(text, findings)
        if text == before:
            break
    return text, seen


def findings_in_line(
    line: str, scope: Scope, lookup: Lookup, file: str = "", number: int = 1
) -> list[Finding]:
    """For a line of a traceback, which may be part of a statement. Splices count from its first non-blank."""
    line = line.strip()
    for before, after in completions(line):
        text = f"{before}\n{line}\n{after}"
        try:
            found = findings_in(ast.parse(text), text, scope, lookup, file)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        return [_moved(each, len(before) + 1, number) for each in found if each.line == 2]
    return []


def _moved(finding: Finding, offset: int, number: int) -> Finding:
    if any(edit.line != 2 for edit in finding.edits):
        return finding._replace(line=number, edits=(), splices=(), safe=False)
    return finding._replace(
        line=number,
        edits=tuple(Edit(each.file, number, each.old, each.new, each.source) for each in finding.edits),
        splices=tuple(Splice(start - offset, end - offset, new) for start, end, new in finding.splices),
    )


def completions(line: str) -> Iterator[tuple[str, str]]:
    """Lines that may have stood before and after. `**_` keeps an open call from passing for a whole one."""
    opened: list[str] = []
    before = ""
    for mark in re.findall(r"""#.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|([][(){}])""", line):
        if mark in _CLOSERS:
            opened.append(_CLOSERS[mark])
        elif mark and opened:
            opened.pop()
        elif mark:
            before = {")": "_(", "]": "[", "}": "{"}[mark] + before
    closing = "".join(reversed(opened))
    for filler in ("**_", ",**_", "_", "") if opened else ("", "_"):
        after = filler + closing
        yield before, after
        yield before or "if _: pass", f"{after}: pass" if after else " pass"
        yield f"_({before}", f"{after})"
        yield f"{{{before}", f"{after}}}"


def parents_in(tree: ast.AST) -> dict[ast.AST, ast.AST]:
    """Outer nodes come first. Written out because `ast.walk` would be most of a search's time."""
    parents: dict[ast.AST, ast.AST] = {}
    nodes = [tree]
    for node in nodes:
        for name in node._fields:
            value = getattr(node, name, None)
            for child in value if type(value) is list else (value,):
                if isinstance(child, ast.AST) and child._fields:
                    parents[child] = node
                    nodes.append(child)
    return parents


@lru_cache(maxsize=8192)
def _possible(lookup: Lookup, key: str, outline: Outline) -> list[tuple[Row, Rewrite]]:
    return [(row, rewrite) for row, rewrite in lookup(key) if may_hold(rewrite, outline)]


class _Search:
    def __init__(self, tree: ast.Module, text: str, scope: Scope, file: str) -> None:
        self._tree, self._text, self._scope, self._file = tree, text, scope, file

    @cached_property
    def _source(self) -> Source:
        return Source(self._text)

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST]:
        return parents_in(self._tree)

    def run(self, lookup: Lookup, among: Iterable[ast.AST] | None) -> Iterator[Finding]:
        for node in self._parents if among is None else among:
            if type(node) in _KEYED and isinstance(node, Located):
                key = key_of(node, self._scope.imports)
                for row, rewrite in lookup(key) and _possible(lookup, key, outline_of(node, self._scope)):
                    match = Match(self._scope)
                    if match.holds(rewrite, node) and self._fits(rewrite, node):
                        yield self._finding(row, rewrite, match, node)
                        break

    def _fits(self, rewrite: Rewrite, node: ast.AST) -> bool:
        contexts = self._contexts(node)
        parent = self._parents[node]
        is_asked = "pair" in rewrite.only or "pair" in rewrite.unless
        if is_asked and isinstance(parent, ast.Assign) and self._variable(parent.targets[0]) in self._pairs:
            contexts.add("pair")
        if "stored" in contexts and "stored" not in rewrite.only:
            return False
        return contexts.isdisjoint(rewrite.unless) and (
            not rewrite.only or not contexts.isdisjoint(rewrite.only)
        )

    def _contexts(self, node: ast.AST) -> set[str]:
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            return {"stored"}
        match self._parents[node]:
            case ast.Assign(targets=[ast.Tuple() | ast.List(), *_]) | ast.Starred():
                return {"unpacked", "pair"}
            case ast.Subscript(value=value, slice=index) if value is node:
                return {"indexed", "pair"} if ast.unparse(index) in ("0", "1", "-1", "::-1") else {"indexed"}
            case ast.Call(func=function) if function is node:
                return {"called"}
            case ast.Attribute():
                return {"accessed"}
            case ast.If(test=test) | ast.IfExp(test=test) | ast.While(test=test) | ast.Assert(test=test):
                return {"tested"} if test is node else set()
            case ast.UnaryOp(op=ast.Not()):
                return {"tested"}
            case ast.Expr():
                return {"statement"}
            case ast.Return():
                return {"returned"}
        return set()

    def _variable(self, node: ast.expr) -> tuple[ast.AST | None, str]:
        owner = self._parents.get(node) if isinstance(node, ast.Name) else None
        while owner and not isinstance(owner, ast.FunctionDef | ast.AsyncFunctionDef):
            owner = self._parents.get(owner)
        return owner, ast.unparse(node)

    @cached_property
    def _pairs(self) -> set[tuple[ast.AST | None, str]]:
        """The variables that are taken apart like a pair somewhere in their function."""
        variables = (
            each
            for each, parent in self._parents.items()
            if type(parent) in (ast.Assign, ast.Starred, ast.Subscript)
            and isinstance(each, ast.Name | ast.Attribute)
        )
        return {self._variable(each) for each in variables if "pair" in self._contexts(each)}

    def _finding(self, row: Row, rewrite: Rewrite, match: Match, node: Located) -> Finding:
        source, whole = self._source, self._source.span(node)
        passed = {each.arg for each in getattr(node, "keywords", ()) if each.arg}
        replacement = Replacement(rewrite, match, node, source)
        # The caller of a function may be the one who takes the pair apart.
        may_be_meant = "pair" in rewrite.unless and "returned" in self._contexts(node)
        with suppress(NoEditError, SyntaxError):
            pieces = replacement.pieces(self._parents[node])
            meant = _tree_of(source.join(pieces), node)
            splices = source.splices(whole, pieces)
            self._require_sound(node, whole, splices, meant)
            return Finding(
                row,
                rewrite,
                node,
                node.lineno,
                explain(row, rewrite, passed, ast.unparse(node), meant),
                source.edits(self._file, whole, splices),
                tuple(splices),
                rewrite.safe and not replacement.loses_a_call() and not may_be_meant,
                tuple(sorted(replacement.imports)),
            )
        return Finding(row, rewrite, node, node.lineno, explain(row, rewrite, passed, *in_general(rewrite)))

    def _require_sound(self, node: Located, whole: Span, splices: list[Splice], meant: str) -> None:
        """Line ends may fall outside their brackets, and Python 3.11 misplaces some nodes of f-strings."""
        old = self._source.join([whole])
        new = spliced(old, splices, whole.start)
        if _tree_of(old, node) != ast.unparse(node) or _tree_of(new, node) != meant:
            raise NoEditError
        if any(re.search(r"[\r\n]", each.new) for each in splices):
            raise NoEditError
        with suppress(SyntaxError):
            if "\n" not in new or len(ast.parse(new).body) == 1:
                self._require_no_nested_quotes(node, splices)
                return
        with suppress(SyntaxError):
            if len(ast.parse(old).body) == 1:
                raise NoEditError

    def _require_no_nested_quotes(self, node: ast.AST | None, splices: list[Splice]) -> None:
        while node and not isinstance(node, ast.JoinedStr):
            node = self._parents.get(node)
        if node and any(re.search("[\"']", each.new) for each in splices):
            raise NoEditError


def _tree_of(code: str, like: ast.AST) -> str:
    return ast.unparse(ast.parse(f"({code})" if isinstance(like, ast.expr) else code))
