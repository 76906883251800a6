"""Ops that move an image's pixels: resizing, sampling on a grid, pixel shuffle, unfold and fold."""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import product
from math import isfinite, prod

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import SHAPE, Attr, per_axis
from jtriage.engine.expressions import parse
from jtriage.engine.graph import Shape, Var
from jtriage.engine.meta import binary, broadcast, constant, require_at_least, require_rank, unary
from jtriage.engine.operators.convolution import Window
from jtriage.engine.operators.layout import reshape
from jtriage.engine.operators.operator import Operator
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw

#: Along one axis: whole places to read, each with its share, or with None where it is the only one.
_Taps = list[tuple[Var, Var | None]]

_MODES = ("nearest", "bilinear", "bicubic", "area")
_PYTORCH_MODES = ("linear", "trilinear", "nearest-exact")
_CUBIC = -0.75

_add, _subtract, _multiply = (partial(binary, op) for op in ("add", "subtract", "multiply"))


def _clamped(x: Var, last: int) -> Var:
    return binary("minimum", binary("maximum", x, 0), last)


def _linear_taps(place: Var) -> _Taps:
    low = unary("floor_int", place)
    past = _subtract(place, low)
    return [(low, _subtract(1, past)), (_add(low, 1), past)]


def _cubic_taps(place: Var, size: int) -> _Taps:
    low = unary("floor_int", place)
    taps: _Taps = []
    for offset in (-1, 0, 1, 2):
        distance = unary("abs", _subtract(place, _add(low, offset)))
        near, far = (_CUBIC + 2, -_CUBIC - 3, 0, 1), (_CUBIC, -5 * _CUBIC, 8 * _CUBIC, -4 * _CUBIC)
        share = constant(0.0)
        for coefficient in near if offset in (0, 1) else far:
            share = _add(_multiply(share, distance), coefficient)
        taps.append((_clamped(_add(low, offset), size - 1), share))
    return taps


def _blended(x: Var, shape: Shape, taps: Sequence[_Taps], lookups: Sequence[str]) -> Var:
    """`lookups` says, for each axis, at which loops its places are read."""
    indexes = [
        parse(each) for each in ("i0", "i1", *(f"@e{at}({loops})" for at, loops in enumerate(lookups)))
    ]
    terms = []
    for corner in product(*taps):
        read = meta.reindex(x, shape, indexes, extras=[places for places, _ in corner])
        terms.append(reduce(_multiply, [share for _, share in corner if share], read))
    return reduce(_add, terms)


def _resize_taps(size: int, shape: Shape, mode: str, align_corners: bool, tf_mode: bool) -> _Taps:
    count = shape[0]
    steps, ratio = reshape(Var("arange", "int32", [count]), shape), size / count
    if align_corners:
        place = _multiply(steps, (size - 1) / max(1, count - 1))
    elif mode == "bicubic":
        place = _subtract(_multiply(_add(steps, 0.5), ratio), 0.5)
    elif mode == "nearest":
        place = _multiply(steps, ratio)
    else:
        place = _add(_multiply(steps, ratio), 0.0 if tf_mode else ratio / 2 - 0.5)
        place = _clamped(place, size - 1) if count > size else place
    if mode == "nearest":
        return [(unary("floor_int", place), None)]
    return _linear_taps(place) if mode == "bilinear" else _cubic_taps(place, size)


