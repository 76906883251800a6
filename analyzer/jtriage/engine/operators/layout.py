"""Ops that rearrange or join Vars without changing a value."""

import functools
from collections.abc import Sequence
from math import prod

from jtriage.engine import attributes, dtypes, meta
from jtriage.engine.attributes import SHAPE, Attr
from jtriage.engine.graph import MAX_RANK, Var
from jtriage.engine.operators.operator import Operator
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw


def reshape(x: Var, shape: Sequence[int]) -> Var:
    """Any negative size stands for the unknown one."""
    if not shape:
        raise RefusedError(Flaw.RANK, 0, 1)
    if len(shape) > MAX_RANK:
        raise RefusedError(Flaw.RANK_LIMIT, len(shape), MAX_RANK)
    unknown = sum(size < 0 for size in shape)
    known = prod(size for size in shape if size >= 0)
    if unknown > 1:
        raise RefusedError(Flaw.UNKNOWN_SIZES, unknown)
    rest = x.size // known if known else 0
    if x.size != known * (rest if unknown else 1):
        raise RefusedError(Flaw.ELEMENT_COUNT, x.size, known)
    return Var("reshape", x.dtype, [rest if size < 0 else size for size in shape], [x])


def transpose(x: Var, axes: Sequence[int]) -> Var:
    """No axes means all of them reversed. Axes already in order pass unchecked, however many there are."""
    if axes and list(axes) == list(range(len(axes))):
        return x
    axes = axes or range(x.rank)[::-1]
    if sorted(axes) != list(range(x.rank)):
        raise RefusedError(Flaw.AXES, x.rank, len(axes), axes=list(axes[: MAX_RANK + 1]))
    return Var("transpose", x.dtype, [x.shape[axis] for axis in axes], [x], axes=tuple(axes))


def swap_axes(x: Var, first: int, second: int) -> Var:
    axes = list(range(x.rank))
    one, other = meta.axis_of(first, x.rank), meta.axis_of(second, x.rank)
    axes[one], axes[other] = other, one
    return transpose(x, axes)


def squeeze(x: Var, dim: int | None) -> Var:
    if dim is None:
        return reshape(x, [size for size in x.shape if size > 1])
    axis = meta.axis_of(dim, x.rank)
    if x.shape[axis] != 1:
        raise RefusedError(Flaw.SQUEEZE_SIZE, x.shape[axis], clash=x.at(axis))
    return reshape(x, x.shape[:axis] + x.shape[axis + 1 :])


def unsqueeze(x: Var, dim: int) -> Var:
    """A dim that is too negative wraps a second time."""
    if dim > x.rank:
        raise RefusedError(Flaw.DIM_RANGE, dim, x.rank)
    axis = dim + x.rank + 1 if dim < 0 else dim
    return reshape(x, (*x.shape[:axis], 1, *x.shape[axis:]))


def flatten(x: Var, start_dim: int, end_dim: int) -> Var:
    start, end = meta.axis_of(start_dim, x.rank), meta.axis_of(end_dim, x.rank)
    if end < start:
        raise RefusedError(Flaw.ARGUMENT, name="end_dim", value=end_dim)
    return reshape(x, (*x.shape[:start], prod(x.shape[start : end + 1]), *x.shape[end + 1 :]))


def _require_alike(parts: Sequence[Var], joined: int | None) -> None:
    """Older releases took the last part's shape, and let a size of 1 in the others stretch to it."""
    strict = parts[0].release.checks_concat
    model = parts[0] if strict else parts[-1]
    for part in parts:
        if part.rank != model.rank:
            raise RefusedError(Flaw.RANK, model.rank, part.rank)
        for axis, size in enumerate(part.shape):
            if axis != joined and (strict or size != 1):
                meta.same_size(model, axis, part, axis, Flaw.CONCAT_SIZE)


def concat(*parts: Var, dim: int) -> Var:
    axis = meta.axis_of(dim, parts[0].rank)
    _require_alike(parts, axis)
    shape = list(parts[-1].shape)
    shape[axis] = sum(part.shape[axis] for part in parts)
    dtype = functools.reduce(functools.partial(dtypes.binary_dtype, "add"), (part.dtype for part in parts))
    return Var("concat", dtype, shape, parts, axis=axis)


def stack(*parts: Var, dim: int) -> Var:
    raised = [unsqueeze(part, dim) for part in parts]
    _require_alike(parts, None)
    return concat(*raised, dim=dim) if len(raised) > 1 else raised[0]


_DIMS = Attr("dims", attributes.integers, ())
#: However the input is cut, this holds all its elements.
_TARGET = SHAPE._replace(cut=lambda shape, _: (*[1] * (len(shape) - 1), -1))
_SPAN = (Attr("start_dim", attributes.integer, 0), Attr("end_dim", attributes.integer, -1))
_PAIR = (Attr("first", attributes.integer), Attr("second", attributes.integer))
_JOINED = (Attr("dim", attributes.integer, 0),)

OPERATORS = (
    Operator("broadcast", meta.broadcast, "x", "x0.broadcast({shape}, {dims})", (SHAPE, _DIMS)),
    Operator("reshape", reshape, "x", "x0.reshape({shape})", (_TARGET,)),
    Operator("transpose", transpose, "x", "x0.permute({axes})", (Attr("axes", attributes.integers, ()),)),
    Operator("swap_axes", swap_axes, "x", "x0.transpose({first}, {second})", _PAIR),
    Operator("view_as", lambda x, y: reshape(x, y.shape), "x y", "x0.view_as(x1)"),
    Operator("squeeze", squeeze, "x", "jt.squeeze(x0, {dim})", (Attr("dim", attributes.integer, None),)),
    Operator("unsqueeze", unsqueeze, "x", "jt.unsqueeze(x0, {dim})", (Attr("dim", attributes.integer),)),
    Operator("flatten", flatten, "x", "x0.flatten({start_dim}, {end_dim})", _SPAN),
    Operator("concat", concat, "first rest*", "jt.concat([{inputs}], {dim})", _JOINED),
    Operator("stack", stack, "first rest*", "jt.stack([{inputs}], {dim})", _JOINED),
)
