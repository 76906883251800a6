"""The program's files as syntax trees, with or without edits, and which file a module's name means."""

import ast
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import PurePath

from jtriage.model.report import Edit
from jtriage.model.snapshot import Snapshot
from jtriage.replay import settings_files

ReadSource = Callable[[str], str | None]
ZOO = "jittor.models"


def is_jittors(module: str) -> bool:
    return module.partition(".")[0] in ("jittor", "jittor_core", "jittor_utils")


def is_zoo(module: str) -> bool:
    """Jittor's ready-made models are followed like the user's own."""
    return f"{module}.".startswith(f"{ZOO}.")


class Sources:
    def __init__(self, snapshot: Snapshot, read_source: ReadSource) -> None:
        self._read = read_source
        self._texts: dict[str, str | None] = {}
        self._trees: dict[str, ast.Module | None] = {}
        self._located: dict[str, str | None] = {}
        layers = snapshot.layers.values()
        frames = [*snapshot.frames, *(frame for layer in layers for frame in layer.built)]
        #: The module of each file that the snapshot names.
        self.modules = {layer.file: layer.module for layer in layers if layer.file}
        self.modules |= {frame.file: frame.module for frame in frames}
        self._spellings = {PurePath(file): file for file in (*snapshot.globals, *self.modules)}
        self._users = [PurePath(file) for file in snapshot.globals]
        self._roots = list(dict.fromkeys(_root(file, module) for file, module in self.modules.items()))

    def text(self, file: str) -> str | None:
        if file not in self._texts:
            self._texts[file] = self._read(file)
        return self._texts[file]

    def tree(self, file: str) -> ast.Module | None:
        if file not in self._trees:
            text = self.text(file)
            self._trees[file] = None if text is None else _parse(file, text)
        return self._trees[file]

    def edited(self, edits: Sequence[Edit]) -> dict[str, ast.Module] | None:
        """The trees of the files that the edits change. None if one does not apply, or breaks the syntax."""
        trees = {}
        for file in {edit.file for edit in edits}:
            lines = (self.text(file) or "").split("\n")
            for edit in (edit for edit in edits if edit.file == file):
                if not 0 < edit.line <= len(lines) or edit.old not in lines[edit.line - 1]:
                    return None
                lines[edit.line - 1] = lines[edit.line - 1].replace(edit.old, edit.new, 1)
            if (tree := _parse_lines(file, lines)) is None:
                return None
            trees[file] = tree
        return trees

    def locate(self, module: str) -> str | None:
        """The file of a module that is followed. A package without an `__init__.py` has none."""
        if module not in self._located:
            self._located[module] = next(filter(self.text_exists, self._candidates(module)), None)
        return self._located[module]

    def beside(self, file: str, level: int, module: str) -> str | None:
        """The file of a relative import."""
        parents = PurePath(file).parents
        if level > len(parents):
            return None
        return next(filter(self.text_exists, self._files(parents[level - 1], module)), None)

    def zoo_file(self, name: str) -> str | None:
        """The file that defines one of Jittor's models, found without following all of them."""
        index = self.locate(ZOO)
        defines = re.compile(rf"^(?:def |class )?{re.escape(name)} ?[(=]", re.MULTILINE)
        for module in (
            re.findall(r"^from \.(\w+) import", self.text(index) or "", re.MULTILINE) if index else ()
        ):
            file = self.locate(f"{ZOO}.{module}")
            if file and defines.search(self.text(file) or ""):
                return file
        return None

    def text_exists(self, file: str) -> bool:
        return self.text(file) is not None

    def _candidates(self, module: str) -> Iterator[str]:
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names or top == "numpy" or (is_jittors(module) and not is_zoo(module)):
            return
        yield from (file for file, name in self.modules.items() if name == module and self._followed(file))
        rooted = [file for root in self._roots for file in self._files(root, module) if self._followed(file)]
        yield from (file for file in rooted if PurePath(file) in self._spellings)
        # The program may have added any folder to `sys.path`.
        parts = tuple(module.split("."))
        for path in self._users:
            named = path.parent.parts if path.stem == "__init__" else (*path.parent.parts, path.stem)
            if named[-len(parts) :] == parts:
                yield self._spellings[path]
        yield from rooted

    def _followed(self, file: str) -> bool:
        path = PurePath(file)
        installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        return not installed or path in self._users or in_zoo(file)

    def _files(self, root: PurePath, module: str) -> Iterator[str]:
        place = root.joinpath(*module.split("."))
        for path in (place / "__init__.py", *([place.parent / f"{place.name}.py"] if module else [])):
            yield self._spellings.get(path, str(path))


def in_zoo(file: str) -> bool:
    return file.replace("\\", "/").split("/")[-3:-1] == ["jittor", "models"]


def _root(file: str, module: str) -> PurePath:
    """The entry of `sys.path` under which that file is that module."""
    path = PurePath(file)
    depth = module.count(".") + (path.stem == "__init__")
    return path.parents[depth] if depth < len(path.parents) else PurePath()


def _parse(file: str, text: str) -> ast.Module | None:
    text = text.removeprefix("\ufeff")
    try:
        with warnings.catch_warnings(action="ignore"):
            return (
                settings_files.parse(file, text) if settings_files.holds_settings(file) else ast.parse(text)
            )
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _parse_lines(file: str, lines: list[str]) -> ast.Module | None:
    """An edit may break a line in several. They all keep its number, so that runs can be compared."""
    text = "\n".join(lines)
    tree = _parse(file, text)
    if tree is not None and text.count("\n") >= len(lines):
        numbers = [0, *(n for n, line in enumerate(lines, 1) for _ in range(line.count("\n") + 1))]
        for node in ast.walk(tree):
            if isinstance(node, ast.expr | ast.stmt):
                node.lineno, node.end_lineno = numbers[node.lineno], numbers[node.end_lineno or node.lineno]
    return tree


def covers(node: ast.expr | ast.stmt, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)


def blocks(statement: ast.AST) -> list[list[ast.stmt]]:
    """The bodies of a compound statement."""
    bodies = [getattr(statement, name, None) for name in ("body", "orelse", "finalbody")]
    bodies += [handler.body for handler in getattr(statement, "handlers", ())]
    return [body for body in bodies if isinstance(body, list) and body]


def nesting(tree: ast.AST, line: int) -> list[ast.stmt]:
    """The statements that hold that line, outermost first."""
    for body in blocks(tree):
        for statement in body:
            if covers(statement, line):
                return [statement, *nesting(statement, line)]
    return []


def definition(tree: ast.Module, line: int) -> ast.FunctionDef | ast.Module:
    """The innermost function that holds that line, or else the module."""
    functions = [node for node in nesting(tree, line) if isinstance(node, ast.FunctionDef)]
    return functions[-1] if functions else tree


@lru_cache(maxsize=256)
def bindings(function: ast.AST) -> dict[str, list[int]]:
    """The lines on which a function or a module assigns each of its own names."""
    lines: dict[str, list[int]] = {}
    for node in _own_nodes(function):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            lines.setdefault(node.id, []).append(node.lineno)
    return lines


@lru_cache(maxsize=1024)
def is_generator(function: ast.AST) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in _own_nodes(function))


def _own_nodes(function: ast.AST) -> Iterator[ast.AST]:
    queue = list(ast.iter_child_nodes(function))
    for node in queue:
        if not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Lambda | ast.comprehension):
            yield node
            queue.extend(ast.iter_child_nodes(node))
