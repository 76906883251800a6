"""Reads values without changing what the program computes.

Jittor draws random numbers as it runs a graph, so forcing a Var early, or keeping one alive that the
program has dropped, would change them. A check therefore waits until the program has itself forced a later
Var, which runs everything before it, and Vars that only a check needs are let go first.
"""

from __future__ import annotations

import sys
from collections import deque
from typing import Any, Callable

_MOST_WAITING = 4096


def number_of(var: Any) -> int:
    """Vars are numbered as they are made. Older releases tell this, and the next, only in a text."""
    try:
        return var.id  # type: ignore[no-any-return]
    except AttributeError:
        text = var.debug_msg()
        return int(text[4 : text.index(":")])


def is_computed(var: Any) -> bool:
    try:
        return var.location() != "none"  # type: ignore[no-any-return]
    except AttributeError:
        return ":s1" in var.debug_msg()


def shape_of(var: Any) -> list[int]:
    shape = var.uncertain_shape
    return [shape[axis] for axis in range(len(shape))]


class Held:
    """A Var as it was when seen. `var` is None once it has been let go."""

    __slots__ = ("number", "var")

    def __init__(self, var: Any, number: int) -> None:
        self.var, self.number = var, number

    def unchanged(self) -> Any:
        """None if the program has since assigned to the Var in place."""
        return self.var if self.var is not None and number_of(self.var) == self.number else None


class Ledger:
    def __init__(self, jittor: Any) -> None:
        #: Every Var up to this number can be read.
        self.reached = 0
        self._numpy = jittor.Var.numpy
        self._ahead: dict[int, Held] = {}
        self._waiting: deque[tuple[int, Callable[[], None]]] = deque(maxlen=_MOST_WAITING)

    def hold(self, var: Any) -> Held:
        number = number_of(var)
        held = self._ahead.get(number)
        if held is None or held.var is None:
            held = Held(var, number)
            if number > self.reached:
                self._ahead[number] = held
                if len(self._ahead) > _MOST_WAITING:
                    self._ahead.pop(next(iter(self._ahead))).var = None
        return held

    def values(self, held: Held | None) -> Any:
        """As a NumPy array, or None if they are gone or may not be read yet."""
        var = held and held.unchanged()
        if held is None or var is None or not (held.number <= self.reached or is_computed(var)):
            return None
        return self._numpy(var)

    def when_reached(self, number: int, check: Callable[[], None]) -> None:
        self._waiting.append((number, check))

    def with_values(self, var: Any, check: Callable[[Any], None]) -> None:
        if is_computed(var):
            check(self._numpy(var))
            return
        held = self.hold(var)

        def read() -> None:
            values = self.values(held)
            if values is not None:
                check(values)

        self.when_reached(held.number, read)

    def let_go_of_dropped(self) -> None:
        """The latest first, since letting one go leaves its inputs unused."""
        for number in sorted(self._ahead, reverse=True):
            held = self._ahead[number]
            if sys.getrefcount(held.var) == 2 and ":o0:s0" in held.var.debug_msg():
                held.var = None
                del self._ahead[number]

    def reach(self, number: int) -> None:
        self.reached = reached = max(self.reached, number)
        self._ahead = {each: held for each, held in self._ahead.items() if each > reached}
        due = [check for each, check in self._waiting if each <= reached]
        if due:
            self._waiting = deque((each for each in self._waiting if each[0] > reached), _MOST_WAITING)
        for check in due:
            try:
                check()
            except Exception:
                continue
