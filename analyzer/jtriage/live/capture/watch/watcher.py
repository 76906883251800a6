"""Wraps Jittor's functions, and tells the checks of layers, gradients and forced Vars."""

from __future__ import annotations

import atexit
import os
import sys
from functools import partial, update_wrapper
from threading import get_ident
from types import BuiltinFunctionType, FrameType
from typing import Any, Callable, Iterator, Tuple

from ..frames import is_ours, is_users
from .ledger import Ledger, is_computed, number_of

#: A file and a line of the user's.
Site = Tuple[str, int]
Notice = Callable[..., None]
Filter = Callable[[Any], Any]
NOWHERE = ("", 0)
_DENSE, _SPARSE = 4, 128
_UNSIGNED = {"uint8": 0xFF, "uint16": 0xFFFF, "uint32": 0xFFFFFFFF}


def is_direct(_: Any) -> bool:
    """A filter: whether the user's own code made the call."""
    caller = sys._getframe(1).f_back
    return caller is not None and is_users(caller.f_code.co_filename)


def _without_stray_bits(item: Any) -> Any:
    """Jittor's `item` fills up an unsigned number with what lies on the stack, which a wrapper changes."""

    def read(var: Any) -> Any:
        value = item(var)
        return value & _UNSIGNED.get(str(var.dtype), -1) if type(value) is int else value

    return read


class Call:
    """Of a layer."""

    __slots__ = ("layer", "parent", "root", "site")

    def __init__(self, layer: Any, parent: Call | None, site: Site) -> None:
        self.layer, self.parent, self.site = layer, parent, site
        self.root: Any = parent.root if parent else layer


class _Unbound(partial):  # type: ignore[type-arg]
    """Like the built-in function that it stands for, it is no method in a class, and is pickled by name."""

    __name__: str

    def __get__(self, *_: Any) -> Any:
        return self

    def __reduce__(self) -> str:
        return self.__name__


