"""`jtriage kb search`, `show` and `stats`"""

from typing import TYPE_CHECKING, Any

import click

from jtriage.cli.console import print_json, print_text
from jtriage.cli.kb.backlog import catch_up_first
from jtriage.cli.kb.refit import refresh_index
from jtriage.cli.options import lang_option, text_or_json_option
from jtriage.model.errors import JtriageError
from jtriage.model.language import Lang, Text

if TYPE_CHECKING:
    from jtriage.kb.reports import FullReport
    from jtriage.similar.corpus import PastReport

_COMMONEST = 10
_NO_CAUSE = Text("cause unknown", "原因不明")
_ACCEPTED = Text("accepted answer", "已采纳的回答")
_LABELS = {
    "url": Text("Link", "链接"),
    "date": Text("Date", "日期"),
    "state": Text("State", "状态"),
    "environment": Text("Environment", "环境"),
    "cause": Text("Cause", "原因"),
    "note": Text("Note", "备注"),
    "worked": Text("Worked", "有效"),
    "failed": Text("Failed", "无效"),
    "untested": Text("Untested", "未验证"),
}
_COUNTS = {
    "rules": Text("rules", "条规则"),
    "reports": Text("reports", "份报告"),
    "bundled": Text("  bundled", "  份内置"),
    "yours": Text("  yours", "  份自己添加"),
    "with_cause": Text("  with a cause", "  份已知原因"),
    "labels": Text("labels", "条标注"),
    "shares": Text("shares", "个分享"),
    "open_disputes": Text("open disputes", "条待处理的异议"),
    "decisions": Text("decisions", "条处理结果"),
}
_CAUSES = Text("Commonest causes", "最常见的原因")
_FEEDBACK = Text("Did the fix work? (yes, no)", "改法是否有效（是、否）")


@click.command("search")
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--limit", type=click.IntRange(min=1), default=10, show_default=True, help="Most reports shown."
)
@text_or_json_option
@lang_option
def search_command(words: tuple[str, ...], limit: int, output_format: str, lang: Lang) -> None:
    """Answer a question, a symptom, an error line or an API name, in English or Chinese.

    Past reports follow the answer. The JSON form has only the reports.
    """
    query = " ".join(words)
    catch_up_first(lang)
    if output_format == "json":
        from jtriage.kb.reports import search

        for report in search(query, limit=limit):
            print_json(_described(report, lang))
    else:
        from jtriage.cli.kb.leads import print_lead
        from jtriage.kb import answering

        results = answering.search(query, lang, most_reports=limit)
        print_lead(results, lang)
        for report in results.reports:
            print_text(f"{report.id}  {report.cause or _NO_CAUSE.say(lang)}")
            print_text("\n".join(filter(None, [report.summary.say(lang), report.url])), indent=2)
    refresh_index(lang)


@click.command("show")
@click.argument("report_id", metavar="ID")
@text_or_json_option
@lang_option
def show_command(report_id: str, output_format: str, lang: Lang) -> None:
    """Print a report, with its posts or its log."""
    from jtriage.kb.reports import get_report

    entry = get_report(report_id, shares=True)
    if entry is None:
        raise JtriageError(
            Text(
                f"no report has the id '{report_id}'; try `jtriage kb search`",
                f"没有 id 为 '{report_id}' 的报告；可以试试 `jtriage kb search`",
            )
        )
    if output_format == "json":
        shown = ("number", "author", "url", "created", "accepted", "text")
        posts = [{name: getattr(post, name) for name in shown} for post in entry.posts]
        details = {"note": entry.note, "log": entry.report.log, "posts": posts}
        print_json(_described(entry.report, lang) | details)
    else:
        _print_entry(entry, lang)
    refresh_index(lang)


@click.command("stats")
@text_or_json_option
@lang_option
def stats_command(output_format: str, lang: Lang) -> None:
    """Count the rules, reports, labels and feedback."""
    from jtriage.kb.stats import stats

    catch_up_first(lang)
    numbers = stats()
    if output_format == "json":
        print_json(numbers)
    else:
        for name, text in _COUNTS.items():
            print_text(f"{getattr(numbers, name):6}  {text.say(lang)}")
        print_text(f"\n{_CAUSES.say(lang)}")
        for cause, count in list(numbers.causes.items())[:_COMMONEST]:
            print_text(f"{count:6}  {cause}")
        if numbers.feedback:
            print_text(f"\n{_FEEDBACK.say(lang)}")
        for cause, votes in numbers.feedback.items():
            print_text(f"{votes.helped:6}{votes.did_not:6}  {cause}")
    refresh_index(lang)


def _described(report: "PastReport", lang: Lang) -> dict[str, Any]:
    return {
        "id": report.id,
        "url": report.url,
        "date": report.date,
        "state": report.state,
        "summary": report.summary.say(lang),
        "environment": report.environment,
        "cause": report.cause,
        "cause_basis": report.cause_basis,
        "remedies": [{"what": one.what.say(lang), "outcome": one.outcome} for one in report.remedies],
    }


def _print_entry(entry: "FullReport", lang: Lang) -> None:
    from jtriage.render.wrapping import pad

    report = entry.report
    settings = [
        f"{name} {value if isinstance(value, str) else '/'.join(map(str, value))}"
        for name, value in report.environment.items()
    ]
    fields = [
        ("url", report.url),
        ("date", report.date),
        ("state", report.state),
        ("environment", ", ".join(settings)),
        ("cause", f"{report.cause} ({report.cause_basis})" if report.cause else _NO_CAUSE.say(lang)),
        ("note", entry.note),
        *((remedy.outcome, remedy.what.say(lang)) for remedy in report.remedies),
    ]
    print_text(f"{report.id}  {report.summary.say(lang)}")
    for name, value in fields:
        if value:
            print_text(pad(_LABELS[name].say(lang), 13) + value, indent=2)
    for post in entry.posts:
        marks = [(post.created or "")[:10], post.url, _ACCEPTED.say(lang) if post.accepted else None]
        print_text("\n" + "  ".join(filter(None, marks)))
        print_text(post.text, indent=4)
    if report.log and not entry.posts:
        print_text(f"\n{report.log}", indent=4)
