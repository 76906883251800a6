"""What evaluating a graph would cost, worked out before anything is allocated."""

from collections.abc import Iterable, Sequence
from math import prod

from jtriage.engine.dtypes import TRANSCENDENTAL
from jtriage.engine.expressions import Expression
from jtriage.engine.graph import Shape, Var, in_order

#: A step is one pass over one element, and keeps at most 8 bytes. So this is under 256 MB and about 0.5 s.
MAX_STEPS = 32_000_000

_PASSES = {"input": 3, "broadcast": 0, "constant": 0, "unary": 3, "binary": 3, "ternary": 3}
_SLOW_OPS = {**dict.fromkeys((*TRANSCENDENTAL, "pow", "mod", "floor_divide"), 6), "erf": 16}
_SUMMARY_PASSES = 3


def fits(outputs: Sequence[Var]) -> bool:
    summaries = sum(_SUMMARY_PASSES * _extent(output.shape) for output in outputs)
    return summaries + sum(map(_steps, in_order(outputs))) <= MAX_STEPS


def _extent(shape: Iterable[int]) -> int:
    """An empty axis does not make the others free: NumPy still builds their index ranges."""
    return prod(max(size, 1) for size in shape)


def _steps(var: Var) -> int:
    largest = max(_extent(each.shape) for each in (var, *var.operands))
    if largest > MAX_STEPS:
        return largest
    if var.kernel == "reindex":
        return _mapping_steps(var, var.shape)
    if var.kernel == "reindex_reduce":
        return largest + _mapping_steps(var, var.operands[0].shape)
    return largest * _SLOW_OPS.get(var.params.get("op", ""), _PASSES.get(var.kernel, 2))


def _mapping_steps(var: Var, loops: Shape) -> int:
    """An expression is evaluated only over the loops that it names."""

    def extent(*expressions: Expression) -> int:
        named = {node.number for each in expressions for node in each.walk() if node.kind == "i"}
        return _extent(loops[axis] for axis in named)

    expressions = (*var.params["indexes"], *var.params["conditions"])
    evaluation = sum(2 * len(list(each.walk())) * extent(each) for each in expressions)
    return evaluation + (4 + len(expressions)) * extent(*expressions)
