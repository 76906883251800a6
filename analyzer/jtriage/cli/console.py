"""The terminal as the commands see it: encoding, colour, width and errors."""

import io
import os
import sys
from typing import TYPE_CHECKING, TextIO

import click

from jtriage.model.errors import JtriageError
from jtriage.model.language import Text, language_of

if TYPE_CHECKING:
    from jtriage.model.report import Report

WIDEST = 100
STDIN = Text("standard input", "标准输入")
#: Where `--lang` leaves its value in click's context, for the errors of any command.
CHOSEN_LANG = "jtriage.lang"


def prepare_streams() -> None:
    """A file or a pipe gets UTF-8 where the code page has no Chinese. GBK stays, for PowerShell."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            keeps = stream.isatty() or STDIN.zh.encode(stream.encoding, "replace").count(b"?") == 0
            stream.reconfigure(encoding=stream.encoding if keeps else "utf-8", errors="replace")


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def width(stream: TextIO) -> int:
    try:
        return max(40, min(WIDEST, os.get_terminal_size(stream.fileno()).columns or 80))
    except (OSError, ValueError):
        return 80


def complain(problem: object) -> None:
    """One line on standard error. File names can hold control codes, so those are replaced."""
    if isinstance(problem, JtriageError):
        context = click.get_current_context(silent=True)
        problem = problem.text.say(language_of(context.meta.get(CHOSEN_LANG) if context else None))
    line = "".join(char if char.isprintable() else " " for char in str(problem))
    click.echo(f"jtriage: {line}", err=True)


def show_report(report: "Report", output_format: str, stream: TextIO, *, first: bool = True) -> None:
    from jtriage.render import render

    if not first and output_format != "json":
        click.echo("\n---\n" if output_format == "markdown" else "", stream)
    click.echo(render(report, output_format, width=width(stream), colour=wants_colour(stream)), stream)


def print_json(value: object) -> None:
    from jtriage.model.jsonable import jsonable
    from jtriage.render import json_line

    click.echo(json_line(jsonable(value)))


def print_text(text: str = "", *, indent: int = 0, err: bool = False) -> None:
    """Strangers wrote most of what is printed, so all of it loses its control codes."""
    from jtriage.render.quoting import plain

    for line in text.split("\n"):
        click.echo((" " * indent + plain(line)).rstrip(), err=err)
