"""A line while it is being repaired."""

from dataclasses import dataclass


@dataclass(slots=True)
class Row:
    number: int
    last: int
    text: str
    #: The line as a terminal showed it, prefixes and all. Its length tells whether it was wrapped.
    shown: str
    #: A carriage return followed it.
    overwritten: bool = False


def split_rows(text: str, first_number: int) -> list[Row]:
    """A row for each line, and for each piece of a line between carriage returns."""
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    rows: list[Row] = []
    for number, line in enumerate(lines, first_number):
        shown = piece = line.rstrip("\r")
        if "\r" in shown:
            *earlier, piece = shown.split("\r")
            rows += [Row(number, number, part, "", overwritten=True) for part in earlier if part]
        rows.append(Row(number, number, piece, shown))
    return rows
