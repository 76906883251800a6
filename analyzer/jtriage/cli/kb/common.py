"""What the `kb` commands share."""

import json
import sys

import click

from jtriage.cli.console import complain
from jtriage.model.errors import JtriageError
from jtriage.model.jsonable import jsonable
from jtriage.model.language import Text

_REFITTING = Text("Updating the index of similar reports...", "正在更新相似问题的索引……")

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="JSON is one object per line.",
)


def print_json(value: object) -> None:
    click.echo(json.dumps(jsonable(value)))


def print_text(text: str = "", *, indent: int = 0, err: bool = False) -> None:
    """Strangers wrote most of what is printed, so all of it loses its control codes."""
    from jtriage.render.quoting import plain

    for line in text.split("\n"):
        click.echo((" " * indent + plain(line)).rstrip(), err=err)


def refresh_index(lang: str | None) -> None:
    """The index is a cache, so a command that has done its job does not fail over it."""
    from jtriage.kb.index import refresh
    from jtriage.locales import language_of

    def announce() -> None:
        if sys.stderr.isatty():
            print_text(_REFITTING.say(language_of(lang)), err=True)

    try:
        refresh(announce)
    except JtriageError as error:
        complain(error)
