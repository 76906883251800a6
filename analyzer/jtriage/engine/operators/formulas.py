"""Functions that Jittor writes as formulas over element-wise ops."""

import math
from collections.abc import Callable
from functools import partial

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import Scalar
from jtriage.engine.graph import Var
from jtriage.engine.meta import binary, constant, ternary, unary
from jtriage.engine.operators.operator import Operator
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw

add, subtract, multiply, divide = (partial(binary, op) for op in ("add", "subtract", "multiply", "divide"))
maximum, minimum, greater, less = (partial(binary, op) for op in ("maximum", "minimum", "greater", "less"))


def sqr(x: Var) -> Var:
    return multiply(x, x)


def sign(x: Var) -> Var:
    one = meta.broadcast(constant(1.0), x.shape)
    capped = ternary(greater(x, 0), one, x)
    return ternary(less(capped, 0), unary("negative", one), capped)


def clamp(x: Var, *, min_v: Scalar | None, max_v: Scalar | None) -> Var:
    if not x.shape[0]:
        return x
    if min_v and max_v and min_v.value > max_v.value:
        raise RefusedError(Flaw.ARGUMENT, name="min_v", value=min_v.value)
    x = maximum(x, min_v.value) if min_v else x
    return minimum(x, max_v.value) if max_v else x


def masked_fill(x: Var, mask: Var, value: Var) -> Var:
    return ternary(mask, value, x)


def atan2(y: Var, x: Var) -> Var:
    meta.common_shape(y, x)
    x = ternary(binary("not_equal", x, 0.0), x, constant(1e-30))
    angle = unary("atan", divide(y, x))
    half_turn = ternary(less(y, 0), constant(-math.pi, angle.dtype), constant(math.pi, angle.dtype))
    return add(angle, multiply(half_turn, less(x, 0)))


def hypot(a: Var, b: Var) -> Var:
    meta.common_shape(a, b)
    return unary("sqrt", add(sqr(a), sqr(b)))


def _magnitude(x: Var) -> Var:
    return unary("abs", meta.cast(x, "float32"))


def _within(low: float, high: float, formula: Callable[[Var], Var]) -> Callable[[Var], Var]:
    def build(x: Var) -> Var:
        x.confine(low, high)
        return formula(x)

    return build


FUNCTIONS: dict[str, Callable[[Var], Var]] = {
    "clone": lambda x: x,
    "sqr": sqr,
    "rsqrt": _within(0.125, 8, lambda x: divide(1, unary("sqrt", x))),
    "log2": _within(0.125, 8, lambda x: divide(unary("log", x), math.log(2))),
    "safe_log": _within(0.125, 8, partial(unary, "log")),
    "expm1": _within(-8, 8, lambda x: subtract(unary("exp", x), 1)),
    "deg2rad": lambda x: divide(multiply(x, math.pi), 180.0),
    "rad2deg": lambda x: divide(multiply(180, x), math.pi),
    "isnan": lambda x: binary("not_equal", x, x),
    "isinf": lambda x: binary("equal", _magnitude(x), math.inf),
    "isfinite": lambda x: less(_magnitude(x), math.inf),
}

_CALL = "jt.{name}({inputs})"
_BOUNDS = (attributes.scalar("min_v"), attributes.scalar("max_v"))

OPERATORS = (
    *(Operator(name, build, "x", _CALL) for name, build in FUNCTIONS.items()),
    Operator("sign", sign, "x", "nn.sign(x0)"),
    Operator("clamp", clamp, "x", "jt.clamp(x0, {min_v}, {max_v})", _BOUNDS),
    Operator("masked_fill", masked_fill, "x mask value", _CALL),
    Operator("atan2", atan2, "x y", _CALL),
    Operator("hypot", hypot, "x y", _CALL),
)
