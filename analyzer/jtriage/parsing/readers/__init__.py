"""Offers each piece to the readers in turn, and makes events of Jittor's records.

There is one reader for each kind of output. It takes the pieces and an index, and returns a block or None.
"""

from collections import deque

from jtriage.catalogue.grammar import TRACEBACK_HEADER
from jtriage.model.events import Record
from jtriage.parsing.blocks import Block
from jtriage.parsing.limits import MAX_ASIDES, MAX_BLOCK_LINES, MAX_MESSAGE_LINES
from jtriage.parsing.pieces import Pieces, joined, skip_blanks, span, starts_afresh, text_at
from jtriage.parsing.readers.backtraces import read_backtrace
from jtriage.parsing.readers.diagnostics import read_diagnostic
from jtriage.parsing.readers.gpu_reports import memory_table, read_kernel_assertion
from jtriage.parsing.readers.messages import read_message
from jtriage.parsing.readers.mismatches import read_mismatch
from jtriage.parsing.readers.signals import read_signal
from jtriage.parsing.readers.thrown import read_thrown
from jtriage.parsing.readers.tracebacks import read_traceback

_MEMORY_REPORT = "=== display_memory_info"
_CLOSING_LINES = 5
_SECOND_LINES = ("Or you can let jittor install",)


def scan(pieces: Pieces, most_problems: int) -> tuple[list[Block], int]:
    """The blocks in log order, and the first piece that was not read. The end is always read."""
    problems: list[Block] = []
    first_asides: list[Block] = []
    last_asides: deque[Block] = deque(maxlen=MAX_ASIDES // 2)
    at, unread = 0, len(pieces)
    while at < len(pieces):
        if len(problems) == most_problems and unread == len(pieces) and at < (end := _last_stretch(pieces)):
            at, unread = end, at
        if not (block := _read(pieces, at)):
            at += 1
            continue
        if block.reason:
            problems.append(block)
        else:
            (first_asides if len(first_asides) < MAX_ASIDES // 2 else last_asides).append(block)
        at = block.stop
    blocks = sorted([*problems, *first_asides, *last_asides], key=lambda block: block.start)
    return [_with_records(pieces, block) for block in blocks], unread


def _last_stretch(pieces: Pieces) -> int:
    """Where the last traceback begins, if that is near the end."""
    near_end = range(len(pieces) - 1, max(-1, len(pieces) - MAX_BLOCK_LINES), -1)
    return next((at for at in near_end if TRACEBACK_HEADER in pieces[at].text), len(pieces) - _CLOSING_LINES)


def _read(pieces: Pieces, at: int) -> Block | None:
    piece = pieces[at]
    if not piece.blank:
        for reader in _READERS_BY_LEVEL[piece.level]:
            if block := reader(pieces, at):
                return block
    return None


def _with_records(pieces: Pieces, block: Block) -> Block:
    events = sorted([*_records_in(pieces, block), *block.events], key=lambda event: event.lines[0])
    return block._replace(events=tuple(events))


def _read_record(pieces: Pieces, at: int) -> Block | None:
    """A record that no other reader wants."""
    if not pieces[at].prefix:
        return None
    stop = at + 1
    if text_at(pieces, report := skip_blanks(pieces, stop)).startswith(_MEMORY_REPORT):
        stop = _memory_report_end(pieces, report)
        return Block("aside", at, stop, (memory_table(pieces, report, stop),))
    if text_at(pieces, stop).startswith(_SECOND_LINES):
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


def _records_in(pieces: Pieces, block: Block) -> list[Record]:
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


# The first to accept a piece has it. `java.lang.Error: x` would pass for a Python exception, and
# `sh: line 1: 77 Killed` for a diagnostic.
_READERS = (
    read_message,
    read_traceback,
    read_thrown,
    read_backtrace,
    read_signal,
    read_diagnostic,
    read_mismatch,
    read_kernel_assertion,
    _read_record,
)
_READERS_BY_LEVEL = {
    "": _READERS,
    "i": (_read_record,),
    "w": (read_thrown, _read_record),
    "e": (read_thrown, read_backtrace, read_signal, read_diagnostic, _read_record),
    "f": (read_thrown,),
}
