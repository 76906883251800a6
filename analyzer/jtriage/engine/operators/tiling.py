"""Ops that repeat, shift or blank a Var's elements."""

from functools import partial

from jtriage.engine import attributes, dtypes, meta
from jtriage.engine.attributes import SHAPE, Attr
from jtriage.engine.expressions import parse
from jtriage.engine.graph import MAX_RANK, Shape, Var
from jtriage.engine.operators.indexing import DEPENDS_ON_VALUES
from jtriage.engine.operators.layout import reshape
from jtriage.engine.operators.operator import Operator
from jtriage.engine.outcome import RefusedError, UnsupportedError
from jtriage.model.ops import Flaw


def expand(x: Var, *, shape: Shape) -> Var:
    """Unlike PyTorch's, it keeps a size where the target has 1, and takes a target with fewer axes."""
    sizes, offset = list(shape), len(shape) - x.rank
    if offset < -len(shape):
        raise RefusedError(Flaw.RANK, x.rank, len(shape))
    for axis, size in enumerate(x.shape, offset):
        sizes[axis] = size if sizes[axis] == -1 else sizes[axis]
    return meta.broadcast(x, sizes)


def expand_as(x: Var, y: Var, *, dims: Shape) -> Var:
    if not dims:
        meta.common_shape(x, y)
    return meta.broadcast(x, y.shape, dims)


def repeat(x: Var, *, counts: Shape) -> Var:
    """Jittor gives each repeated axis a second one, so it can pass the limit on axes."""
    rank = max(x.rank, len(counts))
    sizes, times = ((1,) * (rank - len(each)) + each for each in (x.shape, counts))
    if (needed := rank + sum(count != 1 for count in times)) > MAX_RANK:
        raise RefusedError(Flaw.RANK_LIMIT, needed, MAX_RANK)
    indexes = [f"i{rank - x.rank + axis}%{max(size, 1)}" for axis, size in enumerate(x.shape)]
    return meta.reindex(x, [size * count for size, count in zip(sizes, times, strict=True)], indexes)


def repeat_interleave(x: Var, *, repeats: int, dim: int | None) -> Var:
    """A dim that is too negative wraps a second time."""
    if dim is None:
        x, dim = reshape(x, [-1]), 0
    dim += x.rank if dim < 0 else 0
    shape, indexes = list(x.shape), meta.loops(x.rank)
    shape[meta.axis_of(dim, x.rank)] *= repeats
    if dim >= 0:
        indexes[dim] += f"/{max(repeats, 1)}"
    return meta.reindex(x, shape, indexes)


def flip(x: Var, *, dims: Shape) -> Var:
    indexes = meta.loops(x.rank)
    for axis in {meta.axis_of(dim, x.rank) for dim in dims}:
        indexes[axis] = f"xshape{axis}-1-i{axis}"
    return meta.reindex(x, x.shape, indexes)


def roll(x: Var, *, shifts: Shape, dims: Shape | None) -> Var:
    """No `dims` means the first axes. Jittor writes each dim into the kernel, so -1 does not compile."""
    dims = tuple(range(len(shifts))) if dims is None else dims
    if len(dims) != len(shifts):
        raise RefusedError(Flaw.RANK, len(shifts), len(dims))
    indexes = meta.loops(x.rank)
    for shift, dim in zip(shifts, dims, strict=True):
        size = x.shape[meta.axis_of(dim, x.rank)]
        if dim < 0 or not size:
            raise RefusedError(Flaw.ARGUMENT, name="dims", value=dim)
        indexes[dim] = f"(i{dim}+{-shift % size})%{size}"
    return meta.reindex(x, x.shape, indexes)


def triangle(blanked: str, x: Var, *, diagonal: int) -> Var:
    if x.rank < 2:
        raise RefusedError(Flaw.RANK, x.rank, 2)
    outside = parse(f"i{x.rank - 2}+({diagonal}){blanked}i{x.rank - 1}")
    return meta.reindex(x, x.shape, meta.loops(x.rank), overflow_conditions=[outside])


def diag(x: Var, *, diagonal: int) -> Var:
    down, right = max(-diagonal, 0), max(diagonal, 0)
    if x.rank == 1:
        off = parse(f"i0+({diagonal})!=i1")
        return meta.reindex(x, [x.size + abs(diagonal)] * 2, [f"i0-{down}"], overflow_conditions=[off])
    if x.rank != 2:
        raise RefusedError(Flaw.RANK, x.rank, 2)
    meta.same_size(x, 0, x, 1, Flaw.NOT_SQUARE)
    return meta.reindex(x, [x.shape[0] - abs(diagonal)], [f"i0+{down}", f"i0+{right}"])


