"""Ops that work element by element, and those that make a Var."""

from functools import partial

from jtriage.engine import attributes, dtypes, meta
from jtriage.engine.attributes import SHAPE, Attr
from jtriage.engine.graph import Shape, Var
from jtriage.engine.operators.operator import Operator
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw

UNARY = (
    *("abs", "negative", "logical_not", "bitwise_not", "round", "floor", "ceil"),
    *dtypes.ROUNDING_TO_INT,
    *dtypes.TRANSCENDENTAL,
)
BINARY = (
    *("add", "subtract", "multiply", "divide", "floor_divide", "mod", "pow", "maximum", "minimum"),
    *dtypes.COMPARISONS,
    *dtypes.LOGICAL,
    *dtypes.BITWISE,
)

# Seeded inputs stay where the op is defined, so that a NaN or a crash is never of our own making.
_DOMAINS = {
    "log": (0.125, 8),
    "sqrt": (0, 8),
    "asin": (-1, 1),
    "acos": (-1, 1),
    "acosh": (1, 8),
    "atanh": (-0.875, 0.875),
    "exp": (-8, 8),
    "sinh": (-8, 8),
    "cosh": (-8, 8),
    "pow": (0.125, 5),
}
_SECOND_DOMAINS = {
    "divide": (0.125, 9),
    "floor_divide": (1, 9),
    "mod": (0.125, 9),
    "pow": (-1, 3),
    "left_shift": (0, 7),
    "right_shift": (0, 7),
}
_NARROWED = {"float64": "float32", "int64": "int32"}


def unary(op: str, x: Var) -> Var:
    if op in _DOMAINS:
        x.confine(*_DOMAINS[op])
    return meta.unary(op, x)


def binary(op: str, x: Var, y: Var) -> Var:
    if op in _DOMAINS:
        x.confine(*_DOMAINS[op])
    if op in _SECOND_DOMAINS:
        y.confine(*_SECOND_DOMAINS[op])
    return meta.binary(op, x, y)


def known_dtype(op: str, dtype: str) -> str:
    if dtype not in dtypes.BITS:
        raise RefusedError(Flaw.DTYPE, op=op, dtype=dtype)
    return dtype


def cast(x: Var, *, dtype: str) -> Var:
    if dtypes.is_float(x.dtype) and dtypes.is_unsigned(dtype):
        x.confine(0, 8)
    return meta.cast(x, known_dtype("cast", dtype))


def array(x: Var) -> Var:
    """`jt.array` of a NumPy array, which silently narrows 64 bits to 32."""
    return meta.cast(x, _NARROWED.get(x.dtype, known_dtype("array", x.dtype)))


def filled(name: str, value: float, *, shape: Shape, dtype: str) -> Var:
    return meta.broadcast(meta.constant(value, known_dtype(name, dtype)), shape)


_CALL = "jt.{name}({inputs})"
_FILL = "jt.{name}({shape}, dtype={dtype})"
_FILLED = (SHAPE, Attr("dtype", attributes.dtype, "float32"))

OPERATORS = (
    *(Operator(op, partial(unary, op), "x", _CALL) for op in UNARY),
    *(Operator(op, partial(binary, op), "x y", _CALL) for op in BINARY),
    Operator("ternary", meta.ternary, "condition x y", _CALL),
    Operator("cast", cast, "x", "x0.cast({dtype})", (Attr("dtype", attributes.dtype),)),
    Operator("array", array, "x", _CALL, from_numpy=True),
    Operator("ones", partial(filled, "ones", 1), "", _FILL, _FILLED),
    Operator("zeros", partial(filled, "zeros", 0), "", _FILL, _FILLED),
)
