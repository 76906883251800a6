"""Where a number came from, and where an axis got its size."""

from collections.abc import Iterator
from math import prod

from jtriage.replay.trace import Step
from jtriage.replay.values import Layer, Number, Tensor, leaves

#: Calls whose sizes are written among their arguments, however well they match an input's.
_SIZED = frozenset(
    ["view", "reshape", "expand", "broadcast", "interpolate", "resize", "upsample", "Resize", "CenterCrop"]
)
_REORDERING = frozenset(["permute", "transpose", "swapaxes", "t", "T", "fuse_transpose"])
#: Arguments that name an axis or a window, and so are no size of the result.
_NO_SIZE = frozenset(["dim", "dims", "axis", "kernel_size", "stride", "padding", "dilation", "groups"])
_AXIS_TAKING = frozenset(
    [
        "sum",
        "mean",
        "max",
        "min",
        "prod",
        "argmax",
        "argmin",
        "argsort",
        "softmax",
        "log_softmax",
        "squeeze",
        "unsqueeze",
        "expand_dims",
        "flatten",
        "concat",
        "cat",
        "concatenate",
        "stack",
        "norm",
        "std",
        "var",
        "cumsum",
        "flip",
        "gather",
    ]
)


def chain(value: int) -> Iterator[Number]:
    """The number, then all that it came from, nearest first. It stops at literals and at sizes of axes."""
    queue = [value] if isinstance(value, Number) else []
    seen = {id(value)}
    for link in queue:
        yield link
        for source in link.sources:
            if id(source) not in seen:
                seen.add(id(source))
                queue.append(source)


def axis_sources(tensor: Tensor, axis: int) -> tuple[Number, ...]:
    """What gave that axis its size, one step back. Empty where that cannot be told.

    Each is an argument of the step or of its layer's constructor, or has the `axis` of one of its inputs.
    One source of the same value means that the size was handed on; otherwise it was computed from them.
    """
    axis %= len(tensor.shape)
    size, step = tensor.shape[axis], tensor.step
    if step is None:
        return _equal(_constructed(tensor.owner), size) if tensor.owner else ()
    if step.kind == "batch":
        return (step.inputs[0].size(axis - 1),) if axis and step.inputs else _equal(_written(step), size)
    if step.layer is not None:
        return _through_layer(step, step.layer, tensor, axis)
    return _through_function(step, tensor, axis)


def axis_history(tensor: Tensor, axis: int) -> Iterator[Number]:
    """The axis's size, then each number or earlier axis that handed it on, back to where it arose."""
    link: Number | None = tensor.size(axis)
    while link is not None:
        yield link
        sources = axis_sources(*link.axis) if link.axis else link.sources
        link = sources[0] if len(sources) == 1 and sources[0] == link else None


def _equal(numbers: list[Number], size: int) -> tuple[Number, ...]:
    return tuple(number for number in numbers if number == size)[-1:]


def _written(step: Step) -> list[Number]:
    values = [argument.value for argument in step.arguments if argument.keyword not in _NO_SIZE]
    return [leaf for leaf in leaves(values) if isinstance(leaf, Number)]


def _constructed(layer: Layer) -> list[Number]:
    """The sizes among its constructor's arguments: the first two, and those given by name."""
    values = [
        argument.value
        for position, argument in enumerate(layer.arguments)
        if (argument.keyword not in _NO_SIZE if argument.keyword else position < 2)
    ]
    return [leaf for leaf in leaves(values) if isinstance(leaf, Number)]


def _through_layer(step: Step, layer: Layer, tensor: Tensor, axis: int) -> tuple[Number, ...]:
    kind, last = layer.builtin, len(tensor.shape) - 1
    sets_axis = (
        (kind.startswith("Conv") and axis == 1)
        or (kind.startswith(("Linear", "Embedding", "Bilinear", "LSTM", "GRU", "RNN")) and axis == last)
        or (kind.startswith(("Adaptive", "Resize")) and axis > 1)
    )
    if sets_axis:
        sizes = _constructed(layer)
        return _equal(sizes, tensor.shape[axis]) or tuple(sizes[1:2])
    if not step.inputs:
        return ()
    given = step.inputs[0]
    if kind.startswith(("Linear", "Embedding", "PixelShuffle")) and axis < len(given.shape):
        return (given.size(axis),)
    return _regrouped(given, tensor, axis)


def _through_function(step: Step, tensor: Tensor, axis: int) -> tuple[Number, ...]:
    name, inputs, size = step.callee.rpartition(".")[2], step.inputs, tensor.shape[axis]
    written = [] if name in _AXIS_TAKING else _written(step)
    if name in _SIZED or not inputs:
        if len(written) == len(tensor.shape) and written[axis] == size:
            return (written[axis],)
        return _equal(written, size) or (_regrouped(inputs[0], tensor, axis) if inputs else ())
    if name in _REORDERING:
        return (inputs[0].size(_order(step, name, len(tensor.shape))[axis]),)
    if name in ("concat", "cat", "concatenate") and all(len(x.shape) == len(tensor.shape) for x in inputs):
        return (
            (inputs[0].size(axis),) if inputs[0].shape[axis] == size else tuple(x.size(axis) for x in inputs)
        )
    if name in ("matmul", "bmm", "__matmul__") and axis == len(tensor.shape) - 1:
        return (inputs[-1].size(-1),)
    back = axis - len(tensor.shape)
    if len(inputs) > 1:
        for given in inputs:
            if len(given.shape) >= -back and given.shape[back] == size:
                return (given.size(back),)
    return _kept(inputs[0], tensor, axis) or _equal(written, size) or _regrouped(inputs[0], tensor, axis)


def _order(step: Step, name: str, rank: int) -> list[int]:
    """The input's axis for each of the result's."""
    axes = [leaf % rank for leaf in leaves([a.value for a in step.arguments]) if isinstance(leaf, int)]
    order = list(range(rank))
    if len(axes) == 2 and (rank > 2 or step.kind == "function") and name != "permute":
        order[axes[0]], order[axes[1]] = axes[1], axes[0]
        return order
    return axes if len(axes) == rank else order[::-1]


def _kept(given: Tensor, tensor: Tensor, axis: int) -> tuple[Number, ...]:
    """The same axis of the input, where axes were only added or dropped round it."""
    before, after = given.shape, tensor.shape
    if len(before) == len(after):
        return (given.size(axis),) if before[axis] == after[axis] else ()
    if before[: axis + 1] == after[: axis + 1]:
        return (given.size(axis),)
    back = axis - len(after)
    if before[back:] == after[back:]:
        return (given.size(back),)
    return tuple(size for size in given.sizes() if size == after[axis] != 1)[:1]


def _regrouped(given: Tensor, tensor: Tensor, axis: int) -> tuple[Number, ...]:
    """The input's axes that were kept, resized or merged into that one."""
    before, after = given.shape, tensor.shape
    if prod(before) == prod(after) and before != after:
        start, end = prod(after[:axis]), prod(after[: axis + 1])
        merged = [i for i in range(len(before)) if prod(before[:i]) < end and prod(before[: i + 1]) > start]
        return tuple(given.size(i) for i in merged)
    if len(before) == len(after):
        return (given.size(axis),)
    return _kept(given, tensor, axis)
