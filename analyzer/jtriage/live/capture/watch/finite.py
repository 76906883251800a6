"""Finds where the first NaN or infinity came from.

Only losses, outputs and now and then the weights are read. The steps between are kept for a while, and
are read when one of those is not finite.
"""

from __future__ import annotations

from collections import deque
from functools import partial
from math import isfinite
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from .ledger import Held, is_computed, number_of, shape_of
from .watcher import NOWHERE, Call, Site, Watcher, is_direct

_FUNCTIONS = ("log", "sqrt", "exp", "pow", "acos", "asin", "arccos", "arcsin", "std", "mean")
_OPERATORS = {"__truediv__": "/", "__rtruediv__": "/", "__pow__": "**"}
_LOSSES = ("cross_entropy_loss", "nll_loss", "bce_loss", "softmax")
#: Each has a finite value and an infinite slope at 0.
_STEEP = ("sqrt", "**", "pow", "acos", "asin", "arccos", "arcsin")
_RATIOS = ("/", "mean", "std", "cross_entropy_loss", "nll_loss")
_MOST_STEPS = 2048
_MOST_ELEMENTS = 1 << 26
_SMALL = 1 << 16
_GROWN = 100
#: These faults put arbitrary numbers into a result, and have been reported.
_EARLIER = ("embedding-index", "index", "label")


class _Step(NamedTuple):
    function: str  # empty for a layer
    site: Site
    call: Call | None
    inputs: list[Held]
    output: Held
    size: int
    update: int  # the gradients that were taken before it


