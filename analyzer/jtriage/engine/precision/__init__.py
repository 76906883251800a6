"""Emulates reduced precision on a convolution, to see which format gives a logged mismatch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from math import inf, prod

import numpy as np

from jtriage.engine.precision.convolution import Array, Convolution
from jtriage.model.ops import Op
from jtriage.model.trials import Figures, Precision, SelfTestCase, Spread

#: Significant bits of the inputs and of the result. Sums are always accumulated in fp32.
#: fp16 and TF32 both have 11, so their figures cannot tell them apart once the result is rounded.
_BITS: dict[Precision, tuple[int, int]] = {
    "fp32": (24, 24),
    "tf32": (11, 24),
    "11-bit": (11, 11),
    "bf16": (8, 8),
}
_FIRST_DRAWS, _BATCH, _MOST_DRAWS = 3, 16, 200
#: In patch elements over all draws: about 0.4 s.
_BUDGET = 50_000_000
#: Errors within this factor of a range are too close to it to rule that precision out.
_NEAR = 2.5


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

    def spread(self, precision: Precision, logged: Figures) -> Spread:
        columns = list(zip(*self.figures[precision], strict=True))
        low, high = Figures(*map(min, columns)), Figures(*map(max, columns))
        within = all(a <= value <= b for value, a, b in _given(logged, low, high))
        spread = Spread(precision, len(columns[0]), low, high, "within" if within else "near")
        if within or _distance(spread, logged) <= _NEAR:
            return spread
        above = all(value > b for value, _, b in _errors(spread, logged))
        return spread._replace(fit="larger" if above and precision == "bf16" else "apart")


def _given(logged: Figures, low: Figures, high: Figures) -> list[tuple[float, float, float]]:
    triples = zip(logged, low, high, strict=True)
    return [(value, a or 0.0, b or 0.0) for value, a, b in triples if value is not None]


def _errors(spread: Spread, logged: Figures) -> list[tuple[float, float, float]]:
    return _given(logged._replace(mismatched=None), spread.low, spread.high)


def _distance(spread: Spread, logged: Figures) -> float:
    """The factor by which the logged errors miss the range; 1 inside it."""
    errors = _errors(spread, logged)
    return max(max(1, low / value, value / high) if 0 < value < inf else inf for value, low, high in errors)


def explain(
    cases: Sequence[SelfTestCase], total: int, logged: Figures, rtol: float, atol: float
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
def _nearest(convolution: Convolution, logged: Figures, rtol: float, atol: float, budget: int) -> Spread:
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
