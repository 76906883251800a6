"""Turns incidents into failures, counting a repeat once."""

from collections.abc import Sequence

from jtriage.model.events import Frame, OpBlock, Traceback
from jtriage.model.observed import Failure, Location
from jtriage.parsing.fingerprint import fingerprint, template
from jtriage.parsing.incidents import Incident
from jtriage.parsing.pieces import Pieces

#: Bindings that only make Jittor run the work queued earlier.
_FORCING = ("numpy", "data", "item", "sync", "sync_all", "fetch_sync", "fetch", "tolist")


def fold(pieces: Pieces, incidents: Sequence[Incident]) -> tuple[Failure, ...]:
    repeats: dict[str, tuple[str, list[Incident]]] = {}
    for incident in incidents:
        text = template(incident.reason, incident.deciding.events)
        repeats.setdefault(fingerprint(text), (text, []))[1].append(incident)
    return tuple(_failure(pieces, key, text, alike) for key, (text, alike) in repeats.items())


def _failure(pieces: Pieces, key: str, text: str, alike: list[Incident]) -> Failure:
    reason = alike[0].reason
    line = pieces[reason.at].line
    blocks = sorted((block for incident in alike for block in incident.blocks), key=lambda block: block.start)
    compiling = any(block.reason and block.reason.phase == "compile" for block in alike[0].blocks)
    return Failure(
        line=line.number,
        text=line.text,
        message=reason.message,
        template=text,
        fingerprint=key,
        phase="compile" if compiling else reason.phase,
        events=tuple(event for block in blocks for event in block.events),
        count=len(alike),
        cut=reason.cut,
        closing=reason.closing,
        location=next(filter(None, map(_location, alike)), None),
    )


def _location(incident: Incident) -> Location | None:
    for block in incident.blocks:
        if frame := _own_frame(block.origin):
            return Location(frame.file, frame.source_line, forced=False)
    is_lazy = any(incident.events(OpBlock))
    for traceback in incident.events(Traceback):
        if frame := _own_frame(traceback.frames):
            forced = is_lazy or (traceback.binding or "").rpartition(".")[2] in _FORCING
            # `item` refuses a Var of several elements there and then.
            return Location(
                frame.file, frame.source_line, forced and "Item var size" not in traceback.message
            )
    return None


def _own_frame(frames: Sequence[Frame]) -> Frame | None:
    return next((frame for frame in reversed(frames) if frame.owner == "user"), None)
