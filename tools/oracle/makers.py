"""A maker of random programs for each op.

They and the seeded inputs keep clear of what C leaves undefined, where Jittor crashes or returns garbage:
a Var or list index out of range, a zero divisor, a shift beyond the width, a negative float cast to unsigned.
"""

from collections.abc import Sequence
from math import prod
from typing import Any

from jtriage.engine.dtypes import BITWISE
from jtriage.engine.operators.elementwise import BINARY, UNARY
from jtriage.engine.operators.formulas import FUNCTIONS
from jtriage.engine.operators.reductions import REDUCTIONS
from jtriage.model.ops import Op
from tools.oracle.convolutions import CONVOLUTION_MAKERS
from tools.oracle.functions import FUNCTION_MAKERS
from tools.oracle.layer_ops import LAYER_MAKERS
from tools.oracle.losses import LOSS_MAKERS
from tools.oracle.programs import ANY, FLOATS, INTEGERS, Dice, Maker, recipes


def unary(dice: Dice) -> Op:
    return dice.op((dice.dtype(usual="int32" if dice.name == "bitwise_not" else "float32"), dice.shape()))


def binary(dice: Dice) -> Op:
    choices, usual = ((*INTEGERS, "bool", "float32"), "int32") if dice.name in BITWISE else (ANY, "float32")
    shape = dice.shape()
    shapes = dice.fixed.sample([shape, dice.broadcastable(shape)], 2)
    return dice.op(*((dice.dtype(choices, usual=usual), each) for each in shapes))


def ternary(dice: Dice) -> Op:
    shape = dice.shape()
    return dice.op(
        ("bool", dice.broadcastable(shape)), (dice.dtype(), shape), (dice.dtype(), dice.broadcastable(shape))
    )


def cast(dice: Dice) -> Op:
    target = dice.pick(*ANY)
    return dice.op((dice.dtype(), dice.shape()), dtype="float128" if dice.free.random() < 0.15 else target)


def array(dice: Dice) -> Op:
    return dice.op(
        (dice.free.choice(("float64", "int64", "float32", "uint8", "bool", "complex128")), dice.shape())
    )


def filled(dice: Dice) -> Op:
    dtype, shape = dice.dtype(), dice.shape()
    return dice.op(shape=dice.free.choice([shape] * 6 + [[-2, *shape], [1] * 11]), dtype=dtype)


def reduction(dice: Dice) -> Op:
    dtype, shape = dice.dtype(), dice.shape()
    dims = [dice.dim(len(shape)) for _ in range(dice.pick(0, 1, 1, 2))]
    return dice.op((dtype, shape), dims=dims, keepdims=dice.pick(False, True))


def statistic(dice: Dice) -> Op:
    dtype, shape = dice.dtype(FLOATS), dice.shape()
    return dice.op((dtype, shape), dims=dice.pick([], [dice.dim(len(shape))], [dice.dim(len(shape))]))


def arg_reduce(dice: Dice) -> Op:
    dtype, shape = dice.dtype(), dice.shape()
    dim = dice.dim(len(shape))
    return dice.op(
        (dtype, shape), dim=dim if dice.template else abs(dim) // 2, keepdims=dice.pick(False, True)
    )


def item(dice: Dice) -> Op:
    return dice.op(
        (dice.dtype((*FLOATS, *INTEGERS)), dice.free.choice([[1], [1], [1, 1], [1, 1, 1], dice.shape()]))
    )


def broadcast(dice: Dice) -> Op:
    shape = dice.shape(2, 4)
    dims = dice.pick([], [0], [-1], [1])
    own = [size for axis, size in enumerate(shape) if axis not in dims and axis - len(shape) not in dims]
    source = dice.broadcastable(own)
    if dice.free.random() < 0.25:
        shape[dice.free.randrange(len(shape))] += 1
    return dice.op((dice.dtype(), source), shape=shape, dims=dims)


