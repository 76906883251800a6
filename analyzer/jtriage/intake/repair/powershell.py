"""Windows PowerShell dresses a program's standard error up as an error of its own."""

from jtriage.intake.repair.rows import Row
from jtriage.model.text import compiled

_POSITION = r"At (?:line|.{1,260}):\d++ char:\d|所在位置 .{1,260}字符: ?\d"
_COMMAND = r"[\w.-]{1,60} : "
_BLANK_LINE = "System.Management.Automation.RemoteException"
_LONGEST_DRESSING = 12


def undress(rows: list[Row]) -> None:
    """Take the command's name off the first line, and blank PowerShell's lines under it."""
    for index, row in enumerate(rows):
        if row.text.strip() == _BLANK_LINE:
            row.text = ""
        elif "FullyQualifiedErrorId" in row.text and "NativeCommandError" in row.text:
            _undress_record(rows[max(0, index - 2 * _LONGEST_DRESSING) : index + 1])


def _undress_record(rows: list[Row]) -> None:
    starts = [index for index, row in enumerate(rows) if compiled(_POSITION).match(row.text)]
    if not starts or len(rows) - starts[-1] > _LONGEST_DRESSING:
        return
    for row in rows[starts[-1] :]:
        row.text = row.shown = ""
    for row in reversed(rows[: starts[-1]]):
        if command := compiled(_COMMAND).match(row.text):
            row.text = row.text[command.end() :]
            return
