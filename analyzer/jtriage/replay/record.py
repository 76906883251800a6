"""The snapshot, indexed for what a replay asks of it, and what the unedited run learned from it."""

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from jtriage.model import snapshot as seen
from jtriage.model.snapshot import LayerCall, LiveFrame, Snapshot
from jtriage.replay.sources import Sources, bindings, covers, definition, in_zoo, is_jittors, nesting
from jtriage.replay.trace import Step
from jtriage.replay.values import Layer, Scope, Site, Tensor, Unknown, Value, leaves

T = TypeVar("T")
Place = tuple[str, int]


class Record:
    def __init__(self, snapshot: Snapshot, sources: Sources) -> None:
        self.snapshot, self._sources = snapshot, sources
        #: The frames whose source is followed, outermost first. The last is the failing point.
        self.frames = [frame for frame in snapshot.frames if self._is_followed(frame)]
        self.point: Place = (self.frames[-1].file, self.frames[-1].line) if self.frames else ("", 0)
        self.open = [call for call in snapshot.calls if not call.returned and call.layer in snapshot.layers]
        self.calls: dict[int, list[LayerCall]] = defaultdict(list)
        for call in snapshot.calls:
            self.calls[call.layer].append(call)
        self.built_at: dict[Place, list[int]] = defaultdict(list)
        for key, layer in sorted(snapshot.layers.items()):
            for frame in [frame for frame in layer.built if not in_zoo(frame.file)][-1:]:
                self.built_at[frame.file, frame.line].append(key)
        building = [frame for layer in snapshot.layers.values() for frame in layer.built]
        #: The lines that are known to have run, by file.
        self.ran: dict[str, set[int]] = defaultdict(set)
        self._frames: dict[tuple[str, str], list[LiveFrame]] = defaultdict(list)
        for frame in (*self.frames, *building):
            self.ran[frame.file].add(frame.line)
            if frame.variables:
                self._frames[frame.file, frame.function].append(frame)
        self.objects: dict[str, list[seen.ObjectValue]] = defaultdict(list)
        holders = [*snapshot.globals.values(), *(frame.variables for frame in self.frames)]
        for value in _objects(value for variables in holders for value in variables.values()):
            self.objects[value.type.rpartition(".")[2]].append(value)
        self._decisions: dict[Hashable, Any] = {}
        #: What an expression that cannot be followed turned out to give, by its place and its text.
        self.learned: dict[Place, dict[str, seen.Value]] = {}
        self.is_settled = False

    def _is_followed(self, frame: LiveFrame) -> bool:
        if is_jittors(frame.module):
            return in_zoo(frame.file) and self._sources.text_exists(frame.file)
        if self.snapshot.globals:
            return frame.file in self.snapshot.globals
        return self._sources.text_exists(frame.file)

    def forget(self) -> None:
        self._decisions.clear()
        self.learned.clear()

    def decide(self, question: Hashable, answer: T, default: T) -> T:
        """The unedited run's answer holds for the edited ones, which may rightly differ from the record."""
        if self.is_settled:
            return self._decisions.get(question, default)  # type: ignore[no-any-return]
        return self._decisions.setdefault(question, answer)  # type: ignore[no-any-return]

    def learn(self, site: Site, value: seen.Value) -> None:
        if not self.is_settled:
            self.learned.setdefault((site.file, site.line), {})[ast.dump(site.node)] = value

    def variables(self, frame: LiveFrame) -> Mapping[str, seen.Value]:
        if frame.function == "<module>":
            return {**self.snapshot.globals.get(frame.file, {}), **frame.variables}
        return frame.variables

    def assigned(self, scope: Scope, name: str, line: int) -> seen.Value:
        """What that line gave the name, if the snapshot still shows it. A parameter's line is 0."""
        tree = self._sources.tree(scope.file)
        if tree is None:
            return None
        if scope.outer is None:
            ends = [f.line for f in self.frames if f.file == scope.file and f.function == "<module>"]
            current = _last_binding(tree, name, ends[0] if ends else None) == line
            return self.snapshot.globals.get(scope.file, {}).get(name) if current else None
        values = [
            frame.variables[name]
            for frame in self._frames.get((scope.file, scope.function), ())
            if name in frame.variables
            and self._is_frame_of(frame, scope)
            and _last_binding(definition(tree, frame.line), name, frame.line) == line
        ]
        return _unanimous(values)

    def _is_frame_of(self, frame: LiveFrame, scope: Scope) -> bool:
        if not isinstance(scope.node, ast.FunctionDef) or not covers(scope.node, frame.line):
            return False
        recorded, own = frame.variables.get("self"), scope.variables.get("self")
        if isinstance(recorded, seen.LayerValue) and isinstance(own, Layer):
            return own.recorded == recorded.layer
        return True

    def attribute(self, kind: str, attrs: Mapping[str, Value], name: str) -> seen.Value:
        """Of the recorded objects of that class that agree with those attributes."""
        return _unanimous(
            [
                found.attrs[name]
                for found in self.objects.get(kind, ())
                if name in found.attrs
                and not any(differs(attrs[key], value) for key, value in found.attrs.items() if key in attrs)
            ]
        )

    def is_on_stack(self, site: Site) -> bool:
        return any(frame.file == site.file and covers(site.node, frame.line) for frame in self.frames)

    def is_failure(self, step: Step) -> bool:
        """Whether the program failed there, on those shapes."""
        if step.file != self.point[0] or not self._holds_point(step):
            return False
        return self.is_moment(step.site, step.variables, step if step.kind == "layer" else step.within)

    def _holds_point(self, step: Step) -> bool:
        """Pythons differ in which line of a long statement they blame."""
        tree = self._sources.tree(step.file) or ast.Module([], [])
        around = nesting(tree, self.point[1])
        return covers(step.node, self.point[1]) or (
            bool(around) and nesting(tree, step.line)[-1:] == around[-1:]
        )

    def is_moment(self, site: Site, variables: Mapping[str, Value], call: Step | None) -> bool:
        """Whether the names that the node reads, and the open layer calls, are as the snapshot has them."""
        recorded = self.variables(self.frames[-1])
        for node in ast.walk(site.node):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in recorded:
                value = variables.get(node.id)
                if isinstance(value, Tensor) and differs(value, recorded[node.id]):
                    return False
        opened = {call.layer: call for call in self.open}
        while call is not None:
            if opened and call.layer is not None and call.layer.recorded is not None:
                given = [argument.value for argument in call.arguments if argument.keyword is None]
                twin = opened.get(call.layer.recorded)
                if twin is None or any(
                    map(differs, filter(_is_shaped, given), filter(_is_seen_shaped, twin.inputs))
                ):
                    return False
            call = call.within
        return True


