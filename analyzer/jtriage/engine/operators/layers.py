"""Pooling and batch normalisation."""

from functools import partial

from jtriage.engine import attributes, dtypes, meta
from jtriage.engine.attributes import Attr, per_axis
from jtriage.engine.graph import Shape, Var
from jtriage.engine.meta import binary, broadcast, cast, constant, require_at_least, unary
from jtriage.engine.operators.operator import Operator
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw

_WINDOW_AXES = (4, 5)


def pool(
    op: str, x: Var, *, kernel_size: Shape, stride: Shape | None, padding: Shape, ceil_mode: bool
) -> Var:
    stride = stride if stride and any(stride) else kernel_size
    require_at_least(1, kernel_size=kernel_size, stride=stride)
    require_at_least(0, padding=padding)
    if x.rank != 4:
        raise RefusedError(Flaw.RANK, x.rank, 4)
    positions, indexes = [], ["i0", "i1"]
    for axis, extent, step, margin in zip((2, 3), kernel_size, stride, padding, strict=True):
        size = x.shape[axis]
        if x.release.checks_pool_window and size <= extent:
            raise RefusedError(Flaw.WINDOW, size, extent, clash=x.at(axis))
        positions.append((size + 2 * margin - extent + (step - 1 if ceil_mode else 0)) // step + 1)
        if positions[-1] < 0:
            raise RefusedError(Flaw.OUTPUT_SIZE, positions[-1], clash=x.at(axis))
        indexes.append(f"i{axis}*{step}-{margin}+i{axis + 2}")
    windows = partial(meta.reindex, shape=(*x.shape[:2], *positions, *kernel_size), indexes=indexes)
    if op == "maximum":
        return cast(
            meta.reduce(op, windows(x, overflow_value=dtypes.limits(x.dtype)[0]), _WINDOW_AXES), x.dtype
        )
    if not ceil_mode:
        return meta.reduce("mean", windows(x), _WINDOW_AXES)
    # In ceil mode, a window that hangs over the edge counts only its inside, unless there is padding.
    cells = windows(broadcast(constant(1.0), x.shape), overflow_value=any(padding))
    share = binary("divide", 1.0, binary("maximum", meta.reduce("add", cells, _WINDOW_AXES), 1.0))
    return cast(
        binary("multiply", meta.reduce("add", windows(x), _WINDOW_AXES), cast(share, x.dtype)), x.dtype
    )


def batch_norm(x: Var, *, num_features: int, is_train: bool) -> Var:
    """A fresh `nn.BatchNorm`: weight 1, bias 0, running mean 0 and running variance 1."""
    ones, zeros = (broadcast(constant(value), [num_features]) for value in (1.0, 0.0))
    if x.rank > 1:
        meta.common_size(x, 1, ones, 0, Flaw.CHANNELS)
    dims = [0, *range(2, x.rank)]
    mean, variance = zeros, ones
    if is_train:
        mean = meta.reduce("mean", x, dims)
        square = meta.reduce("mean", binary("multiply", x, x), dims)
        variance = binary("maximum", binary("subtract", square, binary("multiply", mean, mean)), 0.0)
    scale = binary("divide", ones, unary("sqrt", binary("add", variance, 1e-5)))
    shift = binary("subtract", zeros, binary("multiply", mean, scale))
    scaled = binary("multiply", x, broadcast(scale, x.shape, dims))
    return binary("add", scaled, broadcast(shift, x.shape, dims))


_POOL = "nn.{name}(x0, {kernel_size}, {stride}, {padding}, ceil_mode={ceil_mode})"
_WINDOW = (
    per_axis("kernel_size", 2),
    per_axis("stride", 2, None),
    per_axis("padding", 2, 0),
    Attr("ceil_mode", attributes.flag, False),
)
_NORM = (Attr("num_features", attributes.integer, cut=min), Attr("is_train", attributes.flag, True))

OPERATORS = (
    Operator("max_pool2d", partial(pool, "maximum"), "x", _POOL, _WINDOW),
    Operator("avg_pool2d", partial(pool, "mean"), "x", _POOL, _WINDOW),
    Operator("batch_norm", batch_norm, "x", "nn.BatchNorm({num_features}, is_train={is_train})(x0)", _NORM),
)
