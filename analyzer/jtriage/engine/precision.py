"""Emulates reduced precision on a convolution, to see which format gives a logged mismatch."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import inf, prod
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from jtriage.engine import infer
from jtriage.model.ops import Op, SelfTestCase

Array = NDArray[Any]
Result = Literal["y", "dx", "dw"]
Precision = Literal["fp32", "tf32", "11-bit", "bf16"]

#: n: batch; o: output channel; k: input channel and kernel position; p: output position.
_AXES = {"image": "nkp", "weight": "ok", "response": "nop"}
#: Significant bits of the inputs and of the result. Sums are always accumulated in fp32.
#: fp16 and TF32 both have 11, so their figures cannot tell them apart once the result is rounded.
_BITS: dict[Precision, tuple[int, int]] = {
    "fp32": (24, 24),
    "tf32": (11, 24),
    "11-bit": (11, 11),
    "bf16": (8, 8),
}
#: In patch elements over all draws: about 0.4 s.
_BUDGET = 50_000_000
#: Errors within this factor of a range are too close to it to rule that precision out.
_NEAR = 2.5
_FIRST_DRAWS, _BATCH, _MOST_DRAWS = 3, 16, 200


class Discrepancy(NamedTuple):
    """What `numpy.testing.assert_allclose` prints; None where a log leaves one out."""

    mismatched: float | None
    max_abs: float | None
    max_rel: float | None


class Spread(NamedTuple):
    """The range of the figures over seeded draws in one precision."""

    precision: Precision
    draws: int
    low: Discrepancy
    high: Discrepancy
    fit: Literal["within", "near", "larger", "apart"]  # where the logged figures lie


class Convolution:
    """`result` of an ungrouped, channels-first convolution, as a function of the inputs of `self.op`.

    The engine's graph gives the same values, but is too slow for hundreds of draws.
    """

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


def rounded(values: Array, bits: int) -> Array:
    """float32 values rounded to nearest even at `bits` significant bits."""
    mantissa, exponent = np.frexp(values)
    return np.asarray(np.ldexp(np.rint(mantissa * 2**bits), exponent - bits), np.float32)


class _Draws:
    def __init__(self, convolution: Convolution, rtol: float, atol: float) -> None:
        self._convolution, self._rtol, self._atol = convolution, rtol, atol
        self.figures: dict[Precision, list[tuple[float, float, float]]] = {name: [] for name in _BITS}

    def add(self, seed: int, *precisions: Precision) -> None:
        random = np.random.default_rng(seed)
        operands = [random.random(operand.shape, np.float32) for operand in self._convolution.op.inputs]
        exact = self._convolution(*(operand.astype(np.float64) for operand in operands))
        size = np.abs(exact)
        for precision in precisions:
            input_bits, result_bits = _BITS[precision]
            result = self._convolution(*(rounded(operand, input_bits) for operand in operands))
            error = np.abs(rounded(result, result_bits) - exact)
            mismatched = np.count_nonzero(error > self._atol + self._rtol * size)
            relative = error[size > 0] / size[size > 0]
            self.figures[precision].append((float(mismatched), float(error.max()), float(relative.max())))

    def spread(self, precision: Precision, logged: Discrepancy) -> Spread:
        columns = list(zip(*self.figures[precision], strict=True))
        low, high = Discrepancy(*map(min, columns)), Discrepancy(*map(max, columns))
        within = all(a <= value <= b for value, a, b in _given(logged, low, high))
        spread = Spread(precision, len(columns[0]), low, high, "within" if within else "near")
        if within or _distance(spread, logged) <= _NEAR:
            return spread
        above = all(value > b for value, _, b in _errors(spread, logged))
        return spread._replace(fit="larger" if above and precision == "bf16" else "apart")


def _given(logged: Discrepancy, low: Discrepancy, high: Discrepancy) -> list[tuple[float, float, float]]:
    triples = zip(logged, low, high, strict=True)
    return [(value, a or 0.0, b or 0.0) for value, a, b in triples if value is not None]


def _errors(spread: Spread, logged: Discrepancy) -> list[tuple[float, float, float]]:
    return _given(logged._replace(mismatched=None), spread.low, spread.high)


def _distance(spread: Spread, logged: Discrepancy) -> float:
    """The factor by which the logged errors miss the range; 1 inside it."""
    errors = _errors(spread, logged)
    return max(max(1, low / value, value / high) if 0 < value < inf else inf for value, low, high in errors)


def explain(
    cases: Sequence[SelfTestCase], total: int, logged: Discrepancy, rtol: float, atol: float
) -> list[tuple[Op, Spread]]:
    """The nearest precision for each case with `total` results, up to the first that gives the figures."""
    convolutions = [Convolution(case.op, case.result) for case in cases]
    fitting = [each for each in convolutions if prod(each.shape) == total]
    assumed = ("case",) * (len(fitting) > 1) if cases[0].named else ("test",)
    tried = []
    budget = _BUDGET
    for convolution in fitting:
        spread = _nearest(convolution, logged, rtol, atol, budget)
        tried.append((replace(convolution.op, assumed=assumed), spread))
        budget -= spread.draws * convolution.cost
        if spread.fit == "within":
            break
    return tried


@lru_cache(maxsize=64)
def _nearest(convolution: Convolution, logged: Discrepancy, rtol: float, atol: float, budget: int) -> Spread:
    """A few draws pick the format. More follow until their range holds the logged figures, if it can."""
    draws = _Draws(convolution, rtol, atol)
    for seed in range(_FIRST_DRAWS):
        draws.add(seed, *_BITS)
    spreads = [draws.spread(precision, logged) for precision in reversed(_BITS)]
    spread = min(spreads, key=lambda each: _distance(each, logged))
    most = min(_MOST_DRAWS, budget // convolution.cost)
    while spread.draws < {"near": most, "within": min(most, _BATCH)}.get(spread.fit, 0):
        for seed in range(spread.draws, min(most, (spread.draws // _BATCH + 1) * _BATCH)):
            draws.add(seed, spread.precision)
        spread = draws.spread(spread.precision, logged)
    return spread
