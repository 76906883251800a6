"""Source code that stands in a log. It holds every message that it could print, so it is evidence of none."""

from collections.abc import Iterator, Sequence

from jtriage.catalogue import grammar
from jtriage.model.events import Diagnostic, Traceback
from jtriage.model.observed import Line
from jtriage.model.text import compiled, open_brackets
from jtriage.parsing.blocks import Block
from jtriage.parsing.pieces import Pieces

_OPENINGS = ("import ", "from ", "def ", "class ", "#include", "if __name__", "try:", "for ", "with ")
_SURELY_CODE = (
    r"import [\w.]++(?: as \w++)?(?:, ?[\w.]++(?: as \w++)?)*+ *+(?:[#;]|$)|from [\w.]++ import [\w(*]"
    r"|def \w++\(|class \w++(?:\(.*\))?:|#include ?[<\"]|if __name__ ?==|try:$"
    r"|for [\w, ()]{1,80} in .*:$|with [\w.]++\(.*:$"
)
_CODE = (
    rf"{_SURELY_CODE}|(?:if|elif|else|except|finally|while)\b.*:(?: *+#.*)?$"
    r"|(?:return|raise|assert|del) |pass$|@\w"
    r"|[A-Za-z_][\w.]*+(?:\[[^]]*+\])?(?:, ?[\w.]++)*+ ?[-+*/]?= ?[^=]"
    r"|[A-Za-z_][\w.]*+\(|#(?!#|\d)|[])}]|r?(?:'''|\"\"\")"
)
_CARET = r"[|\s]*+[~^][~^\s]*+$"
_LONGEST_OPEN_STATEMENT = 200


def script_lines(lines: Sequence[Line]) -> set[Line]:
    """The scripts pasted with the log: from a line that is surely code, for as long as code goes on."""
    found: set[Line] = set()
    at = 0
    while at < len(lines):
        text = lines[at].text
        under_frame = at > 0 and lines[at - 1].text.lstrip().startswith("File ")
        if under_frame or not (text.startswith(_OPENINGS) and compiled(_SURELY_CODE).match(text)):
            at += 1
            continue
        start, stop = at, _script_end(lines, at)
        while start and lines[start - 1] not in found and _is_statement(lines[start - 1].text):
            start -= 1
        found.update(lines[start:stop])
        at = stop
    return found


def _is_statement(text: str) -> bool:
    return compiled(_CODE).match(text) is not None and not grammar.is_output(text)


def _script_end(lines: Sequence[Line], start: int) -> int:
    depth, in_string, open_since = 0, False, start
    for at in range(start, len(lines)):
        text = lines[at].text[:1000]
        if not (depth > 0 or in_string):
            depth, open_since = 0, at
            if text[:1].strip() and not _is_statement(text):
                return at
        starts_output = compiled(
            rf"\s*+(?:{grammar.RECORD}|{grammar.TRACEBACK}|{grammar.FRAME}|{grammar.EXCEPTION}:)"
        ).match(text)
        if starts_output or at - open_since > _LONGEST_OPEN_STATEMENT:
            return max(open_since + (open_since < at), start + 1)
        was_in_string = in_string
        in_string ^= (text.count('"""') + text.count("'''")) % 2 == 1
        if not (in_string and was_in_string):
            depth += open_brackets(text)
    return open_since + 1 if depth > 0 or in_string else len(lines)


def context_lines(pieces: Pieces, blocks: Sequence[Block]) -> Iterator[Line]:
    """What IPython shows round the failing statement, and what a compiler quotes under its message."""
    for block in blocks:
        event = next((each for each in block.events if isinstance(each, Traceback | Diagnostic)), None)
        inside = pieces[block.start + 1 : block.stop]
        if isinstance(event, Traceback):
            failing = {text for frame in event.frames for text in (frame.code, *frame.continued)}
            for piece in inside:
                is_above_exception = piece.line.number < event.line or event.exception is None
                number, _, source = piece.text.partition(" ")
                if is_above_exception and number.isdigit() and source.strip() not in failing:
                    yield piece.line
        elif event:
            for piece, below in zip(inside, [*inside[1:], None], strict=False):
                is_pointed_at = below is not None and compiled(_CARET).match(below.text)
                if is_pointed_at or compiled(r"\d++ *+\|").match(piece.text):
                    yield piece.line
