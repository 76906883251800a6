"""What a name can hold in a replay. Strings, floats, lists, tuples and dicts are Python's own."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from jtriage.model.ops import Operand

if TYPE_CHECKING:
    from jtriage.replay.trace import Argument, Step

Value = Any
_CONTAINERS = (list, tuple, dict)


@dataclass(frozen=True, eq=False, slots=True)
class Unknown:
    """What cannot be known from shapes. Of a number, such as `loss.item()`, the dtype may be."""

    dtype: str = ""


@dataclass(frozen=True, eq=False, slots=True)
class Opened(Unknown):
    """A file of settings, or the text that was read from it."""

    file: str = ""


UNKNOWN, SOME_INT, SOME_FLOAT = Unknown(), Unknown("int64"), Unknown("float64")


@dataclass(eq=False, slots=True)
class Scope:
    """One run of a function's body, or of a module's."""

    file: str
    function: str  # "<module>" for a module
    node: ast.AST | None = field(repr=False)  # its definition
    variables: dict[str, Value] = field(default_factory=dict, repr=False)
    #: Where a name is looked up next: the enclosing function, then the module.
    outer: Scope | None = field(default=None, repr=False)
    call: Site | None = field(default=None, repr=False)  # where it was called from
    layer: Layer | None = field(default=None, repr=False)  # the innermost that is being built or called
    users: bool = True  # not Jittor's own code
    #: The class that defines this method, and its first argument.
    method: tuple[Class, Value] | None = field(default=None, repr=False)
    #: Names declared `global` or `nonlocal`, and the scope that holds each.
    shared: dict[str, Scope] | None = field(default=None, repr=False)
    yielded: list[Value] | None = field(default=None, repr=False)

    @property
    def module(self) -> Scope:
        return self.outer.module if self.outer else self


class Site(NamedTuple):
    """An expression or a statement, in one run of its function. Lines are those of the unedited file."""

    node: ast.expr | ast.stmt
    scope: Scope

    @property
    def file(self) -> str:
        return self.scope.file

    @property
    def line(self) -> int:
        return self.node.lineno


class Number(int):
    """An int that knows where it came from. Each expression that gives one is a link of its own.

    In `nn.Linear(width * 2, 5)` the first argument is at the `BinOp`. Its sources are at `width` and at `2`.
    The source of `width` is at the caller's argument, or the default, or the right side of the assignment.
    """

    site: Site | None = None  # none where it was read from the snapshot, or from a shape
    sources: tuple[Number, ...] = ()
    #: The Var or array, and its axis, whose size this is.
    axis: tuple[Tensor, int] | None = None


def number(value: int, site: Site | None, sources: tuple[Number, ...] = ()) -> Number:
    made = Number(value)
    made.site, made.sources = site, sources
    return made


class Shape(tuple[Value, ...]):
    """A Var's `shape`, which equals a list of the same sizes and can be added to one."""


@dataclass(eq=False, slots=True)
class Tensor:
    """A Var, or a NumPy array."""

    dtype: str
    shape: tuple[int, ...]
    is_var: bool = True
    #: What gave it. None for a parameter, and for what was read from the snapshot.
    step: Step | None = field(default=None, repr=False)
    owner: Layer | None = field(default=None, repr=False)  # of a parameter of one of Jittor's layers

    @property
    def operand(self) -> Operand:
        return Operand(self.dtype, self.shape)

    def size(self, axis: int) -> Number:
        size = Number(self.shape[axis])
        size.axis = (self, axis % len(self.shape))
        return size

    def sizes(self) -> tuple[Number, ...]:
        return tuple(self.size(axis) for axis in range(len(self.shape)))


@dataclass(frozen=True, slots=True)
class External:
    """A module, class or function whose source is not followed, by its dotted name."""

    name: str


@dataclass(eq=False, slots=True)
class Function:
    node: ast.FunctionDef | ast.Lambda
    scope: Scope  # in which it was defined
    defaults: dict[str, Value]
    owner: Class | None = None
    kind: Literal["plain", "static", "class", "property"] = "plain"


@dataclass(eq=False, slots=True)
class Class:
    name: str
    file: str
    attrs: dict[str, Value]
    #: Its ancestors, in the order in which a name is looked up.
    ancestors: tuple[Class | External | Unknown, ...] = ()
    fields: tuple[str, ...] = ()  # the names that its body annotates
    is_record: bool = False  # a dataclass or a named tuple


@dataclass(eq=False, slots=True)
class Instance:
    cls: Class | External
    attrs: dict[str, Value] = field(default_factory=dict, repr=False)
    made: Site | None = field(default=None, repr=False)  # the call of its constructor
    arguments: tuple[Argument, ...] = field(default=(), repr=False)  # of that call
    #: The names of the scope of that call, as they were then.
    variables: dict[str, Value] = field(default_factory=dict, repr=False)

    @property
    def type(self) -> str:
        """Its class's name, as the program wrote it."""
        return self.cls.name.rpartition(".")[2]


@dataclass(eq=False, slots=True)
class Layer(Instance):
    """A Jittor `Module`. A container's children are among its `attrs`, as "0", "1" and so on."""

    parent: Layer | None = field(default=None, repr=False)
    key: str = ""  # its name in its parent; without one, the variable by which it was called
    recorded: int | None = None  # its key in `Snapshot.layers`
    #: The layer of Jittor's that it is, or inherits from, as `call_layer` takes it.
    builtin: str = ""
    children: list[str] = field(default_factory=list, repr=False)  # the keys of a container, in order

    @property
    def path(self) -> str:
        """Below the top model, as "decoder.up1.conv". A layer without a parent goes by its variable."""
        if self.parent is None:
            return self.key or self.type
        return self.key if self.parent.parent is None else f"{self.parent.path}.{self.key}"

    @property
    def label(self) -> str:
        top = self
        while top.parent:
            top = top.parent
        return label_of(self.path, top.path)


@dataclass(eq=False, slots=True)
class Method:
    """A function and its first argument. A name stands for a method of Python's, NumPy's or Jittor's."""

    receiver: Value
    function: Function | str


@dataclass(eq=False, slots=True)
class Series:
    """Items that are made on demand, such as a loader's batches, of which a loop visits only a few."""

    length: int | None
    item: Callable[[int], Value]
    batches: bool = False
    position: int = 0  # how many `next` has taken


def label_of(path: str, top: str) -> str:
    """For a sentence. Where the top model is a Sequential, the path `0.conv` reads `net[0].conv`."""
    first, dot, rest = path.partition(".")
    return f"{top}[{first}]{dot}{rest}" if first.isdigit() else path


def leaves(value: Value, depth: int = 4) -> list[Value]:
    """The value, or what its lists, tuples and dicts hold."""
    if not isinstance(value, _CONTAINERS):
        return [value]
    found = []
    for item in value.values() if isinstance(value, dict) else value:
        if not isinstance(item, _CONTAINERS):
            found.append(item)
        elif depth > 1:
            found += leaves(item, depth - 1)
    return found


def tensors(value: Value) -> list[Tensor]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, Tensor)]
