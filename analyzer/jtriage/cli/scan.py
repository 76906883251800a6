"""`jtriage scan`"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from jtriage.cli.console import complain, show_report
from jtriage.cli.options import format_option, lang_option
from jtriage.model.errors import InputError
from jtriage.model.report import Report


@click.command("scan")
@click.argument(
    "paths", nargs=-1, metavar="[FILE|DIR|-]...", type=click.Path(allow_dash=True, readable=False)
)
@format_option
@lang_option
def command(paths: tuple[str, ...], output_format: str, lang: str | None) -> None:
    """Diagnose logs: files, folders, or standard input.

    Exits with 1 if a log shows a failure, with 0 if none does, and with 2 if one could not be read.
    """
    if not paths and sys.stdin.isatty():
        raise click.UsageError("Name a log file, or pipe one in. To paste one, use `jtriage scan -`.")
    status, shown, bad_rules = 0, 0, set()
    for result in _results(paths or ("-",), lang):
        if isinstance(result, InputError):
            complain(result)
            status = 2
            continue
        for notice in result.notices:
            if notice.id == "bad-rule" and notice not in bad_rules:
                bad_rules.add(notice)
                complain(notice.text)
        if output_format != "json":
            result = replace(result, notices=tuple(each for each in result.notices if each not in bad_rules))
        show_report(result, output_format, sys.stdout, first=not shown)
        status, shown = max(status, result.failed), shown + 1
    sys.exit(int(status))


def _results(paths: tuple[str, ...], lang: str | None) -> Iterator[Report | InputError]:
    from jtriage.intake.files import expand
    from jtriage.pipeline import analyze

    for path in paths:
        logs = [None] if path == "-" else list(expand([Path(path)]))
        if not logs:
            yield InputError(f"{path}: no files in this folder")
        for log in logs:
            try:
                yield (
                    analyze(log, lang=lang)
                    if log
                    else replace(analyze(sys.stdin.buffer, lang=lang), source="-")
                )
            except InputError as error:
                yield error if log else InputError(f"standard input: {error}")
