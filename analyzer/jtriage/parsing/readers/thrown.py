"""The text of an error that Jittor's core throws: layers of wrappers, and innermost the reason."""

from itertools import islice

from jtriage.catalogue.grammar import (
    BINDING_LABELS,
    COMPILE_LABELS,
    EXECUTE_LABELS,
    FAILED_CHECK,
    FAILED_COMMAND,
    REASON_LABELS,
)
from jtriage.model.events import Check, Command, Event, Frame, GpuError, OpBlock
from jtriage.model.observed import Phase
from jtriage.model.ops import Operand
from jtriage.model.text import base_name, compiled, contains_any
from jtriage.parsing.blocks import Block, Reason
from jtriage.parsing.limits import (
    MAX_BLOCK_LINES,
    MAX_FRAMES,
    MAX_LINE,
    MAX_MESSAGE,
    MAX_MESSAGE_LINES,
    MAX_OPERANDS,
)
from jtriage.parsing.pieces import Piece, Pieces, message_end, span, starts_afresh
from jtriage.parsing.readers.commands import COMPILERS, find_command

_WRAPPERS = (*BINDING_LABELS, *COMPILE_LABELS, *EXECUTE_LABELS, "[Async Backtrace]")
#: Any program might print the rest, so they count only inside an error.
_OPENINGS = tuple(set(_WRAPPERS + REASON_LABELS) - {"[Input]", "[Output]", "Reason:"})
_SIGNATURE = r"(?:self|args?\d?|kwargs|b)\s*=|[\w:<>*& ]{1,80} \w{1,60}\(.*|[-*]{3}|.{1,400}:\d+ <.*>$"
_CUT_PREFIX = r"\[(?:f(?: [\d :.]{0,30}\S{0,300})?)?$"
_SHORTEST_STUMP = 4
_HARMLESS_AT_EXIT = "cudaErrorCudartUnloading"

_HEADINGS = ("Compile ", "Execute ")
_PRINTED_OP = r"Op\([\w:]{1,80},([\w.]{1,80})"
_OPERAND = r"\b([a-z]{3,8}\d{0,3})\[([-\d, ]{0,240})\]"
_JIT_FILE = r"(?:location|\[JIT Source\]): ?([^\n]{1,1200}?_op\.cc)"
_TRACED_FRAME = r"(.{1,400}?):(\d{1,7}) <(.{0,100})>$"

# The plea is often cut short, so everything after its first words is optional.
_PLEA = r"Something wrong ?(?:\.{1,3}|…)?(?: ?Could(?: you please report this issue\?|[a-z ]{0,30}$))?"
_OPERATORS = tuple("=<>&|+-*/%?:,^")

_CODED = r'code ?= ?(\d{1,6}) ?\( ?([^()\n]{1,80}?) ?(?:\)|$) ?"?(\w{3,80}(?=[(<]))?'
_NAMED = r"\b(cudaError[A-Z]\w{1,60}|CU(?:DNN|BLAS|RAND|SPARSE)_STATUS_\w{1,60}|CUDA_ERROR_\w{1,60})"
# cuTT and PyTorch print CUDA's description of an error, not its name.
_DESCRIBED = r"(?:Error (?:String|message)|CUDA error): ([a-z][^\n]{3,80})"
_GPU_LIBRARIES = ("cudnn", "cublas", "curand", "cufft", "cusparse", "nccl", "cutt")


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
        or f"{FAILED_CHECK}: " in text
        or (f"{FAILED_CHECK} " in text and ") " in text)
        or _announces_gpu_error(text)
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
    for _ in REASON_LABELS:
        if not text.startswith(REASON_LABELS):
            break
        text = text.partition(":")[2].lstrip()
    return text


def _interrupts(piece: Piece, text: str) -> bool:
    if piece.prefix:
        return piece.level != "f" and not _is_wrapper(text)
    return text.startswith((BINDING_LABELS[0], "Async error")) or (
        starts_afresh(piece) and not piece.text.startswith(("=====", *REASON_LABELS))
    )


def _is_wrapper(text: str) -> bool:
    """A wrapper's line, or the stump of one where the paste was cut."""
    if text.startswith(_WRAPPERS) or (text.startswith("[") and compiled(_CUT_PREFIX).match(text)):
        return True
    stumps = (*_WRAPPERS, *REASON_LABELS, "CUDA error ", f"{FAILED_CHECK}: ")
    return len(text) >= _SHORTEST_STUMP and text != "CUDA error" and any(s.startswith(text) for s in stumps)


def _without_reason(pieces: Pieces, start: int, last_wrapper: int, first: str) -> Block:
    stop = last_wrapper + 1
    while stop < min(len(pieces), last_wrapper + MAX_MESSAGE_LINES):
        piece = pieces[stop]
        if piece.prefix or starts_afresh(piece) or not compiled(_SIGNATURE).match(piece.text):
            break
        stop += 1
    op = _find_op_block(pieces, start, stop)
    at = _deciding(pieces, start, stop, op)
    message = (first if at == start else "") or pieces[at].text
    events = (op,) if op else ()
    reason = Reason(at, message[:MAX_MESSAGE], _phase(events), cut=True)
    return Block("error", start, stop, events, reason, _traced_frames(pieces, start, stop))


