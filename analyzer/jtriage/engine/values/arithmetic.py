"""Element-wise functions and reductions, with the C semantics of Jittor's kernels."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jtriage.engine import dtypes

Array = NDArray[Any]

COMBINE: dict[str, np.ufunc] = {
    "add": np.add,
    "multiply": np.multiply,
    "maximum": np.fmax,
    "minimum": np.fmin,
}


def cast(x: Array, dtype: str) -> Array:
    """NumPy has no bfloat16, so it is held as a float32 rounded to 8 significant bits."""
    if dtype != "bfloat16":
        return x.astype(dtype, copy=False)
    bits = x.astype(np.float32).view(np.uint32)
    rounded: Array = (bits + 0x7FFF + ((bits >> 16) & 1)) & 0xFFFF0000
    return rounded.view(np.float32)


def _c_type(*operands: Array) -> np.dtype[Any]:
    """C's usual arithmetic conversions: a float beats any integer, and nothing is narrower than 32 bits."""
    types = [operand.dtype for operand in operands]
    if floats := [each for each in types if each.kind == "f"]:
        return np.result_type(np.float32, *floats)
    return max(np.dtype(np.int32), *types, key=lambda each: (each.itemsize, each.kind == "u"))


def truncating_divide(x: Array, y: Array) -> Array:
    """-7 / 2 is -3."""
    quotient: Array = (x - np.fmod(x, y)) // y
    return quotient


def _round_half_away(x: Array) -> Array:
    whole: Array = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


_ROUNDING: dict[str, Callable[[Array], Array]] = {
    "round": _round_half_away,
    "floor": np.floor,
    "ceil": np.ceil,
}
_UNARY: dict[str, Callable[[Array], Array]] = {
    **_ROUNDING,
    **{f"{name}_int": function for name, function in _ROUNDING.items()},
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "erf": np.vectorize(math.erf, otypes=[np.float64]),
}


def unary(op: str, x: Array, dtype: str) -> Array:
    function = _UNARY.get(op) or getattr(np, op)
    return cast(function(x.astype(np.float64 if op in dtypes.TRANSCENDENTAL else _c_type(x))), dtype)


def binary(op: str, x: Array, y: Array, dtype: str) -> Array:
    if op == "pow":
        return cast(np.power(x, y, dtype=np.float64), dtype)
    if op in ("divide", "floor_divide", "maximum", "minimum"):
        # These convert their operands to the result's dtype first: 7.5 // 2.5 is 7 / 2.
        x, y = cast(x, dtype), cast(y, dtype)
    common = _c_type(x) if op.endswith("_shift") else _c_type(x, y)
    x, y = x.astype(common, copy=False), y.astype(common, copy=False)
    if op == "floor_divide":
        return cast(truncating_divide(x, y), dtype)
    if op == "mod":
        # Floats follow Python, and integers C.
        return cast(x - np.floor(x / y) * y if dtypes.is_float(dtype) else np.fmod(x, y), dtype)
    return cast((COMBINE.get(op) or getattr(np, op))(x, y), dtype)


def identity(op: str, dtype: str) -> float:
    lowest, highest = dtypes.limits(dtype)
    return {"multiply": 1, "maximum": lowest, "minimum": highest}.get(op, 0)


def reduce(op: str, x: Array, axes: tuple[int, ...], dtype: str) -> Array:
    """Keeps the reduced axes. Half-precision floats are summed in float32."""
    x = cast(x, "float32" if dtype in ("float16", "bfloat16") else dtype)
    if op == "mean":
        # The share is converted to the result's dtype, so a mean of booleans is 0.
        count = math.prod(x.shape[axis] for axis in axes)
        op, x = "add", x * x.dtype.type(1 / max(count, 1))
    return cast(COMBINE[op].reduce(x, axes, x.dtype, keepdims=True, initial=identity(op, dtype)), dtype)
