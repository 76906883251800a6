"""Failed comparisons of numbers: NumPy 1 and 2, PyTorch and unittest."""

from jtriage.model.events import Mismatch
from jtriage.model.text import compiled, contains_any
from jtriage.parsing.blocks import Block, Reason
from jtriage.parsing.limits import MAX_BLOCK_LINES
from jtriage.parsing.pieces import Pieces, joined, skip_blanks, span

_HEADINGS = ("Not equal to tolerance", "Arrays are not ", "Items are not ", "Tensor-likes are not ")
_FIGURES = ("Mismatch", "Max absolute diff", "Max relative diff", "Greatest absolute", "Greatest relative")
_OPENINGS = (*_HEADINGS, "Mismatched elements:", *_FIGURES[1:])
_OTHER_LINES = ("x:", "y:", "ACTUAL:", "DESIRED:", "(shapes ", "(mismatch ", "First ", "dtype=")
_ARRAY_ROW = r"\[*+ *+(?:[-+]?\d*\.\d|-?\d++[.,\]]|\.\.\.|…|nan|-?inf)|\[\d[\d, ]*\]: "
_NUMBER = r"([-+]?(?:\d{1,30}\.?\d{0,30}(?:e[-+]?\d{1,2})?))(?![\de])"
_UNITTEST = r"\S{1,40} != \S{1,40} within "


def read_mismatch(pieces: Pieces, at: int) -> Block | None:
    return mismatch_from(pieces, at, pieces[at].text, test=None)


def mismatch_from(pieces: Pieces, start: int, first: str, test: str | None) -> Block | None:
    """Reads from `first`, which is the end of the piece at `start`."""
    if not first.startswith(_OPENINGS):
        return None
    stop = start + 1
    while (at := skip_blanks(pieces, stop)) < min(len(pieces), start + MAX_BLOCK_LINES):
        text = pieces[at].text
        known = text.startswith(_FIGURES + _OTHER_LINES) or "location mismatch" in text
        if pieces[at].prefix or not (known or compiled(_ARRAY_ROW).match(text)):
            break
        stop = at + 1
    message = f"{first}\n{joined(pieces, start + 1, stop)}".strip()
    deciding = _most_telling(pieces, start, stop)
    counts = compiled(r"Mismatched elements: (\d{1,19}) ?/ ?(\d{1,19})").search(message)
    event = Mismatch(
        lines=span(pieces, start, stop),
        line=pieces[deciding].line.number,
        test=test,
        mismatched=int(counts[1]) if counts else None,
        total=int(counts[2]) if counts else None,
        max_abs=_figure(message, "absolute difference(?: among violations)?: "),
        max_rel=_figure(message, "relative difference(?: among violations)?: "),
        rtol=_figure(message, "rtol="),
        atol=_figure(message, "atol="),
        message=message,
    )
    return Block("error", start, stop, (event,), Reason(deciding, message, "mismatch"))


def compares_numbers(message: str, asserted: str) -> bool:
    """Whether an AssertionError that printed no figures came from a comparison with a tolerance."""
    return "allclose(" in asserted or (" within " in message and bool(compiled(_UNITTEST).match(message)))


def _most_telling(pieces: Pieces, start: int, stop: int) -> int:
    for words in (("location mismatch", "(shapes "), ("relative difference",), ("Mismatch",)):
        for at in range(start, stop):
            if contains_any(pieces[at].text, *words):
                return at
    return start


def _figure(message: str, label: str) -> float | None:
    """None for nan and inf too, which JSON cannot hold."""
    found = compiled(label + _NUMBER).search(message)
    return float(found[1]) if found else None
