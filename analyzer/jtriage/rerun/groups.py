"""Runs a fused group of elementwise ops and reductions. A log lists its ops, but not how they are wired.

All of a group's ops share one loop. Its shape is worked out from the inputs alone, and each op is tried on
every dtype that the ops before it can give. So the logged outputs are a test of the result.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from itertools import combinations, product

from jtriage.catalogue.releases import release_of
from jtriage.engine import dtypes, meta
from jtriage.engine.graph import MAX_RANK, Input, Var
from jtriage.engine.operators import OPERATORS
from jtriage.engine.outcome import Outcome, RefusedError, UnsupportedError
from jtriage.model.events import OpBlock
from jtriage.model.language import Text
from jtriage.model.ops import Operand
from jtriage.rerun.rebuild.op_blocks import REDUCTIONS, reduced_axes

_UNKNOWN = Text("The reference engine does not know the op `{name}`", "参考引擎不支持 `{name}` 算子")
_NO_LOOP = Text(
    "The log does not show how the inputs of these fused ops are broadcast",
    "从日志里看不出这组融合算子的输入是怎样广播的",
)
_OTHER_DTYPE = Text(
    "On the reference engine, these ops do not give the dtype in the log, {dtype}",
    "在参考引擎上，这些算子得不到日志里的 {dtype} 类型",
)
_SCALARS = ("int32", "float32")


def run_group(block: OpBlock, release: str | None) -> Outcome:
    try:
        if any(dtype not in dtypes.BITS or len(shape) > MAX_RANK for dtype, shape in block.inputs):
            raise UnsupportedError(_NO_LOOP)
        inputs = [Input(at, *operand, release_of(release)) for at, operand in enumerate(block.inputs)]
        loop = _loop(inputs, block.ops.count("broadcast_to"))
        made = _dtypes(block, [meta.cast(loop, each.dtype) for each in inputs], loop)
        return Outcome("ran", tuple(_output(block, logged, loop, made) for logged in block.outputs))
    except RefusedError as error:
        return Outcome("raised", refusal=error.refusal)
    except UnsupportedError as error:
        return Outcome("unsupported", note=error.note)


def _loop(inputs: list[Input], broadcasts: int) -> Var:
    loop: Var = max(inputs, key=lambda var: (var.size, var.rank))
    if not all(_stretches(var, loop) for var in inputs):
        with suppress(RefusedError):
            loop = reduce(lambda x, y: meta.broadcast(x, meta.common_shape(x, y)), inputs, loop)
    stretched = [var for var in inputs if var.shape != loop.shape]
    if len(stretched) > broadcasts or not all(_stretches(var, loop) for var in stretched):
        raise UnsupportedError(_NO_LOOP)
    return loop


def _stretches(var: Var, loop: Var) -> bool:
    return any(
        all(size in (1, loop.shape[axis]) for size, axis in zip(var.shape, axes, strict=True))
        for axes in combinations(range(loop.rank), var.rank)
    )


def _dtypes(block: OpBlock, inputs: list[Var], loop: Var) -> set[str]:
    """Every dtype that some wiring gives. An op is refused if it takes none of those before it."""
    held, made = {var.dtype: var for var in inputs}, set[str]()
    scalars = [meta.constant(1, dtype) for dtype in _SCALARS] if "array" in block.ops else []
    for op in block.ops:
        family, _, member = op.partition(".")
        if family in ("array", "broadcast_to", "ternary"):
            results = {var.dtype for var in (*held.values(), *scalars)}
            made |= results
            continue
        if member == "cast" or member in dtypes.BITS:
            results = {member} if member != "cast" else {*_SCALARS, *(out.dtype for out in block.outputs)}
        elif (REDUCTIONS.get(member) if family == "reduce" else member) in OPERATORS:
            results = set(_results(family, member, list(held.values()), scalars))
        else:
            raise UnsupportedError(_UNKNOWN.filled(name=op[:60]))
        made |= results
        held |= {dtype: meta.cast(loop, dtype) for dtype in results if dtype in dtypes.BITS}
    return made


def _results(family: str, member: str, held: list[Var], scalars: list[Var]) -> Iterator[str]:
    refusals = []
    pairs = list(product(held, [*held, *scalars] if family == "binary" else held[:1]))
    for x, y in pairs:
        try:
            if family == "binary":
                yield meta.binary(member, x, y).dtype
            else:
                yield (meta.unary if family == "unary" else meta.reduce)(member, x).dtype
        except RefusedError as error:
            refusals.append(error)
    if len(refusals) == len(pairs):
        raise refusals[0]


def _output(block: OpBlock, logged: Operand, loop: Var, made: set[str]) -> Operand:
    if logged.dtype not in made:
        raise UnsupportedError(_OTHER_DTYPE.filled(dtype=logged.dtype))
    reduces = logged.shape != loop.shape and any(op.startswith("reduce.") for op in block.ops)
    axes = reduced_axes(loop.shape, logged.shape) if reduces else None
    return Operand(logged.dtype, (loop if axes is None else meta.reduce("add", loop, **axes)).shape)
