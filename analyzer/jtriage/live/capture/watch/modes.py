"""Training in the mode for evaluation, and the reverse."""

from __future__ import annotations

import re
import sys
from typing import Any
from weakref import WeakValueDictionary

from ..frames import is_users, stack
from .ledger import number_of
from .watcher import Call, Watcher

#: A suspect is kept to the end, and with it its model.
_MOST_MODELS = 2
_EVALUATING = re.compile(r"eval|test|valid|infer|predict|accuracy", re.IGNORECASE)


class Modes:
    """Whether a mode is a mistake shows only at the end: one that the program ever switches is its choice."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        nn = watcher.jittor.nn
        self.dropouts = tuple(getattr(nn, name) for name in ("Dropout", "Dropout2d") if hasattr(nn, name))
        self.norms = tuple(getattr(nn, name) for name in ("BatchNorm", "BatchNorm1d") if hasattr(nn, name))
        self._evaluated: set[int] = set()
        self._trained: set[int] = set()
        self._restored: WeakValueDictionary[int, Any] = WeakValueDictionary()
        self._idle: dict[int, Call] = {}  # dropouts that are off, by their model
        self._learning: dict[int, Call] = {}  # those whose model is being trained
        self._inner: Call | None = None  # a layer of the open pass that is in training mode
        self._unswitched: dict[int, tuple[Call, Call]] = {}
        self._last: tuple[int, Call, Call] | None = None

    def layer(self, call: Call, _: Any, output: Any) -> None:
        if call.parent is None:
            inner, self._inner = self._inner, None
            if inner and inner is not call:
                self._passed(call, inner, output)

    def moded(self, call: Call, *_: Any) -> None:
        if isinstance(call.layer, self.dropouts) and not call.layer.p:
            return
        if call.layer.is_train:
            self._inner = self._inner or call
        elif isinstance(call.layer, self.dropouts) and id(call.root) not in self._idle:
            may_train = not (self._watcher.jittor.flags.no_grad or id(call.layer) in self._evaluated)
            if may_train and len(self._idle) < _MOST_MODELS and self._is_member(call):
                self._idle[id(call.root)] = call

    def _passed(self, root: Call, inner: Call, output: Any) -> None:
        key = id(root.layer)
        if key in self._unswitched or key in self._evaluated or not self._is_member(inner):
            return
        if len(self._unswitched) >= _MOST_MODELS:
            return
        if key in self._restored and isinstance(inner.layer, self.norms) and not self._watcher.steps:
            self._unswitched[key] = root, inner
        elif self._watcher.jittor.flags.no_grad and type(output) is self._watcher.Var:
            self._last = number_of(output), root, inner
            names = (each.f_code for each in stack(sys._getframe()) if is_users(each.f_code.co_filename))
            if _EVALUATING.search([each.co_name for each in names][-1]):
                self._unswitched[key] = root, inner

    def _is_member(self, call: Call) -> bool:
        """`nn.dropout` makes a layer for each call."""
        return call.parent is not None and (
            any(each is call.layer for each in vars(call.parent.layer).values())
            or isinstance(call.parent.layer, self._watcher.jittor.nn.Sequential)
        )

    def chosen(self, _: Any, var: Any, *__: Any, **___: Any) -> None:
        if self._last and self._last[0] == number_of(var) and len(self._unswitched) < _MOST_MODELS:
            self._unswitched.setdefault(id(self._last[1].layer), self._last[1:])

    def evaluated(self, _: Any, model: Any) -> None:
        self._evaluated.update(id(layer) for _, layer, _ in self._watcher.layers_in(model))

    def trained(self, _: Any, model: Any) -> None:
        self._trained.update(id(layer) for _, layer, _ in self._watcher.layers_in(model))

    def restored(self, _: Any, model: Any, params: Any) -> None:
        if any(key.endswith("running_mean") for key in params.keys()):  # noqa: SIM118
            self._restored[id(model)] = model

    def differentiated(self, _: Any, targets: Any, __: Any) -> None:
        watcher = self._watcher
        if not len(targets):
            watcher.report("all-frozen", watcher.site(), evaluated=bool(self._evaluated))
        for key in [key for key in self._unswitched if key in self._restored and watcher.steps == 1]:
            del self._unswitched[key]
        for key, call in self._idle.items():
            if watcher.is_due(("idle", key)) and id(call.layer) not in self._evaluated | self._trained:
                weights = {
                    id(var) for _, each, _ in watcher.layers_in(call.root) for var in vars(each).values()
                }
                if not weights.isdisjoint(map(id, targets)):
                    self._learning[key] = call

    def exiting(self) -> None:
        for call in self._learning.values():
            if id(call.layer) not in self._trained and not call.layer.is_train:
                self._watcher.report("dropout-off", _outermost(call).site, call, p=call.layer.p)
        for root, inner in self._unswitched.values():
            if id(inner.layer) not in self._evaluated and inner.layer.is_train:
                is_norm = isinstance(inner.layer, self.norms)
                # Dropout is left on to sample from a model, and is off unless the program turned it on.
                if is_norm or self._watcher.steps:
                    self._watcher.report("train-mode", root.site, inner, is_norm=is_norm)


def _outermost(call: Call) -> Call:
    while call.parent:
        call = call.parent
    return call


def install(watcher: Watcher) -> None:
    modes, module = Modes(watcher), watcher.jittor.Module
    watcher.after(module, "eval", modes.evaluated)
    watcher.after(module, "train", modes.trained)
    watcher.after(module, "load_parameters", modes.restored)
    watcher.after_both("arg_reduce", modes.chosen)
    watcher.after_layer(modes.moded, *modes.dropouts, *modes.norms)
    watcher.after_layer(modes.layer)
    watcher.on_gradient.append(modes.differentiated)
    watcher.on_exit.append(modes.exiting)
