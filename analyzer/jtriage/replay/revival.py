"""Turns the snapshot's values into the replay's: Vars, settings, and layers, rebuilt or as they were."""

import ast

from jtriage.model import snapshot as seen
from jtriage.replay import imports, layers, objects, twins
from jtriage.replay.record import differs
from jtriage.replay.run import Call, Run
from jtriage.replay.sequences import vague
from jtriage.replay.sources import covers, definition, is_jittors, is_zoo
from jtriage.replay.trace import Argument
from jtriage.replay.values import (
    UNKNOWN,
    Class,
    External,
    Instance,
    Layer,
    Scope,
    Series,
    Shape,
    Site,
    Tensor,
    Unknown,
    Value,
    leaves,
    number,
    tensors,
)


def revive(run: Run, value: seen.Value) -> Value:
    match value:
        case seen.VarValue() | seen.ArrayValue():
            is_known = min(value.shape, default=0) >= 0
            return Tensor(value.dtype, value.shape, isinstance(value, seen.VarValue)) if is_known else UNKNOWN
        case seen.LayerValue():
            return _layer(run, value.layer)
        case seen.ItemsValue():
            return _items(run, value)
        case seen.DictValue():
            entries = {key: revive(run, entry) for key, entry in value.entries.items()}
            if value.length > len(entries):
                run.open_ended[id(entries)] = entries
            return entries
        case seen.ObjectValue():
            return _object(run, value)
    return number(value, None) if type(value) is int else value


def _items(run: Run, value: seen.ItemsValue) -> Value:
    items = [revive(run, item) for item in value.items]
    if value.length > len(items):
        rest = vague(items[0]) if items and not isinstance(items[0], Layer) else UNKNOWN
        return Series(value.length, lambda index: items[index] if index < len(items) else rest)
    if value.names:
        cls = Class("tuple", "", {}, fields=value.names, is_record=True)
        return Instance(cls, dict(zip(value.names, items, strict=False)))
    return items if value.kind == "list" else tuple(items) if value.kind == "tuple" else Shape(items)


def _object(run: Run, value: seen.ObjectValue) -> Value:
    if value.type == "module":
        return imports.load(run, value.file) if value.file else imports.module(run, value.name)
    if value.type in ("function", "class"):
        file = value.file or (is_zoo(value.name) and run.sources.locate(value.name.rpartition(".")[0]))
        return _defined(run, file, value.name) if file else External(value.name)
    cls = _defined(run, value.file, value.type) if value.file else None
    attrs = {name: revive(run, attr) for name, attr in value.attrs.items()}
    return Instance(cls if isinstance(cls, Class) else External(value.type), attrs)


def _defined(run: Run, file: str, dotted: str) -> Value:
    """A class or a function of that file, even one that is defined inside a function."""
    module, tree, name = imports.load(run, file), run.tree(file), dotted.rpartition(".")[2]
    if not isinstance(module, Scope) or tree is None:
        return UNKNOWN
    if name in module.variables and not isinstance(module.variables[name], Unknown):
        return module.variables[name]
    scope = Scope(file, "<module>", tree, outer=module, users=module.users)
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == name:
            run.execute([node], scope)
            break
    return scope.variables.get(name, UNKNOWN)


def _layer(run: Run, key: int) -> Value:
    recorded = run.record.snapshot.layers.get(key)
    if recorded is None:
        return UNKNOWN
    if key in run.twins:
        return run.twins[key]
    is_builtin = is_jittors(recorded.module) and not is_zoo(recorded.module)
    cls = None if is_builtin else _defined(run, recorded.file, recorded.type)
    if key in run.twins:
        return run.twins[key]  # its module built it as it was loaded
    if isinstance(cls, Class) and run.rebuilds and recorded.built and layers.builtin_of(cls) is not None:
        return _rebuilt(run, key, cls)
    if not isinstance(cls, Class):
        cls = External(f"{recorded.module}.{recorded.type}")
    builtin = layers.builtin_of(cls)
    if builtin is None:
        builtin = recorded.type if is_builtin else ""
    layer = Layer(cls, builtin=builtin)
    twins.bind(run, layer, key)
    run.layers.append(layer)
    layer.arguments = _arguments(run, recorded)
    for name, value in recorded.attrs.items():
        child = layer.attrs[name] = revive(run, value)
        layers.adopt(layer, name, child)
        if builtin == "Sequential" and (name.isdigit() or isinstance(child, Layer)):
            layer.children.append(name)
    for parameter in tensors(layer.attrs) if is_builtin else ():
        parameter.owner = layer
    return layer