def _with_reason(pieces: Pieces, start: int, at: int, text: str) -> Block:
    stop = message_end(pieces, at)
    message = "\n".join([text, *(piece.text for piece in pieces[at + 1 : stop])])[:MAX_LINE]
    lines = span(pieces, at, stop)
    prefix = pieces[at].prefix
    check = _find_check(message[:MAX_MESSAGE], lines, prefix.file if prefix else None)
    command = find_command(message, lines)
    gpu_error = None if command else find_gpu_error(message, lines)
    events = tuple(filter(None, (_find_op_block(pieces, start, at), check, command, gpu_error)))
    # A status says only that the command failed, unless it names a signal.
    ran = FAILED_COMMAND in text or (check is not None and check.condition.startswith(("ret(", "ret>=0")))
    cut = ran and not (command and command.signal)
    reason = Reason(
        _deciding(pieces, at, stop, gpu_error or check), message[:MAX_MESSAGE], _phase(events), cut
    )
    return Block("error", start, stop, events, reason, _traced_frames(pieces, start, at))


def _deciding(pieces: Pieces, start: int, stop: int, event: Event | None) -> int:
    return next((at for at in range(start, stop) if event and pieces[at].line.number == event.line), start)


def _phase(events: tuple[Event, ...]) -> Phase:
    if any(isinstance(event, Command) and event.tool in COMPILERS for event in events):
        return "compile"
    for event in events:
        if isinstance(event, OpBlock):
            return event.phase
    return "execute" if any(isinstance(event, GpuError) for event in events) else "exception"


def _find_op_block(pieces: Pieces, start: int, stop: int) -> OpBlock | None:
    places = [at for at in range(start, stop) if pieces[at].text.startswith(COMPILE_LABELS + EXECUTE_LABELS)]
    if not places:
        return None
    text = "\n".join(piece.text for piece in pieces[places[0] : stop])
    heading = next((at for at in places if pieces[at].text.startswith(_HEADINGS)), places[0])
    jit_file = compiled(_JIT_FILE).search(text)
    return OpBlock(
        lines=span(pieces, places[0], places[-1] + 1),
        line=pieces[heading].line.number,
        phase="execute" if contains_any(text, *EXECUTE_LABELS) else "compile",
        ops=_ops(text),
        inputs=_operands(_field(text, "[Input]")),
        outputs=_operands(_field(text, "[Output]")),
        jit_file=base_name(jit_file[1]) if jit_file else None,
    )


def _traced_frames(pieces: Pieces, start: int, stop: int) -> tuple[Frame, ...]:
    """The `[Async Backtrace]` that trace_py_var adds: where the op was written."""
    frames = [
        Frame(found[1], int(found[2]), found[3], "", piece.line.number)
        for piece in pieces[start:stop]
        if piece.text.endswith(">") and (found := compiled(_TRACED_FRAME).match(piece.text))
    ]
    return tuple(frames[-MAX_FRAMES:])


def _field(text: str, label: str) -> str:
    value = text.partition(f"{label}:")[2].partition("\n[")[0]
    for following in ("[Input]", "[Output]", "[Async", "[Reason]"):
        value = value.partition(following)[0]
    return value.replace("\n", "")


def _ops(text: str) -> tuple[str, ...]:
    if listed := _field(text, "[OP TYPE]"):
        names = [name.strip("() ") for name in listed.replace("fused_op:", "").split(",")]
    else:
        names = compiled(_PRINTED_OP).findall(text.replace("\n", "")) if "Op(" in text else []
    return tuple(filter(None, names))[:MAX_OPERANDS]


def _operands(text: str) -> tuple[Operand, ...]:
    return tuple(
        Operand(found[1], tuple(map(int, compiled(r"-?\d{1,19}").findall(found[2]))))
        for found in (islice(compiled(_OPERAND).finditer(text), MAX_OPERANDS) if text else ())
    )


def _find_check(message: str, lines: tuple[int, int], file: str | None) -> Check | None:
    """`Check failed: condition  text`, or the comparing form `Check failed a(3) == b(5) text`."""
    _, found, rest = message.partition(FAILED_CHECK)
    if not found:
        return None
    first, _, more = rest.removeprefix(":").lstrip().partition("\n")
    condition = _condition(first)
    beside = compiled(_PLEA).sub("", first[len(condition) :]).strip()
    # The text says more than the condition, wherever it stands.
    line = lines[0] if beside or not more else min(lines[0] + 1, lines[1])
    text = f"{beside}\n{more}".strip()
    return Check(lines=lines, line=line, condition=condition, message=text, file=file)


def _condition(text: str) -> str:
    """The leading C++ expression. Two spaces end it, but a forum folds those into one."""
    words = text.partition("  ")[0].split(" ")
    depth = 0
    for count, word in enumerate(words, 1):
        depth += word.count("(") - word.count(")")
        following = words[count] if count < len(words) else ""
        if depth <= 0 and not word.endswith(_OPERATORS) and not following.startswith((*_OPERATORS, "!=")):
            return " ".join(words[:count])
    return " ".join(words)


def _announces_gpu_error(text: str) -> bool:
    """Whether a line is a GPU error as a program prints it, as against a mention of one."""
    if "CUDA error at " in text or text.startswith("Error String: "):
        return True
    found = compiled(_CODED).search(text) if "code=" in text else None
    return found is not None and contains_any(found[0].lower(), "cuda", *_GPU_LIBRARIES)


def find_gpu_error(message: str, lines: tuple[int, int]) -> GpuError | None:
    if not contains_any(message, "cuda", "CU", "code=", "Error String"):
        return None
    code = call = None
    if _announces_gpu_error(message) and (found := compiled(_CODED).search(message)):
        code, name, call = int(found[1]), found[2], found[3]
    elif found := compiled(_NAMED).search(message) or compiled(_DESCRIBED).search(message):
        name = found[1].strip()
    else:
        return None
    hints = message if "cutt" in message and code is None else f"{name} {call}".lower()
    library = next((library for library in _GPU_LIBRARIES if library in hints), "cuda")
    line = min(lines[0] + message.count("\n", 0, found.start()), lines[1])
    return GpuError(lines=lines, line=line, library=library, code=code, name=name, call=call)
