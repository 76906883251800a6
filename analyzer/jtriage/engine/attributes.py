"""Readers that turn an op's JSON attrs into checked, hashable values, or raise ValueError."""

import math
from collections.abc import Callable, Hashable
from typing import NamedTuple

from jtriage.engine import dtypes, expressions, subscripts

MAX_ITEMS = 4096
REQUIRED = object()


class Attr(NamedTuple):
    name: str
    read: Callable[[object], Hashable]
    default: object = REQUIRED
    #: Another name that callers may use.
    alias: str = ""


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


def per_axis(count: int) -> Callable[[object], tuple[int, ...]]:
    """One integer for each of `count` axes, or one for them all."""

    def read(value: object) -> tuple[int, ...]:
        sizes = integers(value)
        if len(sizes) not in (1, count):
            raise ValueError("not one for each axis")
        return sizes * (count // len(sizes))

    return read


def number(value: object) -> float:
    if isinstance(value, float) and not math.isnan(value):
        return value
    return float(integer(value))


def flag(value: object) -> bool:
    if value not in (True, False):
        raise ValueError("not a boolean")
    return bool(value)


def one_of(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        return choices[choices.index(_text(value))]

    return read


def dtype(value: object) -> str:
    name = _text(value)
    return one_of(*dtypes.BITS, *dtypes.FOREIGN)(dtypes.ALIASES.get(name, name))


def formulas(value: object) -> tuple[expressions.Expression, ...]:
    if not isinstance(value, list | tuple) or len(value) > 32:
        raise ValueError("not a short list")
    return tuple(expressions.parse(_text(item)) for item in value)


def index(value: object) -> str:
    """The subscripts, spelled afresh from what was parsed."""
    return subscripts.unparse(subscripts.parse(value if isinstance(value, str) else str(integer(value))))


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("not text")
    return value
