"""Losses that are given the wrong thing: a column against a row, or scores in place of probabilities."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable, NamedTuple

from .ledger import number_of, shape_of
from .watcher import Call, Site, Watcher, is_direct

_ELEMENTWISE = ("mse_loss", "l1_loss", "smooth_l1_loss", "bce_loss")
_OPERATORS = {
    "__sub__": "-",
    "__add__": "+",
    "__mul__": "*",
    "__eq__": "==",
    "__ne__": "!=",
}
_REMEMBERED = 64
_SLACK = 1e-3


class _Squashed(NamedTuple):
    function: str
    site: Site
    call: Call | None
    axis: int | None


def _crosses(one: list[int], other: list[int]) -> bool:
    """Whether they differ only by an axis of size 1, which makes each sample meet every other."""
    short, long = sorted((one, other), key=len)
    return len(long) > 1 and long[0] > 1 and long[1] == 1 and short == long[:1] + long[2:]


def _spreads(one: list[int], other: list[int]) -> bool:
    """Whether they hold as many values, and broadcast to more."""
    if [size for size in one if size != 1] != [size for size in other if size != 1]:
        return False
    return any(a != b for a, b in zip(one[::-1], other[::-1]))


class Losses:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._squashed: dict[int, _Squashed] = {}
        #: For each line, whether every softmax there was over a single value.
        self._lone: dict[Site, tuple[bool, Call | None, list[int]]] = {}

    def _where(self) -> tuple[Site, Call | None]:
        return self._watcher.site(), self._watcher.call if "execute" in self._watcher.callers() else None

    def elementwise(self, function: str, _: Any, *args: Any, **keywords: Any) -> None:
        one, other = (shape_of(each) for each in (*args, *keywords.values())[:2])
        if _spreads(one, other):
            self._watcher.report("loss-broadcast", *self._where(), function=function, left=one, right=other)

    def operated(self, operator: str, _: Any, left: Any, right: Any) -> None:
        if left.ndim != right.ndim:
            one, other = shape_of(left), shape_of(right)
            if _crosses(one, other):
                self._watcher.report(
                    "broadcast", self._watcher.site(), operator=operator, left=one, right=other
                )

    def softmax(self, result: Any, x: Any, dim: Any = None, log: bool = False) -> None:
        callers = self._watcher.callers()
        if set(callers) <= {"log_softmax"}:
            self._normalised(result, dim, log, self._watcher.site(), None)

    def layer(self, call: Call, args: Any, output: Any) -> None:
        cls = type(call.layer)
        if cls is self._watcher.jittor.nn.Softmax:
            dim = call.layer.kw.get("dim", next(iter((*args[1:], *call.layer.args)), None))
            self._normalised(output, dim, call.layer.kw.get("log", False), call.site, call)
        elif cls is self._watcher.jittor.nn.Sigmoid:
            self._remember(output, _Squashed("sigmoid", call.site, call, None))

    def sigmoid(self, result: Any, *_: Any, **__: Any) -> None:
        self._remember(result, _Squashed("sigmoid", self._watcher.site(), None, None))

    def _normalised(self, result: Any, dim: Any, log: bool, site: Site, call: Call | None) -> None:
        shape, function = shape_of(result), "log_softmax" if log else "softmax"
        axis = dim % len(shape) if type(dim) is int else None
        self._remember(result, _Squashed(function, site, call, axis))
        if dim is None and sum(size > 1 for size in shape) > 1 and shape[0] > 1:
            self._watcher.report("softmax-of-all", site, call, function=function, shape=shape)
        # A single key or step in attention has more axes.
        is_lone = axis is not None and shape[axis] == 1 and shape[0] > 1 and axis == len(shape) - 1
        is_lone = is_lone and (len(shape) == 2 or (len(shape) == 3 and shape[1] > 1))
        self._lone[site] = (is_lone and self._lone.get(site, (True,))[0], call, shape)

    def _remember(self, result: Any, squashed: _Squashed) -> None:
        self._squashed[number_of(result)] = squashed
        if len(self._squashed) > _REMEMBERED:
            del self._squashed[next(iter(self._squashed))]

    def reshaped(self, result: Any, var: Any, *_: Any, **__: Any) -> None:
        squashed = self._squashed.get(number_of(var))
        if squashed:
            self._remember(result, squashed._replace(axis=None))

    def has_marks(self, _: Any) -> bool:
        return bool(self._squashed)

    def classified(self, function: str, _: Any, output: Any, *__: Any, **___: Any) -> None:
        watcher, shape = self._watcher, shape_of(output)
        squashed = self._squashed.get(number_of(output))
        if function == "cross_entropy_loss" and shape[1] == 1:
            watcher.report("one-class", *self._where(), shape=shape)
        elif squashed and squashed.axis == 0 and len(shape) > 1:
            watcher.report(
                "softmax-of-batch", squashed.site, squashed.call, function=squashed.function, shape=shape
            )
        elif squashed and squashed.function == "softmax":
            self._twice(function, squashed)
        elif function == "nll_loss":
            self._bounded("not-log-probabilities", function, output, lambda low, high: high <= _SLACK)

    def with_logits(self, _: Any, output: Any, target: Any, *__: Any, **___: Any) -> None:
        function = "binary_cross_entropy_with_logits"
        squashed = self._squashed.get(number_of(output))
        if squashed and squashed.function == "sigmoid":
            self._twice(function, squashed)
        self._bounded("target-range", function, target, _is_target)

    def binary(self, _: Any, output: Any, target: Any, *__: Any, **___: Any) -> None:
        self._bounded(
            "not-probabilities", "bce_loss", output, lambda low, high: low >= -_SLACK and high <= 1 + _SLACK
        )
        self._bounded("target-range", "bce_loss", target, _is_target)

    def _twice(self, loss: str, squashed: _Squashed) -> None:
        figures = {"function": squashed.function, "loss": loss, "loss_line": self._watcher.site()[1]}
        self._watcher.report("squashed", squashed.site, squashed.call, **figures)

    def _bounded(self, kind: str, function: str, var: Any, allows: Callable[[float, float], bool]) -> None:
        site, call = self._where()

        def check(values: Any) -> None:
            low, high = float(values.min()), float(values.max())
            if high - low < float("inf") and not allows(low, high):
                self._watcher.report(
                    kind, site, call, function=function, low=round(low, 2), high=round(high, 2)
                )

        if self._watcher.is_due((kind, site)):
            self._watcher.ledger.with_values(var, check)

    def exiting(self) -> None:
        for site, (is_lone, call, shape) in self._lone.items():
            if is_lone:
                self._watcher.report("softmax-of-one", site, call, shape=shape)


def _is_target(low: float, high: float) -> bool:
    """GANs are trained on noisy labels, which pass 1 a little."""
    return low > -0.5 and high < 1.5


def install(watcher: Watcher) -> None:
    losses, nn = Losses(watcher), watcher.jittor.nn
    for name in _ELEMENTWISE:
        watcher.after(nn, name, partial(losses.elementwise, name))
    for name, operator in _OPERATORS.items():
        watcher.after_operator(name, partial(losses.operated, operator))
    watcher.after_both("equal", partial(losses.operated, "equal"), is_direct)
    for name in ("cross_entropy_loss", "nll_loss"):
        watcher.after(nn, name, partial(losses.classified, name))
    watcher.after(nn, "binary_cross_entropy_with_logits", losses.with_logits)
    watcher.after(nn, "bce_loss", losses.binary)
    watcher.after(nn, "softmax", losses.softmax)
    watcher.after(watcher.Var, "softmax", losses.softmax)
    watcher.after_both("sigmoid", losses.sigmoid, is_direct)
    for name in ("reshape", "view"):
        watcher.after(watcher.Var, name, losses.reshaped, losses.has_marks)
    watcher.after_layer(losses.layer, nn.Softmax, nn.Sigmoid)
    watcher.on_exit.append(losses.exiting)
