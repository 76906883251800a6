"""The text of an error that Jittor's core throws: layers of wrappers, and innermost the reason."""

from jtriage.model.events import Check, Command, Event, GpuError, OpBlock
from jtriage.model.observed import Phase
from jtriage.model.text import compiled
from jtriage.parsing.blocks import Block, Reason
from jtriage.parsing.limits import MAX_BLOCK_LINES, MAX_LINE, MAX_MESSAGE, MAX_MESSAGE_LINES
from jtriage.parsing.pieces import Piece, Pieces, span
from jtriage.parsing.readers.boundaries import message_end, starts_afresh
from jtriage.parsing.readers.checks import CHECK, find_check
from jtriage.parsing.readers.commands import COMPILERS, find_command
from jtriage.parsing.readers.gpu_errors import announces_gpu_error, find_gpu_error
from jtriage.parsing.readers.ops import COMPILE_LABELS, EXECUTE_LABELS, find_op_block, traced_frames

FAILED_COMMAND = "Run cmd failed"

_BINDING_WRAPPER = ("Wrong inputs arguments", "Types of your inputs are", "The function declarations are")
_WRAPPERS = (*_BINDING_WRAPPER, *COMPILE_LABELS, *EXECUTE_LABELS, "[Async Backtrace]")
_LABELS = ("Failed reason:", "[Reason]:", "Reason:", "WorkerError:", "what():")
#: Any program might print the rest, so they count only inside an error.
_OPENINGS = tuple(set(_WRAPPERS + _LABELS) - {"[Input]", "[Output]", "Reason:"})
_SIGNATURE = r"(?:self|args?\d?|kwargs|b)\s*=|[\w:<>*& ]{1,80} \w{1,60}\(.*|[-*]{3}|.{1,400}:\d+ <.*>$"
_CUT_PREFIX = r"\[(?:f(?: [\d :.]{0,30}\S{0,300})?)?$"
_SHORTEST_STUMP = 4
_HARMLESS_AT_EXIT = "cudaErrorCudartUnloading"


def read_thrown(pieces: Pieces, at: int) -> Block | None:
    """An error of the core with no Python exception round it, or an excerpt from one."""
    piece = pieces[at]
    if not is_thrown(piece.text, piece.level):
        return None
    block = unwrap(pieces, at, piece.text)
    # Jittor quotes an error that it has caught inside a warning.
    caught = piece.level == "w" or (
        at > 0 and pieces[at - 1].level == "w" and pieces[at - 1].line is piece.line
    )
    if caught or _HARMLESS_AT_EXIT in piece.text:
        return block._replace(role="aside", reason=None)
    if piece.text.startswith(("what():", "Peek CUDA error")):
        return block._replace(role="ending")
    return block


def is_thrown(text: str, level: str = "") -> bool:
    return (
        level == "f"
        or text.startswith((*_OPENINGS, FAILED_COMMAND))
        or text == "Reason:"
        or f"{CHECK}: " in text
        or (f"{CHECK} " in text and ") " in text)
        or announces_gpu_error(text)
    )


def unwrap(pieces: Pieces, start: int, first: str) -> Block:
    """Reads from `first`, which is the end of the piece at `start`, through to the innermost reason."""
    last_wrapper = at = start
    expecting = True  # the last thing read was a label or a prefix, so the reason comes next
    while at < min(len(pieces), start + MAX_BLOCK_LINES):
        piece = pieces[at]
        whole = first if at == start else piece.text
        text = _without_labels(whole)
        if at > start and _interrupts(piece, text):
            break
        if introduced := text != whole or piece.level == "f":
            last_wrapper, expecting = at, True
        if _is_wrapper(text):
            last_wrapper, expecting = at, False
        elif text.strip("*") and (expecting or is_thrown(text)):
            return _with_reason(pieces, start, at, text)
        elif not introduced and at - last_wrapper > MAX_MESSAGE_LINES:
            break
        at += 1
    return _without_reason(pieces, start, last_wrapper, first)


def _without_labels(text: str) -> str:
    for _ in _LABELS:
        if not text.startswith(_LABELS):
            break
        text = text.partition(":")[2].lstrip()
    return text


def _interrupts(piece: Piece, text: str) -> bool:
    if piece.prefix:
        return piece.level != "f" and not _is_wrapper(text)
    return text.startswith((_BINDING_WRAPPER[0], "Async error")) or (
        starts_afresh(piece) and not piece.text.startswith(("=====", *_LABELS))
    )


def _is_wrapper(text: str) -> bool:
    """A wrapper's line, or the stump of one where the paste was cut."""
    if text.startswith(_WRAPPERS) or (text.startswith("[") and compiled(_CUT_PREFIX).match(text)):
        return True
    stumps = (*_WRAPPERS, *_LABELS, "CUDA error ", f"{CHECK}: ")
    return len(text) >= _SHORTEST_STUMP and text != "CUDA error" and any(s.startswith(text) for s in stumps)


def _without_reason(pieces: Pieces, start: int, last_wrapper: int, first: str) -> Block:
    stop = last_wrapper + 1
    while stop < min(len(pieces), last_wrapper + MAX_MESSAGE_LINES):
        piece = pieces[stop]
        if piece.prefix or starts_afresh(piece) or not compiled(_SIGNATURE).match(piece.text):
            break
        stop += 1
    op = find_op_block(pieces, start, stop)
    at = next((at for at in range(start, stop) if op and pieces[at].line.number == op.line), start)
    message = (first if at == start else "") or pieces[at].text
    events = (op,) if op else ()
    reason = Reason(at, message[:MAX_MESSAGE], _phase(events), cut=True)
    return Block("error", start, stop, events, reason, traced_frames(pieces, start, stop))


def _with_reason(pieces: Pieces, start: int, at: int, text: str) -> Block:
    stop = message_end(pieces, at)
    message = "\n".join([text, *(piece.text for piece in pieces[at + 1 : stop])])[:MAX_LINE]
    lines = span(pieces, at, stop)
    prefix = pieces[at].prefix
    check = find_check(message[:MAX_MESSAGE], lines, prefix.file if prefix else None)
    command = find_command(message, lines)
    gpu_error = None if command else find_gpu_error(message, lines)
    events = tuple(filter(None, (find_op_block(pieces, start, at), check, command, gpu_error)))
    # A status says only that the command failed, unless it names a signal.
    ran = FAILED_COMMAND in text or (check is not None and check.condition.startswith(("ret(", "ret>=0")))
    cut = ran and not (command and command.signal)
    reason = Reason(
        _deciding(pieces, at, stop, gpu_error or check), message[:MAX_MESSAGE], _phase(events), cut
    )
    return Block("error", start, stop, events, reason, traced_frames(pieces, start, at))


def _deciding(pieces: Pieces, start: int, stop: int, event: GpuError | Check | None) -> int:
    return next((at for at in range(start, stop) if event and pieces[at].line.number == event.line), start)


def _phase(events: tuple[Event, ...]) -> Phase:
    if any(isinstance(event, Command) and event.tool in COMPILERS for event in events):
        return "compile"
    for event in events:
        if isinstance(event, OpBlock):
            return event.phase
    return "execute" if any(isinstance(event, GpuError) for event in events) else "exception"
