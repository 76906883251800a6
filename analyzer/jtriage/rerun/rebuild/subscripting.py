"""Rebuilds a getitem or a setitem from the check that refused it."""

import re

from jtriage.model.language import Text
from jtriage.model.ops import Flaw, Op
from jtriage.rerun.rebuild.traces import NUMBER, SHAPE, Lack, Rebuilt, Traces, floats, sizes

_NO_AXIS_SIZE = Text(
    "The log gives the slice after it was cut to fit, but not the size of the axis",
    "日志只给了截断后的切片范围，没有给出这一维的长度",
)


def integer_index(traces: Traces) -> Rebuilt | None:
    found = traces.find("not in [", rf"slice overflow, ?{NUMBER} not in \[0, ?(\d{{1,30}})\)")
    if not found:
        return None
    shown, size = int(found[1]), int(found[2])
    index = shown - size if shown < 0 else shown  # Jittor prints a negative index after adding the size
    op = Op("getitem", (floats(size),), {"index": str(index)}, ("axis", "other sizes", "dtype"))
    return Rebuilt(op, (Flaw.INDEX_RANGE,), firm=True, stand_in=True)


def slice_start(traces: Traces) -> Rebuilt | Lack | None:
    """The check prints the slice as Jittor resolved it. Against the slice as written, that gives the size."""
    found = traces.find("slice overflow:", rf"slice overflow: {NUMBER} {NUMBER} 1\b")
    if not found:
        return None
    start, stop = int(found[1]), int(found[2])
    indexes = (str(call.args[1]) for call in traces.calls if call.name == "getitem" and len(call.args) == 2)
    for part in ", ".join(indexes).split(", "):
        if not (written := re.fullmatch(r"(-?\d+):(\d*)", part)):
            continue
        first, last = int(written[1]), int(written[2]) if written[2] else None
        if first < start < 0:
            size = start - first
        elif first == start and (last is None or last > stop):
            size = stop
        else:
            continue
        op = Op("getitem", (floats(size),), {"index": part}, ("axis", "other sizes", "dtype"))
        return Rebuilt(op, (Flaw.INDEX_RANGE,), stand_in=True)
    return Lack(_NO_AXIS_SIZE)


def too_many_indices(traces: Traces) -> Rebuilt | None:
    found = traces.find("Too many slices", rf"Too many slices \[(.{{1,400}}?)\] shape: ?{SHAPE}")
    if not found:
        return None
    listed, shape = found[1].rstrip(", "), sizes(found[2])
    if re.fullmatch(r"-?\d{1,30}(?:,-?\d{1,30})*", listed):
        op = Op("getitem", (floats(*shape),), {"index": listed}, ("dtype",))
        return Rebuilt(op, (Flaw.INDEX_COUNT,), firm=True)
    # A Var index prints with commas of its own, and None and ... take no axis.
    parts = re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", listed).split(",")
    count = sum(part.strip() not in ("-", "...") for part in parts)
    op = Op("getitem", (floats(*shape),), {"index": ", ".join([":"] * count)}, ("index", "dtype"))
    return Rebuilt(op, (Flaw.INDEX_COUNT,), stand_in=True)


def assignment(traces: Traces) -> Rebuilt | None:
    """The target is a stand-in with the shape of the slice that was assigned to."""
    if found := traces.find("Data shape", rf"Data shape not match {SHAPE} ?{SHAPE}"):
        value, target, assumed = sizes(found[1]), sizes(found[2]), ("index", "dtype")
    elif found := traces.find("data_dim(", r"data_dim\((\d\d?)\) <= out_shape\.size\(\)\((\d\d?)\)"):
        value, target, assumed = (1,) * int(found[1]), (1,) * int(found[2]), ("shape", "dtype")
    else:
        return None
    op = Op("setitem", (floats(*target), floats(*value)), {"index": ":"}, assumed)
    return Rebuilt(op, (Flaw.ASSIGN_SHAPE, Flaw.RANK), firm=True, stand_in="shape" in assumed)
