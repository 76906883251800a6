"""Jittor's log records."""

from jtriage.model.events import Record
from jtriage.parsing.blocks import Block
from jtriage.parsing.limits import MAX_MESSAGE_LINES
from jtriage.parsing.pieces import Pieces, joined, skip_blanks, span, text_at
from jtriage.parsing.readers.boundaries import starts_afresh

_MEMORY_REPORT = "=== display_memory_info"
_SECOND_LINES = ("Or you can let jittor install",)


def read_record(pieces: Pieces, at: int) -> Block | None:
    """A record that no other reader wants."""
    if not pieces[at].prefix:
        return None
    stop = at + 1
    if text_at(pieces, report := skip_blanks(pieces, stop)).startswith(_MEMORY_REPORT):
        stop = _memory_report_end(pieces, report)
    elif text_at(pieces, stop).startswith(_SECOND_LINES):
        stop += 1
    return Block("aside", at, stop)


def _memory_report_end(pieces: Pieces, first: int) -> int:
    stop = first + 1
    while stop < min(len(pieces), first + MAX_MESSAGE_LINES):
        piece = pieces[stop]
        if piece.text.startswith("====="):
            return stop + 1
        if piece.prefix or ":" not in piece.text or "reason:" in piece.text or starts_afresh(piece):
            break
        stop += 1
    return stop


def records_in(pieces: Pieces, block: Block) -> list[Record]:
    """The records of a block. Each runs to the next one, or to the block's end."""
    records = []
    stop = block.stop
    for at in reversed(range(block.start, block.stop)):
        if prefix := pieces[at].prefix:
            record = Record(
                lines=span(pieces, at, stop),
                line=pieces[at].line.number,
                level=prefix.level,
                file=prefix.file,
                source_line=prefix.source_line,
                message=joined(pieces, at, stop),
            )
            records.append(record)
            stop = at
    return records[::-1]
