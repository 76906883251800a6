"""Convolutions in one, two and three dimensions, their transposes, and the gradients of both."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from math import gcd
from typing import Any, NamedTuple

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import Attr, per_axis
from jtriage.engine.graph import Shape, Var
from jtriage.engine.meta import require_at_least
from jtriage.engine.operators.layout import transpose
from jtriage.engine.operators.operator import Call, Operator
from jtriage.engine.outcome import RefusedError, UnsupportedError
from jtriage.model.language import Text
from jtriage.model.ops import Flaw

#: For each layout, the axes that turn it into Jittor's own.
LAYOUTS = {"nchw": (), "nhwc": (0, 3, 1, 2)}
WEIGHT_LAYOUTS = {"oihw": (), "hwio": (3, 2, 0, 1), "ohwi": (0, 3, 1, 2)}


class Window(NamedTuple):
    """How a kernel moves, for each spatial axis."""

    stride: Shape
    padding: Shape
    dilation: Shape

    def positions(self, image: Shape, kernel: Shape) -> Shape:
        """How often the kernel fits. It may come out as 0 or less."""
        return tuple(
            (size + 2 * padding - (extent - 1) * dilation - 1) // stride + 1
            for size, extent, stride, padding, dilation in zip(image, kernel, *self, strict=True)
        )

    def covered(self, positions: Shape, kernel: Shape, extra: Shape) -> Shape:
        """The inverse of `positions`, plus `extra`."""
        return tuple(
            (count - 1) * stride - 2 * padding + (extent - 1) * dilation + 1 + more
            for count, extent, more, stride, padding, dilation in zip(
                positions, kernel, extra, *self, strict=True
            )
        )


class Lattice:
    """The loops of a convolution: batch, group, filter, channel, positions, kernel offsets.

    The image, the weight and the response each index into these loops. Multiplying any two and summing
    into the third gives the convolution or one of its two gradients.
    """

    def __init__(self, window: Window, groups: int, image: Shape, weight: Shape, response: Shape) -> None:
        filters, channels = weight[0] // groups, image[1] // groups
        if groups == 1 and channels == 1:
            channels = weight[1]
        count = len(window.stride)
        positions = [f"i{4 + axis}" for axis in range(count)]
        offsets = [f"i{4 + count + axis}" for axis in range(count)]
        pixels = [
            f"{position}*{stride}-{padding}+{offset}*{dilation}"
            for position, offset, stride, padding, dilation in zip(positions, offsets, *window, strict=True)
        ]
        # Without groups, a single channel on either side is broadcast.
        image_channel = "0" if groups == image[1] == 1 else f"i1*{channels}+i3"
        weight_channel = "0" if groups == weight[1] == 1 else "i3"
        self._loops = (image[0], groups, filters, channels, *response[2:], *weight[2:])
        self._shapes = {"image": image, "weight": weight, "response": response}
        self._indexes = {
            "image": ["i0", image_channel, *pixels],
            "weight": [f"i1*{filters}+i2", weight_channel, *offsets],
            "response": ["i0", f"i1*{filters}+i2", *positions],
        }

    def solve(self, shape: Shape = (), /, **known: Var) -> Var:
        """Given two of `image`, `weight` and `response`, the third, in its own shape or in `shape`."""
        (wanted,) = self._shapes.keys() - known.keys()
        first, second = (meta.reindex(var, self._loops, self._indexes[role]) for role, var in known.items())
        product = meta.binary("multiply", first, second)
        return meta.reindex_reduce("add", product, shape or self._shapes[wanted], self._indexes[wanted])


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
            raise RefusedError(Flaw.OUTPUT_SIZE, size, clash=x.at(axis))


def _forward_lattice(x: Var, weight: Var, window: Window, groups: int, module: bool) -> tuple[Lattice, Shape]:
    """The modules check what the functions let through. Jittor has no function for one dimension."""
    strict = module or x.rank == 3
    if strict and x.shape[1] != weight.shape[1] * groups:
        raise RefusedError(Flaw.CHANNELS, x.shape[1], weight.shape[1] * groups, clash=x.at(1) + weight.at(1))
    if strict and weight.shape[0] % groups:
        raise RefusedError(Flaw.ARGUMENT, name="groups", value=groups)
    positions = window.positions(x.shape[2:], weight.shape[2:])
    _require_output(x, positions, 1 if strict and x.rank < 5 else 0)
    if groups == 1:
        meta.common_size(x, 1, weight, 1, Flaw.CHANNELS)
    shape = (x.shape[0], weight.shape[0], *positions)
    return Lattice(window, groups, x.shape, weight.shape, shape), shape


def _transposed_lattice(
    x: Var, weight: Var, window: Window, groups: int, extra: Shape
) -> tuple[Lattice, Shape]:
    if groups != 1:
        raise UnsupportedError(
            Text(
                "the gradients of a transposed convolution with groups are not supported",
                "不支持分组转置卷积的梯度",
            )
        )
    meta.same_size(x, 1, weight, 0, Flaw.CHANNELS)
    for more, stride, dilation in zip(extra, window.stride, window.dilation, strict=True):
        if more >= max(stride, dilation):
            raise RefusedError(Flaw.ARGUMENT, name="output_padding", value=more)
    covered = window.covered(x.shape[2:], weight.shape[2:], extra)
    _require_output(x, covered, 0)
    shape = (x.shape[0], weight.shape[1], *covered)
    return Lattice(window, 1, shape, weight.shape, x.shape), shape


def _grouped_transpose(x: Var, weight: Var, window: Window, groups: int, extra: Shape) -> Var:
    """Jittor swaps the two channel counts here, so its values are right only where they are equal."""
    if x.rank == 5:
        raise RefusedError(Flaw.ARGUMENT, name="groups", value=groups)
    _, (batch, filters, *image) = _transposed_lattice(x, weight, window, 1, extra)
    if x.shape[1] % groups:
        raise RefusedError(Flaw.INDIVISIBLE, x.shape[1], groups, name="groups", clash=x.at(1))
    mirrored = (filters * groups, x.shape[1] // groups, *weight.shape[2:])
    lattice = Lattice(window, groups, (batch, x.shape[1], *image), mirrored, (batch, mirrored[0], *image))
    return lattice.solve((batch, mirrored[0], *image), response=x, weight=weight)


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
        if self._extra is not None and self._groups > 1:
            return _add_bias(_grouped_transpose(x, weight, self._window, self._groups, self._extra), bias)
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
            raise RefusedError(Flaw.RANK, var.rank, rank)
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


def _spell(call: Call) -> str:
    """A gradient is spelled as that of `(y * dy).sum()`, with zeros for the Var that it is taken of."""
    attrs = dict(call.attrs)
    name, _, wanted = call.name.partition("_backward_")
    axes = LAYOUTS[attrs.get("layout", "nchw")]
    weight_axes = WEIGHT_LAYOUTS[attrs.get("weight_layout", "oihw")]
    roles = {"": ("x", "weight", "bias"), "x": ("weight", "dy"), "w": ("x", "dy")}[wanted]
    lines = [
        f"{role} = {_spell_permute(f'x{at}', {'weight': weight_axes, 'bias': ()}.get(role, axes))}"
        for at, role in enumerate(roles[: len(call.inputs)])
    ]
    if wanted:
        lines.append(_spell_unknown(wanted, attrs, call.inputs[0].dtype))
    lines += _spell_forward(name, attrs, "bias" if len(call.inputs) == 3 else "None")
    if not wanted:
        return "\n".join([*lines, _spell_permute("y", inverse(axes))])
    target, order = ("x", axes) if wanted == "x" else ("weight", weight_axes)
    return "\n".join([*lines, _spell_permute(f"jt.grad((y * dy).sum(), {target})", inverse(order))])


def _spell_permute(source: str, axes: Shape) -> str:
    return f"{source}.permute({list(axes)})" if axes else source


def _spell_unknown(wanted: str, attrs: Mapping[str, Any], dtype: str) -> str:
    transposed, groups = "output_padding" in attrs, attrs["groups"]
    if wanted == "x":
        role, sizes = "x", attrs["input_size"]
        leading = "dy.shape[0], " + ("weight.shape[0]" if transposed else f"weight.shape[1] * {groups}")
    else:
        role, sizes = "weight", attrs["kernel_size"]
        leading = "x.shape[1], dy.shape[1]" if transposed else f"dy.shape[1], x.shape[1] // {groups}"
    return f"{role} = jt.zeros([{leading}, {', '.join(map(str, sizes))}], dtype={dtype!r})"


def _spell_forward(name: str, attrs: Mapping[str, Any], bias: str) -> list[str]:
    options = ", ".join(
        f"{option}={{{option}}}"
        for option in ("stride", "padding", "output_padding", "dilation", "groups")
        if option in attrs
    )
    if name != "conv1d" and not attrs.get("module"):
        return [f"y = nn.{name}(x, weight, {bias}, {options})"]
    kernel = "weight.shape[2]" if name == "conv1d" else "tuple(weight.shape[2:])"
    channels = f"weight.shape[1] * {attrs['groups']}, weight.shape[0]"
    # Conv1d keeps its bias in an inner Conv.
    holder = "layer._conv[0]" if name == "conv1d" else "layer"
    return [
        f"layer = nn.{name.capitalize()}({channels}, {kernel}, {options})",
        f"layer.weight, {holder}.bias = weight, {bias}",
        "y = layer(x)",
    ]


def _family(name: str, count: int, *own: Attr) -> Iterator[Operator]:
    attrs = (
        per_axis("stride", count, 1),
        per_axis("padding", count, 0),
        per_axis("dilation", count, 1),
        Attr("groups", attributes.integer, 1, cut=gcd),
        *own,
    )
    yield Operator(name, partial(_build, _Convolution.forward), "x weight bias?", _spell, attrs)
    attrs = tuple(attr for attr in attrs if attr is not _MODULE)
    for_x, for_w = (per_axis("input_size", count), *attrs), (per_axis("kernel_size", count), *attrs)
    yield Operator(f"{name}_backward_x", partial(_build, _Convolution.backward_x), "weight dy", _spell, for_x)
    yield Operator(f"{name}_backward_w", partial(_build, _Convolution.backward_w), "x dy", _spell, for_w)


_MODULE = Attr("module", attributes.flag, False)
_LAYOUTS = (
    Attr("layout", attributes.one_of(*LAYOUTS), "nchw"),
    Attr("weight_layout", attributes.one_of(*WEIGHT_LAYOUTS), "oihw"),
)

OPERATORS = (
    *_family("conv1d", 1),
    *_family("conv2d", 2, _MODULE, *_LAYOUTS),
    *_family("conv3d", 3, _MODULE),
    *_family("conv_transpose2d", 2, per_axis("output_padding", 2, 0)),
    *_family("conv_transpose3d", 3, per_axis("output_padding", 3, 0)),
)
