"""Convolutions in one, two and three dimensions, their transposes, and the gradients of both."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import Attr
from jtriage.engine.graph import Shape, Var
from jtriage.engine.operators.geometry import Lattice, Window, require_at_least
from jtriage.engine.operators.layout import transpose
from jtriage.engine.operators.operator import Operator
from jtriage.engine.refusals import RefusedError, UnsupportedError

#: For each layout, the axes that turn it into Jittor's own.
LAYOUTS = {"nchw": (), "nhwc": (0, 3, 1, 2)}
WEIGHT_LAYOUTS = {"oihw": (), "hwio": (3, 2, 0, 1), "ohwi": (0, 3, 1, 2)}


def inverse(axes: Shape) -> Shape:
    return tuple(axes.index(axis) for axis in range(len(axes)))


class _Permuted(Var):
    """An input seen in Jittor's own layout, which still takes the blame on its own axes."""

    def __init__(self, x: Var, axes: Shape) -> None:
        super().__init__("transpose", x.dtype, transpose(x, axes).shape, [x], axes=axes)

    def at(self, axis: int) -> tuple[tuple[int, int], ...]:
        return self.operands[0].at(self.params["axes"][axis])


def _add_bias(y: Var, bias: Var | None) -> Var:
    if bias is None:
        return y
    return meta.binary("add", y, meta.broadcast(bias, y.shape, [0, *range(2, y.rank)]))


def _require_output(x: Var, sizes: Shape, least: int) -> None:
    for axis, size in enumerate(sizes, start=2):
        if size < least:
            raise RefusedError("output-size", size, clash=x.at(axis))


def _forward_lattice(x: Var, weight: Var, window: Window, groups: int, module: bool) -> tuple[Lattice, Shape]:
    """The modules check what the functions let through. Jittor has no function for one dimension."""
    strict = module or x.rank == 3
    if strict and x.shape[1] != weight.shape[1] * groups:
        raise RefusedError("channels", x.shape[1], weight.shape[1] * groups, clash=x.at(1) + weight.at(1))
    if strict and weight.shape[0] % groups:
        raise RefusedError("argument", name="groups", value=groups)
    positions = window.positions(x.shape[2:], weight.shape[2:])
    _require_output(x, positions, 1 if strict and x.rank < 5 else 0)
    if groups == 1:
        meta.common_size(x, 1, weight, 1, "channels")
    shape = (x.shape[0], weight.shape[0], *positions)
    return Lattice(window, groups, x.shape, weight.shape, shape), shape


def _transposed_lattice(
    x: Var, weight: Var, window: Window, groups: int, extra: Shape
) -> tuple[Lattice, Shape]:
    if groups != 1:
        raise UnsupportedError(
            "a transposed convolution with groups is not supported", "不支持分组的转置卷积"
        )
    meta.same_size(x, 1, weight, 0, "channels")
    for more, stride, dilation in zip(extra, window.stride, window.dilation, strict=True):
        if more >= max(stride, dilation):
            raise RefusedError("argument", name="output_padding", value=more)
    covered = window.covered(x.shape[2:], weight.shape[2:], extra)
    _require_output(x, covered, 0)
    shape = (x.shape[0], weight.shape[1], *covered)
    return Lattice(window, 1, shape, weight.shape, x.shape), shape


