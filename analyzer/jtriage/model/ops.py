"""An operation as rebuilt from a log, and what the engine made of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from jtriage.model.jsonable import INTERNAL


class Operand(NamedTuple):
    dtype: str
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Op:
    name: str
    inputs: tuple[Operand, ...]
    attrs: Mapping[str, Any] = field(default_factory=dict)  # JSON values only
    #: Names of whatever the log did not give.
    assumed: tuple[str, ...] = field(default=(), metadata=INTERNAL)
    #: The outputs as the log shows them, where it does.
    outputs: tuple[Operand, ...] = field(default=(), metadata=INTERNAL)