def _area(x: Var, size: Shape) -> Var:
    extents, indexes, beyond = [], ["i0", "i1"], []
    for axis, (had, wanted) in enumerate(zip(x.shape[2:], size, strict=True), 2):
        if had < wanted:
            raise RefusedError(Flaw.ENLARGED, had, wanted, clash=x.at(axis))
        extents.append(had // wanted + 2)
        indexes.append(f"i{axis}*{had}/{wanted}+i{axis + 2}")
        beyond.append(parse(f"({indexes[-1]})*{wanted}>=(i{axis}+1)*{had}"))
    total, count = (
        meta.reduce("add", meta.reindex(each, (*x.shape[:2], *size, *extents), indexes, 0, beyond), (4, 5))
        for each in (x, broadcast(constant(1), x.shape))
    )
    return binary("divide", total, count)


def interpolate(
    x: Var,
    *,
    size: Shape | None,
    scale_factor: tuple[float, ...] | None,
    mode: str,
    align_corners: bool,
    tf_mode: bool,
) -> Var:
    """Images only, and one scale factor for both axes."""
    if scale_factor is not None and len(scale_factor) != 1:
        raise RefusedError(Flaw.ARGUMENT, name="scale_factor", value=scale_factor)
    require_rank(x, 4)
    if scale_factor:
        size = tuple(int(each * scale_factor[0]) for each in x.shape[2:])
    if size is None or len(size) != 2:
        raise RefusedError(Flaw.ARGUMENT, name="size", value=size and list(size[:10]))
    for axis, wanted in enumerate(size, 2):
        if min(wanted, x.shape[axis]) <= 0:
            raise RefusedError(Flaw.OUTPUT_SIZE, min(wanted, x.shape[axis]), clash=x.at(axis))
    if mode in _PYTORCH_MODES or (mode == "area" and align_corners):
        raise RefusedError(Flaw.ARGUMENT, name="mode", value=mode)
    if mode == "area":
        return _area(x, size)
    taps = [
        _resize_taps(had, shape, mode, align_corners, tf_mode)
        for had, shape in zip(x.shape[2:], ((size[0], 1), size[1:]), strict=True)
    ]
    return _blended(x, (*x.shape[:2], *size), taps, ("i2,0", "i3"))


def _grid_place(coordinate: Var, size: int, padding_mode: str, align_corners: bool) -> Var:
    """From -1 and 1 at the edges to places in an axis."""
    span, low = (size - 1, 0.0) if align_corners else (size, -0.5)
    place = _multiply(_add(coordinate, 1), span / 2)
    if padding_mode == "reflection" and span:
        turned = binary("mod", unary("abs", place), 2.0 * span)
        place = binary("minimum", turned, _subtract(2.0 * span, turned))
    place = _add(place, low)
    return place if padding_mode == "zeros" else _clamped(place, size - 1)


def grid_sample(x: Var, grid: Var, *, mode: str, padding_mode: str, align_corners: bool) -> Var:
    if mode not in _MODES[:2]:
        raise RefusedError(Flaw.ARGUMENT, name="mode", value=mode)
    if x.dtype != grid.dtype:
        raise RefusedError(Flaw.DTYPE, op="grid_sample", dtype=grid.dtype)
    require_rank(x, 5 if x.rank == 5 else 4)
    require_rank(grid, x.rank)
    meta.same_size(x, 0, grid, 0, Flaw.BATCH_SIZE)
    count = x.rank - 2
    if grid.shape[-1] != count:
        raise RefusedError(Flaw.COMPANION, grid.shape[-1], count, name="grid", clash=grid.at(-1))
    if not x.size:
        raise RefusedError(Flaw.OUTPUT_SIZE, 0)
    grid.confine(-1.5, 1.5)
    loops = ["i0", *(f"i{axis}" for axis in range(2, x.rank))]
    shape = (x.shape[0], 1, *grid.shape[1:-1])
    taps: list[_Taps] = []
    for axis, size in enumerate(x.shape[2:]):
        coordinate = meta.reindex(grid, shape, [*loops, str(count - 1 - axis)])
        place = _grid_place(coordinate, size, padding_mode, align_corners)
        taps.append(_linear_taps(place) if mode == "bilinear" else [(unary("round_int", place), None)])
    return _blended(x, (*x.shape[:2], *shape[2:]), taps, [",".join(["i0", "0", *loops[1:]])] * count)


def affine_grid(theta: Var, *, size: Shape, align_corners: bool) -> Var:
    """Jittor makes no coordinates for an axis of size 1."""
    if theta.dtype not in ("float32", "float64"):
        raise RefusedError(Flaw.DTYPE, op="affine_grid", dtype=theta.dtype)
    if len(size) not in (4, 5) or min(size) < 1 or min(size[2:]) < 2:
        raise RefusedError(Flaw.ARGUMENT, name="size", value=list(size[:10]))
    require_rank(theta, 3)
    batch, image = size[0], size[2:]
    for axis, wanted in enumerate((batch, len(image), len(image) + 1)):
        if theta.shape[axis] != wanted and (axis or theta.shape[0] != 1):
            raise RefusedError(Flaw.COMPANION, theta.shape[axis], wanted, name="theta", clash=theta.at(axis))
    shape, row = (batch, *image, len(image)), f"i{len(image) + 1}"
    grid, *columns = (
        meta.reindex(theta, shape, [f"i0%{theta.shape[0]}", row, str(column)])
        for column in range(len(image), -1, -1)
    )
    for axis, (count, column) in enumerate(zip(image, columns, strict=True), 1):
        steps = meta.reindex(Var("arange", "int32", [count]), shape, [f"i{axis}"])
        place = _multiply(_subtract(steps, (count - 1) / 2), 2 / (count - align_corners))
        grid = _add(grid, _multiply(place, column))
    return grid


def pixel_shuffle(x: Var, *, upscale_factor: int) -> Var:
    require_at_least(1, upscale_factor=[side := upscale_factor])
    require_rank(x, 4)
    batch, channels, height, width = x.shape
    if channels % side**2:
        raise RefusedError(Flaw.INDIVISIBLE, channels, side**2, name="upscale_factor", clash=x.at(1))
    indexes = ["i0", f"(i1*{side}+i2%{side})*{side}+i3%{side}", f"i2/{side}", f"i3/{side}"]
    return meta.reindex(x, (batch, channels // side**2, height * side, width * side), indexes)


def _blocks(image: Shape, kernel: Shape, window: Window) -> tuple[Shape, list[str]]:
    """How many blocks fit along each axis, and where in the image each place of the unfolded Var lies."""
    require_at_least(1, kernel_size=kernel, stride=window.stride, dilation=window.dilation)
    require_at_least(0, padding=window.padding)
    counts, area = window.positions(image, kernel), prod(kernel)
    pixels = [
        f"i2{split}{max(counts[1], 1)}*{stride}+i1%{area}{split}{kernel[1]}*{dilation}-{padding}"
        for split, stride, padding, dilation in zip("/%", *window, strict=True)
    ]
    return counts, ["i0", f"i1/{area}", *pixels]


def unfold(x: Var, *, kernel_size: Shape, **window: Shape) -> Var:
    require_rank(x, 4)
    counts, indexes = _blocks(x.shape[2:], kernel_size, Window(**window))
    if prod(counts) < 0:
        raise RefusedError(Flaw.OUTPUT_SIZE, min(counts), clash=x.at(2 + counts.index(min(counts))))
    return meta.reindex(x, (x.shape[0], x.shape[1] * prod(kernel_size), prod(counts)), indexes)


def fold(x: Var, *, output_size: Shape, kernel_size: Shape, **window: Shape) -> Var:
    """Jittor checks neither the number of blocks nor their size."""
    require_rank(x, 3)
    require_at_least(1, output_size=output_size)
    _, indexes = _blocks(output_size, kernel_size, Window(**window))
    return meta.reindex_reduce("add", x, (x.shape[0], x.shape[1] // prod(kernel_size), *output_size), indexes)


def _factors(value: object) -> tuple[float, ...]:
    factors = tuple(map(attributes.number, value[:4] if isinstance(value, list | tuple) else [value]))
    if not all(isfinite(factor) and abs(factor) < 2**63 for factor in factors):
        raise ValueError("not a factor")
    return factors


_MODE = Attr("mode", attributes.one_of(*_MODES, *_PYTORCH_MODES), "bilinear")
_ALIGNED = Attr("align_corners", attributes.flag, False)
_RESIZE = (
    SHAPE._replace(name="size", default=None),
    Attr(
        "scale_factor",
        _factors,
        None,
        spell=lambda factors: repr(factors[0] if factors and len(factors) == 1 else factors),
        cut=lambda factors, cap: tuple(min(factor, cap) for factor in factors),
    ),
    _MODE,
    _ALIGNED,
    Attr("tf_mode", attributes.flag, False),
)
_GRID = (
    _MODE,
    Attr("padding_mode", attributes.one_of("zeros", "border", "reflection"), "zeros"),
    _ALIGNED,
)
_BLOCKS = (
    per_axis("kernel_size", 2),
    per_axis("dilation", 2, 1),
    per_axis("padding", 2, 0),
    per_axis("stride", 2, 1),
)
_MOVING = "{kernel_size}, {dilation}, {padding}, {stride}"
_FOLDED = per_axis("output_size", 2)._replace(spell=repr)

OPERATORS = (
    Operator(
        "interpolate",
        interpolate,
        "x",
        "nn.interpolate(x0, {size}, {scale_factor}, {mode}, {align_corners}, {tf_mode})",
        _RESIZE,
    ),
    Operator(
        "grid_sample",
        grid_sample,
        "x grid",
        "nn.grid_sample(x0, x1, {mode}, {padding_mode}, {align_corners})",
        _GRID,
    ),
    Operator(
        "affine_grid",
        affine_grid,
        "theta",
        "nn.affine_grid(x0, {size}, {align_corners})",
        (SHAPE._replace(name="size"), _ALIGNED),
    ),
    Operator(
        "pixel_shuffle",
        pixel_shuffle,
        "x",
        "nn.PixelShuffle({upscale_factor})(x0)",
        (Attr("upscale_factor", attributes.integer, cut=lambda factor, _: min(factor, 2)),),
    ),
    Operator("unfold", unfold, "x", f"nn.unfold(x0, {_MOVING})", _BLOCKS),
    Operator("fold", fold, "x", f"nn.fold(x0, {{output_size}}, {_MOVING})", (_FOLDED, *_BLOCKS)),
)
