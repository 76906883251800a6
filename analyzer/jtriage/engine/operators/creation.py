"""Ops that make a Var from sizes, or in the shape of another."""

import math
from functools import partial

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import SHAPE, Attr, Scalar
from jtriage.engine.graph import Shape, Var
from jtriage.engine.meta import binary
from jtriage.engine.operators.elementwise import filled, known_dtype
from jtriage.engine.operators.operator import Operator
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw


def _like(name: str, value: float, x: Var, *, dtype: str | None = None) -> Var:
    return filled(name, value, shape=x.shape, dtype=dtype or x.dtype)


def full(*, shape: Shape, val: float, dtype: str) -> Var:
    return filled("full", val, shape=shape, dtype=dtype)


def full_like(x: Var, *, val: float, dtype: str | None) -> Var:
    return _like("full_like", val, x, dtype=dtype)


def _drawn(name: str, *, shape: Shape, dtype: str = "float32") -> Var:
    return meta.opaque(known_dtype(name, dtype), shape)


def random(*, shape: Shape, type: str) -> Var:
    """Always float32, whatever dtype the program asks for."""
    return _drawn(type, shape=shape)


def arange(*, start: Scalar | None, end: Scalar | None, step: Scalar | None, dtype: str | None) -> Var:
    """As in Python, a single bound is the end."""
    first, stride = start.value if start else 0, step.value if step else 1
    first, last = (first, end.value) if end else (0, first)
    if not stride or not math.isfinite(steps := (last - first) // stride):
        raise RefusedError(Flaw.ARGUMENT, name="step", value=stride)
    count = round(steps) + (round(steps) * stride + first < last)
    values = binary("add", binary("multiply", meta.positions(count), stride), first)
    return meta.cast(values, known_dtype("arange", dtype)) if dtype else values


def linspace(*, start: Scalar | None, end: float, steps: int) -> Var:
    first = start.value if start else 0
    if steps <= 1:
        return meta.constant(first)
    return binary("add", binary("multiply", meta.positions(steps), (end - first) / (steps - 1)), first)


def eye(*, shape: Shape, dtype: str) -> Var:
    if len(shape) not in (1, 2):
        raise RefusedError(Flaw.RANK, len(shape), 2)
    one = meta.constant(1, known_dtype("eye", dtype))
    return meta.reindex(one, (shape[0], shape[-1]), ["i0-i1"])


def _dtype(default: str | None) -> Attr:
    return Attr("dtype", attributes.dtype, default)


_VAL = Attr("val", attributes.number, 0.0)
_STEPS = Attr("steps", attributes.integer, cut=min)
_START = attributes.scalar("start", absent=0)
_RANGE = (_START, attributes.scalar("end"), attributes.scalar("step", absent=1), _dtype(None))
_SQUARE = SHAPE._replace(spell=lambda shape: repr(shape[0] if len(shape) == 1 else shape))
_KIND = Attr("type", attributes.one_of("uniform", "normal"), "uniform")
_SOME = SHAPE._replace(default=(1,))

OPERATORS = (
    Operator("full", full, "", "jt.full({shape}, {val}, {dtype})", (SHAPE, _VAL, _dtype("float32"))),
    Operator("arange", arange, "", "jt.arange({start}, {end}, {step}, {dtype})", _RANGE),
    Operator(
        "linspace",
        linspace,
        "",
        "jt.linspace({start}, {end}, {steps})",
        (_START, Attr("end", attributes.number), _STEPS),
    ),
    Operator("eye", eye, "", "jt.init.eye({shape}, {dtype})", (_SQUARE, _dtype("float32"))),
    Operator("ones_like", partial(_like, "ones_like", 1), "x", "jt.ones_like(x0)"),
    Operator(
        "zeros_like", partial(_like, "zeros_like", 0), "x", "jt.zeros_like(x0, {dtype})", (_dtype(None),)
    ),
    Operator("full_like", full_like, "x", "jt.full_like(x0, {val}, {dtype})", (_VAL, _dtype(None))),
    Operator("rand_like", lambda x: _drawn("rand_like", shape=x.shape), "x", "jt.rand_like(x0)"),
    Operator(
        "empty", partial(_drawn, "empty"), "", "jt.empty({shape}, dtype={dtype})", (SHAPE, _dtype("float32"))
    ),
    Operator("random", random, "", "jt.random({shape}, type={type})", (SHAPE, _KIND)),
    Operator(
        "randint",
        partial(_drawn, "randint"),
        "",
        "jt.randint(0, 9, {shape}, {dtype})",
        (_SOME, _dtype("int32")),
    ),
    Operator(
        "randperm",
        lambda n, dtype: _drawn("randperm", shape=(n,), dtype=dtype),
        "",
        "jt.randperm({n}, {dtype})",
        (_STEPS._replace(name="n"), _dtype("int32")),
    ),
)
