"""Rebuilds the op of an `Execute fused operator` or `Compile operator` block."""

from itertools import combinations
from math import prod
from typing import Any

from msgspec.structs import replace

from jtriage.model.events import OpBlock
from jtriage.model.language import Text
from jtriage.model.ops import Flaw, Op, Operand
from jtriage.rerun.rebuild.contractions import contraction
from jtriage.rerun.rebuild.jit_names import JitName, read_jit_name
from jtriage.rerun.rebuild.traces import SHAPE, Lack, Rebuilt, Traces, sizes

_NO_SHAPES = Text("This error message gives no shapes", "这段报错没有给出形状")
_WIRED = ("array", "broadcast_to", "unary", "binary", "ternary", "reduce")
_FEEDERS = ("array", "broadcast_to")
_INTEGER_ONLY = ("bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift")
REDUCTIONS = {"add": "sum", "mean": "mean", "maximum": "max", "minimum": "min", "multiply": "prod"}
_LARGEST_RANK = 10
_MOST_INPUTS = 64


def from_block(block: OpBlock) -> Rebuilt | Lack:
    name = read_jit_name(block.jit_file)
    work = [op for op in block.ops if op not in _FEEDERS]
    family, _, member = work[0].partition(".") if len(work) == 1 else ("", "", "")
    if family == "binary" and member in _INTEGER_ONLY and (rebuilt := _integer_only(member, block, name)):
        return rebuilt
    if not block.outputs:
        return Lack(_NO_SHAPES)
    op = contraction(block, name)
    if op is None and len(block.outputs) == 1 and len(block.outputs[0].shape) <= _LARGEST_RANK:
        op = _binary(member, block) if family == "binary" else _single(family, member, block)
    # Even where the engine cannot run it, its shapes tell how much memory it needs.
    listed = Op("+".join(block.ops[:8]) or "?", block.inputs, outputs=block.outputs)
    if op is None and _is_determined(block):
        flaws = (Flaw.DTYPE,) if any(name.partition(".")[2] in _INTEGER_ONLY for name in work) else ()
        return Rebuilt(replace(listed, assumed=("wiring",)), flaws, stand_in=True, group=block)
    return Rebuilt(op or listed)


def _is_determined(block: OpBlock) -> bool:
    """The inputs decide the outputs. Not so with a reindex, or where only numbers are broadcast."""
    sized = any(prod(operand.shape) > 1 for operand in block.inputs) or "broadcast_to" not in block.ops
    known = all(op.partition(".")[0] in _WIRED for op in block.ops)
    return len(block.ops) > 1 and 0 < len(block.inputs) <= _MOST_INPUTS and sized and known


def allocation(traces: Traces) -> Rebuilt | None:
    """A Var that could not be allocated: no op is named, but its size can be worked out."""
    found = traces.find(
        "unable to alloc var", rf"unable to alloc var Var\([^,()]*,(\w{{1,12}}),[^()]*\){SHAPE}"
    )
    return Rebuilt(Op("empty", (), outputs=(Operand(found[1], sizes(found[2])),))) if found else None


def _integer_only(operator: str, block: OpBlock, name: JitName) -> Rebuilt | None:
    """Whether these compile depends on the dtypes alone, which the file's name may give."""
    if block.outputs:
        op = _binary(operator, block)
        return Rebuilt(op, (Flaw.DTYPE,), firm=len(block.inputs) == 2) if op else None
    dtypes = (name.dtypes("binary") or name.dtypes("broadcast_to"))[:2]
    if not dtypes:
        return None
    inputs = tuple(Operand(dtype, (1,)) for dtype in [*dtypes, "int32"][:2])
    assumed = ("shape", "operand order") + (() if len(dtypes) == 2 else ("second dtype",))
    return Rebuilt(Op(operator, inputs, assumed=assumed), (Flaw.DTYPE,), stand_in=True)


def _binary(operator: str, block: OpBlock) -> Op | None:
    inputs = block.inputs
    if len(inputs) == 2:
        return Op(operator, inputs, assumed=("operand order",), outputs=block.outputs)
    if len(inputs) == 1 and "array" in block.ops and inputs[0].shape == block.outputs[0].shape:
        scalar = Operand(inputs[0].dtype, (1,))  # a fused scalar is not listed
        return Op(operator, (inputs[0], scalar), assumed=("scalar", "operand order"), outputs=block.outputs)
    return None


def _single(family: str, member: str, block: OpBlock) -> Op | None:
    if len(block.ops) != 1 or not block.inputs or len(block.inputs[0].shape) > _LARGEST_RANK:
        return None
    shape, out = block.inputs[0].shape, block.outputs[0]
    name, assumed = family, ""
    attrs: dict[str, object] | None = None
    if family == "unary":
        name, attrs = member, {"dtype": out.dtype} if member == "cast" else {}
    elif family == "reduce" and member in REDUCTIONS:
        name, attrs, assumed = REDUCTIONS[member], reduced_axes(shape, out.shape), "dims"
    elif family.endswith("transpose") and sorted(shape) == sorted(out.shape):
        name, attrs, assumed = "transpose", {"axes": _axes(shape, out.shape)}, "axes"
    elif family == "getitem" and (index := _index(block.inputs, out.shape)):
        attrs, assumed = {"index": index}, "index"
    if attrs is None:
        return None
    return Op(name, block.inputs, attrs, (assumed,) if assumed else (), block.outputs)


def reduced_axes(shape: tuple[int, ...], out: tuple[int, ...]) -> dict[str, Any] | None:
    if len(shape) == len(out):
        return {"dims": [axis for axis, size in enumerate(out) if size == 1], "keepdims": True}
    for kept in combinations(range(len(shape)), len(out)):
        if tuple(shape[axis] for axis in kept) == out:
            return {"dims": [axis for axis in range(len(shape)) if axis not in kept]}
    return {} if out == (1,) else None


def _axes(shape: tuple[int, ...], out: tuple[int, ...]) -> list[int]:
    axes: list[int] = []
    for size in out:
        axes.append(next(axis for axis, own in enumerate(shape) if own == size and axis not in axes))
    return axes


def _index(inputs: tuple[Operand, ...], out: tuple[int, ...]) -> str | None:
    """An index that gives the logged output: a Var on the first axis, or integers and slices."""
    shape = inputs[0].shape
    if len(inputs) > 1:
        return "@1" if len(inputs) == 2 and inputs[1].shape + shape[1:] == out else None
    dropped = len(shape) - len(out)
    if dropped < 0 or any(taken > size for taken, size in zip(out, shape[dropped:], strict=True)):
        return None
    slices = [":" if taken == size else f":{taken}" for taken, size in zip(out, shape[dropped:], strict=True)]
    return ", ".join(["0"] * dropped + slices)