def diagonal(x: Var, *, offset: int, dim1: int, dim2: int) -> Var:
    if x.rank < 2:
        raise RefusedError(Flaw.RANK, x.rank, 2)
    rows, columns = meta.axis_of(dim1, x.rank), meta.axis_of(dim2, x.rank)
    if rows == columns:
        raise RefusedError(Flaw.ARGUMENT, name="dim2", value=dim2)
    starts = {rows: max(-offset, 0), columns: max(offset, 0)}
    kept = [axis for axis in range(x.rank) if axis not in starts]
    length = max(min(x.shape[axis] - start for axis, start in starts.items()), 0)
    indexes = [
        f"i{len(kept)}+{starts[axis]}" if axis in starts else f"i{kept.index(axis)}" for axis in range(x.rank)
    ]
    return meta.reindex(x, [*(x.shape[axis] for axis in kept), length], indexes)


def meshgrid(*vectors: Var) -> tuple[Var, ...]:
    for vector in vectors:
        if vector.rank != 1:
            raise RefusedError(Flaw.RANK, vector.rank, 1)
    shape = [vector.size for vector in vectors]
    if len(shape) > MAX_RANK:
        raise RefusedError(Flaw.RANK_LIMIT, len(shape), MAX_RANK)
    return tuple(meta.reindex(vector, shape, [f"i{axis}"]) for axis, vector in enumerate(vectors))


def one_hot(x: Var, *, num_classes: int) -> Var:
    if dtypes.is_float(x.dtype):
        raise RefusedError(Flaw.DTYPE, op="one_hot", dtype=x.dtype)
    if num_classes == -1:
        raise UnsupportedError(DEPENDS_ON_VALUES)
    x.confine(0, num_classes - 1)
    labels = reshape(x, (*x.shape, 1))
    return meta.cast(meta.binary("equal", labels, meta.positions(num_classes)), x.dtype)


_COUNTS = Attr(
    "counts", attributes.integers, cut=lambda counts, cap: tuple(min(each, 2, cap) for each in counts)
)
_INTERLEAVED = (Attr("repeats", attributes.integer, cut=min), Attr("dim", attributes.integer, None))
_ROLLED = (Attr("shifts", attributes.integers), Attr("dims", attributes.integers, None))
_DIAGONAL = (Attr("diagonal", attributes.integer, 0),)
_PLANE = tuple(
    Attr(name, attributes.integer, each) for name, each in (("offset", 0), ("dim1", 0), ("dim2", 1))
)
_OFF_DIAGONAL = "jt.{name}(x0, {diagonal})"

OPERATORS = (
    Operator("expand", expand, "x", "x0.expand({shape})", (SHAPE,)),
    Operator(
        "expand_as", expand_as, "x y", "x0.expand_as(x1, {dims})", (Attr("dims", attributes.integers, ()),)
    ),
    Operator("repeat", repeat, "x", "x0.repeat({counts})", (_COUNTS,)),
    Operator("repeat_interleave", repeat_interleave, "x", "x0.{name}({repeats}, {dim})", _INTERLEAVED),
    Operator("flip", flip, "x", "x0.flip({dims})", (Attr("dims", attributes.integers, (0,), alias="dim"),)),
    Operator("roll", roll, "x", "x0.roll({shifts}, {dims})", _ROLLED),
    Operator("triu", partial(triangle, ">"), "x", _OFF_DIAGONAL, _DIAGONAL),
    Operator("tril", partial(triangle, "<"), "x", _OFF_DIAGONAL, _DIAGONAL),
    Operator("diag", diag, "x", _OFF_DIAGONAL, _DIAGONAL),
    Operator("diagonal", diagonal, "x", "jt.diagonal(x0, {offset}, {dim1}, {dim2})", _PLANE),
    Operator("meshgrid", meshgrid, "first rest*", "jt.meshgrid({inputs})"),
    Operator(
        "one_hot",
        one_hot,
        "x",
        "nn.one_hot(x0, {num_classes})",
        (Attr("num_classes", attributes.integer, -1, cut=min),),
    ),
)
