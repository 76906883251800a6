"""Indices outside their axis, and labels outside the classes. Jittor checks neither."""

from __future__ import annotations

import sys
from typing import Any, Callable

from ..frames import is_users
from .ledger import number_of, shape_of
from .watcher import Site, Watcher

#: Jittor's functions that pass on the user's own indices. Others index past the end on purpose.
_PASSING = frozenset(("getitem", "setitem", "gather", "scatter", "scatter_", "index_select", "embedding"))
#: What segmentation data marks unlabelled pixels with.
_VOID = 255
#: Python finds the bounds of so many sooner than NumPy starts.
_FEW = 128
_REMEMBERED = 64


def _bounds(values: Any) -> tuple[int, int]:
    if values.size > _FEW:
        return int(values.min()), int(values.max())
    few = values.ravel().tolist()
    return int(min(few)), int(max(few))


class Indices:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._array = watcher.jittor.np.ndarray
        #: Where the latest arrays of whole numbers were made, by their numbers.
        self._fresh: dict[int, Site] = {}
        self._lowest: dict[Site, int] = {}
        self._labels: dict[Site, tuple[set[int], Any]] = {}
        #: The losses of two classes that were given only 0 and 255; None once they got anything else.
        self._masks: dict[Site, tuple[Any, list[Any]] | None] = {}

    def made(self, var: Any, data: Any = None, *_: Any, **__: Any) -> None:
        if isinstance(data, (self._array, list)) and not var.dtype.is_float():
            self._fresh[number_of(var)] = self._item_method() or self._watcher.site()
            if len(self._fresh) > _REMEMBERED:
                del self._fresh[next(iter(self._fresh))]

    def _item_method(self) -> Site | None:
        """The first line of `__getitem__`, if one of Jittor's Datasets is making a batch."""
        frame: Any = sys._getframe(1)
        while frame and not is_users(frame.f_code.co_filename):
            if frame.f_code.co_name == "to_jittor":
                code = getattr(getattr(type(frame.f_locals["self"]), "__getitem__", None), "__code__", None)
                if code and is_users(code.co_filename):
                    return code.co_filename, code.co_firstlineno
            frame = frame.f_back
        return None

    def _with_values(self, index: Any, site: Site, check: Callable[[Any], None]) -> None:
        if type(index) is not self._watcher.Var:
            check(self._watcher.jittor.np.asarray(index))
            return
        # An index far outside crashes the process. An array that was just made depends on nothing.
        if number_of(index) in self._fresh and self._watcher.is_due(("fresh", site)):
            index.sync(False, False)
        self._watcher.ledger.with_values(index, check)

    def has_indices(self, args: Any) -> bool:
        kinds = (self._watcher.Var, self._array, list)
        slices = args[1] if len(args) > 1 else None
        return type(slices) in kinds or (
            type(slices) is tuple and any(type(each) in kinds for each in slices)
        )

    def indexed(self, _: Any, var: Any, slices: Any, *__: Any, **___: Any) -> None:
        watcher = self._watcher
        call, table = watcher.call, watcher.jittor.nn.Embedding
        in_table = call is not None and type(call.layer) is table
        callers = [] if in_table else watcher.callers()
        in_table = in_table or ("execute" in callers and call is not None and isinstance(call.layer, table))
        if not (in_table or _PASSING.issuperset(callers)):
            return
        shape = shape_of(var)
        parts = [each for each in (slices if type(slices) is tuple else (slices,)) if each is not None]
        for place, index in enumerate(parts):
            if type(index) in (watcher.Var, self._array, list):
                from_end = any(each is Ellipsis for each in parts[:place])
                axis = len(shape) - len(parts) + place if from_end else place
                self._check(index, shape, axis, in_table or "embedding" in callers, in_table)

    def _check(self, index: Any, shape: list[int], axis: int, is_table: bool, in_layer: bool) -> None:
        watcher, size = self._watcher, shape[axis]
        site, call = watcher.site(), watcher.call if in_layer else None
        padding = vars(call.layer).get("padding_idx") if call else None
        lowest = 0 if is_table and padding not in (-1, size - 1) else -size

        def check(values: Any) -> None:
            if values.size and values.dtype.kind in "iu" and size >= 0:
                low, high = _bounds(values)
                low = self._lowest[site] = min(low, self._lowest.get(site, low))
                if high >= size or low < lowest:
                    kind = "embedding-index" if is_table else "index"
                    watcher.report(kind, site, call, low=low, high=high, size=size, axis=axis, shape=shape)

        self._with_values(index, site, check)

    def cross_entropy(
        self,
        _: Any,
        output: Any,
        target: Any,
        weight: Any = None,
        ignore_index: Any = None,
        *__: Any,
        **___: Any,
    ) -> None:
        self._labelled("cross_entropy_loss", target, shape_of(output)[1], ignore_index, drops=weight is None)

    def nll(
        self,
        _: Any,
        output: Any,
        target: Any,
        weight: Any = None,
        ignore_index: Any = -100,
        *__: Any,
        **___: Any,
    ) -> None:
        # It looks every label up, even the one to ignore.
        self._labelled("nll_loss", target, shape_of(output)[-1], None, drops=False)

    def one_hot(self, _: Any, x: Any, num_classes: int = -1) -> None:
        if num_classes > 0:
            self._labelled("one_hot", x, int(num_classes), None, drops=True)

    def _labelled(self, function: str, labels: Any, classes: int, ignored: Any, drops: bool) -> None:
        """`drops` if the function leaves out what is no class, so that padding needs no `ignore_index`."""
        watcher = self._watcher
        site, call = watcher.site(), watcher.call
        call = call if call and call.site == site else None
        made = list(self._fresh.get(number_of(labels), ()))

        def check(values: Any) -> None:
            if classes == 2 and function != "one_hot" and values.ndim == 1:
                self._labels.setdefault(site, (set(), call))[0].update(values[:4096].tolist())
            if classes == 2 and drops and ignored is None and self._masks.get(site, True):
                is_mask = not ((values != 0) & (values != _VOID)).any()
                if not is_mask or values.any():
                    self._masks[site] = (call, made) if is_mask else None
            if ignored is not None:
                values = values[values != ignored]
            if not values.size:
                return
            low, high = _bounds(values)
            if drops and (low < 0 or high == _VOID >= classes):
                values = values[(values >= 0) & (values != _VOID)]
                low, high = _bounds(values) if values.size else (classes - 1, 0)
            low = self._lowest[site] = min(low, self._lowest.get(site, low))
            if high >= classes or low < 0:
                figures = {"low": low, "high": high, "classes": classes, "drops": drops, "made": made}
                watcher.report("label", site, call, function=function, **figures)

        if ignored is not None and ignored < 0:
            self._labels.setdefault(site, ({0}, call))
        watcher.ledger.with_values(labels, check)

    def exiting(self) -> None:
        for site, (seen, call) in self._labels.items():
            if seen == {-1, 1}:
                self._watcher.report("signed-labels", site, call)
        for site, mask in self._masks.items():
            if mask:
                self._watcher.report("picture-labels", site, mask[0], made=mask[1])


def install(watcher: Watcher) -> None:
    indices, nn = Indices(watcher), watcher.jittor.nn
    watcher.after(
        watcher.jittor, "array", indices.made, lambda args: args and type(args[0]) not in (int, float)
    )
    watcher.after(watcher.Var, "getitem", indices.indexed, indices.has_indices)
    watcher.after(watcher.Var, "setitem", indices.indexed, indices.has_indices)
    watcher.after(nn, "cross_entropy_loss", indices.cross_entropy)
    watcher.after(nn, "nll_loss", indices.nll)
    watcher.after(nn, "one_hot", indices.one_hot)
    watcher.on_exit.append(indices.exiting)
