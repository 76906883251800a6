"""Jittor's losses. Most of them broadcast a target of the wrong shape in silence."""

from functools import partial
from math import prod

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import Attr
from jtriage.engine.graph import Var
from jtriage.engine.meta import binary, broadcast, cast, unary
from jtriage.engine.operators.indexing import getitem, setitem
from jtriage.engine.operators.layout import reshape, transpose
from jtriage.engine.operators.operator import Call, Operator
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


def _weighted(loss: Var, weight: Var | None) -> Var:
    return loss if weight is None else multiply(loss, weight)


def bce_loss(output: Var, target: Var, weight: Var | None = None, *, reduction: str) -> Var:
    output.confine(0.125, 0.875)
    target.confine(0, 1)
    meta.common_shape(output, target)
    hit, miss = (unary("log", binary("maximum", chance, 1e-20)) for chance in (output, subtract(1, output)))
    likelihood = add(multiply(target, hit), multiply(subtract(1, target), miss))
    return _reduced(_weighted(unary("negative", likelihood), weight), reduction)


def bce_with_logits(output: Var, target: Var, *weights: Var, reduction: str, has_pos_weight: bool) -> Var:
    """A lone weight is `pos_weight` if `has_pos_weight`."""
    target.confine(0, 1)
    if output.release.checks_logits_shape:
        meta.same_shape(output, target)
    for other in (target, *weights):
        meta.common_shape(output, other)
    softplus = unary("log", add(unary("exp", unary("negative", output)), 1))
    if len(weights) == 2 or (weights and has_pos_weight):
        softplus = multiply(add(multiply(subtract(weights[-1], 1), target), 1), softplus)
        weights = weights[:-1]
    loss = add(multiply(subtract(1, target), output), softplus)
    return _reduced(_weighted(loss, weights[0] if weights else None), reduction)


def kl_div_loss(output: Var, target: Var, *, reduction: str, log_target: bool) -> Var:
    target.confine(0.125, 1)
    meta.common_shape(output, target)
    chance, logarithm = (unary("exp", target), target) if log_target else (target, unary("log", target))
    loss = multiply(chance, subtract(logarithm, output))
    if reduction == "batchmean":
        return binary("divide", meta.reduce("add", loss), output.shape[0])
    return _reduced(loss, reduction)


def _require_a_label_each(output: Var, target: Var) -> None:
    """Jittor flattens both, so it compares only the counts. The first axes that differ are blamed."""
    axes = [axis for axis in range(output.rank) if axis != 1]
    rows = prod(output.shape[axis] for axis in axes)
    if rows != target.size and 1 not in (rows, target.size):
        own = [axis for axis in range(target.rank) if axis != 1 or target.rank != output.rank]
        pairs = zip(axes, own, strict=False)
        blamed = [output.at(a) + target.at(b) for a, b in pairs if output.shape[a] != target.shape[b]]
        raise RefusedError(
            Flaw.BROADCAST,
            rows,
            target.size,
            clash=blamed[0] if blamed else target.at(min(1, target.rank - 1)),
        )


def cross_entropy_loss(
    output: Var, target: Var, weight: Var | None = None, *, reduction: str, ignore_index: int | None
) -> Var:
    """Scores are [batch, classes] or [batch, classes, height, width]; the target is flattened.

    Jittor does not count the weights.
    """
    meta.axis_of(1, output.rank)
    classes = output.shape[1]
    if output.rank in (2, 4):
        _require_a_label_each(output, target)
    if output.rank == 4:
        output = reshape(transpose(output, (0, 2, 3, 1)), (-1, classes))
    labels = reshape(target, [-1])
    target.confine(0, (classes if weight is None else min(classes, weight.shape[0])) - 1, whole=True)
    if weight is None:
        counted = cast(binary("less", labels, classes), "float32")
    else:
        weight.confine(0.125, 4)
        counted = getitem(weight, cast(labels, "int32"), index="@1")
    if ignore_index is not None:
        ignored = binary("equal", labels, ignore_index)
        counted = meta.ternary(ignored, meta.constant(0, counted.dtype), counted)
    spread = broadcast(labels, output.shape, [1])
    chosen = binary(
        "equal", broadcast(meta.positions(spread.shape[1]), spread.shape, [0, *range(2, spread.rank)]), spread
    )
    shifted = subtract(output, meta.reduce("maximum", output, [1], keepdims=True))
    normaliser = unary("log", meta.reduce("add", unary("exp", shifted), [1]))
    loss = multiply(subtract(normaliser, meta.reduce("add", multiply(shifted, chosen), [1])), counted)
    if reduction == "mean":
        return binary("divide", meta.reduce("mean", loss), meta.reduce("mean", counted))
    return reshape(loss, target.shape) if reduction == "none" else _reduced(loss, reduction)


