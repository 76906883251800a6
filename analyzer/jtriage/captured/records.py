"""Captures as a saved log holds them. People keep those logs, so every later release reads format 1."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import DecodeError, Meta, Struct, json

from jtriage.model.capture import Capture

MOST_CAPTURES = 8
LONGEST = 1 << 16


class _Record(Struct):
    format: Literal[1]
    captures: Annotated[tuple[Capture, ...], Meta(max_length=MOST_CAPTURES)]


def to_json(captures: Sequence[Capture]) -> str:
    return json.encode(_Record(1, tuple(captures[:MOST_CAPTURES]))).decode()


def from_json(text: str) -> tuple[Capture, ...] | None:
    """None if it is cut short, altered or of a later format."""
    try:
        return json.decode(text, type=_Record).captures if len(text) <= LONGEST else None
    except (DecodeError, RecursionError, UnicodeError):
        return None