class Watcher:
    def __init__(self, jittor: Any, report: Callable[..., None]) -> None:
        self.jittor, self.Var = jittor, jittor.Var
        self.ledger = Ledger(jittor)
        self.call: Call | None = None
        self.steps = 0  # the times that gradients were asked for
        self.reported: set[tuple[str, Site]] = set()
        #: The loss, the Vars that it is differentiated by, and their gradients.
        self.on_gradient: list[Notice] = []
        #: The Var that the program read, and what it got.
        self.on_read: list[Notice] = []
        self.on_exit: list[Notice] = []
        self._on_layer: list[tuple[Notice, tuple[type, ...]]] = []
        self._notices: dict[tuple[Any, str], list[tuple[Notice, Filter | None]]] = {}
        self._report = report
        self._counts: dict[Any, int] = {}
        #: The thread that is watched; None while a check or the graph runs.
        self._thread: int | None = get_ident()
        self._follow_layers()
        self._follow_forcing()
        self.after(jittor, "grad", self._differentiated)
        atexit.register(self._exiting)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: setattr(self, "_thread", None))

    def report(self, kind: str, site: Site, call: Call | None = None, **figures: Any) -> None:
        if site == NOWHERE or (kind, site) in self.reported:
            return
        self.reported.add((kind, site))
        figures.update(file=site[0], line=site[1], path=call and self.path_of(call.layer, call.root))
        self._report(kind, figures, call and call.layer)

    def is_due(self, key: Any) -> bool:
        """For what is too dear to check every time: the first few times, then less and less often."""
        self._counts[key] = count = self._counts.get(key, 0) + 1
        return count <= _DENSE or not count & (count - 1) or not count % _SPARSE

    def site(self) -> Site:
        frame: FrameType | None = sys._getframe(1)
        while frame and not is_users(frame.f_code.co_filename):
            frame = frame.f_back
        return (frame.f_code.co_filename, frame.f_lineno) if frame else NOWHERE

    def callers(self) -> list[str]:
        """The library functions between the user's line and the wrapped one, innermost first."""
        names = []
        frame: FrameType | None = sys._getframe(1)
        while frame and not is_users(frame.f_code.co_filename):
            if not is_ours(frame.f_code.co_filename):
                names.append(frame.f_code.co_name)
            frame = frame.f_back
        return names

    def weights_of(self, layer: Any) -> dict[str, Any]:
        """Its own, without its children's. `parameters()` would rename them."""
        return {name: each for name, each in vars(layer).items() if type(each) is self.Var and name[0] != "_"}

    def layers_in(self, root: Any) -> Iterator[tuple[str, Any, str]]:
        """Each with its path, and the path of the plain container that hides it from Jittor, if any."""
        module, sequential = self.jittor.Module, self.jittor.nn.Sequential
        seen: set[int] = set()
        # What Jittor can see comes first, since a layer may also be kept in a list for convenience.
        visible = [("", root, "")]
        hidden: list[tuple[str, Any, str]] = []
        while visible or hidden:
            path, value, container = visible.pop(0) if visible else hidden.pop(0)
            if id(value) in seen:
                continue
            seen.add(id(value))
            if isinstance(value, module):
                yield path, value, container
                members = dict(vars(value))
                if isinstance(value, sequential):
                    members = {**members.pop("layers", {}), **members}
            else:
                members = dict(value) if isinstance(value, dict) else dict(enumerate(value[:256]))
                container = container or path
            for name, each in members.items():
                if isinstance(each, module) or type(each) in (list, tuple) or isinstance(each, dict):
                    is_seen = isinstance(each, module) and not container
                    (visible if is_seen else hidden).append((f"{path}.{name}".lstrip("."), each, container))

    def path_of(self, layer: Any, root: Any) -> str:
        return next((path for path, each, _ in self.layers_in(root) if each is layer), "")

    def tell(self, notice: Notice, *args: Any, **keywords: Any) -> None:
        thread, self._thread = self._thread, None
        try:
            notice(*args, **keywords)
        except Exception:
            pass
        finally:
            self._thread = thread

    def after(self, owner: Any, name: str, notice: Notice, only: Filter | None = None) -> None:
        """`notice` is given the result, then the arguments. `only` picks calls by theirs, and is quick."""
        notices = self._notices.setdefault((owner, name), [])
        notices.append((notice, only))
        original: Any = getattr(owner, name, None)

        def watched(*args: Any, **keywords: Any) -> Any:
            result = original(*args, **keywords)
            for notice, only in notices:
                if (only is None or only(args)) and self._thread == get_ident():
                    self.tell(notice, result, *args, **keywords)
            return result

        if original is not None and len(notices) == 1:
            self._replace(owner, name, original, watched)

    def after_both(self, name: str, notice: Notice, only: Filter | None = None) -> None:
        """`jt.name(x)` and `x.name()`."""
        self.after(self.jittor, name, notice, only)
        self.after(self.Var, name, notice, only)

    def after_operator(self, name: str, notice: Notice) -> None:
        """Only where the user's code has a Var on each side. An optimizer runs many of these.

        It looks at its caller, so nothing may wrap the operator later.
        """
        original, var, caller = getattr(self.Var, name), self.Var, sys._getframe

        def operator(left: Any, right: Any) -> Any:
            result = original(left, right)
            if type(right) is var and is_users(caller(1).f_code.co_filename) and self._thread == get_ident():
                self.tell(notice, result, left, right)
            return result

        self._replace(self.Var, name, original, operator)

    def after_layer(self, notice: Notice, *classes: type) -> None:
        """`notice` is given the call, its arguments and its output. With no classes, of every layer."""
        self._on_layer.append((notice, classes or (object,)))

    def _replace(self, owner: Any, name: str, original: Any, watched: Any) -> None:
        is_builtin = isinstance(original, (BuiltinFunctionType, _Unbound))
        made = update_wrapper(_Unbound(watched) if is_builtin else watched, original, updated=())
        if is_builtin:
            made.__module__ = owner.__name__
        setattr(owner, name, made)

    def _follow_layers(self) -> None:
        original, sequential = self.jittor.Module.__call__, self.jittor.nn.Sequential

        def called(*args: Any, **keywords: Any) -> Any:
            thread, parent = self._thread, self.call
            if thread != get_ident():
                return original(*args, **keywords)
            layer = args[0]
            site = parent.site if parent and type(parent.layer) is sequential else self.site()
            self.call = call = Call(layer, parent, site)
            try:
                output = original(*args, **keywords)
            finally:
                self.call = parent
            self._thread, args, cls = None, args[1:], type(layer)
            try:
                for notice, classes in self._on_layer:
                    if issubclass(cls, classes):
                        try:
                            notice(call, args, output)
                        except Exception:
                            continue
            finally:
                self._thread = thread
            return output

        self._replace(self.jittor.Module, "__call__", original, called)

    def _tell_all(self, notices: list[Notice], *args: Any) -> None:
        for notice in notices:
            try:
                notice(*args)
            except Exception:
                continue

    def _differentiated(self, gradients: Any, loss: Any, targets: Any, *_: Any, **__: Any) -> None:
        self.steps += 1
        if type(targets) is self.Var:
            targets, gradients = [targets], [gradients]
        self._tell_all(self.on_gradient, loss, targets, gradients)

    def _follow_forcing(self) -> None:
        jittor, var = self.jittor, self.Var
        self._replace(var, "item", var.item, self._forcing(_without_stray_bits(var.item), reads=True))
        for owner, name in [(var, "numpy"), (var, "fetch_sync")]:
            self._replace(owner, name, getattr(owner, name), self._forcing(getattr(owner, name), reads=True))
        for owner, name in [(var, "sync"), (jittor, "sync"), (jittor, "fetch_sync"), (jittor, "sync_all")]:
            self._replace(owner, name, getattr(owner, name), self._forcing(getattr(owner, name), reads=False))
        data = vars(var)["data"]
        var.data = property(self._forcing(data.__get__, reads=True), data.__set__, doc=data.__doc__)

    def _forcing(self, original: Any, reads: bool) -> Any:
        def forcing(*args: Any, **keywords: Any) -> Any:
            thread = self._thread
            if thread != get_ident():
                return original(*args, **keywords)
            number, self._thread = 0, None
            try:
                try:
                    number = self._about_to_force(args, keywords)
                except Exception:
                    pass
                result = original(*args, **keywords)
                if number:
                    self.ledger.reach(number)
                if reads:
                    self._tell_all(self.on_read, args[0], result)
                return result
            finally:
                self._thread = thread

        return forcing

    def _about_to_force(self, args: Any, keywords: dict[str, Any]) -> int:
        """The number up to which the graph will have run, or 0."""
        if not args or isinstance(args[0], int):  # `sync_all`
            self.ledger.let_go_of_dropped()
            return number_of(self.jittor.array(0))
        forced = [args[0]] if type(args[0]) is self.Var else args[0]
        numbers = [number_of(each) for each in forced if not is_computed(each)]
        if not numbers or not keywords.get("weak_sync", args[2] if len(args) > 2 else True):
            return 0
        self.ledger.let_go_of_dropped()
        return max(numbers)

    def _exiting(self) -> None:
        # After an error of Jittor's, the graph may not be fit to run.
        if self._thread is not None and not isinstance(getattr(sys, "last_value", None), RuntimeError):
            self.tell(self._tell_all, self.on_exit)
