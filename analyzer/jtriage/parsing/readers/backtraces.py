"""What Jittor's signal handler prints, and native backtraces from gdb or the C library."""

from msgspec.structs import replace

from jtriage.catalogue.grammar import TRACEBACK_HEADER
from jtriage.model.events import Frame, Signal
from jtriage.model.text import compiled
from jtriage.parsing.blocks import Block, Reason
from jtriage.parsing.limits import MAX_BLOCK_LINES, MAX_FRAMES, MAX_MESSAGE
from jtriage.parsing.pieces import Piece, Pieces, span

_SIGSEGV = 11
_CAUGHT = "Caught segfault at address"
_HANDLER_ENDINGS = ("Segfault, exit", "Get signal ")
_HANDLER_CHATTER = ("[bt]", "[New LWP", "??", "[Inferior", "Undefined command", "Fault PC", "stack trace for")
_MAX_GDB_CHATTER = 40

_GDB = r"#\d{1,4} +(?:(0x[0-9a-f]{4,16}) in )?([^ (][^(]{0,300}?)? ?\("
_GDB_PLACE = r" (?:from|at) (\S{1,600}?)(?::(\d{1,9}))?$"
_LINUX = r"\[bt\] #\d{1,4} ([^(]{1,800})\(([\w.]{0,600})[+)]"
_MACOS = r"(?:\[bt\] #\d{1,4} )?\d{1,4} +(\S{1,100}) +0x[0-9a-f]{16} (\S{1,600})"
_SIGNAL_HANDLER = "<signal handler called>"


def read_backtrace(pieces: Pieces, at: int) -> Block | None:
    text = pieces[at].text
    if _CAUGHT in text or text.startswith((*_HANDLER_ENDINGS, "[bt] ")) or _read_native_frame(pieces[at]):
        return _read_handler(pieces, at)
    return None


def _read_handler(pieces: Pieces, start: int) -> Block:
    """Jittor says "segfault" for every fatal signal; only its last line tells which."""
    frames: list[Frame] = []
    ending = ""
    at, stop = start, start + 1
    while at < min(len(pieces), start + MAX_BLOCK_LINES, stop + _MAX_GDB_CHATTER) and not ending:
        piece = pieces[at]
        if TRACEBACK_HEADER in piece.text or (
            at > start and piece.prefix and piece.prefix.file != "tracer.cc"
        ):
            break
        at += 1
        if frame := _read_native_frame(piece):
            frames.append(replace(frame, owner="jittor") if "jittor::" in frame.function else frame)
        elif piece.text.startswith(_HANDLER_ENDINGS):
            ending = piece.text
        elif not piece.text.startswith(_HANDLER_CHATTER) and _CAUGHT not in piece.text:
            continue
        stop = at
    first = pieces[start].text
    first = first[max(first.find(_CAUGHT), 0) :]
    message = "\n".join(dict.fromkeys(filter(None, (first, ending))))[:MAX_MESSAGE]
    numbered = compiled(r"Get signal (\d{1,2})").match(ending)
    event = Signal(
        lines=span(pieces, start, stop),
        line=pieces[stop - 1 if numbered else start].line.number,
        number=int(numbered[1]) if numbered else _SIGSEGV if ending or frames else None,
        address=_address(first),
        frames=tuple(frames[:MAX_FRAMES]),
        message=message,
    )
    return Block("ending", start, stop, (event,), Reason(stop - 1 if numbered else start, message, "signal"))


def _address(text: str) -> str | None:
    found = compiled(r"at address (?:(?:0x)?([0-9a-fA-F]{1,16})(?![a-z]{2})|\(nil\))").search(text)
    return hex(int(found[1] or "0", 16)) if found else None


def _read_native_frame(piece: Piece) -> Frame | None:
    """From gdb or `backtrace_symbols`. A mangled name is decoded for `function`, and kept in `code`."""
    text, number = piece.text, piece.line.number
    if text.startswith("#"):
        if text.endswith(_SIGNAL_HANDLER):
            return Frame("", None, _SIGNAL_HANDLER, "", number)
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
