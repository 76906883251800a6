"""Activations, and the layers that pass their input through."""

from math import sqrt

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import Attr
from jtriage.engine.graph import Var
from jtriage.engine.meta import binary, constant, ternary, unary
from jtriage.engine.operators.operator import Operator
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw


def relu(x: Var) -> Var:
    return ternary(binary("greater", x, 0.0), x, constant(0.0))


def leaky_relu(x: Var, *, scale: float) -> Var:
    return ternary(binary("greater", x, 0), x, binary("multiply", x, scale))


def relu6(x: Var) -> Var:
    return binary("minimum", binary("maximum", x, 0.0), 6.0)


def elu(x: Var, *, alpha: float) -> Var:
    below = binary("multiply", alpha, binary("subtract", unary("exp", x), 1))
    return ternary(binary("greater", x, 0), x, below)


def gelu(x: Var) -> Var:
    share = binary("add", unary("erf", binary("divide", x, sqrt(2))), 1)
    return binary("multiply", binary("multiply", share, x), 0.5)


def silu(x: Var) -> Var:
    return binary("multiply", x, unary("sigmoid", x))


def softplus(x: Var, *, beta: float = 1.0, threshold: float = 20.0) -> Var:
    if not beta:
        raise RefusedError(Flaw.ARGUMENT, name="beta", value=0)
    capped = binary("minimum", binary("multiply", beta, x), threshold)
    curve = binary("multiply", 1 / beta, unary("log", binary("add", 1, unary("exp", capped))))
    return binary("add", curve, binary("maximum", binary("subtract", x, threshold / beta), 0.0))


def mish(x: Var) -> Var:
    return binary("multiply", x, unary("tanh", softplus(x)))


def hardtanh(x: Var, *, min_val: float, max_val: float) -> Var:
    if min_val > max_val:
        raise RefusedError(Flaw.ARGUMENT, name="min_val", value=min_val)
    return binary("minimum", binary("maximum", x, min_val), max_val)


def log_sigmoid(x: Var) -> Var:
    return unary("log", unary("sigmoid", x))


def prelu(x: Var, weight: Var) -> Var:
    """Jittor lays out the channels' slopes for an image, unless the input has two axes."""
    if weight.size != 1:
        meta.same_size(x, meta.axis_of(1, x.rank), weight, 0, Flaw.CHANNELS)
        try:
            weight = meta.broadcast(weight, x.shape, [0] if x.rank == 2 else [0, 2, 3])
        except RefusedError:
            raise RefusedError(Flaw.RANK, x.rank, 4) from None
    return binary("add", binary("maximum", 0, x), binary("multiply", weight, binary("minimum", 0, x)))


def dropout(x: Var) -> Var:
    return x


def dropout2d(x: Var) -> Var:
    if x.rank not in (3, 4):
        raise RefusedError(Flaw.RANK, x.rank, 4)
    return x


def _numbers(**defaults: float) -> tuple[Attr, ...]:
    return tuple(Attr(name, attributes.number, default) for name, default in defaults.items())


_CALL = "nn.{name}(x0)"

OPERATORS = (
    *(Operator(op.__name__, op, "x", _CALL) for op in (relu, relu6, gelu, silu, mish, log_sigmoid)),
    # As in evaluation. In training the shape is the same, and the values are random.
    Operator("dropout", dropout, "x", _CALL),
    Operator("dropout2d", dropout2d, "x", _CALL),
    Operator("leaky_relu", leaky_relu, "x", "nn.leaky_relu(x0, {scale})", _numbers(scale=0.01)),
    Operator("elu", elu, "x", "nn.elu(x0, {alpha})", _numbers(alpha=1.0)),
    Operator(
        "softplus", softplus, "x", "nn.softplus(x0, {beta}, {threshold})", _numbers(beta=1.0, threshold=20.0)
    ),
    Operator(
        "hardtanh",
        hardtanh,
        "x",
        "nn.hardtanh(x0, {min_val}, {max_val})",
        _numbers(min_val=-1.0, max_val=1.0),
    ),
    Operator("prelu", prelu, "x weight", "layer = nn.PReLU(x1.shape[0])\nlayer.weight = x1\nlayer(x0)"),
)
