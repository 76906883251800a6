"""Options that several commands share."""

import click

from jtriage.cli.console import CHOSEN_LANG
from jtriage.model.language import LANGUAGES


def _remember_lang(context: click.Context, _: click.Parameter, lang: str | None) -> str | None:
    context.meta[CHOSEN_LANG] = lang
    return lang


lang_option = click.option(
    "--lang",
    type=click.Choice(LANGUAGES),
    callback=_remember_lang,
    help="Language of the answer. [default: the locale's]",
)
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    show_default=True,
    help="JSON is one report per line.",
)
text_or_json_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="JSON is one object per line.",
)
