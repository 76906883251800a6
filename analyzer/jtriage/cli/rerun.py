"""`jtriage rerun`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from jtriage.cli.console import STDIN, width
from jtriage.cli.options import format_option, lang_option
from jtriage.model.errors import InputError, JtriageError, system_reason
from jtriage.model.language import Lang, Text

if TYPE_CHECKING:
    from jtriage.model.observed import Observed

_NOT_WRITTEN = Text("cannot write the script: {why}", "无法写入脚本：{why}")


@click.command("rerun")
@click.argument("log", type=click.Path(allow_dash=True, readable=False))
@click.option(
    "--script",
    metavar="[FILE]",
    is_flag=False,
    flag_value="-",
    help="Write a standalone Jittor reproducer to a new FILE, or to standard output.",
)
@click.option(
    "--python", metavar="PATH", help="Run the reproducer in this interpreter's Jittor, and compare."
)
@click.option(
    "--timeout",
    type=click.IntRange(1),
    default=600,
    metavar="SECONDS",
    show_default=True,
    help="For --python.",
)
@format_option
@lang_option
def command(
    log: str, script: str | None, python: str | None, timeout: int, output_format: str, lang: Lang
) -> None:
    """Rebuild the op that failed in LOG, and run it on the reference engine.

    Exits with 1 if a rerun contradicts the diagnosis or your Jittor differs from the engine, with 0 if
    not, and with 2 if the job could not be done.
    """
    from jtriage.pipeline import Options, rerun_failures
    from jtriage.rerun import reproducer
    from jtriage.rerun.display import render_reruns

    if script == "-" and python:
        raise click.UsageError("With --python, give --script a file name.")
    entries = rerun_failures(_observe(log), Options(lang))
    if script or python:
        place, op = reproducer.first_scriptable(entries)
        environment = entries[place].environment
        if script == "-":
            click.echo(reproducer.script_for(op, environment), nl=False)
            return
        if script:
            _write_new(Path(script), reproducer.script_for(op, environment))
        if python:
            comparison = reproducer.compare_with_jittor(op, environment, python, timeout=timeout, lang=lang)
            entries[place] = replace(entries[place], jittor=comparison)
    click.echo(render_reruns(entries, output_format, source=log, lang=lang, width=width(sys.stdout)))
    agreements = [entry.jittor.agrees for entry in entries if entry.jittor]
    contradicted = any(entry.rerun.verdict == "contradicted" for entry in entries)
    sys.exit(2 if None in agreements else int(contradicted or False in agreements))


def _observe(log: str) -> "Observed":
    from jtriage.pipeline import observe

    try:
        return observe(sys.stdin.buffer if log == "-" else Path(log))
    except InputError as error:
        raise error.about(STDIN if log == "-" else log) from None


def _write_new(path: Path, script: str) -> None:
    """Never over an existing file: `--script train.py` is an easy slip."""
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(script)
    except OSError as error:
        raise JtriageError(_NOT_WRITTEN.filled(why=system_reason(error))).about(path) from None
