"""Python's stack frames, as the interpreter, IPython and pytest print them."""

from jtriage.model.events import Frame
from jtriage.model.text import compiled
from jtriage.parsing.pieces import Piece

_STANDARD = r'File "(.{1,600}?)", line (\d{1,9})(?:,? in\b ?(\S*) *(.*))?'
_NOTEBOOK = (
    r"File (?P<file>\S.{0,600}?):(?P<line>\d{1,9})(?:, in (?P<function>[\w.<>]+).*)?$",
    r"(?P<file>(?:Cell|Input) In ?\[\d+\])(?:, line (?P<line>\d{1,9}))?(?:, in (?P<function>\w+)?.*)?$",
    r"(?P<file><ipython-input-[\w-]+>|(?:[/~.]|\w:).{1,600}?\.py) in(?: (?P<function>[\w<>]+)(?:\(.*)?)?$",
    r"(?P<file>\S{1,600}\.py):(?P<line>\d{1,9}): in (?P<function>[\w<>]+)$",
)
_POINTED_AT = r"-{0,6}(?:>|→) ?(\d{1,9}) +(.*)"
_TOP_LEVEL = "<module>"


def read_frame(piece: Piece) -> Frame | None:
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


def with_source(frame: Frame, piece: Piece) -> Frame:
    """The frame with a line quoted under it. IPython quotes several, numbered, and points at one."""
    text = piece.text
    if text.startswith(("-", ">", "→")) and (found := compiled(_POINTED_AT).match(text)):
        return frame._replace(source_line=int(found[1]), code=found[2], line=piece.line.number)
    if frame.code or text.partition(" ")[0].isdigit() or not text.strip("^~. "):
        return frame
    return frame._replace(code=text.rstrip("^~ "), line=piece.line.number)


def is_quoted_source(piece: Piece) -> bool:
    """Whether a line is surely one that a traceback quotes, or its carets."""
    text = piece.text
    return bool(text) and (
        piece.indented
        or not text.strip("^~ ")
        or text.startswith(("->", "-->", "--->", "---->", "(...)", "[Previous line repeated"))
        or (" " in text and text.partition(" ")[0].isdigit())
    )
