"""A parser for what stands between the brackets of `x[...]`, such as `0, 1:5:2, None, ..., [1,2], @1`."""

import re
from typing import Literal, NamedTuple

from msgspec import Struct

MAX_LENGTH = 2000
_INTEGER = r"-?[0-9]{1,19}"


class Span(NamedTuple):
    start: int | None
    stop: int | None
    step: int | None

    def __str__(self) -> str:
        return ":".join("" if bound is None else str(bound) for bound in self).removesuffix(":")


class Listed(Struct, frozen=True):
    positions: tuple[int, ...]

    def __str__(self) -> str:
        return str(list(self.positions))


class Indexer(Struct, frozen=True):
    """One of the op's inputs, used as an index."""

    input: int

    def __str__(self) -> str:
        return f"@{self.input}"


Subscript = int | Span | Listed | Indexer | Literal["..."] | None


def parse(text: str) -> tuple[Subscript, ...]:
    """Raises ValueError for anything else."""
    if len(text) > MAX_LENGTH:
        raise ValueError("too long")
    items = re.split(r",(?![^\[\]]*\])", text.strip().removesuffix(","))
    return tuple(_subscript(item.strip()) for item in items)


def unparse(subscripts: tuple[Subscript, ...]) -> str:
    return ", ".join(map(str, subscripts))


def _subscript(text: str) -> Subscript:
    if text == "None":
        return None
    if text == "...":
        return "..."
    if text.startswith("@"):
        return Indexer(_integer(text[1:]))
    if text.startswith("[") and text.endswith("]"):
        return Listed(tuple(_integer(item) for item in text[1:-1].removesuffix(",").split(",")))
    if text.count(":") in (1, 2):
        start, stop, step, *_ = (
            _integer(bound) if bound.strip() else None for bound in f"{text}:".split(":")
        )
        return Span(start, stop, step)
    return _integer(text)


def _integer(text: str) -> int:
    if not re.fullmatch(_INTEGER, text.strip()) or abs(int(text)) >= 2**63:
        raise ValueError("not an integer")
    return int(text)
