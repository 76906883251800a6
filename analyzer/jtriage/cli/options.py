"""Options that several commands share."""

from functools import partial

import click

from jtriage.cli.console import CHOSEN_LANG
from jtriage.model.language import LANGUAGES, Lang, language_of


def _language(context: click.Context, _: click.Parameter, asked: str | None) -> Lang:
    context.meta[CHOSEN_LANG] = asked
    return language_of(asked)


lang_option = click.option(
    "--lang",
    type=click.Choice(LANGUAGES),
    callback=_language,
    help="Language of the answer. [default: the locale's]",
)
_format = partial(click.option, "--format", "output_format", default="text", show_default=True)
format_option = _format(type=click.Choice(["text", "markdown", "json"]), help="JSON is one report per line.")
text_or_json_option = _format(type=click.Choice(["text", "json"]), help="JSON is one object per line.")
