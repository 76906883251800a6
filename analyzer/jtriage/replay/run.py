"""The state of one replay, and the operations by which its parts call one another."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from jtriage.model import snapshot as seen
from jtriage.replay.record import Record
from jtriage.replay.sources import Sources
from jtriage.replay.trace import Argument, Kind, Step
from jtriage.replay.values import UNKNOWN, External, Layer, Scope, Site, Value, tensors

FUEL = 30_000  # statements and calls; DenseNet-121 takes 4,000
MAX_DEPTH = 48  # of calls
MAX_ITEMS = 100_000  # of a list or a string

#: What Python raises when the replay applies an operation to values that do not take it.
MISFITS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Halt(Exception):  # noqa: N818 - the end of a run is no error
    """The run is over: a step failed, or the program exited."""


class OutOfBudgetError(Exception):
    pass


class ProgramError(Exception):
    """An exception of the program's, on its way to the program's own handler."""


class Jump(Enum):
    BREAK = 1
    CONTINUE = 2


class Returned(NamedTuple):
    value: Value


Flow = Jump | Returned | None


class Call:
    """The arguments of a call, and where it is written."""

    __slots__ = ("args", "arguments", "kwargs", "site")

    def __init__(self, site: Site, arguments: Iterable[Argument]) -> None:
        self.site, self.arguments = site, tuple(arguments)
        self.args = [argument.value for argument in self.arguments if argument.keyword is None]
        self.kwargs = {argument.keyword: argument.value for argument in self.arguments if argument.keyword}

    @classmethod
    def of(cls, site: Site, *values: Value) -> Call:
        return cls(site, map(Argument, values))

    def get(self, position: int, keyword: str = "", default: Value = None) -> Value:
        return self.args[position] if position < len(self.args) else self.kwargs.get(keyword, default)

    def on(self, receiver: Value) -> Call:
        """With a method's receiver as the first argument."""
        node = self.site.node
        node = node.func if isinstance(node, ast.Call) else node
        written = node.value if isinstance(node, ast.Attribute) else None
        return Call(self.site, (Argument(receiver, written), *self.arguments))

    def rest(self) -> Call:
        return Call(self.site, self.arguments[1:])


class Visit(NamedTuple):
    """One run of the statement at which the program stopped."""

    owner: str  # the enclosing layer's path
    steps: range
    is_known: bool  # nothing in it was unknown
    is_moment: bool  # its variables were the snapshot's


@dataclass(eq=False)
class Run(ABC):
    record: Record
    sources: Sources
    trees: Mapping[str, ast.Module]  # of the edited files
    memo: dict[Hashable, Value]  # the engine's answers, which runs share
    #: Failures that the program did not have, and which are therefore the replay's own mistakes.
    forgiven: set[Hashable]
    #: Whether only the snapshot's failure counts, and any other is forgiven.
    is_searching: bool

    steps: list[Step] = field(default_factory=list)
    modules: list[Step] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    failure: Step | None = None
    within: Step | None = None
    layer: Layer | None = None  # being built or called

    fuel: int = FUEL
    depth: int = 0
    unknowns: int = 0  # how many expressions gave nothing known
    guesses: int = 0  # how many tests of an `if` were unknown
    doubt: int = 0  # how many of the open branches may not be taken
    handlers: int = 0  # open `try` blocks
    #: Layers are built but not called, and nothing is a step.
    is_muted: bool = False
    #: Whether a recorded layer is built again by its constructor, or taken as it was.
    rebuilds: bool = True

    imported: dict[str, Scope] = field(default_factory=dict)  # by file
    starred: dict[str, list[External]] = field(default_factory=dict)  # by the file that imports `*`
    latest: dict[tuple[str, str], Scope] = field(default_factory=dict)  # by file and function
    twins: dict[int, Layer] = field(default_factory=dict)  # by their key in the snapshot
    paired: set[int] = field(default_factory=set)  # the keys that a layer yet to be built cannot have
    ordinals: Counter[Hashable] = field(default_factory=Counter)
    data_loops: int = 0
    #: Each list or dict that grew, and by what, so that a loop which is cut short can make up the rest.
    appended: list[tuple[Value, Value]] = field(default_factory=list)
    open_ended: dict[int, Value] = field(default_factory=dict)  # containers of unknown length, by `id`

    def spend(self, amount: int = 1) -> None:
        self.fuel -= amount
        if self.fuel < 0:
            raise OutOfBudgetError

    def step(self, kind: Kind, callee: str, call: Call, layer: Layer | None = None) -> Step:
        variables = call.site.scope.variables.copy()
        step = Step(kind, callee, call.site, call.arguments, len(self.steps), variables, self.within, layer)
        if not self.is_muted:
            (self.modules if kind == "module" else self.steps).append(step)
        return step

    def give(self, step: Step, result: Value) -> Value:
        """Ends a step. The tensors of the result must be new ones."""
        for tensor in tensors(result):
            tensor.step = step
        step.result, step.followed = result, result is not UNKNOWN
        return result

    def fail(self, step: Step) -> Value:
        """Ends the run, unless the failure is one that the program did not have."""
        if not self.is_muted:
            shapes = tuple(tensor.shape for tensor in step.inputs)
            mark = (step.file, step.line, step.callee, shapes)
            if self.is_searching:
                counts = self.record.is_failure(step)
                if not counts:
                    self.forgiven.add(mark)
            else:
                is_sure = not (self.doubt or mark in self.forgiven)
                counts = is_sure or self.record.is_failure(step)
            if counts:
                step.failed, self.failure = True, step
                raise Halt
        return self.give(step, UNKNOWN)

    def append(self, items: list[Value], item: Value, *, is_sure: bool = False) -> None:
        if len(items) < MAX_ITEMS:
            items.append(item)
            self.appended.append((items, item))
        if (self.doubt and not is_sure) or len(items) >= MAX_ITEMS:
            self.open_ended[id(items)] = items

    def tree(self, file: str) -> ast.Module | None:
        return self.trees.get(file) or self.sources.tree(file)

    @abstractmethod
    def evaluate(self, node: ast.expr, scope: Scope) -> Value: ...

    @abstractmethod
    def execute(self, body: list[ast.stmt], scope: Scope) -> Flow: ...

    @abstractmethod
    def assign(
        self, target: ast.expr, value: Value, scope: Scope, source: ast.expr | None = None
    ) -> None: ...

    @abstractmethod
    def call(self, function: Value, call: Call) -> Value: ...

    @abstractmethod
    def attribute(self, value: Value, name: str, site: Site) -> Value: ...

    @abstractmethod
    def operate(self, operator: str, call: Call) -> Value:
        """A binary operator, by the name of its method: "add", "lt", "getitem"."""

    @abstractmethod
    def revive(self, value: seen.Value) -> Value:
        """A value of the snapshot, as the replay holds it."""
