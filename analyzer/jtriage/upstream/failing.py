"""What a snapshot says of the failing call by itself, with no source."""

from collections.abc import Iterator, Mapping
from math import prod
from typing import NamedTuple

from jtriage.engine.calls import layers
from jtriage.engine.calls.applied import Applied
from jtriage.model.capture import Stage
from jtriage.model.ops import Operand
from jtriage.model.report import Call, SourceLine
from jtriage.model.snapshot import (
    DictValue,
    ItemsValue,
    Layer,
    LayerCall,
    LayerValue,
    LiveFrame,
    Snapshot,
    Value,
    VarValue,
)
from jtriage.replay.sources import is_zoo
from jtriage.replay.values import label_of

MOST_STAGES = 8
_CONTAINERS = ("Sequential", "ModuleList", "ParameterList")


class OpenCall(NamedTuple):
    """A call of one of Jittor's layers that did not return."""

    layer: Layer
    name: str
    call: Call
    attrs: Mapping[str, object]
    applied: Applied | None


def is_jittors(layer: Layer) -> bool:
    return layer.module.partition(".")[0] == "jittor"


def users_frame(snapshot: Snapshot) -> LiveFrame | None:
    """The innermost."""
    return next((frame for frame in reversed(snapshot.frames) if frame.file in snapshot.globals), None)


def built_at(layer: Layer) -> SourceLine | None:
    return SourceLine(layer.built[-1].file, layer.built[-1].line) if layer.built else None


class Recorded:
    """The layers and the calls of a snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._calls = [call for call in snapshot.calls if call.layer in snapshot.layers]
        # A layer that two others hold goes by the one that is running.
        running = [call.layer for call in self._calls if not call.returned]
        self._parents = {
            child: (parent, key)
            for parent in (*reversed(snapshot.layers), *running)
            for name, value in reversed(snapshot.layers[parent].attrs.items())
            for key, child in _children(name, value)
            if child not in running[: running.index(parent) + 1 if parent in running else 0]
        }

    def path(self, layer: int) -> str | None:
        """Below the top model."""
        return self._below_top(layer)[1] or None

    def _below_top(self, layer: int) -> tuple[int, str]:
        keys, seen = [], {layer}
        while layer in self._parents and self._parents[layer][0] not in seen:
            layer, key = self._parents[layer]
            seen.add(layer)
            keys.append(key)
        return layer, ".".join(reversed(keys))

    def name(self, layer: int) -> str:
        top, path = self._below_top(layer)
        if not path:
            return self.snapshot.layers[layer].type
        scopes = (*(frame.variables for frame in self.snapshot.frames), *self.snapshot.globals.values())
        held = (name for each in scopes for name, value in each.items() if value == LayerValue(top))
        return label_of(path, next((name for name in held if name != "self"), self.snapshot.layers[top].type))

    def has_worked(self) -> bool:
        """The innermost layer that is running has returned before."""
        running = [call.layer for call in self._calls if not call.returned]
        return any(call.returned and call.layer in running[-1:] for call in self._calls)

    def open_call(self) -> OpenCall | None:
        """Of a layer that wraps another, as MaxPool2d does, the one that the user built."""
        found = None
        for call in reversed(self._calls):
            layer = self.snapshot.layers[call.layer]
            if call.returned:
                continue
            if not self._is_leaf(layer):
                break
            found = call
        return self._described(found) if found else None

    def only_maker_of(self, shape: tuple[int, ...]) -> OpenCall | None:
        """The one layer of Jittor's that gave this shape for an input of another."""
        names = {stage.label for stage in self._outputs() if stage.shapes == (shape,)}
        calls = (call for call in reversed(self._calls) if shapes_of((call.output,))[:1] == (shape,))
        made = next((call for call in calls if self.name(call.layer) in names), None)
        return self._described(made) if made and len(names) == 1 else None

    def _described(self, call: LayerCall) -> OpenCall:
        layer = self.snapshot.layers[call.layer]
        attrs = {name: self._plain(value) for name, value in layer.attrs.items()}
        inputs = [self._plain(value) for value in call.inputs]
        keywords = {name: self._plain(value) for name, value in call.keywords.items()}
        given = tuple(_operands((*call.inputs, *call.keywords.values())))
        described = Call(self.path(call.layer), layer.type, layers.settings(layer.type, attrs), given)
        applied = layers.call_layer(layer.type, attrs, inputs, keywords, self.snapshot.jittor)
        return OpenCall(layer, self.name(call.layer), described, attrs, applied)

    def _plain(self, value: Value, depth: int = 3) -> object:
        """As the engine takes it."""
        if isinstance(value, VarValue):
            return Operand(value.dtype, value.shape)
        if isinstance(value, ItemsValue):
            items = [self._plain(item, depth) for item in value.items]
            return items if value.kind == "list" else tuple(items)
        if isinstance(value, DictValue):
            return {name: self._plain(each, depth) for name, each in value.entries.items()}
        if isinstance(value, LayerValue) and depth and value.layer in self.snapshot.layers:
            attrs = self.snapshot.layers[value.layer].attrs
            return {name: self._plain(each, depth - 1) for name, each in attrs.items()}
        return value

    @staticmethod
    def _is_leaf(layer: Layer) -> bool:
        return is_jittors(layer) and not is_zoo(layer.module) and layer.type not in _CONTAINERS

    def _outputs(self) -> list[Stage]:
        """Of the calls that returned, oldest first, without those that only handed a shape on."""
        stages = []
        for call in self._calls:
            layer, gave = self.snapshot.layers[call.layer], shapes_of((call.output,))[:1]
            holder = self._parents.get(call.layer)
            is_inner = holder and self._is_leaf(self.snapshot.layers[holder[0]])
            if gave and self._is_leaf(layer) and not is_inner and gave != shapes_of(call.inputs)[:1]:
                stages.append(Stage(self.name(call.layer), gave))
        return stages

    def last_stages(self) -> tuple[Stage, ...]:
        """The last pass through the model, as far as it came."""
        stages: dict[str, Stage] = {}
        for stage in reversed(self._outputs()):
            if stage.label in stages or len(stages) == MOST_STAGES - 1:
                break
            stages[stage.label] = stage
        return tuple(reversed(stages.values()))

    def largest_stages(self) -> tuple[Stage, ...]:
        """In the order of their calls."""
        stages = list({stage.label: stage for stage in self._outputs()}.values())
        largest = sorted(stages, key=lambda stage: -prod(stage.shapes[0]))[: MOST_STAGES // 2]
        return tuple(stage for stage in stages if stage in largest)


def shapes_of(values: tuple[Value, ...]) -> tuple[tuple[int, ...], ...]:
    return tuple(operand.shape for operand in _operands(values))


def _operands(values: tuple[Value, ...]) -> Iterator[Operand]:
    for value in values:
        if isinstance(value, VarValue):
            yield Operand(value.dtype, value.shape)
        elif isinstance(value, ItemsValue):
            yield from _operands(value.items)


def _children(name: str, value: Value) -> Iterator[tuple[str, int]]:
    if isinstance(value, LayerValue):
        yield name, value.layer
    elif isinstance(value, ItemsValue | DictValue):
        items = enumerate(value.items) if isinstance(value, ItemsValue) else value.entries.items()
        for key, item in items:
            yield from _children(f"{name}.{key}", item)
