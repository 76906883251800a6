"""Jittor's `Module`: building a layer, naming it, calling it, and its containers."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from jtriage.engine.calls.layers import build_layer, call_layer, refusal_to_build
from jtriage.replay import twins
from jtriage.replay.classes import foreign_bases, own_method
from jtriage.replay.engine_calls import NotPlainError, concluded, lifted, plain, plain_arguments, remembered
from jtriage.replay.run import Call, Run
from jtriage.replay.sequences import listed
from jtriage.replay.trace import Argument
from jtriage.replay.values import UNKNOWN, Class, External, Layer, Number, Tensor, Value

_LAYER = re.compile(
    r"jittor\.(?:(?:nn|pool|attention|depthwise_conv|einops\.layers\.jittor|loss3d(?:\.\w+)?)"
    r"\.([A-Z]\w*)|(Module|Function))"
)
OPTIMIZERS = frozenset({"SGD", "Adam", "AdamW", "Adan", "RMSprop", "Optimizer"})
_NOT_LAYERS = OPTIMIZERS | {"Parameter", "OrderedDict"}
_BASES = frozenset({"Module", "Function"})
_CONTAINERS = frozenset({"Sequential", "ModuleList", "ParameterList", "ParameterDict"})


def builtin_of(cls: Class | External) -> str | None:
    """The layer of Jittor's that the class is or extends. Empty for a bare `Module`; None for no layer."""
    return _builtin_among(foreign_bases(cls))


@lru_cache(maxsize=256)
def _builtin_among(bases: tuple[str, ...]) -> str | None:
    for name in bases:
        if (match := _LAYER.fullmatch(name)) and (kind := match[1] or match[2]) not in _NOT_LAYERS:
            return "" if kind in _BASES else "Sequential" if kind in _CONTAINERS else kind
    return None


def initialise(run: Run, layer: Layer, call: Call) -> None:
    """Jittor's own constructor."""
    if layer.builtin == "Sequential":
        for given in call.args:
            _extend(run, layer, given, call)
    elif layer.builtin:
        arguments = plain_arguments(call.args, call.kwargs)
        attrs = arguments and remembered(
            run, ("build", layer.builtin, repr(arguments)), lambda: build_layer(layer.builtin, *arguments)
        )
        if attrs is None:
            if arguments and refusal_to_build(layer.builtin, *arguments):
                run.fail(run.step("build", layer.type, call, layer))
            twins.copy_attributes(run, layer)
            return
        written: dict[int, int] = {
            value: value for value in (*call.args, *call.kwargs.values()) if type(value) is Number
        }
        for name, value in attrs.items():
            held = layer.attrs[name] = written.get(value, value) if type(value) is int else lifted(value)
            if type(held) is Tensor:
                held.owner = layer


def _extend(run: Run, layer: Layer, given: Value, call: Call) -> None:
    if isinstance(given, dict):
        for key, child in given.items():
            add_child(layer, str(key), child)
        return
    children = (
        [given]
        if isinstance(given, Layer) or not isinstance(given, list | tuple)
        else listed(run, given, call.site)
    )
    for child in [UNKNOWN] if children is None else children:
        add_child(layer, str(len(layer.children)), child)


def add_child(layer: Layer, key: str, child: Value) -> None:
    if layer.builtin == "Sequential" and key not in layer.children:
        layer.children.append(key)
    layer.attrs[key] = child
    adopt(layer, key, child)


def adopt(parent: Layer, key: str, value: Value) -> None:
    """Names the layers that an attribute holds. A layer belongs to the last one that took it."""
    for name, child in _named(key, value):
        is_kept = child.parent is parent and parent.attrs.get(child.key) is child
        if not is_kept and child not in _ancestry(parent):
            child.parent, child.key = parent, name


def _ancestry(layer: Layer | None) -> Iterator[Layer]:
    while layer is not None:
        yield layer
        layer = layer.parent


def _named(key: str, value: Value, depth: int = 2) -> Iterator[tuple[str, Layer]]:
    if isinstance(value, Layer):
        yield key, value
    elif depth and isinstance(value, list | tuple | dict):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _named(f"{key}.{name}", item, depth - 1)


def descendants(layer: Layer, prefix: str = "") -> Iterator[tuple[str, Layer]]:
    yield prefix, layer
    for key, child in _children(layer).items():
        if child.parent is layer:
            yield from descendants(child, f"{prefix}.{key}" if prefix else key)


def _children(layer: Layer) -> dict[str, Layer]:
    return {key: child for key, child in layer.attrs.items() if isinstance(child, Layer)}


def call(run: Run, layer: Layer, call: Call) -> Value:
    """`layer(...)`, past any `__call__` of the program's."""
    if run.is_muted:
        return UNKNOWN
    _name(run, layer, call)
    call = twins.with_inputs(run, layer, call)
    execute = own_method(layer, "execute")
    if execute is None and layer.builtin != "Sequential":
        return twins.with_output(run, layer, call, _run_builtin(run, layer, call))
    step = run.step("module", layer.path, call, layer)
    outer = run.within, run.layer
    run.within, run.layer = step, layer
    try:
        result = run.call(execute, call) if execute else _run_children(run, layer, call)
    finally:
        run.within, run.layer = outer
    step.result = twins.with_output(run, layer, call, result)
    step.followed = step.result is not UNKNOWN
    return step.result


