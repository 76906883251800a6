"""Where a message that runs over several lines ends. Indentation cannot tell, as pastes lose it."""

from jtriage.model.text import compiled, contains_any, has_chinese
from jtriage.parsing.limits import MAX_MESSAGE_LINES
from jtriage.parsing.pieces import Piece, Pieces

TRACEBACK_HEADER = "Traceback (most recent call last)"
CHAIN_SENTENCES = ("During handling of the above exception", "The above exception was the direct cause")

_OPENINGS = (
    *CHAIN_SENTENCES,
    *('File "', '"""', "=====", "-----", "Exception ", "ERROR: ", "FAIL: ", "FAILED", "Ran "),
    *("terminate called", "Caught ", "Aborted", "Segmentation fault", "Killed", "Process finished"),
)
_EXCEPTION = r"[\w.]{0,80}(?:Error|Exception)(?::|$)"
_AFTERTHOUGHTS = (
    *("*****", "Async error was detected", "python-BaseException", "Compiling ", "```", "$ ", "PS "),
    *("free(): ", "double free", "Failed reason:", "[Reason]", "Reason:", "CUDA error at"),
    *("I ", "I'm ", "My ", "Hi", "How ", "What "),
    *("Why ", "Any ", "Can ", "Could you", "Thank", "Please help"),
)


def starts_afresh(piece: Piece) -> bool:
    """Whether the piece surely begins another report."""
    text = piece.text
    return (
        text.startswith(_OPENINGS)
        or contains_any(text, TRACEBACK_HEADER, ": error", ": fatal error")
        or (
            contains_any(text, "Error", "Exception")
            and not text.startswith("WorkerError")
            and compiled(_EXCEPTION).match(text) is not None
        )
    )


def message_end(pieces: Pieces, first: int) -> int:
    """The index after the last line of the message that begins at `first`."""
    stop = first + 1
    while stop < min(len(pieces), first + MAX_MESSAGE_LINES) and _continues(pieces[stop]):
        stop += 1
    return stop


def _continues(piece: Piece) -> bool:
    text = piece.text
    if piece.prefix or not text or starts_afresh(piece) or text.startswith(_AFTERTHOUGHTS):
        return False
    return "%|" not in text and not has_chinese(text[:20])
