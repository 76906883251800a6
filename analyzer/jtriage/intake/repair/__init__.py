"""Undo what copying, pasting and forwarding do to a log. Every line keeps its number."""

import re

from jtriage.intake.repair import characters, flattened, markup, powershell, progress
from jtriage.intake.repair.indentation import reindent
from jtriage.intake.repair.prefixes import strip_prefixes
from jtriage.intake.repair.rows import Row, split_rows
from jtriage.intake.repair.spacing import single_spaced
from jtriage.intake.repair.wraps import rejoin
from jtriage.model.observed import Line


def repair(text: str, first_number: int = 1) -> list[Line]:
    """Damage comes off in the reverse of the order in which it is usually done."""
    text = characters.plain_characters(markup.strip_html(markup.unquote_strings(text)))
    rows = split_rows(text, first_number)
    colour_code = characters.lost_escape_pattern(text)
    _remove(colour_code, rows)
    strip_prefixes(rows)
    if "NativeCommandError" in text or "RemoteException" in text:
        powershell.undress(rows)
    rows = rejoin(single_spaced(rows))
    _remove(colour_code, rows)  # the codes that a wrap had cut in two
    markup.strip_markdown(rows)
    return reindent(_split(rows))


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
        text = row.text if row.text.isascii() else characters.narrow_record(row.text)
        pieces = _pieces(text, is_flat=all_flat or flattened.looks_flattened(text))
        if row.overwritten and progress.is_redrawn(pieces[-1], "" if one_line else rows[index + 1].text):
            pieces.pop()
        lines += [Line(row.number, piece.rstrip(), row.last) for piece in pieces]
    return lines


def _pieces(text: str, *, is_flat: bool) -> list[str]:
    return [
        piece
        for line in (flattened.split_flattened(text) if is_flat else [text])
        for part in flattened.split_glued(line)
        for piece in progress.split_after_bar(part)
    ]
