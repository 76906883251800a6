"""Random losses. Each op's first template has no weights."""

from jtriage.model.ops import Op
from tools.oracle.programs import FLOATS, Dice, Maker


def regression(dice: Dice) -> Op:
    shape = dice.shape(1, 2)
    choices = ("mean", "sum", "none")
    attrs = {} if dice.name == "l1_loss" else {"reduction": dice.pick(*choices) if dice.template else "mean"}
    return dice.op((dice.dtype(FLOATS), shape), (dice.dtype(FLOATS), dice.broadcastable(shape)), **attrs)


def binary_classes(dice: Dice) -> Op:
    shape, logits = dice.shape(1, 2), dice.name != "bce_loss"
    target = shape[-1:] if dice.template and dice.free.random() < 0.3 else shape
    weights = [("float32", shape[-1:])] * (dice.template if logits else min(dice.template, 1))
    attrs = {"has_pos_weight": True} if logits and dice.template else {}
    reduction = ("mean", "sum", "mean")[dice.template]
    return dice.op(
        (dice.dtype(FLOATS), shape), (dice.dtype(FLOATS), target), *weights, reduction=reduction, **attrs
    )


def divergence(dice: Dice) -> Op:
    shape = dice.shape(2, 2)
    return dice.op(
        (dice.dtype(FLOATS), shape),
        (dice.dtype(FLOATS), dice.broadcastable(shape)),
        reduction=("batchmean", "mean", "none")[dice.template],
        log_target=dice.template == 1,
    )


def classes(dice: Dice) -> Op:
    batch, count = dice.size(4, 7), dice.size(3, 5)
    image = dice.shape(2, 2) if dice.template == 2 and dice.name == "cross_entropy_loss" else []
    weights = [("float32", [count + (dice.free.random() < 0.3)])] * (dice.template == 1)
    attrs = {"ignore_index": dice.free.choice((0, 1, 1, 255))} if dice.template else {}
    return dice.op(
        (dice.dtype(FLOATS), [batch, count, *image]),
        ("int32", [batch, *image]),
        *weights,
        reduction=("mean", "sum", "none")[dice.template],
        **attrs,
    )


def alignment(dice: Dice) -> Op:
    batch = dice.size()
    scores = [dice.size(6, 9), batch, dice.size()][dice.free.random() < 0.1 :]
    return dice.op(
        (dice.dtype(FLOATS), scores),
        ("int32", [batch + (dice.free.random() < 0.15), 3]),
        *[("int32", [batch])] * 2,
        reduction=("mean", "sum", "none")[dice.template],
    )


LOSS_MAKERS: dict[str, Maker] = {
    **dict.fromkeys(("mse_loss", "l1_loss", "smooth_l1_loss"), regression),
    **dict.fromkeys(("bce_loss", "binary_cross_entropy_with_logits"), binary_classes),
    **dict.fromkeys(("cross_entropy_loss", "nll_loss"), classes),
    "kl_div_loss": divergence,
    "ctc_loss": alignment,
}
