"""Turns model values into plain JSON data."""

from collections.abc import Mapping
from functools import cache
from math import isfinite
from typing import Annotated, Any, TypeVar, get_origin, get_type_hints

_T = TypeVar("_T")
#: The type of a field that passes between stages but is no part of the published report.
Internal = Annotated[_T, "internal"]
_PLAIN = (str, int, bool, type(None))


def jsonable(value: Any) -> Any:
    kind: type = type(value)
    if kind in _PLAIN:
        return value
    if names := _published(kind):
        return {name: jsonable(getattr(value, name)) for name in names}
    if isinstance(value, float):
        return value if isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: jsonable(item) for key, item in value.items()}
    return [item if type(item) is str else jsonable(item) for item in value]


@cache
def _published(kind: type) -> tuple[str, ...]:
    """The field names of a record of any sort; none for another type."""
    hints = get_type_hints(kind, include_extras=True)
    return tuple(name for name, hint in hints.items() if get_origin(hint) is not Annotated)
