"""Python tracebacks. A paste may hold the header, the frames, the exception, or any run of those."""

from msgspec import Struct
from msgspec.structs import replace

from jtriage.catalogue.grammar import CHAIN_SENTENCES, TRACEBACK_HEADER
from jtriage.model.events import Event, Frame, Mismatch, Traceback
from jtriage.model.text import compiled, contains_any, has_chinese, open_brackets
from jtriage.parsing.blocks import Block, Reason, Role
from jtriage.parsing.limits import MAX_FRAMES, MAX_MESSAGE, MAX_MESSAGE_LINES
from jtriage.parsing.pieces import (
    Piece,
    Pieces,
    joined,
    message_end,
    skip_blanks,
    span,
    starts_afresh,
    text_at,
)
from jtriage.parsing.readers.mismatches import compares_numbers, mismatch_from
from jtriage.parsing.readers.thrown import find_gpu_error, is_thrown, unwrap

_NAME = r"(?:\w{1,40}\.){0,6}(?:_?[A-Z]\w{0,60}?)?(?:Error|Exception|KeyboardInterrupt|StopIteration)"
# It may follow a progress bar, Markdown emphasis or the poster's own words.
_EXCEPTION = rf"(?a)(?:.{{0,200}}?(?:[^\x00-\x7f]|[]`*]|: )\s?)??({_NAME})(?:: ?(.*)|$)"
_ANY_EXCEPTION = r"(?a)((?:\w{1,40}\.){0,6}_?[A-Z]\w{2,60}|\w{1,40}\.(?:\w{0,20}error|timeout))(?:: ?(.*)|$)"
_TEST_HEADER = r"(?:ERROR|FAIL): (\w{1,200}) \([\w.]{1,300}\)"
_BINDING = r"help\(jt\.([\w.]{1,100})\)"
_DEBUGGER = "Exception has occurred: "
_IGNORED = ("Exception ignored ", "Error in atexit.", "Error in sys.excepthook")
#: Stray lines between two frames: another process's output, or a statement of several lines.
_MAX_STRAY_LINES = 8

_STANDARD = r'File "(.{1,600}?)", line (\d{1,9})(?:,? in\b ?(\S*) *(.*))?'
_NOTEBOOK = (
    r"File (?P<file>\S.{0,600}?):(?P<line>\d{1,9})(?:, in (?P<function>[\w.<>]+).*)?$",
    r"(?P<file>(?:Cell|Input) In ?\[\d+\])(?:, line (?P<line>\d{1,9}))?(?:, in (?P<function>\w+)?.*)?$",
    r"(?P<file><ipython-input-[\w-]+>|(?:[/~.]|\w:).{1,600}?\.py) in(?: (?P<function>[\w<>]+)(?:\(.*)?)?$",
    r"(?P<file>\S{1,600}\.py):(?P<line>\d{1,9}): in (?P<function>[\w<>]+)$",
)
_POINTED_AT = r"-{0,6}(?:>|→) ?(\d{1,9}) +(.*)"
_TOP_LEVEL = "<module>"


class _Raised(Struct, frozen=True):
    at: int
    name: str
    text: str


class _Heading(Struct, frozen=True):
    stop: int
    role: Role
    test: str | None
    found: bool


def read_traceback(pieces: Pieces, start: int) -> Block | None:
    heading = _read_heading(pieces, start)
    frames, stop, raised = _read_frames(pieces, heading.stop, heading.found)
    if not (heading.found or frames or raised):
        return None
    if start and "most recent call first" in pieces[start - 1].text:  # faulthandler's order
        frames = frames[::-1]
    role = heading.role if heading.found or frames else "error"
    if raised is None:
        stop = max(stop, start + 1)
        inner = Block(
            role, start, stop, reason=Reason(stop - 1, pieces[stop - 1].text, "exception", cut=True)
        )
        message = ""
    else:
        inner = _read_message(pieces, raised, frames, heading.test)
        message = f"{raised.text}\n{joined(pieces, raised.at + 1, inner.stop)}".strip()[:MAX_MESSAGE]
    binding = compiled(_BINDING).search(message) if "help(jt." in message else None
    event = Traceback(
        lines=span(pieces, start, inner.stop),
        line=pieces[raised.at if raised else stop - 1].line.number,
        frames=frames,
        exception=raised.name if raised else None,
        message=message,
        binding=binding[1] if binding else None,
        test=heading.test,
    )
    return inner._replace(role=role, start=start, events=(event, *inner.events))


