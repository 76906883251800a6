"""A failing step, the sizes that clash in it, and the steps that led there."""

import ast
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from jtriage.catalogue import api
from jtriage.engine.calls.functions import is_loss
from jtriage.engine.outcome import Refusal
from jtriage.model.ops import Flaw
from jtriage.replay.trace import Argument, Step, Trace
from jtriage.replay.values import External, Layer, Number, Scope, Site, Tensor, Value, leaves
from jtriage.upstream.code import Code
from jtriage.upstream.sizes import ancestry, called, history, key

#: The flaws in which two sizes had to be equal.
_UNEQUAL = (
    *(Flaw.BROADCAST, Flaw.INNER_SIZE, Flaw.BATCH_SIZE, Flaw.CHANNELS, Flaw.FEATURES, Flaw.COMPANION),
    *(Flaw.KEYS_AND_VALUES, Flaw.CONCAT_SIZE, Flaw.ASSIGN_SHAPE, Flaw.CLASS_WEIGHTS),
)
_FARTHEST = 24
_LONGEST_LABEL = 44


class Clash(NamedTuple):
    """Two sizes that had to be equal. `given` is an axis of an operand; so may `expected` be."""

    given: Number
    expected: int

    @property
    def tensor(self) -> Tensor:
        assert self.given.axis
        return self.given.axis[0]

    @property
    def axis(self) -> int:
        assert self.given.axis
        return self.given.axis[1]


class Flow(NamedTuple):
    """A Var on its way to the failing step."""

    tensor: Tensor
    reader: Step
    #: How many steps change a shape between it and the failure.
    distance: int


def changes_shape(step: Step) -> bool:
    given, gave = step.inputs, step.outputs
    return not (given and gave) or given[0].shape != gave[0].shape


def parameters(layer: Layer) -> list[str]:
    """Of the constructor of one of Jittor's layers."""
    package = "attention" if layer.builtin == "MultiheadAttention" else "nn"
    found = api.signatures(f"jittor.{package}.{layer.builtin}")
    return [each.name for each in found[0].positional] if found else []


def settings(layer: Layer) -> dict[str, Argument]:
    """Its constructor's arguments, by name."""
    names = dict(enumerate(parameters(layer)))
    return {each.keyword or names.get(at, str(at)): each for at, each in enumerate(layer.arguments)}


def integers(value: Value) -> list[int]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, int) and not isinstance(leaf, bool)]


def written_sizes(step: Step) -> list[int]:
    return integers([each.value for each in step.arguments])


def is_in_model(step: Step | None) -> bool:
    return step is not None and (step.scope.layer is not None or step.layer is not None)


