"""A bug report, drafted in the fields of Jittor's issue form."""

from typing import NamedTuple
from urllib.parse import urlencode

from jtriage.kb.releases import Bug
from jtriage.kb.reproducers import Showing, showings
from jtriage.model.language import Lang, Text, paragraph
from jtriage.model.versions import in_words
from jtriage.render import wording
from jtriage.render.markdown import remedy_block
from jtriage.render.quoting import escaped, fenced, gist, link
from jtriage.rules import templates

_NEW_ISSUE = "https://github.com/Jittor/jittor/issues/new"
_LONGEST_ADDRESS = 8000
_LONGEST_LINE = 400
#: By the ids of the form's fields.
_HEADINGS = {
    "description": Text("Describe the bug", "问题描述"),
    "reproduce": Text("Steps to reproduce", "复现步骤"),
    "log": Text("Log", "日志"),
    "jittor-version": Text("Jittor version", "Jittor 版本"),
    "python-version": Text("Python version", "Python 版本"),
}
_PEOPLE = Text(
    "Number of people known to have met this cause: {on} on Jittor {release}, and {all} on any release.",
    "已知遇到这个原因的人数：Jittor {release} 上 {on} 人，所有版本共 {all} 人。",
)
_AFFECTS = Text("Releases known to be affected: {affects}.", "已知受影响的版本：{affects}。")
_SEEN_ON = Text("The log below is from {environment}.", "下面的日志来自 {environment}。")
_SEE = Text("Related reports and changes:", "相关的报告和改动：")
_BY_A_TOOL = Text("This report was drafted by the tool jtriage.", "这份报告由 jtriage 工具起草。")
NO_REPRODUCER = Text("There is no reproducer yet.", "目前还没有复现程序。")


class BugReport(NamedTuple):
    showing: Showing | None  # None where no log is known
    title: str
    markdown: str
    address: str | None  # of the form, filled in; None if that is too long


def drafts(bug: Bug, release: str, lang: Lang) -> list[BugReport]:
    """One for each form of the bug. They quote only the deciding lines, since a share is not public."""
    shown = [_draft(bug, showing, release, lang) for showing in showings(bug.rule.id, release, lang)]
    return shown or [_draft(bug, None, release, lang)]


def _draft(bug: Bug, showing: Showing | None, release: str, lang: Lang) -> BugReport:
    rule = bug.rule
    title = showing.finding.title if showing else templates.fill(rule.title.say(lang), {})
    fields = {
        "description": _description(bug, showing, release, lang),
        "reproduce": _steps(showing, lang),
    }
    if showing:
        fields["log"] = "\n".join(gist(each.text, _LONGEST_LINE) for each in showing.finding.evidence)
        fields["jittor-version"] = showing.environment.jittor or ""
        fields["python-version"] = showing.environment.python or ""
    fields = {name: text for name, text in fields.items() if text}
    sections = (
        f"### {_HEADINGS[name].say(lang)}\n\n{fenced(text) if name == 'log' else text}"
        for name, text in fields.items()
    )
    address = f"{_NEW_ISSUE}?{urlencode({'template': 'bug_report.yml', 'title': title, **fields})}"
    fits = len(address) <= _LONGEST_ADDRESS
    return BugReport(showing, title, "\n\n".join(sections), address if fits else None)


def _description(bug: Bug, showing: Showing | None, release: str, lang: Lang) -> str:
    rule, everyone = bug.rule, bug.on_release + bug.undated + bug.on_others
    environment = showing and wording.environment_text(showing.environment, lang)
    facts = [
        rule.affects and _AFFECTS.say(lang, affects=in_words(rule.affects, lang)),
        _PEOPLE.say(lang, on=bug.on_release, release=release, all=everyone) if everyone else None,
        _SEEN_ON.say(lang, environment=environment) if environment else None,
    ]
    sources = rule.sources if not showing or showing.is_whole_cause else ()
    links = dict.fromkeys([*(showing.links if showing else ()), *sources])
    listed = "\n".join(f"- {link(url.partition('://')[2], url)}" for url in links)
    blocks = [
        escaped(showing.finding.explanation if showing else templates.fill(rule.explanation.say(lang), {})),
        escaped(paragraph(facts, lang)),
        *(remedy_block(remedy, lang) for remedy in (showing.finding.remedies[:1] if showing else ())),
        listed and f"{_SEE.say(lang)}\n\n{listed}",
        _BY_A_TOOL.say(lang),
    ]
    return "\n\n".join(filter(None, blocks))


def _steps(showing: Showing | None, lang: Lang) -> str:
    if not (showing and (reproducer := showing.reproducer)):
        return NO_REPRODUCER.say(lang)
    setup = [fenced(reproducer.setup, "shell")] if reproducer.setup else []
    return "\n\n".join([reproducer.origin.say(lang), *setup, fenced(reproducer.program, "python")])
