"""Rebuilds a reshape, a transpose, a reduction, a concat or `item` from the check that refused it.

These checks print counts and ranks, not shapes. A literal on the user's line is used where it agrees
with them; otherwise the operand is a stand-in with the logged count or rank.
"""

from collections.abc import Callable
from math import prod
from typing import Any

from msgspec.structs import replace

from jtriage.model.language import Text
from jtriage.model.ops import Flaw, Op, Operand
from jtriage.rerun.rebuild.source_calls import integers
from jtriage.rerun.rebuild.traces import NUMBER, SHAPE, Lack, Rebuilt, Traces, floats, sizes

_NO_TARGET = Text(
    "The log gives the number of elements in the input, but not the shape that was asked for",
    "日志只给了输入的元素个数，没有给出目标形状",
)
_NO_RANK = Text(
    "The log gives the axes that were asked for, but not how many axes the Var has",
    "日志只给了指定的维度，没有给出这个 Var 有几维",
)
_REDUCTIONS = ("sum", "mean", "max", "min", "prod")
_RANK = r"(\d\d?)"


def _unary(
    name: str,
    literal: Operand | None,
    measure: Callable[[tuple[int, ...]], int],
    stand_in: tuple[int, ...],
    attrs: dict[str, Any],
    *flaws: Flaw,
    assumed: tuple[str, ...] = (),
) -> Rebuilt:
    """`measure` is what the log gives of the shape: the literal must equal the stand-in in that."""
    if literal and measure(literal.shape) == measure(stand_in):
        return Rebuilt(Op(name, (literal,), attrs, assumed), flaws, stand_in=bool(assumed))
    return Rebuilt(Op(name, (floats(*stand_in),), attrs, ("shape", "dtype", *assumed)), flaws, stand_in=True)


def reshape(traces: Traces) -> Rebuilt | Lack | None:
    if "reshape shape is invalid" not in traces.said and "max number of -1" not in traces.said:
        return None
    call = traces.call("reshape", "view")
    x, target = (call.operand, integers(*call.args[1:])) if call else (None, None)
    if found := traces.find("x_items(", rf"x_items\({NUMBER}\) == y_items\({NUMBER}\)"):
        have, want = int(found[1]), int(found[2])
        known = target and prod(target) == want
        attrs = {"shape": list(target) if target and known else [want]}
        assumed = () if known else ("target shape",)
        rebuilt = _unary("reshape", x, prod, (have,), attrs, Flaw.ELEMENT_COUNT, assumed=assumed)
        return replace(rebuilt, firm=True)
    if found := traces.find("but get", rf"max number of -1 is 1, but get {_RANK}"):
        known = target and target.count(-1) == int(found[1])
        attrs = {"shape": list(target) if target and known else [-1] * int(found[1])}
        assumed = () if known else ("target shape",)
        return _unary("reshape", x, bool, (1,), attrs, Flaw.UNKNOWN_SIZES, assumed=assumed)
    found = traces.find("input of size", rf"invalid for input of size {NUMBER}")
    if found and target and -1 in target:
        have = int(found[1])
        return _unary("reshape", x, prod, (have,), {"shape": list(target)}, Flaw.ELEMENT_COUNT)
    return Lack(_NO_TARGET) if found else None


def empty_reshape(traces: Traces) -> Rebuilt | None:
    if "target shape of reshape can't be empty" not in traces.said:
        return None
    if any(frame.function == "squeeze" and "shape[:dim]" in frame.code for frame in traces.frames[-2:]):
        # Dropping one axis of size 1 leaves nothing only when the shape is [1].
        return Rebuilt(Op("squeeze", (floats(1),), {"dim": 0}, ("dtype",)), (Flaw.RANK, Flaw.SQUEEZE_SIZE))
    return _unary("reshape", None, bool, (1,), {"shape": []}, Flaw.RANK)


def transpose(traces: Traces) -> Rebuilt | None:
    call = traces.call("permute", "transpose")
    x = call.operand if call else None
    if found := traces.find("Invalid axes", rf"Invalid axes {SHAPE}"):
        axes = sizes(found[1])  # Jittor has already checked that there is one for each axis
        rank, attrs = len(axes), {"axes": list(axes)}
        return _unary("transpose", x, len, (1,) * rank, attrs, Flaw.AXES)
    if found := traces.find("axes.size()", rf"axes\.size\(\)\({_RANK}\) == xdim\({_RANK}\)"):
        count, rank = int(found[1]), int(found[2])
        given = integers(*call.args[1:]) if call else None
        known = given and len(given) == count
        attrs = {"axes": list(given) if given and known else list(reversed(range(count)))}
        assumed = () if known else ("axes",)
        return _unary("transpose", x, len, (1,) * rank, attrs, Flaw.AXES, Flaw.RANK, assumed=assumed)
    return None


