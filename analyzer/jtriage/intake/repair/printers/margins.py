"""The margin of an exception group, and the values that loguru and better_exceptions hang under source."""

from jtriage.catalogue.grammar import FRAME, TRACEBACK_HEADER
from jtriage.intake.repair.printers.frames import retold
from jtriage.intake.repair.rows import Row
from jtriage.model.text import compiled

_VALUE = r"\s*+(?:[│|]\s*+)*+(?:└ |-> )"
_MORE_OF_A_VALUE = r"\s{5}|\s*+│"


def without_margins(rows: list[Row]) -> list[Row]:
    kept: list[Row] = []
    in_group = in_values = False
    since_frame = len(rows)
    for row in rows:
        text = row.text
        if f"+ Exception Group {TRACEBACK_HEADER}" in text:
            in_group, text = True, f"{TRACEBACK_HEADER}:"
        elif in_group and (margin := compiled(r"\s*+(?:\|(?: |$)|\+-[-+ \d.]*+$)").match(text)):
            text = text[margin.end() :].removeprefix("Exception Group ")
        else:
            in_group = False
        if compiled(rf"[> ]*+{FRAME}").match(text):
            since_frame, in_values, text = 0, False, f"  {text.lstrip('> ')}"
        else:
            since_frame += 1
            is_value = since_frame == 2 and compiled(_VALUE).match(text)
            in_values = bool(is_value or (in_values and compiled(f"{_VALUE}|{_MORE_OF_A_VALUE}").match(text)))
        if not in_values:
            kept.append(row if text == row.text else retold(row, text))
    return kept
