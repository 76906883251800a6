"""The geometry of a convolution."""

from collections.abc import Sequence
from typing import NamedTuple

from jtriage.engine import meta
from jtriage.engine.graph import Shape, Var
from jtriage.engine.refusals import RefusedError


def require_at_least(least: int, **arguments: Sequence[int]) -> None:
    for name, values in arguments.items():
        if min(values) < least:
            raise RefusedError("argument", name=name, value=min(values))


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

    def solve(self, **known: Var) -> Var:
        """Given two of `image`, `weight` and `response`, the third."""
        (wanted,) = self._shapes.keys() - known.keys()
        first, second = (meta.reindex(var, self._loops, self._indexes[role]) for role, var in known.items())
        product = meta.binary("multiply", first, second)
        return meta.reindex_reduce("add", product, self._shapes[wanted], self._indexes[wanted])
