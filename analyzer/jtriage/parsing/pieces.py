"""Cuts lines at Jittor's record prefixes, so that a nested record can be read like a line of its own,
and finds how far a message runs.
"""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from jtriage.catalogue.grammar import CHAIN_SENTENCES, PREFIX, TRACEBACK_HEADER
from jtriage.model.observed import Line
from jtriage.model.text import base_name, compiled, contains_any, has_chinese
from jtriage.parsing.limits import MAX_LINE, MAX_MESSAGE, MAX_MESSAGE_LINES, MAX_NESTING

_PYTEST_MARGIN = "E   "

_OPENINGS = (
    *CHAIN_SENTENCES,
    *('File "', '"""', "=====", "-----", "Exception ", "ERROR: ", "FAIL: ", "FAILED", "Ran "),
    *("terminate called", "Caught ", "Aborted", "Segmentation fault", "Killed", "Process finished"),
)
_EXCEPTION = r"[\w.]{0,80}(?:Error|Exception)(?::|$)"
_TRAINING = r"(?i)\b(?:epoch|step|iter(?:ation)?)\b[ :=\[#]{1,3}\d|\bloss ?[:= ] ?\d+\.\d"
_AFTERTHOUGHTS = (
    *("*****", "Async error was detected", "python-BaseException", "Compiling ", "```", "$ ", "PS "),
    *("free(): ", "double free", "Failed reason:", "[Reason]", "Reason:", "CUDA error at"),
    *("I ", "I'm ", "My ", "Hi", "How ", "What "),
    *("Why ", "Any ", "Can ", "Could you", "Thank", "Please help"),
)


class Prefix(Struct, frozen=True):
    level: str
    file: str
    source_line: int


class Piece(NamedTuple):
    text: str  # stripped, and without the prefix
    prefix: Prefix | None
    indented: bool
    line: Line

    @property
    def level(self) -> str:
        return self.prefix.level if self.prefix else ""

    @property
    def blank(self) -> bool:
        return not self.text and not self.prefix


Pieces = Sequence[Piece]


def cut_into_pieces(lines: Sequence[Line]) -> list[Piece]:
    pieces = []
    for line in lines:
        text = line.text[:MAX_LINE]
        if text.startswith(_PYTEST_MARGIN):
            text = text[1:].lstrip()
        prefix, start = None, 0
        for found in islice(compiled(PREFIX).finditer(text), MAX_NESTING) if "[" in text else ():
            if (before := text[start : found.start()].strip()) or prefix:
                pieces.append(Piece(before, prefix, False, line))
            prefix, start = Prefix(found[1], base_name(found[2]), int(found[3])), found.end()
        pieces.append(Piece(text[start:].strip(), prefix, not prefix and text[:1].isspace(), line))
    return pieces


def span(pieces: Pieces, start: int, stop: int) -> tuple[int, int]:
    """The line numbers that `pieces[start:stop]` cover."""
    return pieces[start].line.number, pieces[max(start, stop - 1)].line.last


def joined(pieces: Pieces, start: int, stop: int) -> str:
    return "\n".join(piece.text for piece in pieces[start:stop] if piece.text)[:MAX_MESSAGE]


def skip_blanks(pieces: Pieces, at: int, most: int = 3) -> int:
    """The index of the next piece that says anything, if it is near; it may be past the end."""
    stop = min(at + most, len(pieces))
    while at < stop and pieces[at].blank:
        at += 1
    return at


def text_at(pieces: Pieces, at: int) -> str:
    return pieces[at].text if at < len(pieces) else ""


def starts_afresh(piece: Piece) -> bool:
    """Whether the piece surely begins another report."""
    text = piece.text
    return (
        text.startswith(_OPENINGS)
        or contains_any(text, TRACEBACK_HEADER, ": error", ": fatal error")
        or (
            contains_any(text, "Error", "Exception")
            and not text.startswith("WorkerError")
            and compiled(_EXCEPTION).match(text) is not None
        )
    )


def message_end(pieces: Pieces, first: int) -> int:
    """The index after the message that begins at `first`. Indentation cannot tell, as pastes lose it."""
    stop = first + 1
    while stop < min(len(pieces), first + MAX_MESSAGE_LINES) and _continues(pieces[stop]):
        stop += 1
    return stop


def _continues(piece: Piece) -> bool:
    text = piece.text
    if piece.prefix or not text or starts_afresh(piece) or text.startswith(_AFTERTHOUGHTS):
        return False
    if contains_any(text.lower(), "epoch", "step", "iter", "loss") and compiled(_TRAINING).search(
        text, 0, 200
    ):
        return False
    return "%|" not in text and not has_chinese(text[:20])
