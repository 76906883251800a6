"""The result of one call on the engine."""

from typing import NamedTuple

from jtriage.engine.outcome import Outcome
from jtriage.model.ops import Op


class Source(NamedTuple):
    """Where in a call an input of its op stands."""

    #: A position, with a method's receiver at 0, or a keyword.
    argument: int | str
    #: The place within that argument, where it is a list of Vars or a tuple of subscripts.
    item: int | None = None


class Applied(NamedTuple):
    op: Op
    #: "unsupported" where the engine cannot tell, as for a size that depends on values.
    outcome: Outcome
    #: What the call returns where it ran: an `Operand`, or lists and tuples of them, nested as in Jittor.
    #: None for the number that `item` gives.
    value: object = None
    #: One for each of the op's inputs; None for one that is no argument, such as a layer's weight.
    sources: tuple[Source | None, ...] = ()
    #: The first argument itself becomes `value`.
    in_place: bool = False
