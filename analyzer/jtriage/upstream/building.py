"""A repair of a constructor that the replay could not follow, from the frames in which it ran."""

import ast
from collections.abc import Mapping

from jtriage.engine.calls import layers
from jtriage.model import snapshot as seen
from jtriage.replay.trace import Argument
from jtriage.replay.values import UNKNOWN, External, Instance, Layer, Number, Scope, Site, Value, number
from jtriage.upstream.code import Code
from jtriage.upstream.failing import OpenCall
from jtriage.upstream.problem import Problem
from jtriage.upstream.proposals import USUAL, Proposal
from jtriage.upstream.search import Candidate, proposals
from jtriage.upstream.sizes import apply_operator, is_feature
from jtriage.upstream.summary import saying

#: Of an edit that was not run.
_UNTRIED = 0.8


def restore_origins(problem: Problem, snapshot: seen.Snapshot) -> bool:
    """Gives each layer on the way the call that built it, and its numbers the places that they came from."""
    frames = _Frames(snapshot, problem.code)
    bare = {step.layer for step, _ in problem.steps if step.layer and not step.layer.made}
    for layer in sorted(bare, key=lambda each: each.recorded or 0):
        if layer.recorded in snapshot.layers:
            frames.restore(layer, snapshot.layers[layer.recorded])
    return any(layer.made for layer in bare)


def untried_repairs(problem: Problem, found: OpenCall, snapshot: seen.Snapshot) -> list[Candidate]:
    """Of the failing layer alone, where the edit can touch no layer that works."""
    applied, layer = found.applied, found.layer
    misfit = layers.misfit(layer.type, found.attrs, applied) if applied else None
    if not misfit or not problem.clashes or not isinstance(misfit.fitting, int):
        return []
    attrs = layers.build_layer(layer.type, (), {**found.call.attrs, misfit.argument: misfit.fitting})
    again = attrs and layers.call_layer(layer.type, attrs, found.call.inputs, {}, snapshot.jittor)
    if not again or not again.outcome.outputs:
        return []
    values = {"setting": f"{misfit.argument}={misfit.fitting}", "shape": again.outcome.outputs[0].shape}
    doubt = _UNTRIED + USUAL * (not is_feature(problem.clashes[0].given))
    return [
        Candidate(proposal, edits, problem.trace, proposal.cost + doubt, tried=saying("tried-layer", values))
        for proposal, edits in proposals(problem)
        if proposal.kind == "layer-size"
        and (_names_its_source(proposal) or _is_its_own(*edits[0][:2], found, snapshot))
    ][:1]


def _names_its_source(proposal: Proposal) -> bool:
    """By the very name from which the layer before it was built, which holds wherever that line runs."""
    return proposal.cost <= USUAL and proposal.change[0].text.isidentifier()


def _is_its_own(file: str, line: int, found: OpenCall, snapshot: seen.Snapshot) -> bool:
    """No layer of another size was built by the same way from that line on."""

    def way(layer: seen.Layer) -> list[tuple[str, int]]:
        places = [(frame.file, frame.line) for frame in layer.built]
        return places[places.index((file, line)) if (file, line) in places else -1 :]

    own = found.layer
    alike = [each for each in snapshot.layers.values() if each.type == own.type and way(each) == way(own)]
    return all((each.arguments, each.keywords) == (own.arguments, own.keywords) for each in alike)


