"""`jtriage kb queue`"""

import re
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

import click

from jtriage.cli.console import print_json, print_text
from jtriage.cli.kb.backlog import catch_up_first
from jtriage.cli.kb.refit import refresh_index
from jtriage.cli.options import lang_option, text_or_json_option
from jtriage.model.language import Lang, Text, labelled
from jtriage.model.versions import in_words

if TYPE_CHECKING:
    from jtriage.kb.queue import Queue, QueueRow

_UNITS = {"h": "hours", "d": "days", "w": "weeks"}
_FOLDED = ("waiting", "answered", "fixed_later")
_ROWS_SHOWN, _CASES_SHOWN = 50, 3
_EMPTY = Text("Nothing in the queue for this period.", "这段时间没有待处理的内容。")
_UNFOLD = Text("--all lists the rest.", "加 --all 可以列出其余内容。")
_PERSON = Text("1 person", "1 人")
_PEOPLE = Text("{n} people", "{n} 人")
_TODAY = Text("today", "今天")
_DAYS = Text("{n} d ago", "{n} 天前")
_REGRESSION = Text("REGRESSION: seen after its fix", "回归：修复后再次出现")
_AFFECTS = Text("affects {range}", "影响 {range}")
_SEPARATOR = Text("; ", "；")
_MORE = Text("and {n} more", "还有 {n} 个")
_MORE_ROWS = Text(
    "This section has {n} more. A larger `--limit` shows them.",
    "这一部分还有 {n} 项，把 `--limit` 调大就能看到。",
)
_REASONS = {"disputed": Text("disputed", "有异议"), "fix-failed": Text("the fix failed", "改法无效")}


def _period(_: click.Context, __: click.Parameter, text: str) -> timedelta | None:
    if text == "all":
        return None
    if match := re.fullmatch(r"([0-9]{1,6})([hdw])", text):
        return timedelta(**{_UNITS[match[2]]: int(match[1])})
    try:
        return datetime.now(UTC) - datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise click.BadParameter("write 36h, 7d, 2w, a date such as 2024-01-17, or all") from None


@click.command("queue")
@click.option(
    "--since", default="7d", show_default=True, callback=_period, help="36h, 7d, 2w, a date, or all."
)
@click.option("--all", "unfolded", is_flag=True, help="List the waiting, answered and fixed reports too.")
@click.option(
    "--limit", type=click.IntRange(min=1), help=f"Most rows in a section: {_ROWS_SHOWN} in text, all in JSON."
)
@text_or_json_option
@lang_option
def queue_command(
    since: timedelta | None, unfolded: bool, limit: int | None, output_format: str, lang: Lang
) -> None:
    """What needs a maintainer: disputed answers, unexplained failures, and bugs in Jittor."""
    from jtriage.kb.queue import queue

    catch_up_first(lang)
    if output_format == "json":
        sections = queue(since, limit=limit).sections()
        print_json({name: [_described(row, lang) for row in rows] for name, rows in sections.items()})
    else:
        _print_sections(queue(since, limit=limit or _ROWS_SHOWN, cases_per_row=_CASES_SHOWN), unfolded, lang)
    refresh_index(lang)


def _print_sections(found: "Queue", unfolded: bool, lang: Lang) -> None:
    from jtriage.kb.queue import HEADINGS

    sections = {name: rows for name, rows in found.sections().items() if rows}
    if not sections:
        print_text(_EMPTY.say(lang))
    for name, rows in sections.items():
        print_text(f"{HEADINGS[name].say(lang)} ({found.totals[name]})")
        if unfolded or name not in _FOLDED:
            for row in rows:
                _print_row(row, lang)
            if left := found.totals[name] - len(rows):
                print_text(_MORE_ROWS.say(lang, n=left), indent=2)
            print_text()
    if not unfolded and sections.keys() & _FOLDED:
        print_text(_UNFOLD.say(lang))


def _print_row(row: "QueueRow", lang: Lang) -> None:
    from jtriage.render.quoting import gist

    days = max((datetime.now(UTC) - row.seen).days, 0) if row.seen else None
    marks = [
        (_PERSON if row.people == 1 else _PEOPLE).say(lang, n=row.people),
        None if days is None else (_DAYS if days else _TODAY).say(lang, n=days),
        row.releases and f"Jittor {' / '.join(in_words(release, lang) for release in row.releases)}",
        row.affects and _AFFECTS.say(lang, range=in_words(row.affects, lang)),
        row.regression and _REGRESSION.say(lang),
        *(" ".join([_REASONS[one.reason].say(lang), gist(one.note)]).strip() for one in row.disputes),
    ]
    heading = gist(labelled(row.cause or "", row.title.say(lang), lang))
    print_text(heading, indent=2)
    if row.line and gist(row.line) != heading:
        print_text(f"| {gist(row.line)}", indent=4)
    print_text(_SEPARATOR.say(lang).join(str(mark) for mark in marks if mark), indent=4)
    for case in row.cases[:_CASES_SHOWN]:
        print_text(f"{case.id}  {case.url or ''}", indent=4)
    if row.total_cases > _CASES_SHOWN:
        print_text(_MORE.say(lang, n=row.total_cases - _CASES_SHOWN), indent=4)


def _described(row: "QueueRow", lang: Lang) -> dict[str, Any]:
    return {
        "cause": row.cause,
        "title": row.title.say(lang),
        "line": row.line,
        "people": row.people,
        "seen": row.seen.isoformat(timespec="seconds") if row.seen else None,
        "releases": row.releases,
        "affects": row.affects,
        "fixed": row.fixed,
        "regression": row.regression,
        "disputes": [{"reason": one.reason, "note": one.note} for one in row.disputes],
        "cases": [
            {"id": case.id, "url": case.url, "state": case.state, "accepted": case.accepted}
            for case in row.cases
        ],
    }
