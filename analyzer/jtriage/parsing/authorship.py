"""Tells what a program printed from what a person wrote round it."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from jtriage.catalogue.grammar import is_output
from jtriage.model.observed import Line
from jtriage.model.text import compiled, contains_any, has_chinese
from jtriage.parsing.blocks import Block
from jtriage.parsing.pieces import Piece, Pieces

#: `work` is output which shows that the program got past starting up; `other` may be anything, such as code.
_Kind = Literal["blank", "output", "work", "prose", "other"]

_OUTPUT = (
    *("Compiling ", "Downloading ", "Async error was detected", "In file included from", "Creating library"),
    *(">>> export ", ">>> set ", ">>> $env:", "export JT_SYNC", "export trace_py_var", "Or you can let"),
    *("compilation terminated", "fatal: ", "which: no ", "=== display_memory_info", "正在创建库", "编译中断"),
)
_WORK = (
    r"(?i)\b(?:epoch|step|iter(?:ation)?|batch)\b[ :=\[#]{1,3}\d+\b.{0,80}\d"
    r"|(?:loss|acc(?:uracy)?|error|psnr|m?iou|\bmap|损失|准确率)\w{0,8}['\"]? ?[:=： ] ?(?:-?\d+\.\d\d|nan)"
    r"|\d%\||^jt\.Var\(\[|^Ran \d+ tests? in |^OK(?: \(\w+=\d+\))?$"
)
_PERSONAL = r"(?i)\b(?:i|my|we|you|how|why|what|anyone|thanks?|help|please|hi|hello|hangs|stuck)\b|\?$"
_SENTENCE = r"[A-Za-z][a-z']*,? (?:[A-Za-z][a-z']*,? ){2}[A-Za-z]"
_CODE = ("import ", "from ", "def ", "class ", "for ", "if ", "with ", "return ", "print(", "#", "|", "+-")
_TITLES = ("# ", "## ", "### ", "[Bug", "[BUG", "[bug", "Title:", "Subject:", "Getting ", "Got ")
_ASKING = ("我", "请", "吗", "？", "怎么", "为什么", "。", "咋", "为啥", "卡住", "卡在", "卡死", "不动了")
_OWN_WORDS = r"[A-Za-z]*[\u4e00-\u9fff]|(?i:\b(?:how|why|what) )"
_COMPLAINTS = ("error", "fail", "not found", "cannot", "unable", "mismatch", "错误", "失败")
#: Records from other files show that the program was at work.
_STARTUP_FILES = ("compile", "install_", "jit_compiler", "init.cc", "cuda_flags", "lock.py", "log.", "cache_")


class Authorship(Struct, frozen=True):
    output: tuple[int, int] | None  # the first and last line of the program's output
    prose: tuple[Line, ...]
    shows_work: bool
    kinds: Sequence[_Kind] = ()  # of each piece


def attribute(pieces: Pieces, blocks: Sequence[Block]) -> Authorship:
    known: dict[int, _Kind] = {}
    for block in blocks:
        kind: _Kind = "work" if block.role == "success" or _shows_work(pieces[block.start]) else "output"
        known |= dict.fromkeys(range(block.start, block.stop), kind)
    kinds = [known.get(at) or _kind(piece) for at, piece in enumerate(pieces)]
    printed = [at for at, kind in enumerate(kinds) if kind in ("output", "work")]
    if not printed:
        return Authorship(None, _prose(pieces, kinds), shows_work=False)
    first, known_end = printed[0], _before_afterword(pieces, kinds, blocks, printed)
    last = _end_of_output(pieces, kinds, known_end)
    # After a failure the program says no more, so a sentence there is the poster's.
    for at in range(first, known_end if any(block.reason for block in blocks) else last + 1):
        if kinds[at] == "prose" and not _is_personal(pieces[at].text):
            kinds[at] = "other"
    shows_work = "work" in kinds or any(
        _is_result(pieces, at) for at in range(first, last + 1) if kinds[at] == "other"
    )
    output = pieces[first].line.number, pieces[last].line.last
    return Authorship(output, _prose(pieces, kinds), shows_work, kinds)


def may_be_spoken(pieces: Pieces, blocks: Sequence[Block], authorship: Authorship) -> list[Line]:
    """Prose, titles, lines with inline code, and lines in which an error follows other words."""
    inside = {at for block in blocks for at in range(block.start, block.stop)}
    opening = {block.start for block in blocks if block.role in ("error", "compiler", "message", "ending")}
    lines = {*authorship.prose}
    for at, piece in enumerate(pieces):
        if at in opening:
            if not is_output(piece.line.text):
                lines.add(piece.line)
        elif at not in inside and (piece.text.startswith(_TITLES) or piece.text.count("`") > 1):
            lines.add(piece.line)
    return [line for line in dict.fromkeys(piece.line for piece in pieces) if line in lines] if lines else []


def typed_onto(line: str) -> str:
    """A question at the end of a line of output, as when what was pasted ended with no line break."""
    end = line[-200:]
    start = compiled(_OWN_WORDS).search(end)
    return end[start.start() :] if start and _asks(end[start.start() :]) else ""


def _shows_work(piece: Piece) -> bool:
    if piece.prefix is None:
        return False
    return not piece.prefix.file.startswith(_STARTUP_FILES) and not piece.text.startswith(
        ("Found ", "Total mem", "Load ", "Run cmd", "Create ")
    )


def _kind(piece: Piece) -> _Kind:
    text = piece.text[:400]
    if piece.prefix or text.startswith(_OUTPUT) or contains_any(text, "Warning: ", ") used: "):
        return "output"
    if not text:
        return "blank"
    if text.startswith(_CODE):
        return "prose" if has_chinese(text) else "other"
    if compiled(_WORK).search(text) and not _asks(text):
        return "work"
    return "prose" if has_chinese(text) or compiled(_SENTENCE).search(text) or _is_personal(text) else "other"


def _is_personal(text: str) -> bool:
    return contains_any(text, "，", "、", "：") or _asks(text)


def _asks(text: str) -> bool:
    if has_chinese(text):
        return contains_any(text, *_ASKING)
    return " " in text and compiled(_PERSONAL).search(text) is not None


def _before_afterword(
    pieces: Pieces, kinds: Sequence[_Kind], blocks: Sequence[Block], printed: list[int]
) -> int:
    """The last piece of known output. What is quoted after the poster's remarks is not the run's."""
    failed_until = max((block.stop for block in blocks if block.reason), default=len(kinds))
    remarks = (
        at for at in range(failed_until, len(kinds)) if kinds[at] == "prose" and _is_personal(pieces[at].text)
    )
    afterword = next(remarks, len(kinds))
    return max(at for at in printed if at < afterword)


def _end_of_output(pieces: Pieces, kinds: Sequence[_Kind], last: int) -> int:
    """A program's own prints match no pattern, so output runs on until a gap or a person's words."""
    while last + 1 < len(kinds):
        kind = kinds[last + 1]
        if kind == "blank" and pieces[last].prefix and kinds[last + 2 : last + 3] == ["other"]:
            last += 1
        elif kind == "blank" or (kind == "prose" and _is_personal(pieces[last + 1].text)):
            break
        last += 1
    return last


def _is_result(pieces: Pieces, at: int) -> bool:
    """Whether an unknown line is the program's own print: no complaint, and no echo of a source file."""
    text = pieces[at].text
    is_echo = "Warning: " in pieces[at - 1].text or text.endswith((".cc", ".cpp", ".cu")) or "B/s]" in text
    return not is_echo and any(map(str.isalnum, text)) and not contains_any(text.lower(), *_COMPLAINTS)


def _prose(pieces: Pieces, kinds: Sequence[_Kind]) -> tuple[Line, ...]:
    return tuple(
        dict.fromkeys(piece.line for piece, kind in zip(pieces, kinds, strict=True) if kind == "prose")
    )
