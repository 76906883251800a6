"""Matrix products: a broadcast, a multiplication and a sum, as in Jittor."""

from jtriage.engine import meta
from jtriage.engine.graph import Var
from jtriage.engine.meta import binary, broadcast
from jtriage.engine.operators.layout import reshape, transpose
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


OPERATORS = (
    Operator("matmul", matmul, "a b", "nn.matmul({inputs})"),
    Operator("bmm", bmm, "a b", "nn.bmm({inputs})"),
    Operator("linear", linear, "x weight bias?", "nn.linear({inputs})"),
)
