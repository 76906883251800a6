"""The values of a graph, computed with NumPy, one kernel for each Var. Imported only when asked for."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from jtriage.catalogue.releases import Release
from jtriage.engine import budget
from jtriage.engine.graph import Input, Var, in_order
from jtriage.engine.outcome import Outcome, Summary, UnsupportedError
from jtriage.engine.tracing import checked, trace
from jtriage.engine.values import arithmetic, reindexing
from jtriage.engine.values.arithmetic import Array, cast
from jtriage.model.language import Text
from jtriage.model.ops import Op

_TOO_LARGE = Text(
    "no values were computed, because the op is too large and does not run on smaller inputs",
    "这个算子太大，缩小输入后又跑不通，所以没有计算数值",
)
_OPAQUE = Text(
    "no values were computed, because the reference engine knows only this op's shapes",
    "参考引擎只能推算这个算子的形状，所以没有计算数值",
)
_SHRUNK = Text(
    "the op is too large, so values were computed on smaller inputs: `{shapes}`",
    "这个算子太大，数值是在缩小后的输入上算的：`{shapes}`",
)


def with_values(outcome: Outcome, op: Op, release: Release) -> Outcome:
    """Add figures to the outcome of an op that runs."""
    traced = trace(checked(op), release)
    if not budget.fits(traced.outputs):
        shrunk = budget.shrink(op, release)
        if shrunk is None:
            return replace(outcome, note=_TOO_LARGE)
        traced = trace(checked(shrunk), release)
        inputs, outputs = (", ".join(str(list(var.shape)) for var in side[:4]) for side in traced[:2])
        shapes = f"{inputs} -> {outputs}" if inputs else outputs
        outcome = replace(outcome, shrunk=shrunk, note=_SHRUNK.filled(shapes=shapes))
    try:
        return replace(outcome, figures=tuple(map(summarise, evaluate(traced.outputs))))
    except UnsupportedError as error:
        return replace(outcome, shrunk=None, note=error.note)


def summarise(values: Array) -> Summary:
    finite = values[np.isfinite(values)].astype(np.float64)
    if not finite.size:
        return Summary(values.size, values.size, 0.0, 0.0, 0.0)
    mean = float((finite / finite.size).sum())
    return Summary(values.size, values.size - finite.size, float(finite.min()), float(finite.max()), mean)


def evaluate(outputs: Sequence[Var]) -> list[Array]:
    """The caller has checked the budget. Raises UnsupportedError where Jittor's result is undefined."""
    values: dict[Var, Array] = {}
    with np.errstate(all="ignore"):
        for var in in_order(outputs):
            values[var] = _KERNELS[var.kernel](var, *(values[operand] for operand in var.operands))
    return [values[output] for output in outputs]


def _seeded(var: Input) -> Array:
    """The legacy generator gives the same numbers in every NumPy, so a reproducer script draws them too."""
    low, high, scale = var.draw
    drawn = np.random.RandomState(var.position).randint(low, high + 1, var.shape, dtype=np.int32)
    return cast(drawn / scale, var.dtype)


def _literal(numbers: Sequence[float], dtype: str) -> Array:
    """Too large an integer wraps, as it does when Jittor narrows it."""
    if all(isinstance(number, int) for number in numbers):
        return cast(np.array([int(number) % 2**64 for number in numbers], np.uint64).view(np.int64), dtype)
    return cast(np.array(numbers, np.float64), dtype)


def _reindex(var: Var, x: Array, *extras: Array) -> Array:
    located = reindexing.Mapping(var.shape, x.shape, extras).locate(
        var.params["indexes"], var.params["conditions"]
    )
    return reindexing.gather(x, var.shape, *located, _literal([var.params["fill"]], var.dtype))


def _reindex_reduce(var: Var, y: Array, *extras: Array) -> Array:
    located = reindexing.Mapping(y.shape, var.shape, extras).locate(
        var.params["indexes"], var.params["conditions"]
    )
    return reindexing.scatter(var.params["op"], y, var.shape, *located, var.dtype)


def _reduce(var: Var, x: Array) -> Array:
    return arithmetic.reduce(var.params["op"], x, var.params["axes"], var.dtype).reshape(var.shape)


def _arg_reduce(var: Var, x: Array) -> Array:
    find = np.argmax if var.params["op"] == "maximum" else np.argmin
    return cast(find(x, axis=var.params["axis"], keepdims=True).reshape(var.shape), var.dtype)


def _order(var: Var, x: Array) -> Array:
    keys = -x.astype(np.float64) if var.params["descending"] else x
    return cast(np.argsort(keys, var.params["axis"], kind="stable"), var.dtype)


def _opaque(_: Var) -> Array:
    raise UnsupportedError(_OPAQUE)


def _concat(var: Var, *parts: Array) -> Array:
    axis = var.params["axis"]
    before, after = var.shape[:axis], var.shape[axis + 1 :]
    stretched = [
        np.broadcast_to(cast(part, var.dtype), (*before, part.shape[axis], *after)) for part in parts
    ]
    return np.concatenate(stretched, axis)


_KERNELS: dict[str, Callable[..., Array]] = {
    "input": _seeded,
    "constant": lambda var: np.broadcast_to(_literal(var.params["values"], var.dtype), var.shape),
    "arange": lambda var: np.arange(var.size, dtype=var.dtype),
    "cast": lambda var, x: cast(x, var.dtype),
    "unary": lambda var, x: arithmetic.unary(var.params["op"], x, var.dtype),
    "binary": lambda var, x, y: arithmetic.binary(var.params["op"], x, y, var.dtype),
    "ternary": lambda var, condition, x, y: np.where(condition, cast(x, var.dtype), cast(y, var.dtype)),
    "broadcast": lambda var, x: np.broadcast_to(x.reshape(var.params["aligned"]), var.shape),
    "reduce": _reduce,
    "reindex": _reindex,
    "reindex_reduce": _reindex_reduce,
    "arg_reduce": _arg_reduce,
    "reshape": lambda var, x: x.reshape(var.shape),
    "transpose": lambda var, x: x.transpose(var.params["axes"]),
    "concat": _concat,
    "order": _order,
    "cumsum": lambda var, x: cast(np.cumsum(x, var.params["axis"]), var.dtype),
    "opaque": _opaque,
}
