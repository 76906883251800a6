"""Reading files of one JSON object a line, and checking what they hold."""

import json
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from jtriage.model.errors import InputError
from jtriage.store.rows import timestamp

Item = TypeVar("Item")
_LONGEST_FIRST_LINE = 32 * 2**20


def first_object(path: Path) -> dict[str, Any]:
    """The object on the first line, or an empty one if the file is not of this kind."""
    try:
        with path.open(encoding=_encoding(path), errors="replace") as lines:
            found = json.loads(lines.readline(_LONGEST_FIRST_LINE))
    except (OSError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def read_objects(path: Path, convert: Callable[[dict[str, Any]], Item]) -> list[Item]:
    """Every line, converted. A ValueError of `convert` becomes an error that names the line."""
    items = []
    try:
        with path.open(encoding=_encoding(path), newline="\n") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if line.strip():
                        items.append(convert(_object(line)))
                except (ValueError, OverflowError) as error:
                    raise InputError(f"line {number}: {error}; nothing was imported from it") from error
    except UnicodeError as error:
        raise InputError("not UTF-8 text; nothing was imported from it") from error
    except OSError as error:
        raise InputError(error.strerror or str(error)) from error
    return items


def field(data: Mapping[str, Any], name: str, kind: Any) -> Any:
    """A field of this type, union or Literal. A missing one counts as null."""
    value = data.get(name)
    if not (value in get_args(kind) if get_origin(kind) is Literal else isinstance(value, kind)):
        raise ValueError(f"'{name}' is missing" if value is None else f"'{name}' has a wrong value")
    if isinstance(value, int) and abs(value) >= 2**63:
        raise ValueError(f"'{name}' is too large")
    return value


def objects(data: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
    items: list[Any] = field(data, name, list | None) or []
    if not all(isinstance(item, dict) for item in items):
        raise ValueError(f"'{name}' must be a list of objects")
    return items


def link(data: Mapping[str, Any], name: str = "url") -> str | None:
    """Pages make a link of it, so it may not be a script."""
    url: str | None = field(data, name, str | None) or None
    if url and not (url.startswith(("https://", "http://")) and url.isprintable() and " " not in url):
        raise ValueError(f"'{name}' is not an http:// or https:// link")
    return url


def time(data: Mapping[str, Any], name: str) -> str | None:
    if not (text := field(data, name, str | None)):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"'{name}' is not a date such as 2024-01-17") from None
    return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))


def _object(line: str) -> dict[str, Any]:
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise ValueError("not a JSON object")
    return found


def _encoding(path: Path) -> str:
    """PowerShell's `>` writes UTF-16."""
    with path.open("rb") as file:
        return json.detect_encoding(file.read(4))
