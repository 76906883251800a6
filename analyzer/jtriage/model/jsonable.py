"""Turns model values into plain JSON data."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from math import isfinite
from typing import Any

#: Field metadata: the field passes between stages but is no part of the published report.
INTERNAL = {"internal": True}


def jsonable(value: Any) -> Any:
    if isinstance(value, float):
        return value if isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if is_dataclass(value):
        return {
            f.name: jsonable(getattr(value, f.name)) for f in fields(value) if "internal" not in f.metadata
        }
    if isinstance(value, Mapping):
        return {key: jsonable(item) for key, item in value.items()}
    if hasattr(value, "_asdict"):
        return jsonable(value._asdict())
    return [jsonable(item) for item in value]