class _Frames:
    def __init__(self, snapshot: seen.Snapshot, code: Code) -> None:
        self._snapshot, self._code = snapshot, code
        self._scopes: dict[object, Scope] = {}

    def restore(self, layer: Layer, recorded: seen.Layer) -> None:
        call, wanted = None, [frame.function for frame in recorded.built[1:]]
        for depth, frame in enumerate(recorded.built):
            scope = self._scope(recorded.built[: depth + 1], call)
            name = wanted[depth] if depth < len(wanted) else recorded.type
            if name == "__init__":
                owner = recorded.built[depth + 1].variables.get("self")
                known = self._snapshot.layers.get(owner.layer) if isinstance(owner, seen.LayerValue) else None
                name = known.type if known else name
            call = self._call(scope, frame.line, name, recorded if depth == len(wanted) else None)
        if call and isinstance(call.node, ast.Call):
            given = [Argument(self._value(each, call.scope), each) for each in call.node.args]
            given += [
                Argument(self._value(each.value, call.scope), each.value, each.arg)
                for each in call.node.keywords
            ]
            actual = [*recorded.arguments, *recorded.keywords.values()]
            if len(given) == len(actual):
                layer.arguments = tuple(map(_as_it_was, given, actual, [call.scope] * len(given)))
                layer.made, layer.variables = call, call.scope.variables

    def _scope(self, frames: tuple[seen.LiveFrame, ...], call: Site | None) -> Scope:
        frame = frames[-1]
        own = frame.variables.get("self")
        key = (
            tuple((each.file, each.line) for each in frames[:-1]),
            frame.function,
            own,
            str(frame.variables),
        )
        if key not in self._scopes:
            module = Scope(frame.file, "<module>", None, _revived(self._snapshot.globals.get(frame.file, {})))
            file = self._code[frame.file]
            functions = [each for each in ast.walk(file.tree) if isinstance(each, ast.FunctionDef)]
            node = next((each for each in reversed(functions) if _holds(each, frame.line)), None)
            scope = self._scopes[key] = Scope(
                frame.file, frame.function, node, _revived(frame.variables), module, call
            )
            if node and call:
                self._link(scope, node, call, frame.line)
        return self._scopes[key]

    def _link(self, scope: Scope, function: ast.FunctionDef, call: Site, line: int) -> None:
        """Parameters come from the caller's arguments, and other names from their assignments."""
        assert isinstance(call.node, ast.Call)
        names = [each.arg for each in function.args.args if each.arg != "self"]
        given = [
            *zip(names, call.node.args, strict=False),
            *((each.arg or "", each.value) for each in call.node.keywords),
        ]
        values = [(name, self._value(node, call.scope)) for name, node in given]
        for name, value in values:
            _adopt(scope, name, value)
        for each in function.body:
            if isinstance(each, ast.Assign) and each.lineno < line and isinstance(each.targets[0], ast.Name):
                _adopt(scope, each.targets[0].id, self._value(each.value, scope))

    def _call(self, scope: Scope, line: int, name: str, layer: seen.Layer | None) -> Site | None:
        """The one call on that line that can have built it. A class of Jittor's may go by an alias."""
        calls = [each for each in ast.walk(self._code[scope.file].tree) if isinstance(each, ast.Call)]
        calls = [each for each in calls if each.lineno == line and _last_name(each).startswith(name)]
        if layer and len(calls) > 1:
            calls = [
                each
                for each in calls
                if [self._value(node, scope) for node in each.args] == list(layer.arguments)
            ]
        return Site(calls[0], scope) if len(calls) == 1 else None

    def _value(self, node: ast.expr, scope: Scope) -> Value:
        sources: tuple[Value, ...] = ()
        value: Value
        if isinstance(node, ast.Constant):
            value = node.value
        elif isinstance(node, ast.BinOp):
            sources = (self._value(node.left, scope), self._value(node.right, scope))
            is_known = all(isinstance(each, Number) for each in sources)
            value = apply_operator(node.op, list(sources)) if is_known else UNKNOWN
        else:
            value = self._looked_up(node, scope)
            sources = (value,)
        return number(value, Site(node, scope), sources) if type(value) in (int, Number) else value

    def _looked_up(self, node: ast.expr, scope: Scope) -> Value:
        if isinstance(node, ast.Name):
            return scope.variables.get(node.id, scope.module.variables.get(node.id, UNKNOWN))
        if isinstance(node, ast.Attribute) and isinstance(owner := self._value(node.value, scope), Instance):
            return owner.attrs.get(node.attr, UNKNOWN)
        if isinstance(node, ast.Subscript):
            owner, index = self._value(node.value, scope), self._value(node.slice, scope)
            items = dict(enumerate(owner)) if isinstance(owner, list) else owner
            return (
                items.get(index, UNKNOWN)
                if isinstance(items, dict) and isinstance(index, int | str)
                else UNKNOWN
            )
        return UNKNOWN


def _holds(function: ast.FunctionDef, line: int) -> bool:
    return function.lineno <= line <= (function.end_lineno or 0)


def _last_name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _adopt(scope: Scope, name: str, value: Value) -> None:
    """A frame keeps only plain values. One that it has stands, if the source gives another."""
    if value is not UNKNOWN and scope.variables.get(name, value) == value:
        scope.variables[name] = value


def _as_it_was(given: Argument, actual: seen.Value, scope: Scope) -> Argument:
    if type(actual) is int and given.value != actual and given.node:
        return given._replace(value=number(actual, Site(given.node, scope)))
    return given


def _revived(values: Mapping[str, seen.Value]) -> dict[str, Value]:
    return {name: _plain(value) for name, value in values.items()}


def _plain(value: seen.Value) -> Value:
    if isinstance(value, seen.ItemsValue):
        return [_plain(each) for each in value.items]
    if isinstance(value, seen.DictValue):
        return _revived(value.entries)
    if isinstance(value, seen.ObjectValue):
        return Instance(External(value.type), _revived(value.attrs))
    if type(value) is int:
        return number(value, None)
    return value if isinstance(value, str | float | bool) else UNKNOWN
