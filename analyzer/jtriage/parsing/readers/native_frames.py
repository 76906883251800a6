"""Native stack frames, from gdb or from `backtrace_symbols` on Linux and macOS."""

from jtriage.model.events import Frame
from jtriage.model.text import compiled
from jtriage.parsing.pieces import Piece

_GDB = r"#\d{1,4} +(?:(0x[0-9a-f]{4,16}) in )?([^ (][^(]{0,300}?)? ?\("
_GDB_PLACE = r" (?:from|at) (\S{1,600}?)(?::(\d{1,9}))?$"
_LINUX = r"\[bt\] #\d{1,4} ([^(]{1,800})\(([\w.]{0,600})[+)]"
_MACOS = r"(?:\[bt\] #\d{1,4} )?\d{1,4} +(\S{1,100}) +0x[0-9a-f]{16} (\S{1,600})"
SIGNAL_HANDLER = "<signal handler called>"


def read_native_frame(piece: Piece) -> Frame | None:
    """A mangled name is decoded for `function`, and kept as printed in `code`."""
    text, number = piece.text, piece.line.number
    if text.startswith("#"):
        if text.endswith(SIGNAL_HANDLER):
            return Frame("", None, SIGNAL_HANDLER, "", number)
        found = compiled(_GDB).match(text)
        place = compiled(_GDB_PLACE).search(text[-700:]) if found else None
        if found and (found[1] or place):
            line = int(place[2]) if place and place[2] else None
            return Frame(place[1] if place else "", line, found[2] or "", "", number)
    elif "0x" in text and (found := compiled(_LINUX).match(text) or compiled(_MACOS).match(text)):
        return Frame(found[1], None, _demangled(found[2]), found[2], number)
    return None


def _demangled(symbol: str) -> str:
    """The qualified name in an Itanium symbol, without its template arguments and parameters."""
    start = compiled(r"_Z[NKL]*").match(symbol)
    names = []
    at = start.end() if start else len(symbol)
    while length := compiled(r"\d{1,3}").match(symbol, at):
        at = length.end() + int(length[0])
        names.append(symbol[length.end() : at])
        if not symbol.startswith("_ZN"):
            break
    if names and symbol.startswith(("C1", "C2", "D0", "D1", "D2"), at):
        names.append(("~" if symbol[at] == "D" else "") + names[-1])
    return "::".join(names) or symbol
