"""Pooling in two and three dimensions: fixed windows, adaptive ones, and unpooling."""

from collections.abc import Iterator
from functools import partial
from math import prod

from jtriage.engine import attributes, dtypes, meta
from jtriage.engine.attributes import Attr, per_axis
from jtriage.engine.expressions import parse
from jtriage.engine.graph import Shape, Var
from jtriage.engine.meta import binary, broadcast, cast, constant, require_at_least, require_rank
from jtriage.engine.operators.operator import Call, Operator
from jtriage.engine.outcome import RefusedError, UnsupportedError
from jtriage.model.language import Text
from jtriage.model.ops import Flaw

_OVERRUN = Text(
    "with `return_indices`, Jittor's 3D pooling reads outside its input",
    "带 `return_indices` 时，Jittor 的 3D 池化会越界读取输入",
)


class _Windows:
    """Each position of a window, with the cells under it on further axes."""

    def __init__(self, x: Var, positions: Shape, kernel: Shape, stride: Shape, padding: Shape) -> None:
        self.axes = range(x.rank, x.rank + len(kernel))
        self._shape = (*x.shape[:2], *positions, *kernel)
        moves = enumerate(zip(stride, padding, self.axes, strict=True), 2)
        self._indexes = [
            "i0",
            "i1",
            *(f"i{axis}*{step}-{margin}+i{cell}" for axis, (step, margin, cell) in moves),
        ]

    def of(self, x: Var, outside: float = 0) -> Var:
        return meta.reindex(x, self._shape, self._indexes, outside)


def _first_largest(x: Var, windows: _Windows, cells: Var) -> Var:
    """Where in its image each window's maximum is."""
    count = prod(x.shape[2:])
    places = broadcast(Var("reshape", "int32", x.shape[2:], [Var("arange", "int32", [count])]), x.shape)
    is_largest = binary("equal", cells, meta.reduce("maximum", cells, windows.axes, keepdims=True))
    return meta.reduce("minimum", meta.ternary(is_largest, windows.of(places), constant(count)), windows.axes)


