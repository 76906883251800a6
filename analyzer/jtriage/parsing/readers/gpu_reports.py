"""What is printed before a GPU failure is thrown: Jittor's memory table, and a kernel's failed assert."""

from jtriage.model.events import Check, MemoryTable
from jtriage.model.text import compiled
from jtriage.parsing.blocks import Block
from jtriage.parsing.limits import MAX_MESSAGE
from jtriage.parsing.pieces import Pieces, joined, span

_SIZE = r" *(\d{1,6}(?:\.\d{1,6})?) ?([KMG]?)B"
_ASSERTION = r"([^\s/\\]{1,300}_op\.cc):\d{1,7}: .{0,600}?Assertion [`'‘](.{1,400})[`'’] failed"


def memory_table(pieces: Pieces, start: int, stop: int) -> MemoryTable:
    text = joined(pieces, start, stop)
    # Where Jittor cannot measure what is free, it prints zero for the host too.
    measured = _size(text, r"free: cpu\(") != 0
    telling = next((piece for piece in pieces[start:stop] if "cpu&gpu:" in piece.text), pieces[start])
    return MemoryTable(
        lines=span(pieces, start, stop),
        line=telling.line.number,
        gpu_total=_size(text, "total_(?:device|cuda)_ram:"),
        gpu_held=_size(text, " gpu:"),
        gpu_free=_size(text, r" gpu\(") if measured else None,
        held_vars=_count(text, "hold_vars"),
        live_vars=_count(text, "lived_vars"),
        live_ops=_count(text, "lived_ops"),
    )


def read_kernel_assertion(pieces: Pieces, at: int) -> Block | None:
    """It is no failure of its own: the next CUDA call, or the abort, reports that."""
    text = pieces[at].text
    if "_op.cc:" not in text or "Assertion " not in text:
        return None
    if not (found := compiled(_ASSERTION).search(text[:MAX_MESSAGE])):
        return None
    event = Check(
        lines=span(pieces, at, at + 1),
        line=pieces[at].line.number,
        condition=found[2],
        message="Assertion failed",
        file=found[1],
    )
    return Block("aside", at, at + 1, (event,))


def _size(text: str, label: str) -> int | None:
    found = compiled(label + _SIZE).search(text)
    return int(float(found[1]) * 1024 ** " KMG".index(found[2] or " ")) if found else None


def _count(text: str, label: str) -> int | None:
    found = compiled(label + r": (\d{1,12})").search(text)
    return int(found[1]) if found else None