def reduction(traces: Traces) -> Rebuilt | Lack | None:
    if found := traces.find("shape.size()(", rf"dim\({NUMBER}\) < \(int\)x->shape\.size\(\)\({_RANK}\)"):
        name = next((name for name in ("argmax", "argmin") if traces.passed_through(name)), None)
        rank, attrs = int(found[2]), {"dim": int(found[1])}
        x, assumed = traces.operand_of("argmax", "argmin"), () if name else ("operator",)
        rebuilt = _unary(name or "argmax", x, len, (1,) * rank, attrs, Flaw.DIM_RANGE, assumed=assumed)
        return replace(rebuilt, firm=True)
    if found := traces.find("Wrong dims", rf"dim<xdim Wrong dims number: ?{SHAPE}"):
        x = traces.operand_of(traces.binding) if traces.binding in _REDUCTIONS else None
        if x is None:
            return Lack(_NO_RANK)
        return Rebuilt(Op(traces.binding, (x,), {"dims": list(sizes(found[1]))}), (Flaw.DIM_RANGE,))
    return None


def item(traces: Traces) -> Rebuilt | None:
    found = traces.find("Item var", rf"Item var size should be 1, but got {NUMBER}")
    if not found:
        return None
    return _unary("item", traces.operand_of("item"), prod, (int(found[1]),), {}, Flaw.NOT_SCALAR)


def _literal_list(traces: Traces, name: str) -> Op | None:
    call = traces.call(name, "cat") if name == "concat" else traces.call(name)
    listed = call.args[0] if call and call.args else None
    if not call or not isinstance(listed, tuple) or isinstance(listed, Operand):
        return None
    inputs = tuple(item for item in listed if isinstance(item, Operand))
    dim = call.argument(1, "dim", 0)
    return Op(name, inputs, {"dim": dim}) if len(inputs) == len(listed) > 1 and isinstance(dim, int) else None


def concat(traces: Traces) -> Rebuilt | None:
    flaw: Flaw
    if found := traces.find(
        "Sizes of vars",
        rf"except in dimension {_RANK}\. Expected size {NUMBER} but got size {NUMBER} "
        rf"for dimension number {_RANK} ",
    ):
        dim, expected, got, axis = map(int, found.groups())
        ones = (1,) * (max(dim, axis) + 1)
        shapes = [(*ones[:axis], size, *ones[axis + 1 :]) for size in (expected, got)]
        flaw, attrs = Flaw.CONCAT_SIZE, {"dim": dim}
    elif found := traces.find("different number", rf"different number of dimensions of {_RANK} and {_RANK}"):
        shapes, flaw, attrs = [(1,) * int(rank) for rank in found.groups()], Flaw.RANK, {"dim": 0}
    else:
        return None
    if literal := _literal_list(traces, "stack" if traces.passed_through("stack") else "concat"):
        return Rebuilt(literal, (flaw,))
    op = Op("concat", tuple(floats(*shape) for shape in shapes), attrs, ("other sizes", "dtype"))
    return Rebuilt(op, (flaw,), firm=flaw == Flaw.CONCAT_SIZE, stand_in=True)


def dim_outside_range(traces: Traces) -> Rebuilt | None:
    found = traces.find("Dimension out", rf"in range of \[-{_RANK}, -?\d+\], but got {NUMBER}\)")
    name = next((name for name in ("concat", "flatten") if traces.passed_through(name)), None)
    if not found or not name:
        return None
    rank, dim = int(found[1]), int(found[2])
    # Both print a negative dim after adding the rank.
    attrs = {"dim" if name == "concat" else "end_dim": dim - rank if dim < 0 else dim}
    inputs = (floats(*(1,) * rank),) * (2 if name == "concat" else 1)
    return Rebuilt(Op(name, inputs, attrs, ("shape", "dtype")), (Flaw.DIM_RANGE,), stand_in=True)
