"""What one replay saw."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from jtriage.engine.calls.applied import Applied
from jtriage.replay.values import Layer, Scope, Site, Tensor, Value, tensors

#: How much of the program is followed, widest first. An edit outside it has no effect.
#: - program: from the top of the main module.
#: - step: from the start of a running function or loop body; the models are rebuilt by their constructors.
#: - model: an open layer call on its recorded inputs; the layer is rebuilt by its constructor.
#: - layer: as `step` or `model`, with the layers as the snapshot has them. No constructor is followed.
#: - statement: the failing statement alone, on its frame's variables.
Reach = Literal["program", "step", "model", "layer", "statement"]

#: - failed: at the call where the program did, though perhaps with other shapes.
#: - moved: it failed elsewhere; `Trace.passed` says whether that was later.
#: - finished: it passed the failing point, and nothing failed up to the end of its reach.
#:   Where the unedited run does not fail either, this says only that the edit broke nothing.
#: - lost: nothing failed, but the failing point was not seen to pass, or the budget ran out.
Ending = Literal["failed", "moved", "finished", "lost"]

#: - layer: one of Jittor's layers. `callee` is its path.
#: - module: a layer whose body is followed, or a Sequential. These are in `Trace.modules` alone.
#: - build: the constructor of one of Jittor's layers, where it refuses its arguments. It has no `Applied`.
#: - function: "jittor.concat", "jittor.Var.view", "jittor.Var.__add__", "jittor.Var.__getitem__".
#: - array: "numpy.zeros", "numpy.ndarray.transpose", "jittor.transform.Resize". It has no `Applied`.
#: - batch: a Dataset stacks its samples. Its arguments: the dataset, a sample's field, the batch's size,
#:   and where it fails, the same field of a sample of another shape.
#: - python: "unpack" (the value, the number of names), "index" (a shape or list, the index), "assert" or
#:   "raise" (the values that the test compared). It is a step only when it fails, or unpacks a Var.
Kind = Literal["layer", "module", "build", "function", "array", "batch", "python"]


class Argument(NamedTuple):
    value: Value
    #: None for what the source does not spell out, as the input of a Sequential's second layer.
    #: Each item of `*sizes` has the `Starred`.
    node: ast.expr | None = None
    keyword: str | None = None


@dataclass(eq=False, slots=True)
class Step:
    """A call on Vars or arrays. A method's receiver is its first argument."""

    kind: Kind
    callee: str
    #: For a Sequential's child, the call of the Sequential. `site.scope.layer` is the enclosing layer.
    site: Site
    arguments: tuple[Argument, ...]
    index: int  # in `Trace.steps`; for a module, that of the first step inside it
    #: The names of `site.scope` as they were then. Those of the module are in `site.scope.module`.
    variables: dict[str, Value] = field(repr=False)
    within: Step | None = field(default=None, repr=False)  # the innermost open module
    layer: Layer | None = None  # the one called
    applied: Applied | None = None
    result: Value = None
    #: False where an operand is unknown, or the engine does not know the call.
    followed: bool = True
    failed: bool = False

    @property
    def node(self) -> ast.expr | ast.stmt:
        return self.site.node

    @property
    def scope(self) -> Scope:
        return self.site.scope

    @property
    def file(self) -> str:
        return self.site.file

    @property
    def line(self) -> int:
        return self.site.line

    @property
    def inputs(self) -> list[Tensor]:
        """The Vars and arrays among the arguments, in order. Each has the `step` that gave it."""
        return [tensor for argument in self.arguments for tensor in tensors(argument.value)]

    @property
    def outputs(self) -> list[Tensor]:
        return tensors(self.result)


@dataclass(frozen=True, slots=True)
class Trace:
    reach: Reach
    ending: Ending
    #: The failing point ran on known shapes, and did not fail.
    passed: bool
    #: The unedited run fails at the snapshot's line, on the snapshot's shapes. It is the same for every run.
    agrees: bool
    steps: tuple[Step, ...] = ()
    modules: tuple[Step, ...] = ()  # in the order in which they began
    layers: tuple[Layer, ...] = ()  # in the order in which they were built
    failure: Step | None = None  # the last of the steps
    #: The steps of the statement at which the program stopped, the last time that it ran. Where nothing
    #: fails, because the engine does not know the call or the fault is a silent one, the call is among these.
    at_point: tuple[Step, ...] = ()
