"""The user's code at a failure: a whole file where it may be read, or else the line that the log quotes."""

import ast
import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property

from jtriage.model.events import Frame
from jtriage.model.observed import SourceReader
from jtriage.model.report import Edit
from jtriage.porting.names import USUAL, imports_of
from jtriage.porting.rewriter import completions
from jtriage.porting.splices import Source

LONGEST_LINE = 1000
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class Code:
    """A quoted line is the second of `text`, between lines that make it a whole statement."""

    def __init__(self, frame: Frame, text: str, tree: ast.Module, *, is_whole: bool) -> None:
        self.frame, self.text, self.tree, self.is_whole = frame, text, tree, is_whole
        self.line = frame.source_line or 0 if is_whole else 2
        self.source = Source(text)
        self.imports: Mapping[str, str] = imports_of(tree) if is_whole else _assumed_imports(tree)

    def with_text(self, text: str) -> "Code | None":
        if not (tree := parse(text)):
            return None
        changed = Code(self.frame, text, tree, is_whole=self.is_whole)
        changed.imports = self.imports
        return changed

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    @cached_property
    def failing(self) -> list[ast.AST]:
        """The nodes of the failing statement, without the statements inside it."""
        statements = [each for each in ast.walk(self.tree) if isinstance(each, ast.stmt)]
        nodes = (
            list(own_nodes(each))
            for each in statements
            if self.line in _lines(each) or hasattr(each, "decorator_list")
        )
        return [node for own in nodes if any(self._is_here(each) for each in own) for node in own]

    def _is_here(self, node: ast.AST) -> bool:
        return self.line in _lines(node) and not (isinstance(node, ast.stmt) and hasattr(node, "body"))

    def function_of(self, node: ast.AST) -> ast.AST:
        while (node := self.parents.get(node, self.tree)) is not self.tree:
            if isinstance(node, _FUNCTIONS):
                break
        return node

    @cached_property
    def _assignments(self) -> dict[str, list[ast.Assign]]:
        found: dict[str, list[ast.Assign]] = {}
        for node in ast.walk(self.tree):
            for target in node.targets if isinstance(node, ast.Assign) else ():
                for each in getattr(target, "elts", [target]):
                    found.setdefault(ast.unparse(each), []).append(node)  # type: ignore[arg-type]
        return found

    def assignments(self, variable: ast.expr) -> list[ast.Assign]:
        """The last one before this use in its function; failing that, those of a global or of `self.x`."""
        found = self._assignments.get(ast.unparse(variable), [])
        function = self.function_of(variable)
        local = [each for each in found if self.function_of(each) is function]
        if earlier := [each for each in local if (each.end_lineno or 0) < variable.lineno]:
            return [max(earlier, key=lambda each: each.lineno)]
        if isinstance(variable, ast.Attribute):
            return [each for each in found if each not in local]
        if local or variable in self.parameters([variable]):
            return []
        return [each for each in found if self.function_of(each) is self.tree]

    def parameters(self, nodes: list[ast.AST]) -> list[ast.Name]:
        """Those of the nodes that name a parameter of their function."""
        return [
            node
            for node in nodes
            if isinstance(node, ast.Name)
            and isinstance(function := self.function_of(node), _FUNCTIONS)
            and any(node.id == each.arg for each in function.args.args)
        ]

    def feeding(self, nodes: list[ast.AST]) -> list[ast.AST]:
        """One step back: what their variables were given, and what the functions that they call return."""
        found: list[ast.AST] = []
        for node in nodes:
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                found += [*self.assignments(node), *self._additions.get(ast.unparse(node), ())]
            elif isinstance(node, ast.Call):
                found += self.results.get(called_name(node), ())
        return [node for statement in dict.fromkeys(found) for node in own_nodes(statement)]

    @cached_property
    def _additions(self) -> dict[str, list[ast.Call]]:
        found: dict[str, list[ast.Call]] = {}
        for node in ast.walk(self.tree):
            match node:
                case ast.Call(ast.Attribute(holder, "append")):
                    found.setdefault(ast.unparse(holder), []).append(node)
        return found

    @cached_property
    def results(self) -> dict[str, list[ast.Return]]:
        found: dict[str, list[ast.Return]] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Return):
                found.setdefault(getattr(self.function_of(node), "name", ""), []).append(node)
        return found

    def edits_to(self, text: str, imports: list[str]) -> tuple[Edit, ...]:
        """An edit for each changed line. Nothing can be changed outside a quoted line."""
        before, after = self.text.split("\n"), text.split("\n")
        changed = {n: new for n, (old, new) in enumerate(zip(before, after, strict=True), 1) if old != new}
        if not self.is_whole and (changed.keys() != {2} or not self.frame.source_line):
            return ()
        if self.is_whole and imports:
            first = next((each.lineno for each in self.tree.body if _is_plain_import(each)), None)
            if first is None:
                return ()
            changed[first] = "\n".join([*imports, changed.get(first, before[first - 1])])
        shift = 0 if self.is_whole else (self.frame.source_line or 0) - 2
        return tuple(
            Edit(self.frame.file, number + shift, before[number - 1].strip(), new.strip(), before[number - 1])
            for number, new in sorted(changed.items())
        )


def code_at(frame: Frame, read_source: SourceReader | None) -> Code | None:
    """A file is believed only if it still has the line that the log quotes."""
    text = read_source(frame.file) if read_source and frame.owner == "user" and frame.source_line else None
    if text and (tree := parse(text)):
        line = "".join(text.split("\n")[(frame.source_line or 1) - 1 :][:1])
        if line.strip() and "".join(frame.code.split()).startswith("".join(line.split()).rstrip("^~")):
            return Code(frame, text, tree, is_whole=True)
    line = frame.code.strip()
    for before, after in completions(line) if 0 < len(line) <= LONGEST_LINE else ():
        if tree := parse(text := f"{before}\n{line}\n{after}"):
            return Code(frame, text, tree, is_whole=False)
    return None


def _assumed_imports(tree: ast.Module) -> dict[str, str]:
    """The usual names that the line shows. A program has `jt` and `nn` too, or else `torch`."""
    used = {each.id for each in ast.walk(tree) if isinstance(each, ast.Name)}
    used |= set() if "torch" in used else {"jt", "nn"}
    return {name: path for name, path in USUAL.items() if name in used}


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    pending = [node]
    for each in pending:
        yield each
        pending += (child for child in ast.iter_child_nodes(each) if not isinstance(child, ast.stmt))


def called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", "?"))


def _lines(node: ast.AST) -> range:
    return range(getattr(node, "lineno", 0), (getattr(node, "end_lineno", None) or -1) + 1)


def _is_plain_import(statement: ast.stmt) -> bool:
    is_import = isinstance(statement, ast.Import | ast.ImportFrom)
    return is_import and statement.col_offset == 0 and getattr(statement, "module", "") != "__future__"