def _read_heading(pieces: Pieces, start: int) -> _Heading:
    """What stands above the frames, and tells how the traceback relates to the one before."""
    text = pieces[start].text
    role: Role = "traceback"
    test = None
    if text.startswith(CHAIN_SENTENCES):
        role = "chained"
    elif text.startswith(_IGNORED):
        role = "ending"
    elif text.startswith(("ERROR: ", "FAIL: ")) and (found := compiled(_TEST_HEADER).match(text)):
        test = found[1]
    elif not text.endswith("RemoteTraceback:"):
        is_header = TRACEBACK_HEADER in text
        return _Heading(start + is_header, role, None, is_header)
    for at in range(start + 1, min(len(pieces), start + 6)):
        if TRACEBACK_HEADER in pieces[at].text:
            return _Heading(at + 1, role, test, True)
    return _Heading(start + 1, role, test, True)


def _read_frames(pieces: Pieces, start: int, headed: bool) -> tuple[tuple[Frame, ...], int, _Raised | None]:
    """The frames, the index after them, and the exception that they end in."""
    frames: list[Frame] = []
    stop = at = start
    under_frame = False
    while at < len(pieces) and at - stop <= _MAX_STRAY_LINES:
        piece, is_next = pieces[at], at == stop and not under_frame
        if frame := _read_frame(piece):
            frames.append(frame)
            stop = at + 1
        elif raised := _exception(piece, at, after_frames=bool(frames), is_next=is_next):
            return tuple(frames[-MAX_FRAMES:]), stop, raised
        elif not (headed or frames) or _ends_frames(piece):
            break
        elif frames and _is_source(pieces, at, under_frame, adjoins=at == stop):
            frames[-1] = _with_source(frames[-1], piece)
            stop = at + 1
        under_frame = frame is not None or (under_frame and piece.blank)
        at += 1
    return tuple(frames[-MAX_FRAMES:]), stop, None


def _ends_frames(piece: Piece) -> bool:
    if piece.prefix or TRACEBACK_HEADER in piece.text:
        return True
    return not _is_quoted_source(piece) and (starts_afresh(piece) or is_thrown(piece.text))


def _is_source(pieces: Pieces, at: int, under_frame: bool, adjoins: bool) -> bool:
    piece = pieces[at]
    if _is_quoted_source(piece):
        return adjoins or under_frame
    indentation_kept = pieces[at - 1].indented
    return under_frame and bool(piece.text) and not indentation_kept and not has_chinese(piece.text[:4])


def _exception(piece: Piece, at: int, *, after_frames: bool, is_next: bool) -> _Raised | None:
    text = piece.text.removeprefix(_DEBUGGER)
    if piece.prefix or text.startswith(("WorkerError", "WARNING", "except ", "raise ", "#")):
        return None
    found = None
    if contains_any(text, "Error", "Exception", "KeyboardInterrupt", "StopIteration"):
        found = compiled(_EXCEPTION).match(text)
    if found and found.start(1) and (not found[2] or (after_frames and piece.indented)):
        return None
    if not found and after_frames and is_next and not piece.indented and not is_thrown(text):
        found = compiled(_ANY_EXCEPTION).match(text)
    if not found or not (after_frames or _stands_alone(found[1], found[2] or "")):
        return None
    return _Raised(at, found[1], (found[2] or "").strip("*` "))


def _stands_alone(name: str, message: str) -> bool:
    """With no frames to vouch for it, `MeanAbsoluteError: 0.25` is a metric and `Error:` is a caption."""
    if name == "Error" or (name == "Exception" and not message):
        return False
    return name in ("AssertionError", "KeyError") or not message.lstrip("-")[:1].isdigit()


def _read_message(pieces: Pieces, raised: _Raised, frames: tuple[Frame, ...], test: str | None) -> Block:
    at, first = raised.at, raised.text
    if not first:
        below = skip_blanks(pieces, at + 1)
        if block := mismatch_from(pieces, below, text_at(pieces, below), test):
            return block
        thrown = below < len(pieces) and is_thrown(pieces[below].text, pieces[below].level)
        if thrown and raised.name != "AssertionError":
            return unwrap(pieces, at, first)
    elif block := mismatch_from(pieces, at, first, test):
        return block
    elif is_thrown(first) or first.startswith(("[f", "Wrong inputs")):
        return unwrap(pieces, at, first)
    return _plain_message(pieces, raised, frames, test)


