"""Writes rows as the interpreter would have."""

from collections.abc import Sequence

from jtriage.intake.repair.rows import Row
from jtriage.model.text import open_brackets


def retold(row: Row, text: str, last: Row | None = None) -> Row:
    """No terminal showed the new text, so it has no width that could pass for a wrap."""
    return Row(row.number, (last or row).last, text, "")


def frame_row(row: Row, file: str, line: str, function: str | None) -> Row:
    return retold(row, f'  File "{file}", line {line}' + (f", in {function}" if function else ""))


def statement_rows(source: Sequence[Row]) -> list[Row]:
    """The first of these lines of source, and those that finish its statement."""
    rows, depth = [], 0
    for row in source:
        if row.text.strip("~^ "):
            rows.append(retold(row, f"    {row.text.strip()}"))
            depth += open_brackets(row.text)
            if depth <= 0 and not row.text.rstrip().endswith("\\"):
                break
    return rows
