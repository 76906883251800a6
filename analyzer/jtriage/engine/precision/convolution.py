"""A convolution and its gradients as contractions, in the dtype of their operands.

The engine's graph gives the same values, but is too slow for hundreds of draws.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from jtriage.engine import infer
from jtriage.model.ops import Op

Array = NDArray[Any]
Result = Literal["y", "dx", "dw"]

#: n: batch; o: output channel; k: input channel and kernel position; p: output position.
_AXES = {"image": "nkp", "weight": "ok", "response": "nop"}


class Convolution:
    """`result` of an ungrouped, channels-first convolution, as a function of the inputs of `self.op`."""

    def __init__(self, forward: Op, result: Result) -> None:
        x, weight = forward.inputs
        (y,) = infer(forward).outputs
        transposed = "transpose" in forward.name
        self._image, self._response = (y.shape, x.shape) if transposed else (x.shape, y.shape)
        self._weight = weight.shape
        self._stride, self._padding, self._dilation = (
            np.broadcast_to(forward.attrs.get(name, default), len(x.shape) - 2).tolist()
            for name, default in (("stride", 1), ("padding", 0), ("dilation", 1))
        )
        x_role, y_role = ("response", "image") if transposed else ("image", "response")
        self.op, self.shape, self._roles = forward, y.shape, (x_role, "weight")
        if result == "dx":
            attrs = {**forward.attrs, "input_size": list(x.shape[2:])}
            self.op = replace(forward, name=f"{forward.name}_backward_x", inputs=(weight, y), attrs=attrs)
            self.shape, self._roles = x.shape, ("weight", y_role)
        elif result == "dw":
            attrs = {**forward.attrs, "kernel_size": list(weight.shape[2:])}
            self.op = replace(forward, name=f"{forward.name}_backward_w", inputs=(x, y), attrs=attrs)
            self.shape, self._roles = weight.shape, (x_role, y_role)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Convolution) and self.op == other.op

    def __hash__(self) -> int:
        return hash((self.op.name, self.op.inputs))

    @property
    def cost(self) -> int:
        """The elements of the patch matrix, which every product builds or scatters."""
        return int(np.prod([self._response[0], *self._weight[1:], *self._response[2:]]))

    def __call__(self, *operands: Array) -> Array:
        """With einsum, not `@`: on a busy machine, BLAS's threads stall on products this small."""
        given = dict(zip(self._roles, operands, strict=True))
        batch, channels = self._response[:2]
        if "image" in given:
            given["image"] = self._patches(given["image"])
        if "weight" in given:
            given["weight"] = given["weight"].reshape(channels, -1)
        if "response" in given:
            given["response"] = given["response"].reshape(batch, channels, -1)
        (wanted,) = _AXES.keys() - given
        product = np.einsum(f"{','.join(_AXES[role] for role in given)}->{_AXES[wanted]}", *given.values())
        return (self._scattered(product) if wanted == "image" else np.asarray(product)).reshape(self.shape)

    def _taps(self) -> Iterator[tuple[slice, ...]]:
        """For each position in the kernel, the part of the padded image that it meets."""
        for tap in np.ndindex(self._weight[2:]):
            axes = zip(tap, self._dilation, self._stride, self._response[2:], strict=True)
            yield _of_every_channel(
                slice(k * gap, k * gap + step * (n - 1) + 1, step) for k, gap, step, n in axes
            )

    def _padded(self, dtype: np.dtype[Any]) -> tuple[Array, Array]:
        """Zeros, and the view of them that holds the image."""
        axes = list(zip(self._image[2:], self._padding, strict=True))
        padded = np.zeros((*self._image[:2], *(size + 2 * pad for size, pad in axes)), dtype)
        return padded, padded[_of_every_channel(slice(pad, pad + size) for size, pad in axes)]

    def _patches(self, image: Array) -> Array:
        padded, inner = self._padded(image.dtype)
        inner[...] = image
        patches = np.stack([padded[tap] for tap in self._taps()], axis=2)
        return patches.reshape(len(image), -1, int(np.prod(self._response[2:])))

    def _scattered(self, patches: Array) -> Array:
        padded, inner = self._padded(patches.dtype)
        patches = patches.reshape(*self._image[:2], -1, *self._response[2:])
        for position, tap in enumerate(self._taps()):
            padded[tap] += patches[:, :, position]
        return inner


def _of_every_channel(area: Iterable[slice]) -> tuple[slice, ...]:
    return slice(None), slice(None), *area
