"""An op's attrs: how each is read from JSON, written in a script, and cut for a smaller case."""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from jtriage.engine import dtypes

MAX_ITEMS = 4096
REQUIRED = object()


def _literal(value: object) -> str:
    if isinstance(value, float) and math.isinf(value):
        return f"float('{value}')"
    return repr(list(value) if isinstance(value, tuple) else value)


class Attr(NamedTuple):
    name: str
    #: Checks a JSON value, or raises ValueError.
    read: Callable[[object], Hashable]
    default: object = REQUIRED
    #: Another name that callers may use.
    alias: str = ""
    #: The checked value as Python source.
    spell: Callable[[Any], str] = _literal
    #: For an attr that grows with the inputs: its value once their sizes are cut to a cap.
    cut: Callable[[Any, int], object] | None = None


def _capped(share: int = 1, least: int = 1, spare: int = 0) -> Callable[[tuple[int, ...], int], object]:
    """Keeps sizes `spare` under one `share` of the cap."""
    return lambda sizes, cap: tuple(min(size, max(cap // share - spare, least)) for size in sizes)


def integer(value: object) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or abs(value) >= 2**63:
        raise ValueError("not a 64-bit integer")
    return value


def integers(value: object) -> tuple[int, ...]:
    """A list of integers, or one."""
    if not isinstance(value, list | tuple):
        return (integer(value),)
    if len(value) > MAX_ITEMS:
        raise ValueError("too long")
    return tuple(map(integer, value))


#: The window shrinks faster than the image, so that it still fits.
_WINDOW_CUTS = {
    "input_size": _capped(),
    "output_size": _capped(),
    "kernel_size": _capped(2),
    "stride": _capped(4),
    "dilation": _capped(4),
    "padding": _capped(4, least=0),
    "output_padding": _capped(4, least=0, spare=1),
}


def per_axis(name: str, count: int, default: object = REQUIRED) -> Attr:
    """An attr of a moving window: one integer for each of `count` axes, or one for them all."""

    def read(value: object) -> tuple[int, ...]:
        sizes = integers(value)
        if len(sizes) not in (1, count):
            raise ValueError("not one for each axis")
        return sizes * (count // len(sizes))

    def spell(sizes: tuple[int, ...] | None) -> str:
        """Jittor tells a tuple from a list, and a padding of 0 from (0, 0)."""
        return repr(sizes[0] if sizes and len(set(sizes)) == 1 else sizes)

    on_each = (default,) * count if isinstance(default, int) else default
    return Attr(name, read, on_each, spell=spell, cut=_WINDOW_CUTS[name])


SHAPE = Attr("shape", integers, cut=_capped())


def number(value: object) -> float:
    if isinstance(value, float) and not math.isnan(value):
        return value
    return float(integer(value))


class Scalar(NamedTuple):
    """A number that Jittor makes a Var of, so that 1 and 1.0 differ."""

    value: float
    is_float: bool


def scalar(name: str, absent: int | None = None) -> Attr:
    """Optional. A script gives `absent` in its place."""

    def read(value: object) -> Scalar:
        return Scalar(number(value), True) if isinstance(value, float) else Scalar(integer(value), False)

    def cut(given: Scalar, cap: int) -> float:
        return max(-cap, min(given.value, cap))

    return Attr(name, read, None, spell=lambda given: _literal(given.value if given else absent), cut=cut)


def flag(value: object) -> bool:
    if value not in (True, False):
        raise ValueError("not a boolean")
    return bool(value)


def one_of(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        return choices[choices.index(text(value))]

    return read


def dtype(value: object) -> str:
    name = text(value)
    return one_of(*dtypes.BITS, *dtypes.FOREIGN)(dtypes.ALIASES.get(name, name))


def text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("not text")
    return value
