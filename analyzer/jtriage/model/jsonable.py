"""Turns model values into plain JSON data."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from math import isfinite
from typing import Any

#: Field metadata: the field passes between stages but is no part of the published report.
INTERNAL = {"internal": True}
_PLAIN = (str, int, bool, type(None))


def jsonable(value: Any) -> Any:
    kind: type = type(value)
    if kind in _PLAIN:
        return value
    if (names := _published(kind)) is not None:
        return {name: jsonable(getattr(value, name)) for name in names}
    if isinstance(value, float):
        return value if isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: jsonable(item) for key, item in value.items()}
    return [item if type(item) is str else jsonable(item) for item in value]


@cache
def _published(kind: type) -> tuple[str, ...] | None:
    """The field names of a dataclass or a named tuple."""
    if is_dataclass(kind):
        return tuple(field.name for field in fields(kind) if "internal" not in field.metadata)
    return getattr(kind, "_fields", None)