def _name(run: Run, layer: Layer, call: Call) -> None:
    if layer.parent is None and run.layer is not None:
        # It may have been put into a list after the list became an attribute.
        for key, value in run.layer.attrs.items():
            if isinstance(value, list | dict):
                adopt(run.layer, key, value)
    if layer.parent is None and not layer.key and isinstance(node := call.site.node, ast.Call):
        layer.key = node.func.id if isinstance(node.func, ast.Name) else getattr(node.func, "attr", "")


def _run_children(run: Run, layer: Layer, call: Call) -> Value:
    value = call.get(0, "x")
    for key in list(layer.children):
        value = run.call(layer.attrs[key], call)
        call = Call(call.site, [Argument(value)])
    return value


def _run_builtin(run: Run, layer: Layer, call: Call) -> Value:
    step = run.step("layer", layer.path, call, layer)
    arguments = plain_arguments(call.args, call.kwargs)
    if arguments is None or not layer.builtin:
        return run.give(step, UNKNOWN)
    attrs, release = plain_attributes(layer), run.record.snapshot.jittor
    key = (layer.builtin, repr(attrs), repr(arguments))
    applied = remembered(run, key, lambda: call_layer(layer.builtin, attrs, *arguments, release))
    return concluded(run, step, applied)


def plain_attributes(layer: Layer, depth: int = 2) -> dict[str, Value]:
    """As `call_layer` and `settings` take them."""
    attrs = {}
    for name, value in layer.attrs.items():
        try:
            if isinstance(value, Layer) and depth:
                attrs[name] = plain_attributes(value, depth - 1)
            elif isinstance(value, dict):
                attrs[name] = {key: _plain_entry(item) for key, item in value.items()}
            else:
                attrs[name] = plain(value)
        except NotPlainError:
            continue
    return attrs


def _plain_entry(value: Value) -> Value:
    return {key: plain(item) for key, item in value.items()} if isinstance(value, dict) else plain(value)


def _parameters(layer: Layer) -> dict[str, Value]:
    return {
        f"{path}.{name}".lstrip("."): value
        for path, each in descendants(layer)
        for name, value in each.attrs.items()
        if isinstance(value, Tensor) and value.is_var
    }


def _set_mode(layer: Layer, is_train: bool) -> Layer:
    for _, each in descendants(layer):
        each.attrs["is_train"] = is_train
    return layer


_LISTINGS = {
    "children": lambda layer: list(_children(layer).values()),
    "named_children": lambda layer: list(_children(layer).items()),
    "modules": lambda layer: [each for _, each in descendants(layer)],
    "named_modules": lambda layer: list(descendants(layer)),
    "parameters": lambda layer: list(_parameters(layer).values()),
    "named_parameters": lambda layer: list(_parameters(layer).items()),
    "train": lambda layer: _set_mode(layer, True),
    "eval": lambda layer: _set_mode(layer, False),
    "is_training": lambda layer: layer.attrs.get("is_train", True),
    **dict.fromkeys(("apply", "cuda", "cpu", "to", "float32", "requires_grad_"), lambda layer: layer),
}
_CONTAINER_LISTINGS = {
    "__iter__": lambda layer: [layer.attrs[key] for key in layer.children],
    "values": lambda layer: [layer.attrs[key] for key in layer.children],
    "keys": lambda layer: list(layer.children),
    "items": lambda layer: [(key, layer.attrs[key]) for key in layer.children],
    "__len__": lambda layer: len(layer.children),
}
_METHODS = frozenset({"__init__", "__call__", "execute", "add_module", "register_buffer", *_LISTINGS})
_CONTAINER_METHODS = frozenset({"append", "extend", "__getitem__", "__setitem__", *_CONTAINER_LISTINGS})


def attribute(layer: Layer, name: str) -> Value:
    """Those that Jittor gives a layer."""
    if name in ("training", "is_train"):
        return layer.attrs.get("is_train", True)
    if name == "layers" and layer.builtin == "Sequential":
        return {key: layer.attrs[key] for key in layer.children}
    return _children(layer) if name == "_modules" else UNKNOWN


def has_method(layer: Layer, name: str) -> bool:
    return name in _METHODS or (layer.builtin == "Sequential" and name in _CONTAINER_METHODS)


def method(run: Run, layer: Layer, name: str, given: Call) -> Value:
    if listing := _LISTINGS.get(name) or _CONTAINER_LISTINGS.get(name):
        run.spend(len(run.layers) // 4)
        return listing(layer)
    if name == "__call__":
        return call(run, layer, given)
    if name == "execute":
        return (_run_children if layer.builtin == "Sequential" else _run_builtin)(run, layer, given)
    if name == "__getitem__":
        index = given.args[0]
        return (
            layer.attrs[index]
            if isinstance(index, str)
            else [layer.attrs[key] for key in layer.children][index]
        )
    if name == "__init__":
        initialise(run, layer, given)
    elif name in ("append", "extend"):
        _extend(run, layer, given.args[0], given)
    elif isinstance(key := given.get(0, "name"), str | int):
        add_child(layer, str(key), given.get(1, "mod"))
    return None
