"""Jittor runs an op long after the layer that made it has returned. Its output's shape finds that layer."""

import re

from msgspec.structs import replace

from jtriage.model.capture import Capture, Saying, Stage
from jtriage.model.snapshot import Snapshot
from jtriage.upstream.failing import Recorded, built_at

_OUTPUT = re.compile(r"\[Output\]: \w+\[([-\d,]*)\]")


def is_lazy(snapshot: Snapshot) -> bool:
    return "Execute fused operator" in snapshot.message or "CUDA error at" in snapshot.message


def with_maker(capture: Capture, snapshot: Snapshot) -> Capture:
    """Unchanged unless just one layer makes that shape out of another."""
    found, recorded = _OUTPUT.search(snapshot.message), Recorded(snapshot)
    if not found:
        return capture
    shape = tuple(int(size) for size in found[1].split(",") if size)
    maker = recorded.only_maker_of(shape)
    if not maker:
        return capture
    built = built_at(maker.layer)
    made = Stage(maker.name, (shape,), built, note=Saying("note-lazy", {}), entered=True)
    stages = [stage for stage in recorded.last_stages() if stage.label != maker.name]
    given = tuple(each.shape for each in maker.call.inputs[:1])
    before = max((place + 1 for place, stage in enumerate(stages) if stage.shapes == given), default=0)
    return replace(capture, call=maker.call, built=built, trail=(*stages[:before], made))
