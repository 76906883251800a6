"""From a snapshot to its capture."""

from collections.abc import Callable

from msgspec.structs import replace

from jtriage.model.capture import Capture, Stage
from jtriage.model.report import SourceLine
from jtriage.model.snapshot import Snapshot
from jtriage.upstream.failing import Recorded, built_at, users_frame

ReadSource = Callable[[str], str | None]


def investigate(snapshot: Snapshot, read_source: ReadSource) -> Capture:
    frame, recorded = users_frame(snapshot), Recorded(snapshot)
    at = SourceLine(frame.file, frame.line) if frame else None
    capture = Capture(snapshot.occasion, snapshot.error, at=at)
    if found := recorded.open_call():
        op = found.applied.op if found.applied and found.applied.outcome.refusal else None
        failing = Stage(found.name, tuple(each.shape for each in found.call.inputs), failing=True)
        trail = (*recorded.last_stages(), failing)
        return replace(capture, call=found.call, built=built_at(found.layer), op=op, trail=trail)
    return capture