class Problem:
    def __init__(self, trace: Trace, failure: Step, code: Code, *, has_worked: bool = False) -> None:
        self.trace, self.failure, self.code = trace, failure, code
        #: The failing layer ran on other inputs in the real program, whether or not the replay saw that.
        self.has_worked = has_worked
        self.refusal: Refusal | None = failure.applied.outcome.refusal if failure.applied else None
        self.flaw: Flaw | None = self.refusal.flaw if self.refusal else None
        self.is_loss = bool(failure.applied and is_loss(failure.applied.op))
        #: The failing step is a layer that was built for inputs of some size.
        self.is_layer = failure.layer is not None and not self.is_loss

    def _operand(self, position: int) -> Tensor | None:
        applied, arguments = self.failure.applied, self.failure.arguments
        source = applied.sources[position] if applied and position < len(applied.sources) else None
        if source is None:
            return None
        found = [each for at, each in enumerate(arguments) if source.argument == (each.keyword or at)]
        value = found[0].value if found else None
        if source.item is not None and isinstance(value, list | tuple) and source.item < len(value):
            value = value[source.item]
        return value if isinstance(value, Tensor) else None

    @cached_property
    def clashes(self) -> list[Clash]:
        """Seen from each operand that has a part in it."""
        if not self.refusal or self.flaw not in _UNEQUAL:
            return []
        pairs = [(self._operand(position), axis) for position, axis in self.refusal.clash]
        axes = [
            each.size(axis) for each, axis in pairs if each and -len(each.shape) <= axis < len(each.shape)
        ]
        if len(axes) == 2 and axes[0] != axes[1]:
            return [Clash(axes[0], axes[1]), Clash(axes[1], axes[0])]
        others = [each for each in self.refusal.numbers[:2] if axes and each != axes[0]]
        return [Clash(axes[0], self._written(others[0]))] if len(others) == 1 else []

    def _written(self, size: int) -> int:
        """The argument that asks for that size, or the axis of another operand that does."""
        layer = self.failure.layer
        arguments = list(layer.arguments) if layer else list(self.failure.arguments)
        if layer and layer.builtin == "GroupNorm":
            arguments.reverse()
        axes = [each for tensor in self.failure.inputs for each in tensor.sizes()]
        found = [*integers([each.value for each in arguments]), *axes]
        return next((each for each in found if each == size), size)

    @cached_property
    def flows(self) -> list[Flow]:
        """Nearest first. A Var whose shape a step reads is among them."""
        found: list[Flow] = []
        seen: set[Step] = set()
        readers = [(self.failure, 0)]
        for reader, distance in readers:
            links = ancestry(*written_sizes(reader)) if reader.layer is None else []
            measured = [link.axis[0] for link in links if link.axis][:3]
            for tensor in dict.fromkeys((*reader.inputs, *measured)):
                found.append(Flow(tensor, reader, distance))
                if tensor.step and tensor.step not in seen and distance < _FARTHEST:
                    seen.add(tensor.step)
                    readers.append((tensor.step, distance + changes_shape(tensor.step)))
        return sorted(found, key=lambda flow: flow.distance)

    @cached_property
    def steps(self) -> list[tuple[Step, int]]:
        """The failing step and those that led to it, each with its distance."""
        found = {self.failure: 0}
        for flow in self.flows:
            if flow.tensor.step:
                found.setdefault(flow.tensor.step, flow.distance + 1)
        return list(found.items())

    @cached_property
    def _batch_axes(self) -> set[Hashable]:
        calls = [each for each in self.trace.modules if each.within is None]
        firsts = [tensor.size(0) for call in calls for tensor in call.inputs[:2] if tensor.shape]
        return {key(link) for size in firsts for link in history(size)}

    def holds_batch(self, size: int) -> bool:
        return any(key(link) in self._batch_axes for link in ancestry(size))

    @cached_property
    def ran_before(self) -> bool:
        """The failing code passed on an earlier batch, which was larger."""
        top = [each for each in self.trace.modules if each.within is None and each.inputs]
        last = [each.inputs[0].shape for each in top if each.node is top[-1].node]
        return len(last) > 1 and last[0][:1] > last[-1][:1]

    @cached_property
    def _variables(self) -> dict[tuple[int, int], dict[str, Value]]:
        held = [(step.site, step.variables) for step in self.trace.steps]
        for step, _ in reversed(self.steps):
            held += [(call.site, call.variables) for call in (*calls_round(step), step)]
            held += [(layer.made, layer.variables) for layer in _lineage(step) if layer.made]
        return {
            (id(site.scope), line): variables
            for site, variables in held
            for line in range(site.line, (site.node.end_lineno or site.line) + 1)
        }

    def variables(self, site: Site) -> dict[str, Value]:
        """What can be named there. Those of its own function come first."""
        found = dict(self._variables.get((id(site.scope), site.line), site.scope.variables))
        scope: Scope | None = site.scope
        while scope := scope and scope.outer:
            found |= {name: value for name, value in scope.variables.items() if name not in found}
        return found

    def mentions(self, tensor: Tensor, reader: Step) -> list[Site]:
        """The expressions that hold it on its way to that step, the last first."""
        found = [
            Site(node, call.scope)
            for call in (reader, *calls_round(reader))
            for each in call.arguments
            if (node := _holding(each.value, each.node, tensor))
        ]
        if (step := tensor.step) and isinstance(step.node, ast.expr):
            is_child = step.within is not None and step.within.node is step.node
            if (step.within.result if is_child and step.within else step.result) is tensor:
                found.append(step.site)
        distinct = {(id(site.node)): site for site in found if site.scope.users}
        return list(distinct.values())

    def jittor(self, site: Site, module: str) -> str | None:
        """How that place names a module of Jittor's, such as `nn`."""
        names = {each.name: name for name, each in self.variables(site).items() if isinstance(each, External)}
        return names.get(f"jittor.{module}") or (names.get("jittor") and f"{names['jittor']}.{module}")

    def text(self, site: Site) -> str:
        return self.code[site.file].text(site.node)

    def label(self, step: Step) -> str:
        """A layer's path, or the user's own expression."""
        if step.layer is not None:
            return step.layer.label
        if step.kind == "batch":
            return str(getattr(step.arguments[0].value, "type", "Dataset"))
        node, text = step.node, self.text(step.site) if step.scope.users else called(step)
        if len(text) > _LONGEST_LABEL and isinstance(node, ast.Call):
            text = _last_call(node, self.code[step.file].text)
        return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 3]}..."


def calls_round(step: Step) -> Iterator[Step]:
    """The open calls of layers, innermost first."""
    call = step.within
    while call:
        yield call
        call = call.within


def _lineage(step: Step) -> Iterator[Layer]:
    layer = step.layer or step.scope.layer
    while layer:
        yield layer
        layer = layer.parent


def _holding(value: Value, node: ast.expr | None, tensor: Tensor) -> ast.expr | None:
    if isinstance(node, ast.List | ast.Tuple) and isinstance(value, list | tuple):
        found = (_holding(*pair, tensor) for pair in zip(value, node.elts, strict=False))
        return next(filter(None, found), None)
    is_read = not isinstance(node, ast.Starred) and not isinstance(getattr(node, "ctx", None), ast.Store)
    return node if value is tensor and is_read else None


def _last_call(node: ast.Call, text: Callable[[ast.expr], str]) -> str:
    """Without what it is called on, and then without its arguments."""
    is_chained = isinstance(node.func, ast.Attribute) and not isinstance(node.func.value, ast.Name)
    name = f".{node.func.attr}" if is_chained and isinstance(node.func, ast.Attribute) else text(node.func)
    given = [*map(text, node.args), *(f"{each.arg}={text(each.value)}" for each in node.keywords)]
    whole = f"{name}({', '.join(given)})"
    return whole if len(whole) <= _LONGEST_LABEL else f"{name}(...)"