def reshape(dice: Dice) -> Op:
    shape = dice.shape(2, 4)
    valid = [shape[::-1], [-1, shape[0]], [prod(shape)], [shape[-1], -3, 1]]
    return dice.op(
        (dice.dtype(), shape), shape=dice.free.choice([*valid * 3, [-1, -1], [7, -1], [*shape, 2], [0, -1]])
    )


def transpose(dice: Dice) -> Op:
    shape = dice.shape(2, 4)
    axes = dice.fixed.sample(range(len(shape)), len(shape))
    wrong = [axes[:-1], [*axes, len(axes)], [axes[-1], *axes[1:]], [-1, *axes[1:]]]
    return dice.op((dice.dtype(), shape), axes=dice.free.choice([axes] * 10 + [[], *wrong]))


def squeeze(dice: Dice) -> Op:
    shape = dice.shape(0, 3)
    axis = dice.size(0, len(shape))
    shape.insert(axis, 1)
    return dice.op(
        (dice.dtype(), shape), dim=dice.free.choice([axis] * 4 + [axis - len(shape), None, dice.size(-4, 4)])
    )


def unsqueeze(dice: Dice) -> Op:
    shape = dice.shape()
    return dice.op((dice.dtype(), shape), dim=dice.size(-len(shape) - 2, len(shape) + 1))


def flatten(dice: Dice) -> Op:
    shape = dice.shape(2, 4)
    return dice.op(
        (dice.dtype(), shape), start_dim=dice.size(0, 1), end_dim=dice.free.choice((-1, -1, -2, 1, 2, 3))
    )


def join(dice: Dice) -> Op:
    shape = dice.shape()
    axis, parts = dice.fixed.randrange(len(shape)), []
    for _ in range(dice.pick(2, 2, 3)):
        own = dice.size() if dice.name == "concat" else shape[axis]
        parts.append((dice.dtype(), [*shape[:axis], own, *shape[axis + 1 :]]))
    return dice.op(*parts, dim=len(shape) + 1 if dice.free.random() < 0.1 else axis)


