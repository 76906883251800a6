"""The block that names the op which failed to compile or to execute."""

from itertools import islice

from jtriage.model.events import Frame, OpBlock
from jtriage.model.ops import Operand
from jtriage.model.text import base_name, compiled, contains_any
from jtriage.parsing.limits import MAX_FRAMES, MAX_OPERANDS
from jtriage.parsing.pieces import Pieces, span

COMPILE_LABELS = ("Error happend during", "[Error] source file", "Compile fused operator", "Compile operator")
EXECUTE_LABELS = ("Execute fused operator", "[JIT Source]", "[OP TYPE]", "[Input]", "[Output]")

_HEADINGS = ("Compile ", "Execute ")
_PRINTED_OP = r"Op\([\w:]{1,80},([\w.]{1,80})"
_OPERAND = r"\b([a-z]{3,8}\d{0,3})\[([-\d, ]{0,240})\]"
_JIT_FILE = r"(?:location|\[JIT Source\]): ?([^\n]{1,1200}?_op\.cc)"
_TRACED_FRAME = r"(.{1,400}?):(\d{1,7}) <(.{0,100})>$"


def find_op_block(pieces: Pieces, start: int, stop: int) -> OpBlock | None:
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


def traced_frames(pieces: Pieces, start: int, stop: int) -> tuple[Frame, ...]:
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
