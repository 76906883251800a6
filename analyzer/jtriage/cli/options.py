"""Options that several commands share."""

import click

from jtriage.model.language import LANGUAGES

lang_option = click.option(
    "--lang", type=click.Choice(LANGUAGES), help="Language of the answer. [default: the locale's]"
)
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    show_default=True,
    help="JSON is one report per line.",
)