def _subscripts(dice: Dice) -> tuple[list[int], str, list[int], list[tuple[str, Sequence[int]]]]:
    """A shape, an index into it, the shape that it selects if it is in range, and its index Vars."""
    a, b, c, n = (dice.size(3, 5) for _ in range(4))
    position = dice.free.choice([dice.size(-a, a - 1)] * 7 + [a, -a - 1])
    start = dice.free.choice([1] * 8 + [b + 1, -b - 1])
    surplus = dice.free.choice([""] * 9 + [", 0, 0"])
    forms: list[tuple[list[int], str, list[int], list[tuple[str, Sequence[int]]]]] = [
        ([a, b, c], f"{position}, {start}:{b + 2}{surplus}", [b - 1, c], []),
        ([a, b, c], "..., None, ::-2", [a, b, 1, (c + 1) // 2], []),
        ([a, b, c], f"@1, :, [0, -1, {dice.size(-2, 2)}]", [n, 3, b], [("int32", [n, 1])]),
    ]
    return forms[dice.template]


def getitem(dice: Dice) -> Op:
    shape, index, _, indexers = _subscripts(dice)
    return dice.op((dice.dtype(), shape), *indexers, index=index)


def setitem(dice: Dice) -> Op:
    shape, index, selected, indexers = _subscripts(dice)
    return dice.op(
        (dice.dtype(), shape), *indexers, (dice.dtype(), dice.broadcastable(selected)), index=index
    )


def reindexing(dice: Dice) -> Op:
    indexes, conditions = [
        (["i1-1", "i0*2-i1"], []),
        (["(i0-3)/2+1", "(i1-2)%3"], ["i0==i1&&!(i0&1)"]),
        (["@e0(i0)", "i1<2?xshape1-1-i1:i1>>1"], []),
    ][dice.template]
    indexes = dice.free.choice([indexes] * 8 + [indexes[:1]])
    attrs: dict[str, Any] = {"shape": dice.shape(2, 2), "indexes": indexes, "overflow_conditions": conditions}
    if dice.name == "reindex":
        attrs["overflow_value"] = dice.pick(0, -1, 2.5)
    else:
        attrs["op"] = ("add", "maximum", "multiply")[dice.template]
    extras = [("int32", [8])] if dice.template == 2 else []
    return dice.op((dice.dtype(("float32", "float64", "int32")), dice.shape(2, 2)), *extras, **attrs)


def product(dice: Dice) -> Op:
    batch, n, m, k = (dice.size() for _ in range(4))
    choices: dict[str, list[tuple[list[int], ...]]] = {
        "matmul": [([n, m], [m, k]), ([batch, 1, n, m], [2, m, k]), ([m], [m, k])],
        "bmm": [
            ([batch, n, m], [batch, m, k]),
            ([batch, n, m], [1, m, k]),
            ([2, batch, n, m], [batch, m, k]),
        ],
        "linear": [([n, m], [k, m], [k]), ([batch, n, m], [k, m]), ([m], [k, m], [k])],
    }
    shapes = choices[dice.name][dice.template]
    return dice.op(*((dice.dtype((*FLOATS, "int32")), shape) for shape in shapes))


def pool(dice: Dice) -> Op:
    kernel = dice.pick(2, 3, [2, 3])
    attrs = {"stride": dice.pick(None, 1, 2), "padding": dice.pick(0, 1), "ceil_mode": dice.template == 1}
    shape = [2, 2, dice.size(3, 8), dice.size(3, 8)]
    return dice.op((dice.dtype(FLOATS), shape[dice.free.random() < 0.05 :]), kernel_size=kernel, **attrs)


def batch_norm(dice: Dice) -> Op:
    shape = [dice.size(3, 5), *(dice.size(2, 3) for _ in range((3, 1, 2)[dice.template]))]
    features = shape[1] + (dice.free.random() < 0.25)
    return dice.op((dice.dtype(FLOATS), shape), num_features=features, is_train=dice.template != 2)


_COMPOSED: dict[str, Maker] = {
    **dict.fromkeys((*FUNCTIONS, "sign", "ones_like", "rand_like"), unary),
    **dict.fromkeys(("atan2", "hypot"), binary),
    **dict.fromkeys(("empty", "randint"), filled),
    "log_softmax": statistic,
    **FUNCTION_MAKERS,
}
MAKERS: dict[str, Maker] = {
    **dict.fromkeys(UNARY, unary),
    **dict.fromkeys(BINARY, binary),
    **dict.fromkeys(("ones", "zeros"), filled),
    **dict.fromkeys(REDUCTIONS, reduction),
    "softmax": statistic,
    **_COMPOSED,
    **LOSS_MAKERS,
    **dict.fromkeys(("argmax", "argmin"), arg_reduce),
    **dict.fromkeys(("concat", "stack"), join),
    **dict.fromkeys(("reindex", "reindex_reduce"), reindexing),
    **dict.fromkeys(("matmul", "bmm", "linear"), product),
    **dict.fromkeys(("max_pool2d", "avg_pool2d"), pool),
    **{maker.__name__: maker for maker in (ternary, cast, array, item, broadcast, reshape, transpose)},
    **{maker.__name__: maker for maker in (squeeze, unsqueeze, flatten, getitem, setitem, batch_norm)},
    **CONVOLUTION_MAKERS,
    **LAYER_MAKERS,
}
#: Ops that take many kernels. Values are recorded for the first valid program of each template and mode.
FEW_VALUES = {*LAYER_MAKERS}
#: Values are recorded for the first template, since the others draw what ends up in a kernel anew each time.
FIRST_TEMPLATE_VALUES = {*_COMPOSED}
#: Random or uninitialised, or not computed by the engine.
NO_VALUES = {"empty", "random", "rand_like", "randint", "randperm", "ctc_loss"}


def samples(turns: int) -> list[Op]:
    """The first programs of every op."""
    return [recipe.program(name, maker) for name, maker in MAKERS.items() for recipe in recipes(0)[:turns]]
