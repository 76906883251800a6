"""The common losses, without class weights. Most of them broadcast a target of the wrong shape in silence."""

from functools import partial

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import Attr
from jtriage.engine.graph import Var
from jtriage.engine.meta import binary, broadcast, cast, unary
from jtriage.engine.operators.indexing import getitem
from jtriage.engine.operators.layout import reshape, transpose
from jtriage.engine.operators.operator import Operator
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw

add, subtract, multiply = (partial(binary, op) for op in ("add", "subtract", "multiply"))


def _reduced(loss: Var, reduction: str) -> Var:
    return loss if reduction == "none" else meta.reduce("add" if reduction == "sum" else "mean", loss)


def mse_loss(output: Var, target: Var, *, reduction: str) -> Var:
    error = subtract(output, target)
    if reduction == "none":
        raise RefusedError(Flaw.ARGUMENT, name="reduction", value=reduction)
    return _reduced(multiply(error, error), reduction)


def l1_loss(output: Var, target: Var) -> Var:
    return meta.reduce("mean", unary("abs", subtract(output, target)))


def smooth_l1_loss(output: Var, target: Var, *, reduction: str) -> Var:
    error = unary("abs", subtract(output, target))
    near = cast(binary("less", error, 1.0), "float32")
    quadratic = multiply(multiply(near, 0.5), multiply(error, error))
    return _reduced(add(quadratic, multiply(subtract(1, near), subtract(error, 0.5))), reduction)


def bce_loss(output: Var, target: Var, *, reduction: str) -> Var:
    output.confine(0.125, 0.875)
    target.confine(0, 1)
    meta.common_shape(output, target)
    hit, miss = (unary("log", binary("maximum", chance, 1e-20)) for chance in (output, subtract(1, output)))
    likelihood = add(multiply(target, hit), multiply(subtract(1, target), miss))
    return _reduced(unary("negative", likelihood), reduction)


def bce_with_logits(output: Var, target: Var, *, reduction: str) -> Var:
    target.confine(0, 1)
    if output.release.checks_logits_shape:
        if output.rank != target.rank:
            raise RefusedError(Flaw.RANK, output.rank, target.rank)
        for axis in range(output.rank):
            meta.same_size(output, axis, target, axis, Flaw.BROADCAST)
    meta.common_shape(output, target)
    softplus = unary("log", add(unary("exp", unary("negative", output)), 1))
    return _reduced(add(multiply(subtract(1, target), output), softplus), reduction)


def _range(count: int) -> Var:
    return Var("arange", "int32", [count])


def cross_entropy_loss(output: Var, target: Var, *, reduction: str) -> Var:
    """Scores are [batch, classes] or [batch, classes, height, width]; the target is flattened."""
    meta.axis_of(1, output.rank)
    classes = output.shape[1]
    target.confine(0, classes - 1, whole=True)
    if output.rank == 2 and target.rank == 1:
        meta.common_size(output, 0, target, 0)
    if output.rank == 4:
        output = reshape(transpose(output, (0, 2, 3, 1)), (-1, classes))
    labels = reshape(target, [-1])
    spread = broadcast(labels, output.shape, [1])
    chosen = binary(
        "equal", broadcast(_range(spread.shape[1]), spread.shape, [0, *range(2, spread.rank)]), spread
    )
    shifted = subtract(output, meta.reduce("maximum", output, [1], keepdims=True))
    normaliser = unary("log", meta.reduce("add", unary("exp", shifted), [1]))
    counted = cast(binary("less", labels, classes), "float32")
    loss = multiply(subtract(normaliser, meta.reduce("add", multiply(shifted, chosen), [1])), counted)
    return reshape(loss, target.shape) if reduction == "none" else _reduced(loss, reduction)


def nll_loss(output: Var, target: Var, *, reduction: str) -> Var:
    if output.rank > 2:
        raise RefusedError(Flaw.RANK, output.rank, 2)
    if target.rank != 1:
        raise RefusedError(Flaw.RANK, target.rank, 1)
    target.confine(0, output.shape[-1] - 1, whole=True)
    if output.rank == 1:
        target = getitem(target, index="0")
        picked = getitem(output, target, index="@1")
    else:
        meta.common_size(output, 0, target, 0)
        picked = getitem(output, _range(output.shape[0]), target, index="@1, @2")
    loss = multiply(unary("negative", picked), Var("constant", "float32", target.shape, values=(1,)))
    if reduction == "mean":
        return binary("divide", meta.reduce("add", loss), float(target.size))
    return _reduced(loss, reduction)


_REDUCED = "nn.{name}({inputs}, reduction={reduction})"
_ANY = (Attr("reduction", attributes.one_of("mean", "sum", "none"), "mean"),)
_AVERAGED = "nn.{name}({inputs}, size_average={reduction})"
_MEAN_OR_SUM = (
    Attr("reduction", attributes.one_of("mean", "sum"), "mean", spell=lambda how: str(how == "mean")),
)
_loss = partial(Operator, loss=True)

OPERATORS = (
    _loss("mse_loss", mse_loss, "output target", _REDUCED, _ANY),
    _loss("l1_loss", l1_loss, "output target", "nn.l1_loss({inputs})"),
    _loss("smooth_l1_loss", smooth_l1_loss, "output target", _REDUCED, _ANY),
    _loss("bce_loss", bce_loss, "output target", _AVERAGED, _MEAN_OR_SUM),
    _loss("binary_cross_entropy_with_logits", bce_with_logits, "output target", _AVERAGED, _MEAN_OR_SUM),
    _loss("cross_entropy_loss", cross_entropy_loss, "output target", _REDUCED, _ANY),
    _loss("nll_loss", nll_loss, "output target", _REDUCED, _ANY),
)