def _is_shaped(value: Value) -> bool:
    return isinstance(value, Tensor)


def _is_seen_shaped(value: seen.Value) -> bool:
    return isinstance(value, seen.VarValue | seen.ArrayValue)


def differs(value: Value, recorded: seen.Value) -> bool:
    """Whether a replayed value is known to be another than the recorded one. Dtypes are not compared."""
    if isinstance(value, Unknown):
        return False
    if isinstance(recorded, seen.VarValue | seen.ArrayValue):
        return not isinstance(value, Tensor) or (
            value.shape != recorded.shape and min(recorded.shape, default=0) >= 0
        )
    if isinstance(recorded, seen.ItemsValue) and isinstance(value, list | tuple):
        return len(value) != recorded.length or any(map(differs, value, recorded.items))
    if isinstance(recorded, seen.DictValue) and isinstance(value, dict):
        return any(differs(value[key], entry) for key, entry in recorded.entries.items() if key in value)
    return isinstance(recorded, int) and isinstance(value, int) and value != recorded


def is_incomplete(value: Value) -> bool:
    return any(isinstance(leaf, Unknown) and not leaf.dtype for leaf in leaves(value))


def _unanimous(values: list[seen.Value]) -> seen.Value:
    return values[0] if values and all(value == values[0] for value in values) else None


def _last_binding(function: ast.AST, name: str, now: int | None) -> int:
    """The line of the last assignment that had run when that line was running."""
    if now is not None and (around := nesting(function, now)):
        now = around[-1].lineno
    return max((line for line in bindings(function).get(name, ()) if now is None or line < now), default=0)


def _objects(values: Iterable[seen.Value]) -> Iterator[seen.ObjectValue]:
    for value in values:
        if isinstance(value, seen.ObjectValue) and value.attrs:
            yield value
            yield from _objects(value.attrs.values())
        elif isinstance(value, seen.DictValue):
            yield from _objects(value.entries.values())
        elif isinstance(value, seen.ItemsValue):
            yield from _objects(value.items)
