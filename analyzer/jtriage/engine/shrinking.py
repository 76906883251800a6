"""A smaller op of the same kind, for when the values of the real one do not fit the budget."""

from dataclasses import replace
from math import gcd
from typing import Any

from jtriage.catalogue.releases import Release
from jtriage.engine import budget, subscripts
from jtriage.engine.graph import MAX_RANK
from jtriage.engine.refusals import UnsupportedError
from jtriage.engine.subscripts import Listed, Span, Subscript
from jtriage.engine.tracing import checked, trace
from jtriage.model.ops import Op, Operand
from jtriage.model.outcome import Refusal

_CAPS = (1024, 512, 256, 128, 64, 32, 16, 8, 4, 2, 1)
#: Attrs that grow with the inputs, and how many times below the cap each is kept.
_SIZED = {
    "shape": 1,
    "input_size": 1,
    "num_features": 1,
    "kernel_size": 2,
    "stride": 4,
    "padding": 4,
    "dilation": 4,
}


def shrink(op: Op, release: Release) -> Op | None:
    """The op with every size cut to the largest cap at which it still runs and fits, if there is one."""
    attrs = dict(checked(op).attrs)
    for cap in _CAPS:
        inputs = tuple(Operand(dtype, tuple(min(size, cap) for size in shape)) for dtype, shape in op.inputs)
        changed = {
            name: small
            for name, value in attrs.items()
            if (small := _cut(op.name, name, value, cap)) != value
        }
        if found := _settled(
            replace(op, inputs=inputs, attrs={**op.attrs, **_as_json(changed)}, outputs=()), release
        ):
            return found
    return None


def _as_json(attrs: dict[str, Any]) -> dict[str, Any]:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in attrs.items()}


def _cut(op: str, name: str, value: Any, cap: int) -> Any:
    if op == "reshape":
        return (*[1] * (len(value) - 1), -1)
    if name == "index":
        return subscripts.unparse(tuple(_cut_subscript(item, cap) for item in subscripts.parse(value)))
    if name == "groups":
        return gcd(value, cap)
    if name == "output_padding":
        return tuple(min(size, max(cap // _SIZED["stride"] - 1, 0)) for size in value)
    if name not in _SIZED or value is None:
        return value
    limit = max(cap // _SIZED[name], 0 if name == "padding" else 1)
    return tuple(min(size, limit) for size in value) if isinstance(value, tuple) else min(value, limit)


def _cut_subscript(item: Subscript, cap: int) -> Subscript:
    def within(position: int) -> int:
        return max(-cap, min(position, cap - 1))

    if isinstance(item, Listed):
        return Listed(tuple(map(within, item.positions)))
    if isinstance(item, Span):
        start, stop, step = item
        return Span(start and within(start), stop and max(-cap, min(stop, cap)), step)
    return within(item) if isinstance(item, int) else item


def _settled(op: Op, release: Release) -> Op | None:
    """Cutting can set two sizes at odds, such as a slice's and its value's. The refusal says which."""
    for _ in range(MAX_RANK):
        try:
            traced = trace(checked(op), release)
        except UnsupportedError:
            return None
        if traced.refusal is None:
            return op if budget.fits(traced.outputs) else None
        if not traced.refusal.clash or len(traced.refusal.numbers) != 2:
            return None
        op = _mended(op, traced.refusal)
    return None


def _mended(op: Op, refusal: Refusal) -> Op:
    position, axis = refusal.clash[-1]
    wanted, found = refusal.numbers
    dtype, shape = op.inputs[position]
    size = shape[axis] * wanted // found if found else wanted
    inputs = list(op.inputs)
    inputs[position] = Operand(dtype, (*shape[:axis], size, *shape[axis + 1 :]))
    return replace(op, inputs=tuple(inputs))
