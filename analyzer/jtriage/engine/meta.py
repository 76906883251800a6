"""The shape and dtype rules of Jittor's meta-operators. Nearly every other op is built from these."""

from collections.abc import Sequence

from jtriage.engine import dtypes
from jtriage.engine.expressions import Expression, parse
from jtriage.engine.graph import Var
from jtriage.engine.outcome import RefusedError, UnsupportedError
from jtriage.model.language import Text
from jtriage.model.ops import Flaw


def constant(value: float, dtype: str | None = None) -> Var:
    """A Python number, as Jittor takes it."""
    dtype = dtype or ("int32" if isinstance(value, int) else "float32")
    return Var("constant", dtype, (1,), scalar=True, values=(value,))


def positions(count: int) -> Var:
    return Var("arange", "int32", [count])


def opaque(dtype: str, shape: Sequence[int]) -> Var:
    """A Var whose values the engine cannot give, such as random ones."""
    return Var("opaque", dtype, shape)


def loops(rank: int) -> list[str]:
    """The index expressions that leave every axis as it is."""
    return [f"i{axis}" for axis in range(rank)]


def cast(x: Var, dtype: str) -> Var:
    return x if x.dtype == dtype else Var("cast", dtype, x.shape, [x], scalar=x.scalar)


def unary(op: str, x: Var) -> Var:
    if (op == "bitwise_not" and dtypes.is_float(x.dtype)) or (
        op == "abs" and x.dtype in ("uint32", "uint64")
    ):
        raise RefusedError(Flaw.DTYPE, op=op, dtype=x.dtype)
    return Var("unary", dtypes.unary_dtype(op, x.dtype), x.shape, [x], scalar=x.scalar, op=op)


def common_size(x: Var, x_axis: int, y: Var, y_axis: int, flaw: Flaw = Flaw.BROADCAST) -> int:
    """The size that two axes broadcast to."""
    first, second = x.shape[x_axis], y.shape[y_axis]
    if first != second and 1 not in (first, second):
        raise RefusedError(flaw, first, second, clash=x.at(x_axis) + y.at(y_axis))
    return second if first == 1 else first


def same_size(x: Var, x_axis: int, y: Var, y_axis: int, flaw: Flaw) -> None:
    if x.shape[x_axis] != y.shape[y_axis]:
        raise RefusedError(flaw, x.shape[x_axis], y.shape[y_axis], clash=x.at(x_axis) + y.at(y_axis))


def same_shape(x: Var, y: Var) -> None:
    if x.rank != y.rank:
        raise RefusedError(Flaw.RANK, x.rank, y.rank)
    for axis in range(x.rank):
        same_size(x, axis, y, axis, Flaw.BROADCAST)


def common_shape(x: Var, y: Var) -> list[int]:
    shape = list(x.shape if x.rank > y.rank else y.shape)
    for axis in range(-1, -min(x.rank, y.rank) - 1, -1):
        shape[axis] = common_size(x, axis, y, axis)
    return shape


def _promoted(op: str, x: Var, y: Var) -> str:
    narrow = x.release.narrow_scalars and y.release.narrow_scalars
    return dtypes.binary_dtype(
        op, x.dtype, y.dtype, x_scalar=narrow and x.scalar, y_scalar=narrow and y.scalar
    )


def binary(op: str, x: Var | float, y: Var | float) -> Var:
    x, y = (operand if isinstance(operand, Var) else constant(operand) for operand in (x, y))
    shape, dtype = common_shape(x, y), _promoted(op, x, y)
    # Jittor picks the formula for floats by the result's dtype and by x's, and misses this mix.
    integers_only = op in dtypes.BITWISE or (op == "mod" and dtype == "float64" and x.dtype != "float64")
    for operand in (x, y):
        if integers_only and dtypes.is_float(operand.dtype):
            raise RefusedError(Flaw.DTYPE, op=op, dtype=operand.dtype)
    return Var("binary", dtype, shape, [x, y], op=op)


def ternary(condition: Var, x: Var, y: Var) -> Var:
    """Jittor stretches an operand only when another has more axes or more elements."""

    def stretched(var: Var, other: Var) -> Var:
        smaller = var.rank < other.rank or var.size < other.size
        return broadcast(var, common_shape(var, other)) if smaller else var

    condition = stretched(stretched(condition, x), y)
    x, y = stretched(x, condition), stretched(y, condition)
    if 0 < condition.size < max(x.size, y.size):
        return ternary(condition, x, y)
    for branch in (x, y):
        for axis in range(condition.rank):
            same_size(condition, axis, branch, axis, Flaw.BROADCAST)
    dtype = x.dtype if x.dtype == y.dtype else _promoted("add", x, y)
    return Var("ternary", dtype, condition.shape, [condition, x, y])


