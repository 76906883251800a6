"""`jtriage kb history` and `jtriage kb undo`"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from jtriage.cli.console import print_json, print_text
from jtriage.cli.kb.refit import refresh_index
from jtriage.cli.options import lang_option, text_or_json_option
from jtriage.model.language import Lang, Text

if TYPE_CHECKING:
    from jtriage.kb.history import Entry

_NUMBER = click.IntRange(1, 10**18)
_EMPTY = Text("The history is empty.", "还没有历史记录。")
_UNDONE = Text("This change has been undone.", "这项改动已经撤销。")
_OLDER = Text(
    "There are older changes. A larger `--limit` shows them.", "还有更早的改动，把 `--limit` 调大就能看到。"
)
_OFFER = Text(
    "To undo this, run `jtriage kb undo {number}`.", "要撤销的话，请运行 `jtriage kb undo {number}`。"
)
_ERASED = Text(
    "The copies that were kept for undoing are erased. What is in force has not changed.",
    "为撤销而保留的副本已经清除，目前生效的内容没有变。",
)


@click.command("history")
@click.option("--limit", type=_NUMBER, metavar="N", default=20, show_default=True, help="How many to list.")
@click.option(
    "--erase", is_flag=True, help="Erase the copies kept for undoing. No change so far can be undone."
)
@text_or_json_option
@lang_option
def history_command(limit: int, erase: bool, output_format: str, lang: Lang) -> None:
    """List what maintainers have done, newest first."""
    from jtriage.kb import history

    if erase:
        count = history.erase()
        if output_format == "json":
            print_json({"erased": count})
        else:
            print_text(_ERASED.say(lang))
        return
    entries, older = history.entries(limit=limit)
    for entry in entries:
        _print(entry, output_format, lang)
    if output_format == "text" and (older or not entries):
        print_text((_OLDER if older else _EMPTY).say(lang))


@click.command("undo")
@click.argument("number", type=_NUMBER, required=False)
@text_or_json_option
@lang_option
def undo_command(number: int | None, output_format: str, lang: Lang) -> None:
    """Undo the change with this number in the history, or else the latest that still stands."""
    from jtriage.kb.history import undo

    entry = undo(number)
    _print(entry, output_format, lang)
    if output_format == "text":
        offer_undo([entry], lang)
    refresh_index(lang)


def offer_undo(made: Sequence["Entry"], lang: Lang) -> None:
    for entry in made:
        print_text(_OFFER.say(lang, number=entry.number))


def _print(entry: "Entry", output_format: str, lang: Lang) -> None:
    from jtriage.kb.history import ERASED

    if output_format == "json":
        print_json(entry._asdict() | {"sentence": entry.sentence.say(lang)})
        return
    print_text(f"{entry.number}  {entry.created[:10]} {entry.created[11:16]} UTC")
    state = _UNDONE if entry.undone else ERASED if entry.erased else None
    for line in (
        entry.sentence.say(lang),
        "  ".join([*entry.causes, *entry.cases]),
        state and state.say(lang),
    ):
        if line:
            print_text(line, indent=2)