def _arguments(run: Run, recorded: seen.Layer) -> tuple[Argument, ...]:
    named = (Argument(revive(run, value), None, name) for name, value in recorded.keywords.items())
    return (*(Argument(revive(run, value)) for value in recorded.arguments), *named)


def _rebuilt(run: Run, key: int, cls: Class) -> Value:
    """By its constructor, on the arguments as they are written if that call can be found."""
    recorded = run.record.snapshot.layers[key]
    layer = Layer(cls, builtin=layers.builtin_of(cls) or "")
    twins.bind(run, layer, key)
    frame = recorded.built[-1]
    scope, tree = frame_scope(run, frame), run.tree(frame.file)
    written = [
        node
        for node in (ast.walk(tree) if tree else ())
        if isinstance(node, ast.Call)
        and covers(node, frame.line)
        and getattr(node.func, "id", getattr(node.func, "attr", "")) == cls.name
    ]
    if len(written) == 1 and not any(isinstance(arg, ast.Starred) for arg in written[0].args):
        call = twins.completed(
            run, objects.arguments(run, written[0], scope), recorded.arguments, recorded.keywords, key
        )
    else:
        call = Call(Site(placeholder(frame.line), scope), _arguments(run, recorded))
    objects.construct(run, layer, call)
    for name, child, is_own in twins.recorded_children(run, layer):
        if not is_own:  # it was put there afterwards, as a new head is
            layers.add_child(layer, name, _layer(run, child))
    return layer


def placeholder(line: int) -> ast.stmt:
    """Stands for a call of which only the line is known."""
    return ast.Pass(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)


def frame_scope(run: Run, frame: seen.LiveFrame) -> Scope:
    """The frame as it was. A setting that the replay has worked out keeps its history."""
    module, tree = imports.load(run, frame.file), run.tree(frame.file)
    if not isinstance(module, Scope) or tree is None:
        return Scope(frame.file, frame.function, None)
    if frame.function == "<module>":
        scope = module
    else:
        followed = run.latest.get((frame.file, frame.function))
        scope = Scope(
            frame.file, frame.function, definition(tree, frame.line), outer=module, users=module.users
        )
        if followed is not None and followed.node is scope.node:
            scope.variables, scope.outer, scope.method = (
                followed.variables.copy(),
                followed.outer,
                followed.method,
            )
    for name, recorded in run.record.variables(frame).items():
        value = scope.variables.get(name, UNKNOWN)
        is_stale = _is_stale(run, value, recorded)
        if run.record.decide(("variable", frame.file, frame.function, name), is_stale, is_stale):
            scope.variables[name] = revive(run, recorded)
    if isinstance(own := scope.variables.get("self"), Instance) and isinstance(own.cls, Class):
        scope.method = scope.method or (own.cls, own)
        scope.layer = own if isinstance(own, Layer) else None
    return scope


def _is_stale(run: Run, value: Value, recorded: seen.Value) -> bool:
    if isinstance(recorded, seen.LayerValue):
        return value is not run.twins.get(recorded.layer)
    if (
        isinstance(value, Instance)
        and not run.rebuilds
        and any(isinstance(v, Layer) for v in value.attrs.values())
    ):
        return True
    return differs(value, recorded) or any(isinstance(leaf, Unknown | Tensor) for leaf in leaves(value))
