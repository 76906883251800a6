"""Ops that cut a Var into parts, or pick its elements by position or by order."""

from collections.abc import Sequence
from itertools import accumulate

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import Attr
from jtriage.engine.graph import MAX_RANK, Shape, Var
from jtriage.engine.operators.indexing import getitem, require_assignable
from jtriage.engine.operators.layout import reshape, squeeze
from jtriage.engine.operators.operator import MAX_INPUTS, Call, Operator
from jtriage.engine.outcome import RefusedError, UnsupportedError
from jtriage.model.language import Text
from jtriage.model.ops import Flaw

_PART_COUNT = Text("the result would have {count} parts", "结果会有 {count} 份")


def _along(x: Var, dim: int, subscript: object) -> Var:
    """A dim that is still negative after Jittor has wrapped it subscripts the first axis."""
    return getitem(x, index=":," * min(dim, MAX_RANK) + str(subscript))


def _wrapped(x: Var, dim: int) -> int:
    return dim + x.rank if dim < 0 else dim


def _parts(count: int) -> range:
    if not 0 < count <= MAX_INPUTS:
        raise UnsupportedError(_PART_COUNT.filled(count=count))
    return range(count)


def split(x: Var, *, split_size: int, sizes: Sequence[int] | None, dim: int) -> tuple[Var, ...]:
    axis = meta.axis_of(dim, x.rank)
    size = x.shape[axis]
    if sizes is None:
        meta.require_at_least(1, split_size=[split_size])
        sizes = [min(split_size, size - part * split_size) for part in _parts(-(-size // split_size))]
    if sum(sizes) != size:
        raise RefusedError(Flaw.PART_SIZES, sum(sizes), size, clash=x.at(axis))
    ends = list(accumulate(sizes))
    return tuple(_along(x, axis, f"{ends[part] - sizes[part]}:{ends[part]}") for part in _parts(len(sizes)))


def chunk(x: Var, *, chunks: int, dim: int) -> tuple[Var, ...]:
    """Jittor fails to make one chunk, and may make empty ones, or slice past the end."""
    dim = _wrapped(x, dim)
    size = x.shape[meta.axis_of(dim, x.rank)]
    if size <= chunks:
        return tuple(_along(x, dim, [part]) for part in _parts(size))
    meta.require_at_least(2, chunks=[chunks])
    each = (size - 1) // chunks + 1
    parts = [_along(x, dim, f"{part * each}:{(part + 1) * each}") for part in _parts(chunks - 1)]
    rest = (chunks - 1) * each
    return (*parts, _along(x, dim, f"{rest}:")) if rest < size else tuple(parts)


def unbind(x: Var, *, dim: int) -> tuple[Var, ...]:
    dim = _wrapped(x, dim)
    return tuple(_along(x, dim, part) for part in _parts(x.shape[meta.axis_of(dim, x.rank)]))


def _through(x: Var, index: Var, dim: int) -> tuple[Shape, list[str]]:
    """The shape that `index` selects, and its map into `x`. Jittor compares none of their sizes."""
    axis = meta.axis_of(dim, index.rank)
    if index.rank > x.rank:
        raise RefusedError(Flaw.INDEX_COUNT, index.rank, x.rank)
    index.confine(0, x.shape[axis] - 1, whole=True)
    indexes = meta.loops(x.rank)
    indexes[axis] = f"@e0({','.join(meta.loops(index.rank))})"
    return index.shape + x.shape[index.rank :], indexes


def gather(x: Var, index: Var, *, dim: int) -> Var:
    return meta.reindex(x, *_through(x, index, dim), extras=[index])


def scatter(x: Var, index: Var, src: Var, *, dim: int, reduce: str) -> Var:
    """A larger `src` is cut to the shape of `index`."""
    shape, indexes = _through(x, index, dim)
    if src.shape != index.shape and src.size != 1:
        for axis in range(index.rank if src.rank == index.rank == x.rank else 0):
            if 1 != src.shape[axis] < index.shape[axis]:
                meta.same_size(index, axis, src, axis, Flaw.ASSIGN_SHAPE)
        src = getitem(src, index=",".join(f":{size}" for size in index.shape))
    require_assignable(shape, src)

    def spread(source: Var) -> Var:
        return meta.reindex_reduce(reduce, meta.broadcast(source, shape), x.shape, indexes, extras=[index])

    written = spread(meta.cast(src, x.dtype))
    if reduce == "void":
        return meta.ternary(spread(meta.constant(1, "bool")), written, x)
    return meta.cast(meta.binary(reduce, x, written), x.dtype)


def index_select(x: Var, index: Var, *, dim: int) -> Var:
    """Jittor always selects on the first axis, and puts `dim` new axes before it."""
    return getitem(x, index, index="None," * min(dim, MAX_RANK) + "@1")


def argsort(x: Var, *, dim: int, descending: bool) -> tuple[Var, Var]:
    """The indices and the values. Of the negative dims Jittor takes only -1."""
    axis = meta.only_last_negative(dim, x.rank)
    order = Var("order", "int32", x.shape, [x], axis=axis, descending=descending)
    return order, gather(x, order, dim=axis)


def sort(x: Var, *, dim: int, descending: bool) -> tuple[Var, ...]:
    return argsort(x, dim=dim, descending=descending)[::-1]


def topk(x: Var, *, k: int, dim: int, largest: bool) -> tuple[Var, ...]:
    """A `k` past the axis's size gives the whole axis."""
    if not x.size:
        return Var("reshape", x.dtype, [0], [x]), meta.positions(0)
    dim = _wrapped(x, dim)
    return tuple(_along(each, dim, f"0:{k}") for each in sort(x, dim=dim, descending=largest))


def kthvalue(x: Var, *, k: int, dim: int, keepdims: bool) -> tuple[Var, ...]:
    dim = _wrapped(x, dim)
    found = [_along(each, dim, f"{k - 1}:{k}") for each in sort(x, dim=dim, descending=False)]
    return tuple(each if keepdims or x.rank == 1 else squeeze(each, dim) for each in found)


def median(x: Var, *, dim: int | None, keepdims: bool) -> Var:
    """Jittor sorts along `dim`, and then picks from the axis before it."""
    if dim is None:
        x, dim = reshape(x, [-1]), 0
    _, ordered = argsort(x, dim=dim, descending=False)
    middle = (x.shape[dim] - 1) // 2
    return _along(ordered, dim - 1, f"{middle}:{middle + 1}" if keepdims else middle)


def _spell_split(call: Call) -> str:
    return (
        "x0.split({split_size}, {dim})" if dict(call.attrs)["sizes"] is None else "x0.split({sizes}, {dim})"
    )


def _dim(default: object = attributes.REQUIRED) -> Attr:
    return Attr("dim", attributes.integer, default)


_SIZES = (Attr("split_size", attributes.integer, 1), Attr("sizes", attributes.integers, None), _dim(0))
_COMBINED = (_dim(), Attr("reduce", attributes.one_of("void", "add", "multiply"), "void"))
_ORDER = (_dim(-1), Attr("descending", attributes.flag, False))
_K = Attr("k", attributes.integer, cut=min)
_KEEPDIMS = Attr("keepdims", attributes.flag, False, alias="keepdim")
_SORTED = "jt.{name}(x0, {dim}, {descending})"
_PICKED = "x0.{name}({dim}, x1)"

OPERATORS = (
    Operator("split", split, "x", _spell_split, _SIZES),
    Operator("chunk", chunk, "x", "x0.chunk({chunks}, {dim})", (Attr("chunks", attributes.integer), _dim(0))),
    Operator("unbind", unbind, "x", "x0.unbind({dim})", (_dim(0),)),
    Operator("gather", gather, "x index", _PICKED, (_dim(),)),
    Operator("index_select", index_select, "x index", _PICKED, (_dim(),)),
    Operator("scatter", scatter, "x index src", "x0.scatter({dim}, x1, x2, {reduce})", _COMBINED),
    Operator("argsort", argsort, "x", _SORTED, _ORDER),
    Operator("sort", sort, "x", _SORTED, _ORDER),
    Operator(
        "topk",
        topk,
        "x",
        "x0.topk({k}, {dim}, {largest})",
        (_K, _dim(-1), Attr("largest", attributes.flag, True)),
    ),
    Operator("kthvalue", kthvalue, "x", "x0.kthvalue({k}, {dim}, {keepdims})", (_K, _dim(-1), _KEEPDIMS)),
    Operator("median", median, "x", "x0.median({dim}, {keepdims})", (_dim(None), _KEEPDIMS)),
)