def require_at_least(least: int, **arguments: Sequence[int]) -> None:
    for name, values in arguments.items():
        if min(values) < least:
            raise RefusedError(Flaw.ARGUMENT, name=name, value=min(values))


def require_rank(x: Var, rank: int) -> None:
    if x.rank != rank:
        raise RefusedError(Flaw.RANK, x.rank, rank)


def axis_of(dim: int, rank: int) -> int:
    if not -rank <= dim < rank:
        raise RefusedError(Flaw.DIM_RANGE, dim, rank)
    return dim % rank


def only_last_negative(dim: int, rank: int) -> int:
    """The axis, for the ops that take no negative dim but -1."""
    if dim < -1:
        raise RefusedError(Flaw.DIM_RANGE, dim, rank)
    return axis_of(dim, rank)


def broadcast(x: Var, shape: Sequence[int], dims: Sequence[int] = ()) -> Var:
    """Stretch `x` against `shape`, after inserting the axes `dims`. A 1 in `shape` keeps the size of `x`."""
    if min(shape, default=0) < 0:
        raise RefusedError(Flaw.NEGATIVE_SIZE, min(shape))
    rank = max(x.rank + len(dims), len(shape))
    inserted = {axis_of(dim, rank) for dim in dims}
    result = [1] * (rank - len(shape)) + list(shape)
    aligned = [1] * rank
    kept = [axis for axis in range(rank) if axis not in inserted][-x.rank :]
    for source, axis in reversed(list(enumerate(kept))):
        size = aligned[axis] = x.shape[source]
        if size != result[axis] and 1 not in (size, result[axis]):
            raise RefusedError(Flaw.BROADCAST, size, result[axis], clash=x.at(source))
        result[axis] = size if result[axis] == 1 else result[axis]
    return Var("broadcast", x.dtype, result, [x], scalar=x.scalar, aligned=aligned)


def reduce(op: str, x: Var, dims: Sequence[int] = (), keepdims: bool = False) -> Var:
    """No `dims` means all of them."""
    axes = tuple(sorted({axis_of(dim, x.rank) for dim in dims} or range(x.rank)))
    shape = [1 if axis in axes else size for axis, size in enumerate(x.shape) if keepdims or axis not in axes]
    dtype = dtypes.reduce_dtype(op, x.dtype)
    return Var("reduce", dtype, shape, [x], scalar=shape in ([], [1]), op=op, axes=axes)


def reindex(
    x: Var,
    shape: Sequence[int],
    indexes: Sequence[Expression | str],
    overflow_value: float = 0,
    overflow_conditions: Sequence[Expression] = (),
    extras: Sequence[Var] = (),
) -> Var:
    """result[i0, i1, ...] = x[indexes], or `overflow_value` if out of range or if a condition holds."""
    mapping = _mapping(len(shape), x.rank, indexes, overflow_conditions, extras)
    return Var("reindex", x.dtype, shape, [x, *extras], scalar=False, fill=overflow_value, **mapping)


def reindex_reduce(
    op: str,
    y: Var,
    shape: Sequence[int],
    indexes: Sequence[Expression | str],
    overflow_conditions: Sequence[Expression] = (),
    extras: Sequence[Var] = (),
) -> Var:
    """result[indexes] = op(result[indexes], y[i0, i1, ...]), where in range. "void" assigns."""
    mapping = _mapping(y.rank, len(shape), indexes, overflow_conditions, extras)
    return Var("reindex_reduce", y.dtype, shape, [y, *extras], scalar=False, op=op, **mapping)


def _mapping(
    loops: int,
    indexed_rank: int,
    indexes: Sequence[Expression | str],
    conditions: Sequence[Expression],
    extras: Sequence[Var],
) -> dict[str, Sequence[Expression]]:
    if len(indexes) != indexed_rank:
        raise RefusedError(Flaw.RANK, len(indexes), indexed_rank)
    if not loops or not indexed_rank:
        raise RefusedError(Flaw.RANK, 0, 1)
    parsed = [parse(index) if isinstance(index, str) else index for index in indexes]
    defined = {"i": loops, "yshape": loops, "xshape": indexed_rank, "@e": len(extras)}
    for node in (node for expression in (*parsed, *conditions) for node in expression.walk()):
        if node.kind in defined and node.number >= defined[node.kind]:
            raise RefusedError(Flaw.EXPRESSION, name=f"{node.kind}{node.number}")
        if node.kind == "@e" and len(node.operands) != extras[node.number].rank:
            raise UnsupportedError(
                Text(
                    "an extra input is indexed with the wrong number of axes",
                    "额外输入的下标个数和它的维数不一致",
                )
            )
    return {"indexes": parsed, "conditions": conditions}
