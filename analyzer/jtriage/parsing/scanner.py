"""Offers each piece to the readers in turn."""

from collections import deque
from typing import NamedTuple

from jtriage.parsing.blocks import Block
from jtriage.parsing.limits import MAX_ASIDES
from jtriage.parsing.pieces import Pieces
from jtriage.parsing.readers.diagnostics import read_diagnostic
from jtriage.parsing.readers.messages import read_message
from jtriage.parsing.readers.mismatches import read_mismatch
from jtriage.parsing.readers.records import read_record, records_in
from jtriage.parsing.readers.signals import read_signal
from jtriage.parsing.readers.thrown import read_thrown
from jtriage.parsing.readers.tracebacks import read_traceback

# The first to accept a piece has it. `java.lang.Error: x` would pass for a Python exception, and
# `sh: line 1: 77 Killed` for a diagnostic.
_READERS = (
    read_message,
    read_traceback,
    read_thrown,
    read_signal,
    read_diagnostic,
    read_mismatch,
    read_record,
)
_READERS_BY_LEVEL = {
    "": _READERS,
    "i": (read_record,),
    "w": (read_thrown, read_record),
    "e": (read_thrown, read_signal, read_diagnostic, read_record),
    "f": (read_thrown,),
}


class Scan(NamedTuple):
    blocks: list[Block]  # in log order
    stop: int  # the first piece that was not read


def scan(pieces: Pieces, most_problems: int) -> Scan:
    problems: list[Block] = []
    first_asides: list[Block] = []
    last_asides: deque[Block] = deque(maxlen=MAX_ASIDES // 2)
    at = 0
    while at < len(pieces) and len(problems) < most_problems:
        if not (block := _read(pieces, at)):
            at += 1
            continue
        if block.reason:
            problems.append(block)
        else:
            (first_asides if len(first_asides) < MAX_ASIDES // 2 else last_asides).append(block)
        at = block.stop
    blocks = sorted([*problems, *first_asides, *last_asides], key=lambda block: block.start)
    return Scan([_with_records(pieces, block) for block in blocks], at)


def _read(pieces: Pieces, at: int) -> Block | None:
    piece = pieces[at]
    if not piece.blank:
        for reader in _READERS_BY_LEVEL[piece.level]:
            if block := reader(pieces, at):
                return block
    return None


def _with_records(pieces: Pieces, block: Block) -> Block:
    events = sorted([*records_in(pieces, block), *block.events], key=lambda event: event.lines[0])
    return block._replace(events=tuple(events))