def _plain_message(pieces: Pieces, raised: _Raised, frames: tuple[Frame, ...], test: str | None) -> Block:
    at = raised.at
    introduces = pieces[at].text.endswith(":") or pieces[at].text.startswith(_DEBUGGER)
    stop = message_end(pieces, at) if raised.text or introduces else at + 1
    text = f"{raised.text}\n{joined(pieces, at + 1, stop)}".strip()[:MAX_MESSAGE]
    lines = span(pieces, at, stop)
    reason = Reason(at, f"{raised.name}: {text}" if text else raised.name, "exception")
    if raised.name == "AssertionError" and frames and not any(map(str.isalpha, text)):
        reason = replace(reason, at=_quoted_at(pieces, at, frames[-1]))
    elif raised.name.endswith(("Err", "Erro")):
        reason = replace(reason, cut=True)
    event: Event | None = find_gpu_error(text, lines)
    if raised.name == "AssertionError" and compares_numbers(text, frames[-1].code if frames else ""):
        event = Mismatch(lines=lines, line=lines[0], test=test, message=text)
        reason = replace(reason, phase="mismatch")
    return Block("error", at, stop, (event,) if event else (), reason)


def _quoted_at(pieces: Pieces, raised_at: int, frame: Frame) -> int:
    """The piece that quotes the frame's source, which says more than an assertion with no words."""
    above = range(raised_at - 1, max(-1, raised_at - _MAX_STRAY_LINES), -1)
    return next((at for at in above if frame.code and frame.code in pieces[at].text), raised_at)


def _read_frame(piece: Piece) -> Frame | None:
    """As the interpreter, IPython or pytest prints it."""
    text, number = piece.text.lstrip("`"), piece.line.number
    if text.startswith('File "') and (found := compiled(_STANDARD).match(text)):
        # A forum takes `<module>` for a tag and drops it.
        function = "" if found[3] is None else found[3] or _TOP_LEVEL
        return Frame(found[1], int(found[2]), function, (found[4] or "").rstrip("^~ "), number)
    if text.startswith(("File ", "Cell In", "Input In", "<ipython-")) or ".py in" in text or ": in " in text:
        for pattern in _NOTEBOOK:
            if found := compiled(pattern).match(text):
                line = found.groupdict().get("line")
                function = (found["function"] or _TOP_LEVEL).rpartition(".")[2]
                return Frame(found["file"], int(line) if line else None, function, "", number)
    return None


def _with_source(frame: Frame, piece: Piece) -> Frame:
    """The frame with a line quoted under it. IPython quotes several, numbered, and points at one."""
    text = piece.text
    if text.startswith(("-", ">", "→")) and (found := compiled(_POINTED_AT).match(text)):
        return replace(frame, source_line=int(found[1]), code=found[2], line=piece.line.number)
    number, _, numbered = text.partition(" ")
    if frame.code and _is_unfinished(frame) and text.strip("^~ ") and not text.startswith(("...<", "(...)")):
        follows = number == str((frame.source_line or 0) + len(frame.continued) + 1)
        return replace(frame, continued=(*frame.continued, numbered.strip() if follows else text))
    if frame.code or number.isdigit() or not text.strip("^~. "):
        return frame
    return replace(frame, code=text.rstrip("^~ "), line=piece.line.number)


def _is_unfinished(frame: Frame) -> bool:
    lines = (frame.code, *frame.continued)
    return len(lines) < MAX_MESSAGE_LINES and (lines[-1].endswith("\\") or sum(map(open_brackets, lines)) > 0)


def _is_quoted_source(piece: Piece) -> bool:
    """Whether a line is surely one that a traceback quotes, or its carets."""
    text = piece.text
    return bool(text) and (
        piece.indented
        or not text.strip("^~ ")
        or text.startswith(("->", "-->", "--->", "---->", "(...)", "[Previous line repeated"))
        or (" " in text and text.partition(" ")[0].isdigit())
    )
