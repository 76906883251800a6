"""Some editors and pages make a paragraph of each line, which puts a blank one after it."""

from jtriage.catalogue import grammar
from jtriage.intake.repair.rows import Row

_LEAST_OUTPUT = 2
#: The prose round a double-spaced log may be single-spaced.
_MOST_ADJACENT = 0.2


def single_spaced(rows: list[Row]) -> list[Row]:
    filled = {row.number for row in rows if row.text}
    if sum(number + 1 in filled for number in filled) > _MOST_ADJACENT * len(filled):
        return rows
    output = [row.number for row in rows if grammar.is_output(row.text)]
    if len(output) < _LEAST_OUTPUT or any(number + 1 in filled for number in output):
        return rows
    return [row for row in rows if row.text or row.number - 1 not in filled or row.number < output[0]]