class _Convolution:
    """A transposed convolution is the same lattice with the roles of input and output swapped."""

    def __init__(
        self,
        *,
        stride: Shape,
        padding: Shape,
        dilation: Shape,
        groups: int,
        module: bool = False,
        output_padding: Shape | None = None,
        layout: str = "nchw",
        weight_layout: str = "oihw",
    ) -> None:
        require_at_least(1, stride=stride, dilation=dilation, groups=[groups])
        require_at_least(0, padding=padding)
        self._window = Window(stride, padding, dilation)
        self._groups = groups
        self._module = module
        self._extra = output_padding
        self._axes = LAYOUTS[layout]
        self._weight_axes = WEIGHT_LAYOUTS[weight_layout]
        self._input, self._output = ("image", "response") if output_padding is None else ("response", "image")

    def forward(self, x: Var, weight: Var, bias: Var | None = None) -> Var:
        x, weight = self._taken(x, self._axes), self._taken(weight, self._weight_axes)
        lattice, _ = self._lattice(x, weight)
        return _given(_add_bias(lattice.solve(weight=weight, **{self._input: x}), bias), self._axes)

    def backward_x(self, weight: Var, dy: Var, input_size: Shape) -> Var:
        weight, dy = self._taken(weight, self._weight_axes), self._taken(dy, self._axes)
        channels = weight.shape[1] * self._groups if self._extra is None else weight.shape[0]
        lattice, shape = self._lattice(_placeholder((dy.shape[0], channels, *input_size)), weight)
        return _given(lattice.solve(weight=weight, **{self._output: _fitted(dy, shape)}), self._axes)

    def backward_w(self, x: Var, dy: Var, kernel_size: Shape) -> Var:
        x, dy = self._taken(x, self._axes), self._taken(dy, self._axes)
        pair = (dy.shape[1], x.shape[1] // self._groups) if self._extra is None else (x.shape[1], dy.shape[1])
        lattice, shape = self._lattice(x, _placeholder((*pair, *kernel_size)))
        return _given(lattice.solve(**{self._input: x, self._output: _fitted(dy, shape)}), self._weight_axes)

    def _taken(self, var: Var, axes: Shape) -> Var:
        rank = len(self._window.stride) + 2
        if var.rank != rank:
            raise RefusedError("rank", var.rank, rank)
        return _Permuted(var, axes) if axes else var

    def _lattice(self, x: Var, weight: Var) -> tuple[Lattice, Shape]:
        if self._extra is None:
            return _forward_lattice(x, weight, self._window, self._groups, self._module)
        return _transposed_lattice(x, weight, self._window, self._groups, self._extra)


def _given(var: Var, axes: Shape) -> Var:
    return transpose(var, inverse(axes)) if axes else var


def _placeholder(shape: Shape) -> Var:
    """Stands for the Var that a gradient is taken with respect to, whose values do not matter."""
    return Var("constant", "float32", shape, values=(0,))


def _fitted(dy: Var, shape: Shape) -> Var:
    """The gradient of `(y * dy).sum()` with respect to a `y` of this shape."""
    stretched = meta.broadcast(dy, meta.common_shape(_placeholder(shape), dy))
    grown = [axis for axis, size in enumerate(shape) if size != stretched.shape[axis]]
    return meta.reduce("add", stretched, grown, keepdims=True) if grown else stretched


def _build(method: Callable[..., Var], *inputs: Var, **attrs: Any) -> Var:
    sizes = [attrs.pop(name) for name in ("input_size", "kernel_size") if name in attrs]
    return method(_Convolution(**attrs), *inputs, *sizes)


def _family(name: str, count: int, *own: Attr) -> Iterator[Operator]:
    per_axis = attributes.per_axis(count)
    attrs = (
        Attr("stride", per_axis, (1,) * count),
        Attr("padding", per_axis, (0,) * count),
        Attr("dilation", per_axis, (1,) * count),
        Attr("groups", attributes.integer, 1),
        *own,
    )
    yield Operator(name, partial(_build, _Convolution.forward), "x weight bias?", attrs)
    attrs = tuple(attr for attr in attrs if attr is not _MODULE)
    for_x, for_w = (Attr("input_size", per_axis), *attrs), (Attr("kernel_size", per_axis), *attrs)
    yield Operator(f"{name}_backward_x", partial(_build, _Convolution.backward_x), "weight dy", for_x)
    yield Operator(f"{name}_backward_w", partial(_build, _Convolution.backward_w), "x dy", for_w)


_MODULE = Attr("module", attributes.flag, False)
_LAYOUTS = (
    Attr("layout", attributes.one_of(*LAYOUTS), "nchw"),
    Attr("weight_layout", attributes.one_of(*WEIGHT_LAYOUTS), "oihw"),
)

OPERATORS = (
    *_family("conv1d", 1),
    *_family("conv2d", 2, _MODULE, *_LAYOUTS),
    *_family("conv3d", 3, _MODULE),
    *_family("conv_transpose2d", 2, Attr("output_padding", attributes.per_axis(2), (0, 0))),
    *_family("conv_transpose3d", 3, Attr("output_padding", attributes.per_axis(3), (0, 0, 0))),
)
