"""Undo what copying, pasting and forwarding do to a log. Every line keeps its number."""

import re

from jtriage.catalogue import grammar
from jtriage.intake.repair import flattened, markup
from jtriage.intake.repair.prefixes import strip_prefixes
from jtriage.intake.repair.rows import Row, lost_escape_pattern, narrow_record, plain_characters, split_rows
from jtriage.intake.repair.structured import unquote_strings
from jtriage.intake.repair.wraps import rejoin, single_spaced
from jtriage.intake.speakers import leads_into_quotation
from jtriage.model.observed import Line
from jtriage.model.text import compiled

# An exception of any name, or the poster's cut.
_NOT_SOURCE = r"[\w.]*?[A-Z]\w*+(?::|$)|\.\.\.$|\[Previous line|[^\x00-\x7f]"
_MOST_IN_A_SENTENCE = 3


def repair(text: str, first_number: int = 1) -> list[Line]:
    """Damage comes off in the reverse of the order in which it is usually done."""
    text = plain_characters(markup.strip_html(unquote_strings(markup.unescape_markdown(text))))
    rows = split_rows(text, first_number)
    colour_code = lost_escape_pattern(text)
    _remove(colour_code, rows)
    rows = strip_prefixes(rows)
    if "NativeCommandError" in text or "RemoteException" in text:
        markup.strip_powershell(rows)
    rows = rejoin(single_spaced(rows))
    _remove(colour_code, rows)  # the codes that a wrap had cut in two
    markup.strip_markdown(rows)
    return _reindent(_split(rows))


def _remove(pattern: re.Pattern[str] | None, rows: list[Row]) -> None:
    if pattern:
        for row in rows:
            row.text = pattern.sub("", row.text)


def _split(rows: list[Row]) -> list[Line]:
    filled = [row for row in rows if row.text]
    one_line = len({row.number for row in filled}) == 1
    # A paste of one line is flattened, unless its carriage returns are its line ends.
    all_flat = one_line and (len(filled) == 1 or any(flattened.looks_flattened(row.text) for row in filled))
    lines: list[Line] = []
    for index, row in enumerate(rows):
        text = row.text if row.text.isascii() else narrow_record(row.text)
        pieces = _pieces(text, is_flat=all_flat or flattened.looks_flattened(text))
        if row.overwritten and flattened.is_redrawn(pieces[-1], "" if one_line else rows[index + 1].text):
            pieces.pop()
        lines += [Line(row.number, piece.rstrip(), row.last) for piece in pieces]
    return lines


def _pieces(text: str, *, is_flat: bool) -> list[str]:
    lines = flattened.split_flattened(text) if is_flat else [text]
    if (
        1 < len(lines) <= _MOST_IN_A_SENTENCE
        and leads_into_quotation(lines[0])
        and not flattened.looks_flattened(text)
    ):
        lines = [text]
    return [
        piece
        for line in lines
        for part in flattened.split_glued(line)
        for piece in flattened.split_after_bar(part)
    ]


def _reindent(lines: list[Line]) -> list[Line]:
    """Give a traceback its shape back. Markdown drops the spaces at the start of a line."""
    restored = []
    after_frame = after_source = False
    for line in lines:
        text = line.text
        is_frame = text.startswith('File "') and bool(compiled(grammar.FRAME).match(text))
        is_source = after_frame and not is_frame and _is_source(text)
        is_pointer = after_source and text != "" and not text.strip("~^")
        margin = "  " if is_frame else "    " if is_source or is_pointer else ""
        restored.append(line._replace(text=margin + text) if margin else line)
        after_frame, after_source = is_frame and not text.startswith('File "<'), is_source
    return restored


def _is_source(text: str) -> bool:
    return (
        text[:1].strip() != "" and not grammar.is_output(text) and not compiled(_NOT_SOURCE).match(text[:200])
    )
