"""`jtriage bot`"""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jtriage.cli.console import complain, print_json, print_text
from jtriage.cli.options import lang_option, text_or_json_option
from jtriage.model.errors import JtriageError
from jtriage.model.language import Lang, Text

if TYPE_CHECKING:
    from jtriage.bot.journal import JournalEntry
    from jtriage.bot.sites.protocol import Site
    from jtriage.store.rows import ReplyRow

_DRAFTING = Text(
    "Without `--post`, the bot only writes drafts. `jtriage bot drafts` shows them.",
    "不加 `--post` 时，机器人只生成草稿，不会发帖。可以用 `jtriage bot drafts` 查看草稿。",
)
_NO_DRAFTS = Text("There are no drafts.", "没有草稿。")
_DECIDED = Text(
    "This is recorded. The bot will change its reply the next time that it runs with `--post`.",
    "已记录。机器人下一次带 `--post` 运行时会修改它的回复。",
)
_MUTED = Text("The bot no longer gives this diagnosis: `{cause}`.", "机器人不会再给出这个诊断：`{cause}`。")
_UNMUTED = Text("The bot may give this diagnosis: `{cause}`.", "机器人可以给出这个诊断：`{cause}`。")

_note_option = click.option("--note", default="", help="Why. It is kept, and not posted.")


def _date(_: click.Context, __: click.Parameter, text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise click.BadParameter("write a date such as 2024-01-17, or 2024-01-17T08:00+08:00") from None


def _window(_: click.Context, __: click.Parameter, text: str | None) -> timedelta | None:
    """An hour at least, or the replies that count towards the hourly cap would not all be seen."""
    if text is None:
        return None
    if not (found := re.fullmatch(r"([1-9][0-9]{0,3})([hd])", text)):
        raise click.BadParameter("write a number of hours or days, such as 12h or 3d")
    return int(found[1]) * timedelta(hours=1 if found[2] == "h" else 24)


@click.group("bot", invoke_without_command=True, subcommand_metavar="[COMMAND]")
@click.option("--once", is_flag=True, help="Make one pass and stop.")
@click.option("--since", metavar="DATE", callback=_date, help="Where a first run starts. [default: now]")
@click.option(
    "--look-back",
    metavar="TIME",
    callback=_window,
    help="Start this long ago, such as 12h or 3d. For a scheduled job that keeps no database.",
)
@click.option("--post", is_flag=True, help="Send the replies. Without this, they stay drafts.")
@click.option("--require-approval", is_flag=True, help="Send only the drafts that were approved.")
@click.option("--check", is_flag=True, help="Verify the credentials and rights, and stop.")
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file of settings. [default: bot.toml in the data folder]",
)
@lang_option
@click.pass_context
def command(
    context: click.Context,
    once: bool,
    since: datetime | None,
    look_back: timedelta | None,
    post: bool,
    require_approval: bool,
    check: bool,
    config: Path | None,
    lang: Lang,
) -> None:
    """Answer the logs posted on Discourse, GitHub or Gitea.

    With no command it runs the bot, which only drafts until --post is given.
    """
    if context.invoked_subcommand:
        if once or since or look_back or post or require_approval or check:
            raise click.UsageError("these options run the bot, and cannot go with a command")
        return
    if since and look_back:
        raise click.UsageError("give either --since or --look-back")
    from jtriage.bot import loop, settings
    from jtriage.bot.sites import open_sites

    chosen = settings.load(config)
    with open_sites(chosen, writing=post or check) as sites:
        if check:
            passed = [_check(site, lang) for site in sites]
            context.exit(0 if all(passed) else 2)
        if not post:
            print_text(_DRAFTING.say(lang), err=True)
        policy = settings.Policy.load(chosen, post=post, require_approval=require_approval)
        bot = loop.Bot(
            sites, policy, lambda entry: _print_entry(entry, lang), since=since, look_back=look_back
        )
        if once:
            context.exit(0 if bot.run_once() else 2)
        with suppress(KeyboardInterrupt):
            bot.run_forever()


def _check(site: "Site", lang: Lang) -> bool:
    try:
        for remark in site.check():
            print_text(f"{site.url}: {remark.say(lang)}")
    except JtriageError as error:
        complain(error)
        return False
    return True


def _print_entry(entry: "JournalEntry", lang: Lang) -> None:
    from jtriage.bot.journal import headline

    if isinstance(entry, Text):
        complain(entry.say(lang))
    else:
        print_text(headline(entry, lang))


@command.command("drafts")
@click.option("--all", "everything", is_flag=True, help="List the sent, rejected and dropped replies too.")
@text_or_json_option
@lang_option
def drafts_command(everything: bool, output_format: str, lang: Lang) -> None:
    """Read the replies that have not been sent."""
    from jtriage.bot import drafts
    from jtriage.bot.journal import headline

    found = drafts.replies() if everything else drafts.waiting()
    for reply in found:
        if output_format == "json":
            print_json(_described(reply))
        else:
            print_text(headline(reply, lang))
            print_text(f"\n{reply.text}\n", indent=4)
    if not found and output_format == "text":
        print_text(_NO_DRAFTS.say(lang))


def _described(reply: "ReplyRow") -> dict[str, object]:
    fields = ("id", "state", "approved", "kind", "url", "created", "note", "text")
    return {name: getattr(reply, name) for name in fields} | {
        "case": reply.case_id,
        "causes": reply.causes.split(),
        "posted": reply.remote is not None,
    }


@command.command("approve")
@click.argument("ids", nargs=-1, required=True)
@lang_option
def approve_command(ids: tuple[str, ...], lang: Lang) -> None:
    """Approve drafts, or have refused ones tried again."""
    from jtriage.bot import drafts

    for reply in ids:
        _print_entry(drafts.approve(reply), lang)


@command.command("reject")
@click.argument("ids", nargs=-1, required=True)
@lang_option
def reject_command(ids: tuple[str, ...], lang: Lang) -> None:
    """Keep drafts from being sent."""
    from jtriage.bot import drafts

    for reply in ids:
        _print_entry(drafts.reject(reply), lang)


@command.command("correct")
@click.argument("reply", metavar="ID")
@click.argument("cause")
@_note_option
@lang_option
def correct_command(reply: str, cause: str, note: str, lang: Lang) -> None:
    """Give an answer its right cause. ID is the reply's or its case's."""
    from jtriage.bot import drafts

    drafts.correct(reply, cause, note=note)
    print_text(_DECIDED.say(lang))


@command.command("withdraw")
@click.argument("reply", metavar="ID")
@_note_option
@lang_option
def withdraw_command(reply: str, note: str, lang: Lang) -> None:
    """Take back a wrong reply. ID is the reply's, or for a diagnosis its case's."""
    from jtriage.bot import drafts

    drafts.withdraw(reply, note=note)
    print_text(_DECIDED.say(lang))


@command.command("mute")
@click.argument("cause", required=False)
@_note_option
@lang_option
def mute_command(cause: str | None, note: str, lang: Lang) -> None:
    """Stop answering with a cause. With none, list the muted ones."""
    from jtriage.kb import decisions

    if cause:
        decisions.mute(cause, note=note)
    for muted in [cause] if cause else sorted(decisions.muted_causes()):
        print_text(_MUTED.say(lang, cause=muted))


@command.command("unmute")
@click.argument("cause")
@lang_option
def unmute_command(cause: str, lang: Lang) -> None:
    """Answer with a muted cause again."""
    from jtriage.kb import decisions, ids

    if not decisions.unmute(cause):
        ids.known_cause(cause)
    print_text(_UNMUTED.say(lang, cause=cause))
