"""Tracebacks that another program printed, put back in the interpreter's form.

The source and the locals that those programs show round a frame are left out here, so no later stage can
take them for something that the program said.
"""

from jtriage.intake.repair.rows import Row
from jtriage.model.text import contains_any

_RICH = ("─ Traceback", "- Traceback", "❱", "─╯", "-+\n", " ERROR    ", " CRITICAL ", " WARNING  ")
_PYTEST = ("\nE  ", "\n_ _ _ _", "\nFAILED ")
_ANNOTATED = ("└ ", "-> <", "> File ", "Exception Group Traceback")


def as_python_prints(rows: list[Row]) -> list[Row]:
    text = "\n".join(["", *(row.text for row in rows), ""])
    if contains_any(text, *_RICH):
        from jtriage.intake.repair.printers.rich_boxes import from_rich

        rows = from_rich(rows)
    if contains_any(text, *_PYTEST) or ("= FAILURES =" in text and "\n===" in text):
        from jtriage.intake.repair.printers.pytest_reports import from_pytest

        rows = from_pytest(rows)
    if contains_any(text, *_ANNOTATED):
        from jtriage.intake.repair.printers.margins import without_margins

        rows = without_margins(rows)
    return rows
