"""The result of one call on the engine."""

from typing import NamedTuple

from jtriage.engine.outcome import Outcome
from jtriage.model.ops import Op


class Applied(NamedTuple):
    op: Op
    outcome: Outcome
    #: What the call returns where it ran: an `Operand`, or lists and tuples of them, nested as in Jittor.
    value: object = None