def pool(
    op: str,
    x: Var,
    *,
    kernel_size: Shape,
    stride: Shape | None,
    padding: Shape,
    ceil_mode: bool,
    return_indices: bool = False,
    count_include_pad: bool = True,
) -> Var | tuple[Var, Var]:
    stride = stride if stride and any(stride) else kernel_size
    require_at_least(1, kernel_size=kernel_size, stride=stride)
    require_at_least(0, padding=padding)
    require_rank(x, len(kernel_size) + 2)
    positions = []
    for axis, (extent, step, margin) in enumerate(zip(kernel_size, stride, padding, strict=True), 2):
        size = x.shape[axis]
        if x.release.checks_pool_window and size <= extent:
            raise RefusedError(Flaw.WINDOW, size, extent, clash=x.at(axis))
        positions.append((size + 2 * margin - extent + (step - 1 if ceil_mode else 0)) // step + 1)
        if positions[-1] < 0:
            raise RefusedError(Flaw.OUTPUT_SIZE, positions[-1], clash=x.at(axis))
    windows = _Windows(x, tuple(positions), kernel_size, stride, padding)
    if op == "maximum":
        cells = windows.of(x, dtypes.limits(x.dtype)[0])
        largest = cast(meta.reduce(op, cells, windows.axes), x.dtype)
        if return_indices and x.rank == 5:
            raise UnsupportedError(_OVERRUN)
        return (largest, _first_largest(x, windows, cells)) if return_indices else largest
    if not ceil_mode:
        return meta.reduce("mean", windows.of(x), windows.axes)
    # In ceil mode, a window that hangs over the edge counts only its inside, unless padding is counted.
    cells = windows.of(broadcast(constant(1.0), x.shape), count_include_pad and any(padding))
    share = binary("divide", 1.0, binary("maximum", meta.reduce("add", cells, windows.axes), 1.0))
    total = meta.reduce("add", windows.of(x), windows.axes)
    return cast(binary("multiply", total, cast(share, x.dtype)), x.dtype)


def adaptive_pool(
    op: str, x: Var, *, output_size: Shape, return_indices: bool = False
) -> Var | tuple[Var, Var]:
    """Unlike PyTorch's, the windows are all of one size, and the output cannot be larger than the input."""
    rank, none = len(output_size) + 2, (0,) * len(output_size)
    if set(output_size) == {1} and x.rank >= rank and not (return_indices and rank == 5):
        return meta.reduce(op, x, range(2, rank), keepdims=True)
    require_rank(x, rank)
    require_at_least(1, output_size=output_size)
    for axis, wanted in enumerate(output_size, 2):
        if x.shape[axis] < wanted:
            raise RefusedError(Flaw.ENLARGED, x.shape[axis], wanted, clash=x.at(axis))
    pairs = list(zip(x.shape[2:], output_size, strict=True))
    stride = tuple(size // wanted for size, wanted in pairs)
    kernel = tuple(size - (wanted - 1) * (size // wanted) for size, wanted in pairs)
    if return_indices:
        return pool(
            op, x, kernel_size=kernel, stride=stride, padding=none, ceil_mode=False, return_indices=True
        )
    windows = _Windows(x, output_size, kernel, stride, none)
    return meta.reduce(op, windows.of(x), windows.axes)


def unpool(
    x: Var, indices: Var, *, kernel_size: Shape, stride: Shape | None, output_size: Shape | None
) -> Var:
    """Jittor does not compare the shapes of `x` and `indices`."""
    stride = stride or kernel_size
    require_at_least(1, kernel_size=kernel_size, stride=stride)
    require_rank(x, len(stride) + 2)
    image = output_size or tuple(size * step for size, step in zip(x.shape[2:], stride, strict=True))
    indices.confine(0, max(prod(image) - 1, 0), whole=True)
    shape, axes = (*x.shape[:2], *image), range(2, x.rank)
    if stride == kernel_size:
        source = ["i0", "i1", *(f"i{axis}/{step}" for axis, step in zip(axes, stride, strict=True))]
        place = "i2"
        for axis in axes[1:]:
            place = f"({place})*yshape{axis}+i{axis}"
        # Past the end of `x` the result is 0 whatever the index, so any one will do there.
        within = (f"{index}%{max(size, 1)}" for index, size in zip(source, x.shape, strict=True))
        elsewhere = parse(f"{place}!=@e0({','.join(within)})")
        return meta.reindex(x, shape, source, 0, [elsewhere], [indices])
    place = f"@e0({','.join(f'i{axis}' for axis in range(x.rank))})"
    target = [
        place + "".join(f"/xshape{later}" for later in axes[axis - 1 :]) + f"%xshape{axis}" for axis in axes
    ]
    return meta.reindex_reduce("add", x, shape, ["i0", "i1", *target], extras=[indices])


def _spell_unpool(call: Call) -> str:
    attrs = dict(call.attrs)
    size = attrs["output_size"] and list(attrs["output_size"])
    return f"nn.MaxUnpool{call.name[-2:]}({{kernel_size}}, {{stride}})(x0, x1, {size})"


_INDICES = Attr("return_indices", attributes.flag, False)
_COUNTED = Attr("count_include_pad", attributes.flag, True)
_WINDOW = "({kernel_size}, {stride}, {padding}, ceil_mode={ceil_mode}, "


def _family(count: int) -> Iterator[Operator]:
    moving = (per_axis("kernel_size", count), per_axis("stride", count, None))
    window = (*moving, per_axis("padding", count, 0), Attr("ceil_mode", attributes.flag, False))
    size = per_axis("output_size", count)
    yield Operator(
        f"max_pool{count}d",
        partial(pool, "maximum"),
        "x",
        f"nn.MaxPool{count}d{_WINDOW}return_indices={{return_indices}})(x0)",
        (*window, _INDICES),
    )
    yield Operator(
        f"avg_pool{count}d",
        partial(pool, "mean"),
        "x",
        f"nn.AvgPool{count}d{_WINDOW}count_include_pad={{count_include_pad}})(x0)",
        (*window, _COUNTED),
    )
    yield Operator(
        f"adaptive_max_pool{count}d",
        partial(adaptive_pool, "maximum"),
        "x",
        f"nn.AdaptiveMaxPool{count}d({{output_size}}, {{return_indices}})(x0)",
        (size, _INDICES),
    )
    yield Operator(
        f"adaptive_avg_pool{count}d",
        partial(adaptive_pool, "mean"),
        "x",
        f"nn.AdaptiveAvgPool{count}d({{output_size}})(x0)",
        (size,),
    )
    yield Operator(
        f"max_unpool{count}d", unpool, "x indices", _spell_unpool, (*moving, size._replace(default=None))
    )


OPERATORS = (*_family(2), *_family(3))
