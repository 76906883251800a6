"""Layers that take part in training, and never learn."""

from __future__ import annotations

from collections import deque
from functools import partial
from typing import Any
from weakref import WeakValueDictionary, ref

from .ledger import Held, number_of
from .watcher import NOWHERE, Call, Site, Watcher, is_direct

#: A weight that has had no gradient by then is reported, so that a long run need not end first.
_PATIENCE = 256
_MOST_LAYERS = 4096
_REBUILT = 3


class Learning:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        #: The first call of each layer that has weights to train.
        self._calls: dict[int, Call] = {}
        self._plain: WeakValueDictionary[int, Any] = WeakValueDictionary()  # the layers that have none
        self._targets: dict[int, Any] = {}
        self._moved: set[int] = set()
        self._still: dict[int, Site] = {}
        #: The lines that took a value out of the graph, each with the number of its Var.
        self._reads: deque[tuple[Site, int]] = deque(maxlen=32)
        self._cuts: dict[Site, int] = {}
        self._listed: WeakValueDictionary[int, Any] = WeakValueDictionary()  # the models saved or loaded
        self._declared: dict[int, Site] = {}  # what `nn.Parameter` gave, by its number
        self._buffers: dict[int, tuple[Site, str, Any]] = {}
        #: The first weight of an optimizer, its number then, and the backward passes since.
        self._unstepped: dict[int, tuple[Site, int, int]] = {}
        #: By optimizer: the number of its latest gradient, and its steps with new gradients and without.
        self._applied: dict[int, tuple[Site, int, int, int]] = {}

    def listed(self, _: Any, model: Any, *__: Any, **___: Any) -> None:
        self._listed[id(model)] = model

    def declared(self, var: Any, *_: Any, **__: Any) -> None:
        if not var.is_stop_grad() and len(self._declared) < _MOST_LAYERS:
            self._declared[number_of(var)] = self._watcher.site()

    def buffered(self, _: Any, layer: Any, name: str, var: Any, *__: Any, **___: Any) -> None:
        self._buffers[id(var)] = self._watcher.site(), name, ref(layer)

    def layer(self, call: Call, _: Any, output: Any) -> None:
        key, watcher = id(call.layer), self._watcher
        if key in self._calls or watcher.steps >= _PATIENCE or self._plain.get(key) is call.layer:
            return
        if len(self._calls) >= _MOST_LAYERS:
            return
        if not watcher.jittor.flags.no_grad and (
            self._trainable(call.layer) or self._hidden_weight(call.layer)
        ):
            self._calls[key] = call
        elif not watcher.jittor.flags.no_grad and not watcher.weights_of(call.layer):
            self._plain[key] = call.layer

    def _hidden_weight(self, layer: Any) -> tuple[str, Any] | None:
        """An `nn.Parameter` whose name starts with an underscore, or that is in a plain list."""
        for name, value in vars(layer).items() if self._declared else ():
            for each in value[:1] if type(value) in (list, tuple) else [value] if name[0] == "_" else ():
                if type(each) is self._watcher.Var and number_of(each) in self._declared:
                    return name, each
        return None

    def _trainable(self, layer: Any) -> list[Any]:
        weights = self._watcher.weights_of(layer).values()
        return [each for each in weights if not each.is_stop_grad() and each.dtype.is_float()]

    def read(self, var: Any, _: Any) -> None:
        if self._watcher.steps < _REBUILT and self._calls and not var.is_stop_grad():
            self._reads.append((self._watcher.site(), number_of(var)))

    def differentiated(self, loss: Any, targets: Any, gradients: Any) -> None:
        if self._watcher.steps > _PATIENCE:
            return
        watcher, site = self._watcher, self._watcher.site()
        self._targets.update((id(each), each) for each in targets)
        if len(targets) and watcher.callers() == ["backward"]:
            first = self._unstepped.get(id(targets[0]), (site, number_of(targets[0]), 0))
            self._unstepped[id(targets[0])] = (first[0], first[1], first[2] + 1)
        if watcher.steps <= _REBUILT:
            self._cuts.update(each for each in self._reads if each[1] < number_of(loss))
            self._reads.clear()
        if watcher.is_due(("learning", site)):
            pairs = zip(targets, gradients)
            held = [
                (id(each), watcher.ledger.hold(grad)) for each, grad in pairs if id(each) not in self._moved
            ]
            if held:
                check = partial(self._check, held, site)
                watcher.ledger.when_reached(max(each.number for _, each in held), check)
        if watcher.steps == _PATIENCE:
            self.conclude()
            self._calls, self._targets = {}, {}  # or a model that the program drops would stay in memory

    def stepping(self, _: Any, optimizer: Any, loss: Any = None, *__: Any, **___: Any) -> None:
        """Jittor's `zero_grad` only sets a flag, so a step with no new gradients applies the old ones."""
        if loss is not None or self._watcher.steps > _PATIENCE:
            return
        number = max(number_of(each) for group in optimizer.param_groups for each in group["grads"])
        site, last, fresh, stale = self._applied.get(id(optimizer), (NOWHERE, 0, 0, 0))
        if number == last:
            self._applied[id(optimizer)] = self._watcher.site(), number, fresh, stale + 1
        else:
            self._applied[id(optimizer)] = site, number, fresh + 1, stale

    def _check(self, gradients: list[tuple[int, Held]], site: Site) -> None:
        for key, held in gradients:
            values = self._watcher.ledger.values(held)
            if values is not None and values.any():
                self._moved.add(key)
            elif values is not None:
                self._still[key] = site

    def conclude(self) -> None:
        watcher = self._watcher
        self._conclude_of_weights()
        still = {key: site for key, site in self._still.items() if key not in self._moved}
        calls = [(call, list(map(id, self._trainable(call.layer)))) for call in self._calls.values()]
        calls = [(call, keys) for call, keys in calls if keys]
        cut = [(call, keys) for call, keys in calls if all(key in still for key in keys)]
        if cut:
            call, keys = cut[-1]
            reads = [list(site) for site in self._cuts][:8]
            figures = {"layers": len(cut), "everything": not self._moved, "reads": reads}
            watcher.report("no-gradient", still[keys[0]], call, **figures)
        used = {key for _, keys in calls for key in keys}
        left_out = [call for call, keys in calls if self._targets.keys().isdisjoint(keys)]
        stale = [self._targets[key] for key in still if key not in used]
        for call in left_out:
            if type(call.layer).__module__.startswith("jittor") and self._left_out(call, left_out, stale):
                return

    def _conclude_of_weights(self) -> None:
        watcher = self._watcher
        for key, (site, number, passes) in self._unstepped.items():
            if passes > _REBUILT and key in self._targets and number_of(self._targets[key]) == number:
                watcher.report("no-step", site, passes=passes)
        for site, _, fresh, stale in self._applied.values():
            # One step too many, after a loop that accumulates, does little harm.
            if stale > max(1, fresh):
                watcher.report("old-gradients", site, times=stale)
        for call in self._calls.values():
            name, var = self._hidden_weight(call.layer) or ("", None)
            if name and id(var) not in self._targets and self._is_tended(call.root):
                watcher.report("hidden-weight", self._declared[number_of(var)], call, weight=name)
        for key, (site, name, layer) in self._buffers.items():
            owner = self._calls.get(id(layer()))
            if owner and key in self._moved and id(vars(owner.layer).get(name)) == key:
                watcher.report("trained-buffer", site, owner, weight=name)

    def _is_tended(self, model: Any) -> bool:
        """Whether its weights are trained, saved or loaded, so that one left out is missed."""
        own = {id(var) for _, layer, _ in self._watcher.layers_in(model) for var in vars(layer).values()}
        return id(model) in self._listed or not own.isdisjoint(self._targets)

    def _left_out(self, call: Call, others: list[Call], stale: list[Any]) -> bool:
        """Training only some of a model's layers is how it is fine-tuned, so more is asked than that."""
        watcher = self._watcher
        layers = {id(layer): (layer, container) for _, layer, container in watcher.layers_in(call.root)}
        own = {id(var) for layer, _ in layers.values() for var in vars(layer).values()}
        if own.isdisjoint(self._targets) and id(call.root) not in self._listed:
            return False
        if id(call.layer) not in layers:
            if sum(each.site == call.site and each.root is call.root for each in others) < min(
                _REBUILT, watcher.steps
            ):
                return False
            is_anew = any(each.site == call.site and each.parent is not call.parent for each in others)
            if is_anew:
                watcher.report("rebuilt", call.site, call)
            return is_anew
        container = layers[id(call.layer)][1]
        if container:
            watcher.report("plain-container", call.site, call, container=container)
        elif any(id(each) not in own for each in stale):
            watcher.report("stale-optimizer", call.site, call)
        else:
            return False
        return True


def install(watcher: Watcher) -> None:
    learning = Learning(watcher)
    module = watcher.jittor.Module
    watcher.after_layer(learning.layer)
    watcher.after(watcher.jittor.nn, "Parameter", learning.declared)
    watcher.after(module, "register_buffer", learning.buffered)
    for name in ("state_dict", "load_parameters"):
        watcher.after(module, name, learning.listed)
    watcher.after(module, "parameters", learning.listed, is_direct)
    watcher.after(watcher.jittor.optim.Optimizer, "pre_step", learning.stepping)
    watcher.on_read.append(learning.read)
    watcher.on_gradient.append(learning.differentiated)
    watcher.on_exit.append(learning.conclude)
