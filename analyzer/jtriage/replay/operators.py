"""Binary operators and subscripts, on whatever they are applied to."""

import operator
from collections.abc import Callable

from jtriage.replay import arrays, sequences, variables
from jtriage.replay.classes import own_method
from jtriage.replay.run import MAX_ITEMS, Call, Run
from jtriage.replay.standard import is_literal
from jtriage.replay.values import (
    SOME_FLOAT,
    SOME_INT,
    UNKNOWN,
    Class,
    External,
    Instance,
    Layer,
    Series,
    Shape,
    Tensor,
    Unknown,
    Value,
    leaves,
)

_COMPARISONS = frozenset({"lt", "le", "gt", "ge", "eq", "ne"})
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
_NATIVE: dict[str, Callable[[Value, Value], Value]] = {
    name: getattr(operator, f"__{name}__")
    for name in (
        *_COMPARISONS,
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "lshift",
        "rshift",
        "and",
        "or",
        "xor",
        "matmul",
    )
}
_MAX_BITS = 256


def operate(run: Run, name: str, call: Call) -> Value:
    left, right = call.args
    if isinstance(left, int | float) and isinstance(right, int | float):
        return _arithmetic(name, call)
    if name == "getitem" and not isinstance(left, Tensor):
        return _item(run, call)
    if isinstance(left, Tensor) or isinstance(right, Tensor):
        return _on_tensors(run, name, call)
    if method := own_method(left, f"__{name}__"):
        return run.call(method, call.rest())
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        kinds = {
            sequences.vague(each) if isinstance(each, int | float | Unknown) else UNKNOWN
            for each in call.args
        }
        if UNKNOWN in kinds or name in _COMPARISONS:
            return UNKNOWN
        return SOME_FLOAT if SOME_FLOAT in kinds or name == "truediv" else SOME_INT
    return _compared(name, left, right) if name in _COMPARISONS else _on_containers(run, name, left, right)


def _arithmetic(name: str, call: Call) -> Value:
    left, right = call.args
    if name in ("pow", "lshift") and abs(right) > _MAX_BITS:
        return UNKNOWN
    result = _NATIVE[name](left, right)
    if isinstance(result, complex) or (isinstance(result, int) and result.bit_length() > _MAX_BITS):
        return UNKNOWN
    return sequences.derived(result, call.site, left, right)


def _item(run: Run, call: Call) -> Value:
    container, index = call.args
    if isinstance(container, Instance):
        if isinstance(container.cls, Class) and container.cls.is_record and not isinstance(index, str):
            return tuple(container.attrs.values())[index]
        getter = run.attribute(container, "__getitem__", call.site)
        if getter is UNKNOWN and isinstance(index, str) and not isinstance(container, Layer):
            return container.attrs.get(index, UNKNOWN)
        return run.call(getter, call.rest())
    return UNKNOWN if isinstance(container, Unknown | External) else sequences.item(run, call)


def _on_tensors(run: Run, name: str, call: Call) -> Value:
    left, right = call.args
    if isinstance(left, Tensor) and left.is_var:
        return variables.function(run, f"jittor.Var.__{name}__", call)
    if isinstance(right, Tensor) and right.is_var and name != "getitem":
        if isinstance(left, Tensor):
            return variables.function(run, f"jittor.Var.__{name}__", call)
        return _reflected(run, name, call)
    return arrays.stepped(
        run, f"numpy.ndarray.__{name}__", call, lambda: arrays.operated(run, name, left, right)
    )


def _reflected(run: Run, name: str, call: Call) -> Value:
    method = _MIRRORED.get(name, f"r{name}")
    return variables.function(run, f"jittor.Var.__{method}__", Call(call.site, reversed(call.arguments)))


def _compared(name: str, left: Value, right: Value) -> Value:
    if any(isinstance(leaf, Unknown | Tensor | Series) for leaf in leaves([left, right])):
        return UNKNOWN
    if (
        Shape in (type(left), type(right))
        and isinstance(left, list | tuple)
        and isinstance(right, list | tuple)
    ):
        left, right = tuple(left), tuple(right)
    if isinstance(left, External) != isinstance(right, External) and str in (type(left), type(right)):
        # A dtype is held as its name.
        left, right = (
            each.name.rpartition(".")[2] if isinstance(each, External) else each for each in (left, right)
        )
    return _NATIVE[name](left, right)


def _on_containers(run: Run, name: str, left: Value, right: Value) -> Value:
    if id(left) in run.open_ended or id(right) in run.open_ended:
        return UNKNOWN
    if name == "mul":
        items, count = (right, left) if isinstance(left, int) else (left, right)
        return sequences.repeated(items, count)
    if name == "mod":
        is_bare = left.count("%") == left.count("%d") + left.count("%s")
        return left % right if is_bare and is_literal(right) else UNKNOWN
    if len(left) + len(right) > MAX_ITEMS:
        return UNKNOWN
    run.spend((len(left) + len(right)) // 100)
    if name == "add" and Shape in (type(left), type(right)):
        return Shape((*left, *right))
    return _NATIVE[name](left, right)


def contains(run: Run, container: Value, member: Value, call: Call) -> Value:
    if method := own_method(container, "__contains__"):
        return run.call(method, Call.of(call.site, member))
    if isinstance(container, Instance):
        container = container.attrs
    if isinstance(member, Unknown | Tensor) or not isinstance(
        container, list | tuple | dict | set | str | range
    ):
        return UNKNOWN
    if isinstance(container, range):
        return isinstance(member, int) and int(member) in container
    if member in container:
        return True
    has_unknowns = isinstance(container, list | tuple) and any(
        isinstance(item, Unknown) for item in container
    )
    return UNKNOWN if has_unknowns or id(container) in run.open_ended else False
