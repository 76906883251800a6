"""What compilers, linkers and the shell report."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from jtriage.model.events import Diagnostic
from jtriage.model.text import base_name, compiled, contains_any
from jtriage.parsing.blocks import Block, Reason
from jtriage.parsing.limits import MAX_MESSAGE, MAX_MESSAGE_LINES
from jtriage.parsing.pieces import Piece, Pieces, joined, span, starts_afresh
from jtriage.parsing.readers.commands import compiler_named

Severity = Literal["error", "warning", "note"]

_SEVERITY_WORDS = ("rror", "arning", "note", "fatal", "错误", "警告", "附注")
_SEVERITY = (
    r"(?:^|[:：;] ?|(?<=nvcc) |(?<=ptxas) |(?<=nvlink) )(?:Command line |命令行 ?)?"
    r"((?:[Ff]atal |catastrophic |internal compiler )?[Ee]rror|fatal|[Ww]arning|note"
    r"|(?:致命|编译器内部)?错误|警告|附注)"
    r"(?: ([A-Z]{1,3}\d{4}|#\d{1,6}(?:-D)?))? {0,4}[:：] *"
)
_PLACE = r"(?:\((\d{1,9})(?:,\d{1,5})?\)|:(\d{1,9})(?::\d{1,5})?)$"
_HELPERS = {
    **dict.fromkeys(("cc1plus", "cc1", "as", "lto1", "lto-wrapper", "<command-line>"), "g++"),
    **dict.fromkeys(("ptxas", "cicc", "nvlink", "cudafe++", "fatbinary"), "nvcc"),
    **dict.fromkeys(("collect2", "ld"), "ld"),
    "c1xx": "cl",
}
#: How a compiler's message starts, for when it is quoted without its file.
_COMPILER_WORDS = (
    *("identifier ", "no instance of", "no matching"),
    *("no operator", "no suitable", "more than one", "#error"),
    *("expected ", "calling a ", "namespace ", "attribute ", "invalid operands", "unrecognized command", "'"),
    *("extra text after", "parameter packs", "there are no arguments", "type name is", 'function "'),
)
#: Jittor asks mpicc for its version with Open MPI's option, and goes on whatever the answer.
_MPI_PROBE = "--showme:"
_LINKER = r"(?:\S{0,300}[/-])?ld(?:\.\w{1,8})?: ?(.+)"
_SHELL = r"(?:/usr)?(?:/bin/|-)?(?:ba|da|z)?sh: (?:-c: )?(?:(?:line |行 ?|第 ?)?\d{1,6}(?: 行)?[:：] ?)?(.+)"
_WINDOWS_SHELL = ("is not recognized as ", "不是内部或外部命令", "项识别为 cmdlet")
_TALLY = r"\d{1,4} (?:catastrophic )?errors? (?:detected in the compilation|generated\.)"
_LINES_TO_CARET = 6
_DETAIL = (
    r"\d{0,7} *\||[\^~]|argument types are|operand types are|function \"|detected during|operable program"
)


class _Said(Struct, frozen=True):
    tool: str
    severity: Severity
    message: str
    code: str | None = None
    file: str | None = None
    source_line: int | None = None


def read_diagnostic(pieces: Pieces, at: int) -> Block | None:
    text = pieces[at].text
    if text[:1].isdigit() and " error" in text and compiled(_TALLY).match(text):
        return Block("compiler", at, at + 1, reason=Reason(at, text, "compile", cut=True))
    if not (said := _parse(text)):
        return None
    stop = at + 1
    while stop < min(len(pieces), at + MAX_MESSAGE_LINES) and _is_detail(pieces[stop]):
        stop += 1
    stop = _past_caret(pieces, stop)
    event = Diagnostic(
        lines=span(pieces, at, stop),
        line=pieces[at].line.number,
        tool=said.tool,
        severity=said.severity,
        code=said.code,
        file=said.file,
        source_line=said.source_line,
        message=said.message[:MAX_MESSAGE],
        detail=joined(pieces, at + 1, stop),
    )
    if said.severity != "error" or _MPI_PROBE in said.message:
        return Block("aside", at, stop, (event,))
    reason = Reason(at, event.message, "message" if said.tool == "sh" else "compile", _only_sums_up(said))
    return Block("compiler", at, stop, (event,), reason)


def credited_to_clang(block: Block) -> Block:
    """Clang's diagnostics have GCC's form; only the rest of the log tells them apart."""
    events = (
        replace(event, tool="clang") if isinstance(event, Diagnostic) and event.tool == "g++" else event
        for event in block.events
    )
    return block._replace(events=tuple(events))


def _only_sums_up(said: _Said) -> bool:
    return said.code == "LNK1120" or said.message.startswith(
        ("ld returned", "ld 返回", "linker command failed")
    )


def _past_caret(pieces: Pieces, stop: int) -> int:
    """Where a paste has lost its indentation, a caret still marks the end of the quoted source."""
    for at, piece in enumerate(pieces[stop : stop + _LINES_TO_CARET], stop):
        if piece.text == "^":
            return at + 1
        if piece.prefix or not piece.text or starts_afresh(piece) or _parse(piece.text):
            break
    return stop


def _is_detail(piece: Piece) -> bool:
    if piece.prefix or not piece.text or starts_afresh(piece) or _parse(piece.text):
        return False
    return piece.indented or compiled(_DETAIL).match(piece.text) is not None


def _parse(text: str) -> _Said | None:
    marked = contains_any(text, *_SEVERITY_WORDS) and compiled(_SEVERITY).search(text)
    if marked:
        word, message = marked[1].lower(), text[marked.end() :].replace("**", "")
        severity: Severity = (
            "warning" if word in ("warning", "警告") else "note" if word in ("note", "附注") else "error"
        )
        if said := _attribute(text[: marked.start()].strip("` "), _Said("", severity, message, marked[2])):
            return said
    return _unmarked(text)


def _attribute(speaker: str, said: _Said) -> _Said | None:
    """Fills in who said it, from what stands before the severity; None if that is no compiler."""
    speaker = speaker.rpartition("/s]")[2].rpartition("/it]")[2]  # a progress bar ends in no newline
    code = said.code or ""
    tool = "link" if code.startswith("LNK") else "cl" if code[:1] in ("C", "D") else None
    if place := compiled(_PLACE).search(speaker[-24:]):
        file = speaker.removesuffix(place[0])
        if file.endswith((".py", ".js", ".java", ".ts")) or not contains_any(file, ".", "/", "<"):
            return None
        tool = tool or ("g++" if place[2] else "cl" if said.severity == "note" else "nvcc")
        return replace(said, tool=tool, file=file, source_line=int(place[1] or place[2]))
    if tool:
        return replace(said, tool=tool, file=speaker if "." in speaker else None)
    if not speaker:
        quoted = said.severity == "error" and said.message.startswith(_COMPILER_WORDS)
        return replace(said, tool="nvcc" if '"' in said.message else "g++") if quoted else None
    program = "ptxas" if speaker.startswith("ptxas ") else base_name(speaker).removesuffix(".exe")
    tool = _HELPERS.get(program) or compiler_named(program)
    return replace(said, tool=tool) if tool else None


def _unmarked(text: str) -> _Said | None:
    """Linkers and shells do not say "error"."""
    if "ld" in text and (found := compiled(_LINKER).match(text)):
        message = found[1]
        if contains_any(message, "warning:", "警告"):
            return _Said("ld", "warning", message)
        is_context = message.endswith((":", "：")) or message.startswith(("skipping incompatible", "当搜索"))
        return _Said("ld", "note" if is_context else "error", message)
    for words in ("undefined reference to ", "Undefined symbols for architecture", "multiple definition of "):
        if text.startswith(words) or f": {words}" in text:
            return _Said("ld", "error", text[text.index(words) :])
    if "sh: " in text and (found := compiled(_SHELL).match(text)):
        return _Said(
            "sh", "warning" if contains_any(text, "warning:", "no version info") else "error", found[1]
        )
    return _Said("sh", "error", text) if contains_any(text, *_WINDOWS_SHELL) else None
