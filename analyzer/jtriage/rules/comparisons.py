"""Tests on a number: `3`, `[2, 700]` or `">0,<1e-3"`."""

import operator
from collections.abc import Callable
from typing import Any

Comparison = tuple[Callable[[float, float], bool], float]
_SIGNS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "": operator.eq,
}


def parse_comparisons(text: str) -> list[Comparison]:
    """Raises ValueError for a malformed one."""
    comparisons: list[Comparison] = []
    for clause in map(str.strip, text.split(",")):
        sign = next(sign for sign in _SIGNS if clause.startswith(sign))
        comparisons.append((_SIGNS[sign], float(clause.removeprefix(sign))))
    return comparisons


def number_passes(value: float | tuple[int, ...] | None, wanted: Any) -> bool:
    if value is None:
        return False
    if isinstance(value, tuple):
        return any(number_passes(item, wanted) for item in value)
    if isinstance(wanted, str):
        return all(compare(value, bound) for compare, bound in parse_comparisons(wanted))
    return value in wanted if isinstance(wanted, list) else bool(value == wanted)
