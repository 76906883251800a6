"""What an expression may be known to be. None is "not known"."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any, Literal, NamedTuple


class Value(NamedTuple):
    """`of` holds, for each kind:

    name: the dotted path of something imported. instance: the path of its class, in Jittor.
    file, function, class: its definition. object: its Class. method: its Function and its object.
    member: the path of a method of Jittor's, and its object. super: the Class, and the object.
    tuple: each item. list, dict: what any item is. pair: the call that made it.
    """

    kind: Literal[
        "var", "plain", "number", "nothing", "name", "instance", "file", "function", "class", "object",
        "method", "member", "super", "tuple", "list", "dict", "pair",
    ]  # fmt: skip
    of: Any = None


Known = Value | None
Names = dict[str, Known]

VAR = Value("var")
#: Certainly not of Jittor: a string, an array, a tensor of PyTorch.
PLAIN = Value("plain")
NUMBER = Value("number")
#: None, or the item of an empty list.
NOTHING = Value("nothing")
VARS = Value("list", VAR)
MODULE = Value("instance", "jittor.Module")


@dataclass(eq=False)
class File:
    path: Path
    tree: ast.Module
    #: It imports Jittor and not PyTorch.
    is_pure: bool = False
    names: Names = field(default_factory=dict)
    is_started: bool = False
    #: Each expression that was met, and each assignment, whose value is None.
    values: dict[ast.AST, Known] = field(default_factory=dict)
    #: Expressions that are one thing in one call of their function, and another in the next.
    mixed: set[ast.AST] = field(default_factory=set)
    imports: list[ast.Import | ast.ImportFrom] = field(default_factory=list)
    classes: list["Class"] = field(default_factory=list)
    #: Ranges of lines where the author expects that a name may be missing.
    guarded: set[tuple[int, int]] = field(default_factory=set)
    #: What the caller takes expressions for, where the code does not show it.
    presumed: dict[ast.AST, Value] = field(default_factory=dict)

    def value(self, node: ast.AST) -> Known:
        return None if node in self.mixed else self.values.get(node)

    def scope_of(self, line: int) -> ast.AST:
        """The innermost function that holds the line, or else the module."""
        scope: ast.AST = self.tree
        nodes = [scope]
        for node in nodes:
            scope = node if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else scope
            inner = (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.stmt))
            nodes += [each for each in inner if each.lineno <= line <= (each.end_lineno or 0)]
        return scope


@dataclass(eq=False)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    file: File
    #: The names of the enclosing scopes, the innermost first.
    outer: tuple[Names, ...]
    owner: "Class | None" = None
    decorators: tuple[str, ...] = ()
    #: What it returned for each set of arguments.
    results: dict[tuple[Known, ...], Known] = field(default_factory=dict)
    guesses: set[str] | None = None


@dataclass(eq=False)
class Class:
    node: ast.ClassDef
    bases: list[Known]
    names: Names = field(default_factory=dict)
    #: What is assigned to its objects.
    fields: Names = field(default_factory=dict)
    is_built: bool = False
    #: Itself and its bases in the project; then the first base in Jittor, if any.
    lineage: list["Class"] = field(default_factory=list)
    root: str | None = None

    def __post_init__(self) -> None:
        self.lineage.append(self)
        for base in filter(None, self.bases):
            if base.kind == "class":
                self.lineage += base.of.lineage
                self.root = self.root or base.of.root
            elif base.kind == "name" and base.of.startswith("jittor."):
                self.root = self.root or base.of

    def defines(self, name: str) -> bool:
        return any(name in each.names or name in each.fields for each in self.lineage)

    def unchained_init(self) -> ast.FunctionDef | None:
        """Its `__init__`, if that leaves out the one of its only base, which is not of the project."""
        start = self.names.get("__init__")
        if not start or start.kind != "function" or len(self.bases) > 1 or len(self.lineage) > 1:
            return None
        node = start.of.node
        is_chained = any(getattr(each, "attr", "") == "__init__" for each in ast.walk(node))
        return node if isinstance(node, ast.FunctionDef) and not is_chained else None


def first_statement(function: ast.FunctionDef) -> ast.stmt:
    """After the docstring, if there is more."""
    return function.body[min(ast.get_docstring(function) is not None, len(function.body) - 1)]


def join(one: Known, other: Known) -> Known:
    """What is known of something that may be either. A sum that starts at 0 counts as what is added."""
    if one == other or other is NOTHING:
        return one
    if one is NOTHING:
        return other
    if one is None or other is None:
        return None
    if one.kind == other.kind == "tuple" and len(one.of) == len(other.of):
        return Value("tuple", tuple(map(join, one.of, other.of)))
    if one.kind == other.kind and one.kind in ("list", "dict"):
        return Value(one.kind, join(one.of, other.of))
    if one.kind == other.kind == "instance" and ".nn." in one.of and ".nn." in other.of:
        return MODULE
    return VAR if {one, other} == {VAR, NUMBER} else None


def join_all(values: Iterable[Known]) -> Known:
    start: Known = NOTHING
    return reduce(join, values, start)
