"""What evaluating a graph would cost, worked out before anything is allocated, and a smaller op that fits."""

from collections.abc import Iterable, Sequence
from math import prod

from msgspec.structs import replace

from jtriage.catalogue.releases import Release
from jtriage.engine.dtypes import TRANSCENDENTAL
from jtriage.engine.expressions import Expression
from jtriage.engine.graph import MAX_RANK, Shape, Var, in_order
from jtriage.engine.operators import OPERATORS
from jtriage.engine.outcome import Refusal, UnsupportedError
from jtriage.engine.tracing import checked, trace
from jtriage.model.ops import Op, Operand

#: A step is one pass over one element, and keeps at most 8 bytes. So this is under 256 MB and about 0.5 s.
MAX_STEPS = 32_000_000

_PASSES = {"input": 3, "broadcast": 0, "constant": 0, "unary": 3, "binary": 3, "ternary": 3, "order": 24}
_SLOW_OPS = {**dict.fromkeys((*TRANSCENDENTAL, "pow", "mod", "floor_divide"), 6), "erf": 16}
_SUMMARY_PASSES = 3
_CAPS = (1024, 512, 256, 128, 64, 32, 16, 8, 4, 2, 1)


def fits(outputs: Sequence[Var]) -> bool:
    summaries = sum(_SUMMARY_PASSES * _extent(output.shape) for output in outputs)
    return summaries + sum(map(_steps, in_order(outputs))) <= MAX_STEPS


def _extent(shape: Iterable[int]) -> int:
    """An empty axis does not make the others free: NumPy still builds their index ranges."""
    return prod(max(size, 1) for size in shape)


def _steps(var: Var) -> int:
    largest = max(_extent(each.shape) for each in (var, *var.operands))
    if largest > MAX_STEPS or var.kernel == "unrolled":
        return MAX_STEPS + largest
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


def shrink(op: Op, release: Release) -> Op | None:
    """The op with every size cut to the largest cap at which it still runs and fits, if there is one."""
    attrs = dict(checked(op).attrs)
    for cap in _CAPS:
        inputs = tuple(Operand(dtype, tuple(min(size, cap) for size in shape)) for dtype, shape in op.inputs)
        changed = {
            attr.name: list(small) if isinstance(small, tuple) else small
            for attr in OPERATORS[op.name].attrs
            if attr.cut
            and (value := attrs[attr.name]) is not None
            and (small := attr.cut(value, cap)) != value
        }
        if found := _settled(replace(op, inputs=inputs, attrs={**op.attrs, **changed}, outputs=()), release):
            return found
    return None


def _settled(op: Op, release: Release) -> Op | None:
    """Cutting can set two sizes at odds, such as a slice's and its value's. The refusal says which."""
    for _ in range(MAX_RANK):
        try:
            traced = trace(checked(op), release)
        except UnsupportedError:
            return None
        if traced.refusal is None:
            return op if fits(traced.outputs) else None
        if not traced.refusal.clash or len(traced.refusal.numbers) != 2:
            return None
        op = _mended(op, traced.refusal)
    return None


def _mended(op: Op, refusal: Refusal) -> Op:
    position, axis = refusal.clash[-1]
    wanted, found = refusal.numbers
    shape = op.inputs[position].shape
    size = shape[axis] * wanted // found if found else wanted
    return op.with_shape(position, (*shape[:axis], size, *shape[axis + 1 :]))