def nll_loss(
    output: Var, target: Var, weight: Var | None = None, *, reduction: str, ignore_index: int
) -> Var:
    """Jittor does not ignore an `ignore_index` of 0."""
    if output.rank > 2:
        raise RefusedError(Flaw.RANK, output.rank, 2)
    if target.rank != 1:
        raise RefusedError(Flaw.RANK, target.rank, 1)
    classes = output.shape[-1]
    if weight is None:
        weight = Var("constant", "float32", [classes], values=(1,))
    if weight.size != classes:
        raise RefusedError(Flaw.CLASS_WEIGHTS, weight.size, classes, clash=output.at(-1) + weight.at(0))
    if ignore_index >= classes:
        raise RefusedError(Flaw.INDEX_RANGE, ignore_index, classes, clash=output.at(-1))
    weight.confine(0.125, 4)
    if ignore_index > 0:
        weight = setitem(weight, meta.constant(0), index=str(ignore_index))
    target.confine(0, classes - 1, whole=True)
    if output.rank == 1:
        target = getitem(target, index="0")
        picked = getitem(output, target, index="@1")
    else:
        meta.common_size(output, 0, target, 0)
        picked = getitem(output, meta.positions(output.shape[0]), target, index="@1, @2")
    counted = getitem(weight, target, index="@1")
    loss = multiply(unary("negative", picked), counted)
    if reduction == "mean":
        return binary("divide", meta.reduce("add", loss), meta.reduce("add", counted))
    return _reduced(loss, reduction)


def ctc_loss(output: Var, target: Var, *_lengths: Var, reduction: str) -> Var:
    """Scores are [time, batch, classes]. Jittor reads the lengths only in its kernel."""
    for operand, rank in ((output, 3), (target, 2)):
        if operand.rank != rank:
            raise RefusedError(Flaw.RANK, operand.rank, rank)
    meta.same_size(output, 1, target, 0, Flaw.BATCH_SIZE)
    return _reduced(meta.opaque("float32", target.shape[:1]), reduction)


def _spell_logits(call: Call) -> str:
    lone = len(call.inputs) == 3 and dict(call.attrs)["has_pos_weight"]
    return _AVERAGED.replace("{inputs}", "x0, x1, pos_weight=x2") if lone else _AVERAGED


_REDUCED = "nn.{name}({inputs}, reduction={reduction})"
_IGNORING = "nn.{name}({inputs}, ignore_index={ignore_index}, reduction={reduction})"
_AVERAGED = "nn.{name}({inputs}, size_average={reduction})"
_ANY = Attr("reduction", attributes.one_of("mean", "sum", "none"), "mean")
_MEAN_OR_SUM = Attr(
    "reduction", attributes.one_of("mean", "sum"), "mean", spell=lambda how: str(how == "mean")
)
_IGNORED = Attr("ignore_index", attributes.integer, None)
_DIVERGENCE = (
    Attr("reduction", attributes.one_of("mean", "batchmean", "sum", "none"), "mean"),
    Attr("log_target", attributes.flag, False),
)
_loss = partial(Operator, loss=True)

OPERATORS = (
    _loss("l1_loss", l1_loss, "output target", "nn.l1_loss({inputs})"),
    _loss("mse_loss", mse_loss, "output target", _REDUCED, (_ANY,)),
    _loss("smooth_l1_loss", smooth_l1_loss, "output target", _REDUCED, (_ANY,)),
    _loss("bce_loss", bce_loss, "output target weight?", _AVERAGED, (_MEAN_OR_SUM,)),
    _loss(
        "binary_cross_entropy_with_logits",
        bce_with_logits,
        "output target weight? pos_weight?",
        _spell_logits,
        (_MEAN_OR_SUM, Attr("has_pos_weight", attributes.flag, False)),
    ),
    _loss(
        "kl_div_loss",
        kl_div_loss,
        "output target",
        "nn.KLDivLoss({reduction}, {log_target})({inputs})",
        _DIVERGENCE,
    ),
    _loss("cross_entropy_loss", cross_entropy_loss, "output target weight?", _IGNORING, (_ANY, _IGNORED)),
    _loss("nll_loss", nll_loss, "output target weight?", _IGNORING, (_ANY, _IGNORED._replace(default=-100))),
    _loss(
        "ctc_loss",
        ctc_loss,
        "output target input_lengths target_lengths",
        "jt.ctc_loss({inputs}, reduction={reduction})",
        (_ANY,),
    ),
)
