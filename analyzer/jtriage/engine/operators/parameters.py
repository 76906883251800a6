"""Fixed values for the parameters of layers that have too many to be inputs of their op."""

from math import prod

from jtriage.engine.graph import Var
from jtriage.engine.meta import binary

#: A statement of a reproducer that gives `layer` the same values.
SPELLING = (
    "for each in layer.parameters(): "
    "each.assign(((jt.index([each.numel()], 0) % 7 - 3) / 8).reshape(each.shape))"
)


def patterned(*shape: int) -> Var:
    cycle = binary("mod", Var("arange", "int32", [prod(shape)]), 7)
    return Var("reshape", "float32", shape, [binary("divide", binary("subtract", cycle, 3), 8)])
