"""`jtriage scan`"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from jtriage.cli.console import STDIN, complain, show_report
from jtriage.cli.options import format_option, lang_option
from jtriage.model.errors import InputError, JtriageError
from jtriage.model.language import Lang, Text

if TYPE_CHECKING:
    from jtriage.model.report import Notice, Report

_OUR_FAULT = Text(
    "{name}: a fault in jtriage; please report it with this log: {fault}",
    "{name}：jtriage 自身出错了；请附上这份日志反馈：{fault}",
)
_EMPTY_FOLDER = Text("no files in this folder", "这个文件夹里没有文件")


@click.command("scan")
@click.argument(
    "paths", nargs=-1, metavar="[FILE|DIR|-]...", type=click.Path(allow_dash=True, readable=False)
)
@format_option
@lang_option
def command(paths: tuple[str, ...], output_format: str, lang: Lang) -> None:
    """Diagnose logs: files, folders, or standard input.

    Exits with 1 if a log shows a failure, with 0 if none does, and with 2 if one could not be read.
    """
    if not paths and sys.stdin.isatty():
        raise click.UsageError("Name a log file, or pipe one in. To paste one, use `jtriage scan -`.")
    status, shown = 0, 0
    bad_rules: set[Notice] = set()
    for log in _logs(paths or ("-",)):
        try:
            report = _scan(log, lang)
            _show(report, output_format, bad_rules, first=not shown)
            status, shown = max(status, report.failed), shown + 1
        except InputError as error:
            complain(error)
            status = 2
        except OSError:
            raise  # the output is gone or full
        except Exception as error:  # one log must not cost the reports on the others
            complain(JtriageError(_OUR_FAULT.filled(name=log or STDIN, fault=f"{error!r:.200}")))
            status = 2
    sys.exit(int(status))


def _logs(paths: tuple[str, ...]) -> Iterator[Path | None]:
    """None stands for standard input. A folder with no files stands for itself."""
    from jtriage.intake.sources import expand

    for path in paths:
        yield from [None] if path == "-" else list(expand([Path(path)])) or [Path(path)]


def _scan(log: Path | None, lang: Lang) -> "Report":
    from jtriage.pipeline import analyze

    if log is None:
        try:
            return replace(analyze(sys.stdin.buffer, lang=lang), source="-")
        except InputError as error:
            raise error.about(STDIN) from None
    if os.path.isdir(log):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        raise InputError(_EMPTY_FOLDER).about(log)
    return analyze(log, lang=lang)


def _show(report: "Report", output_format: str, bad_rules: set["Notice"], *, first: bool) -> None:
    """A bad rule file is named once, on standard error, however many logs there are."""
    for notice in report.notices:
        if notice.id == "bad-rule" and notice not in bad_rules:
            bad_rules.add(notice)
            complain(notice.text)
    if output_format != "json":
        report = replace(report, notices=tuple(each for each in report.notices if each not in bad_rules))
    show_report(report, output_format, sys.stdout, first=first)
