"""Matrix products: a broadcast, a multiplication and a sum, as in Jittor."""

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import Attr
from jtriage.engine.graph import Var
from jtriage.engine.meta import binary, broadcast
from jtriage.engine.operators.layout import reshape, swap_axes, transpose, unsqueeze
from jtriage.engine.operators.operator import Operator
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw


def matmul(a: Var, b: Var) -> Var:
    # With a vector on either side the inner sizes merely broadcast, so a size of 1 passes.
    if b.rank == 1:
        meta.common_size(a, -1, b, 0, Flaw.INNER_SIZE)
        return meta.reduce("add", binary("multiply", a, b), [-1])
    if a.rank == 1:
        meta.common_size(a, 0, b, -2, Flaw.INNER_SIZE)
        # Jittor sums the first axis here, even when b is a batch of matrices.
        return meta.reduce("add", binary("multiply", broadcast(a, b.shape, [-1]), b), [0])
    meta.same_size(a, -1, b, -2, Flaw.INNER_SIZE)
    batch = list(max(a.shape, b.shape, key=len)[:-2])
    for axis in range(-min(a.rank, b.rank), -2):
        batch[axis + 2] = meta.common_size(a, axis, b, axis, Flaw.BATCH_SIZE)
    if b.rank == 2 and batch:
        return reshape(matmul(reshape(a, (-1, a.shape[-1])), b), (*a.shape[:-1], b.shape[-1]))
    shape = (*batch, *a.shape[-2:], b.shape[-1])
    return meta.reduce("add", binary("multiply", broadcast(a, shape, [-1]), broadcast(b, shape, [-3])), [-2])


def bmm(a: Var, b: Var) -> Var:
    if min(a.rank, b.rank) < 3:
        raise RefusedError(Flaw.RANK, min(a.rank, b.rank), 3)
    return matmul(a, b)


def bmm_transpose(a: Var, b: Var) -> Var:
    if min(a.rank, b.rank) >= 3:
        meta.same_size(a, -1, b, -1, Flaw.INNER_SIZE)
        for axis in range(-min(a.rank, b.rank), -2):
            meta.common_size(a, axis, b, axis, Flaw.BATCH_SIZE)
    return bmm(a, swap_axes(b, -2, -1))


def baddbmm(x: Var, a: Var, b: Var, *, beta: float, alpha: float) -> Var:
    """With `beta=0`, Jittor never looks at `x`."""
    product = bmm(a, b)
    scaled = product if alpha == 1 else binary("multiply", product, alpha)
    return binary("add", x if beta == 1 else binary("multiply", beta, x), scaled) if beta else scaled


def outer(a: Var, b: Var) -> Var:
    return binary("multiply", unsqueeze(a, 1), unsqueeze(b, 0))


def cross(a: Var, b: Var, *, dim: int) -> Var:
    meta.same_shape(a, b)
    axis = meta.axis_of(dim, a.rank)
    if a.shape[axis] != 3:
        raise RefusedError(Flaw.INNER_SIZE, a.shape[axis], 3, clash=a.at(axis))

    def turned(x: Var, step: int) -> Var:
        indexes = meta.loops(x.rank)
        indexes[axis] = f"(i{axis}+{step})%3"
        return meta.reindex(x, x.shape, indexes)

    return binary("subtract", *(binary("multiply", turned(a, step), turned(b, 3 - step)) for step in (1, 2)))


def linear(x: Var, weight: Var, bias: Var | None = None) -> Var:
    """The weight is [out, in]."""
    meta.same_size(x, -1, weight, -1, Flaw.INNER_SIZE)
    if weight.rank != 2:
        raise RefusedError(Flaw.RANK, weight.rank, 2)
    if x.rank == 2:
        y = matmul(x, transpose(weight, (1, 0)))
    else:
        y = reshape(linear(reshape(x, (-1, x.shape[-1])), weight), (*x.shape[:-1], -1))
    return y if bias is None else binary("add", y, bias)


_SCALES = (Attr("beta", attributes.number, 1.0), Attr("alpha", attributes.number, 1.0))

OPERATORS = (
    Operator("matmul", matmul, "a b", "nn.matmul({inputs})"),
    Operator("bmm", bmm, "a b", "nn.bmm({inputs})"),
    Operator("bmm_transpose", bmm_transpose, "a b", "nn.bmm_transpose({inputs})"),
    Operator("outer", outer, "a b", "jt.outer({inputs})"),
    Operator("cross", cross, "a b", "jt.cross({inputs}, {dim})", (Attr("dim", attributes.integer, -1),)),
    Operator("baddbmm", baddbmm, "x a b", "nn.baddbmm({inputs}, {beta}, {alpha})", _SCALES),
    Operator("linear", linear, "x weight bias?", "nn.linear({inputs})"),
)