class Finite:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._ledger, self._np = watcher, watcher.ledger, watcher.jittor.np
        self._steps: deque[_Step] = deque()
        nn = watcher.jittor.nn
        self._harmless = {nn.ReLU, nn.LeakyReLU, nn.Dropout, nn.Identity, nn.Sequential}  # they make no NaN
        self._size = 0
        self._claimed = 0  # the number of the last loss
        self._checked = 0  # the number of the last output that needs no gradient
        self._losses: dict[Site, tuple[float, float]] = {}  # the first and the last
        self._gradients: deque[tuple[int, Site, Any, list[Held]]] = deque(maxlen=3)
        self._models: WeakValueDictionary[int, Any] = WeakValueDictionary()
        self._is_large: dict[Site, bool] = {}
        self._excused: deque[int] = deque(maxlen=256)
        self._found = False

    def layer(self, call: Call, args: Any, output: Any) -> None:
        if call.parent and type(call.layer) in self._harmless:
            return
        step = self._note("", call.site, call, args, output)
        if step and call.parent is None:
            self._models[id(call.layer)] = call.layer
            is_due = self._watcher.is_due(("output", call.site))
            self._ledger.when_reached(step.output.number, partial(self._check_output, step, is_due))

    def computed(self, function: str, result: Any, *args: Any, **_: Any) -> None:
        # A mean is NaN only over nothing.
        if function != "mean" or min(shape_of(args[0])) <= 0:
            self._note(function, self._watcher.site(), self._watcher.call, args, result)

    def _note(self, function: str, site: Site, call: Call | None, args: Any, output: Any) -> _Step | None:
        var, hold = self._watcher.Var, self._ledger.hold
        if type(output) in (tuple, list) and output:
            output = output[0]
        if self._found or type(output) is not var or not output.dtype.is_float():
            return None
        size, shape = 1, output.uncertain_shape
        for axis in range(len(shape)):
            size *= abs(shape[axis])
        steps = self._steps
        while steps and (self._size + size > _MOST_ELEMENTS or len(steps) >= _MOST_STEPS):
            if steps[0].output.number > self._ledger.reached and steps[0].output.var is not None:
                if function or (call and call.parent):
                    return None
                break  # a model's own output is always kept
            self._size -= steps.popleft().size
        inputs = [hold(each) for each in args if type(each) is var]
        steps.append(_Step(function, site, call, inputs, hold(output), size, self._watcher.steps))
        self._size += size
        return steps[-1]

    def _forget(self, number: int) -> None:
        while self._steps and self._steps[0].output.number <= number:
            self._size -= self._steps.popleft().size

    def _flaw(self, values: Any, negative_too: bool = False) -> str:
        """Minus infinity is how masks and log-probabilities say "never"."""
        np = self._np
        if values is None or values.dtype.kind != "f" or np.isfinite(values).all():
            return ""
        if np.isnan(values).any():
            return "NaN"
        return "inf" if negative_too or (values == np.inf).any() else ""

    def _check_output(self, step: _Step, is_due: bool) -> None:
        var = step.output.unchanged()
        if self._found or var is None or step.output.number <= self._claimed:
            return
        if (is_due or (step.size <= _SMALL and is_computed(var))) and self._is_flawed(step.output):
            if not self._excuse(step, ()):
                self._trace(step.site, step.output.number, "output")
        elif is_due:
            self._check_inputs(step.output.number)
        # Without gradients no loss will come to release the earlier passes.
        if var.is_stop_grad():
            self._forget(self._checked)
            self._checked = step.output.number

    def _check_inputs(self, number: int) -> None:
        """Jittor's ReLU turns NaN into 0, so a finite result does not clear the data."""
        for step in self._steps:
            if step.output.number <= number and step.inputs and self._has_weights(step):
                var = step.inputs[0].unchanged()
                if var is not None and is_computed(var) and self._flaw(self._ledger.values(step.inputs[0])):
                    self._trace(step.site, number, "output")
                return

    def _has_weights(self, step: _Step) -> bool:
        if step.function or not step.call or not type(step.call.layer).__module__.startswith("jittor"):
            return False
        return bool(self._watcher.weights_of(step.call.layer))

    def read(self, var: Any, result: Any) -> None:
        if self._found or not self._steps or getattr(result, "size", 1) > _SMALL:
            return
        if (type(result) is not float or not isfinite(result)) and self._flaw(self._np.asarray(result)):
            first = self._first(number_of(var))
            if first and first[0].update == self._watcher.steps and not self._excuse(first[0], _RATIOS):
                self._trace(self._watcher.site(), number_of(var), "output")

    def _excuse(self, step: _Step, functions: tuple[str, ...]) -> bool:
        """0/0 is the metric of an empty class, or a loss that is skipped. Training on it is a fault."""
        is_loss = step.call and not step.function and type(step.call.layer).__name__ == "CrossEntropyLoss"
        if (is_loss or step.function in functions) and not any(map(self._is_flawed, step.inputs)):
            self._excused.append(step.output.number)
            return True
        return False

    def _is_flawed(self, held: Held) -> bool:
        return bool(self._flaw(self._ledger.values(held)))

    def differentiated(self, loss: Any, targets: Any, gradients: Any) -> None:
        if self._found:
            return
        watcher, update = self._watcher, self._watcher.steps
        site, held, earlier = watcher.site(), Held(loss, number_of(loss)), self._claimed
        self._claimed = held.number
        if site not in self._is_large:
            self._is_large[site] = sum(each.numel() for each in targets) > _MOST_ELEMENTS // 4
        if self._is_large[site]:  # the optimizer keeps the latest anyway
            self._gradients.clear()
        # The program cannot drop what an optimizer keeps.
        if watcher.callers()[:1] == ["backward"]:
            kept = (update, site, list(targets), [Held(each, number_of(each)) for each in gradients])
        else:
            kept = (update, site, list(targets), [self._ledger.hold(each) for each in gradients])
        self._gradients.append(kept)
        self._ledger.when_reached(held.number, partial(self._check_loss, held, site, update, earlier))
        if len(gradients) and watcher.is_due(("gradients", site)):
            self._ledger.when_reached(max(each.number for each in kept[3]), self._check_training)

    def _check_loss(self, held: Held, site: Site, update: int, earlier: int) -> None:
        values = None if self._found else self._ledger.values(held)
        if values is None:
            return
        size = abs(float(values.flat[0] if values.size == 1 else values.max()))
        if not isfinite(size):
            self._trace(site, held.number, "loss", update)
        else:
            self._losses[site] = (self._losses.get(site, (size,))[0], size)
            self._forget(earlier)

    def _check_training(self) -> None:
        if not (self._found or self._blame_gradient(self._watcher.steps + 1)):
            self._blame_weights()

    def exiting(self) -> None:
        if self._watcher.steps:
            self._check_training()

    def _first(self, number: int, update: int = 0) -> tuple[_Step, str] | None:
        """A step that was excused is blamed only if no later one made a flaw of its own."""
        excused = None
        for step in [each for each in self._steps if each.output.number <= number and each.update >= update]:
            flaw = self._flaw(self._ledger.values(step.output), negative_too=step.function in ("log", "/"))
            if flaw and step.output.number in self._excused:
                excused = step, flaw
            elif flaw:
                return excused if excused and any(map(self._is_flawed, step.inputs)) else (step, flaw)
        return excused

    def _trace(self, site: Site, number: int, seen_in: str, update: int | None = None) -> None:
        update = self._watcher.steps + 1 if update is None else update
        growth = next((pair for pair in self._losses.values() if pair[1] > _GROWN * max(pair[0], 1e-3)), None)
        if growth:
            self._report(
                "diverged", site, None, step=update, first=_rounded(growth[0]), last=_rounded(growth[1])
            )
            return
        if self._blame_gradient(update):
            return
        first = self._first(number, max(0, update - len(self._losses) - 1))
        if first:
            self._blame_step(*first, update if self._watcher.steps else 0)
        else:
            self._report("not-finite", site, None, origin="unknown", seen_in=seen_in, step=update)

    def _blame_step(self, step: _Step, flaw: str, update: int) -> None:
        inputs = [self._ledger.values(each) for each in step.inputs]
        known = [each for each in inputs if each is not None and each.size]
        given = next(filter(None, (self._flaw(each, self._has_weights(step)) for each in known)), "")
        figures: dict[str, Any] = {"function": step.function, "flaw": given or flaw, "step": update}
        site, origin = step.site, "made"
        if given:
            origin = "given"
            bad = next(held for held, each in zip(step.inputs, inputs) if self._flaw(each, True))
            for outer in self._steps:
                is_model = outer.call and not (outer.call.parent or outer.function)
                if is_model and any(map(self._is_flawed, outer.inputs)):
                    origin, site = "data", outer.site
                    break
            values = self._ledger.values(bad)
            figures.update(count=int((~self._np.isfinite(values)).sum()), shape=list(values.shape))
        elif self._has_weights(step) and not self._watcher.steps and self._bad_weight(step.call):
            origin, figures["weight"] = "weights", self._bad_weight(step.call)
        elif known:
            operand = known[-1 if step.function == "/" else 0]
            figures.update(
                low=_rounded(operand.min()), high=_rounded(operand.max()), dtype=str(operand.dtype)
            )
        self._report("not-finite", site, step.call, origin=origin, **figures)

    def _bad_weight(self, call: Call | None) -> str:
        weights = self._watcher.weights_of(call.layer) if call else {}
        read = self._ledger.values
        return next(
            (name for name, var in weights.items() if self._flaw(read(Held(var, number_of(var))))), ""
        )

    def _blame_gradient(self, before: int) -> bool:
        """Of a step whose loss was still finite."""
        for update, site, targets, gradients in self._gradients:
            pairs = zip(targets, gradients) if update < before else ()
            bad = [target for target, each in pairs if self._flaw(self._ledger.values(each), True)]
            if bad:
                self._blame_slope(update, site, bad[-1])
                return True
        return False

    def _blame_slope(self, update: int, site: Site, weight: Any) -> None:
        steps = [each for each in self._steps if each.update == update - 1]
        for step in steps:
            flaw = self._flaw(self._ledger.values(step.output), step.function in ("log", "/"))
            if flaw:
                self._blame_step(step, flaw, update)
                return
        for step in steps:
            values = self._ledger.values(step.inputs[0]) if step.function in _STEEP and step.inputs else None
            edge = 1 if step.function.startswith("a") else 0
            if values is not None and (abs(values) == edge).any():
                self._report("steep", step.site, step.call, function=step.function, step=update, edge=edge)
                return
        self._report("gradient", site, self._owner(weight), step=update)

    def _blame_weights(self) -> None:
        for _, site, targets, _ in list(self._gradients)[-1:]:
            for var in targets:
                if is_computed(var) and self._flaw(self._ledger.values(Held(var, number_of(var))), True):
                    self._report("gradient", site, self._owner(var), step=self._watcher.steps)
                    return

    def _owner(self, weight: Any) -> Call | None:
        for model in list(self._models.values()):
            for _, layer, _ in self._watcher.layers_in(model):
                if any(each is weight for each in vars(layer).values()):
                    return Call(layer, Call(model, None, NOWHERE), NOWHERE)
        return None

    def _report(self, kind: str, site: Site, call: Call | None, **figures: Any) -> None:
        if not (self._found or any(each in _EARLIER for each, _ in self._watcher.reported)):
            self._watcher.report(kind, site, call, **figures)
        self._found = True
        self._steps.clear()
        self._gradients.clear()


def _rounded(value: Any) -> float:
    return float(f"{float(value):.3g}")


def install(watcher: Watcher) -> None:
    finite = Finite(watcher)
    for name in _FUNCTIONS:
        watcher.after_both(name, partial(finite.computed, name), is_direct)
    for name, operator in _OPERATORS.items():
        watcher.after(watcher.Var, name, partial(finite.computed, operator), is_direct)
    for name in _LOSSES:
        watcher.after(watcher.jittor.nn, name, partial(finite.computed, name), is_direct)
    watcher.after(watcher.Var, "softmax", partial(finite.computed, "softmax"), is_direct)
    watcher.after_layer(finite.layer)
    watcher.on_read.append(finite.read)
    watcher.on_gradient.append(finite.differentiated)
    watcher.on_exit.append(finite.exiting)
