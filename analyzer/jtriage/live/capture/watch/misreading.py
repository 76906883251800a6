"""Results that are not what PyTorch's would be, and are used as if they were."""

from __future__ import annotations

from collections import deque
from functools import partial
from typing import Any

from .ledger import number_of, shape_of
from .watcher import Call, Site, Watcher, is_direct

_WHOLE = slice(None)
_LARGEST_BYTE = 255


class Misreading:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        #: The outputs of recurrent layers, whose first axis is time, by their numbers.
        self._sequences: deque[tuple[int, Call]] = deque(maxlen=16)
        #: The values that came second, after their indices.
        self._seconds: deque[tuple[int, str, Site]] = deque(maxlen=16)

    def recurred(self, call: Call, args: Any, output: Any) -> None:
        given, made = shape_of(args[0]), shape_of(output[0])
        # A release that gives the batch first is told by its shapes, where they differ.
        if not call.layer.batch_first or made[:2] == given[1::-1]:
            self._sequences.append((number_of(output[0]), call))

    def passed_on(self, _: Call, args: Any, output: Any) -> None:
        source = self._sequence(args[0]) if self._sequences else None
        if source:
            self._sequences.append((number_of(output), source))

    def weighed(self, call: Call, args: Any, _: Any) -> None:
        if args[0].dtype == "uint8":
            self._bytes_into(call, args[0])

    def _bytes_into(self, call: Call, var: Any) -> None:
        def check(values: Any) -> None:
            if values.max() > 1:
                self._watcher.report("byte-input", call.site, call, high=int(values.max()))

        if self._watcher.is_due(("byte-input", call.site)):
            self._watcher.ledger.with_values(var, check)

    def _sequence(self, var: Any) -> Call | None:
        number = number_of(var) if self._sequences else None
        return next((call for each, call in self._sequences if each == number), None)

    def takes_last_of_second(self, args: Any) -> bool:
        slices = args[1] if self._sequences and len(args) > 1 else None
        return type(slices) is tuple and len(slices) > 1 and type(slices[1]) is int and slices[1] == -1

    def last_of_second(self, _: Any, var: Any, slices: Any) -> None:
        call = self._sequence(var)
        if call and type(slices[0]) is slice and slices[0] == _WHOLE:
            self._along_batch(call, var, "last")

    def reduced(
        self, function: str, result: Any, var: Any, dim: Any = None, *_: Any, **keywords: Any
    ) -> None:
        watcher = self._watcher
        call, site = self._sequence(var), watcher.site()
        if call and type(dim) is int and dim == 1:
            self._along_batch(call, var, function)
        elif function == "mean" and var.dtype == "bool" and not result.dtype.is_float():
            watcher.report("mean-of-bool", site)
        elif function == "sum" and result.dtype == "uint8":
            axes = keywords.get("dims", dim)

            def check(values: Any) -> None:
                total = int(values.sum(tuple(axes) if type(axes) is list else axes).max())
                if total > _LARGEST_BYTE:
                    watcher.report("byte-sum", site, total=total)

            watcher.ledger.with_values(var, check)

    def _along_batch(self, call: Call, var: Any, how: str) -> None:
        figures = {"how": how, "shape": shape_of(var), "batch_first": bool(call.layer.batch_first)}
        self._watcher.report("time-first", self._watcher.site(), call, **figures)

    def paired(self, function: str, result: Any, var: Any, *args: Any, **keywords: Any) -> None:
        callers = self._watcher.callers()
        if var.dtype.is_float() and set(callers) <= {"argmax", "argmin"}:
            self._seconds.append((number_of(result[1]), (*callers, function)[0], self._watcher.site()))

    def has_seconds(self, args: Any) -> bool:
        return bool(self._seconds) and len(args) > 1 and type(args[1]) is self._watcher.Var

    def compared(self, _: Any, left: Any, right: Any) -> None:
        if left.dtype.is_float() != right.dtype.is_float():
            self.indexed(None, None, left if left.dtype.is_float() else right)

    def indexed(self, _: Any, __: Any, index: Any) -> None:
        number = number_of(index)
        for each, function, site in self._seconds:
            if each == number:
                self._watcher.report(
                    "values-as-indices", site, function=function, used=self._watcher.site()[1]
                )


def install(watcher: Watcher) -> None:
    misreading, var = Misreading(watcher), watcher.Var
    nn = watcher.jittor.nn
    watcher.after_layer(misreading.recurred, nn.RNNBase)
    watcher.after_layer(misreading.passed_on, nn.Linear, nn.Dropout, nn.LayerNorm)
    watcher.after_layer(misreading.weighed, nn.Linear, nn.Conv)
    watcher.after(var, "getitem", misreading.last_of_second, misreading.takes_last_of_second)
    for name in ("mean", "sum", "max"):
        watcher.after_both(name, partial(misreading.reduced, name), is_direct)
    for name in ("arg_reduce", "argsort"):
        watcher.after_both(name, partial(misreading.paired, name))
    for name in ("__eq__", "__ne__", "equal"):
        watcher.after(var, name, misreading.compared, misreading.has_seconds)
    watcher.after(var, "getitem", misreading.indexed, misreading.has_seconds)
