"""A report as Markdown, to post on a forum. It quotes lines, since a forum page numbers none."""

from collections.abc import Iterable, Iterator

from jtriage.model.language import Lang, paragraph
from jtriage.model.report import Finding, Neighbour, Notice, Remedy, Report
from jtriage.model.text import code
from jtriage.render import wording
from jtriage.render.quoting import escaped, fenced, gist, link
from jtriage.render.wording import outline

LONGEST_QUOTE = 400


def render_markdown(report: Report) -> str:
    return "\n\n".join(filter(None, _blocks(report)))


def _blocks(report: Report) -> Iterator[str]:
    lang, parts = report.lang, outline(report)
    if report.status != "diagnosed":
        yield f"**{escaped(wording.summary(report))}**"
    yield from (escaped(wording.name_text(name, lang)) for name in report.names)
    if report.answers:
        from jtriage.render.answers import answer_blocks

        yield from (block for answer in report.answers for block in answer_blocks(answer, lang))
    for finding in parts.in_full:
        yield from _finding(finding, wording.run_heading(report, finding.run), lang)
    if parts.unexplained:
        yield led_by(wording.failure_label(report), "", lang)
        yield fenced("\n".join(gist(failure.text, LONGEST_QUOTE) for failure in parts.unexplained))
    for ask in report.ask:
        yield led_by("ask", escaped(ask.text), lang)
        yield fenced(ask.command, "shell") if ask.command else ""
    yield _list("also", lang, [f"{escaped(each.title)} · `{each.cause}`" for each in parts.mentioned])
    yield _list("ignore", lang, [escaped(why) for _, why in wording.grouped(report.ignore)])
    yield _list("similar", lang, [similar_item(each, lang) for each in report.similar])
    yield _notices(report.notices, lang)


def in_full(findings: Iterable[Finding], notices: Iterable[Notice], lang: Lang) -> Iterator[str]:
    """The blocks of every finding and the notices, with no word of a log."""
    for finding in findings:
        yield from _finding(finding, "", lang)
    yield _notices(notices, lang)


def similar_item(similar: Neighbour, lang: Lang) -> str:
    name = link(wording.report_name(similar, lang), similar.url)
    return paragraph([name, similar.why and escaped(wording.sentence(similar.why, lang))], lang)


def _notices(notices: Iterable[Notice], lang: Lang) -> str:
    return _list("notice", lang, [escaped(notice.text) for notice in notices])


def _finding(finding: Finding, heading: str, lang: Lang) -> Iterator[str]:
    yield f"### {escaped(wording.title(finding, lang))}"
    yield " · ".join(
        filter(None, [escaped(wording.blame(finding, lang)), f"`{finding.cause}`", escaped(heading)])
    )
    yield escaped(finding.explanation)
    if finding.evidence:
        yield fenced("\n".join(gist(evidence.text, LONGEST_QUOTE) for evidence in finding.evidence))
    yield trail_block(finding)
    if finding.location and finding.fault in ("code", "other"):
        yield led_by("where", escaped(wording.location_text(finding.location, lang, as_code=True)), lang)
    yield edit_place_block(finding, lang)
    for remedy in finding.remedies:
        yield remedy_block(remedy, lang)
    if check := wording.check_of(finding):
        yield f"{led_by('check', '', lang)}\n{fenced(check, 'shell')}"
    if finding.does_not_help:
        yield led_by("no-use", escaped(finding.does_not_help), lang)
    if rerun := finding.rerun:
        yield led_by("rerun", escaped(wording.rerun_text(rerun, lang)), lang)


def trail_block(finding: Finding) -> str:
    return fenced("\n".join(wording.trail_lines(finding.trail))) if finding.trail else ""


def edit_place_block(finding: Finding, lang: Lang) -> str:
    place = wording.edit_place(finding)
    return led_by("change", escaped(code(place)), lang) if place else ""


def remedy_block(remedy: Remedy, lang: Lang) -> str:
    if remedy.plan:
        from jtriage.render.plans import opening, plan_blocks

        first = led_by(remedy.kind, escaped(opening(remedy.plan, lang)), lang)
        return "\n\n".join(filter(None, [first, *plan_blocks(remedy.plan, lang)]))
    text = led_by(remedy.kind, escaped(wording.remedy_text(remedy, lang)), lang)
    command = [fenced(remedy.command, "shell")] if remedy.command else []
    diff = [fenced("\n".join(wording.diff_of(remedy)), "diff")] if remedy.edits else []
    return "\n".join([text, *command, *diff])


def led_by(label: str, markdown: str, lang: Lang) -> str:
    """`label` is a key of `wording.LABELS`."""
    return bold_label(wording.LABELS[label].say(lang), markdown, lang)


def bold_label(name: str, markdown: str, lang: Lang) -> str:
    return f"**{name}**{'：' if lang == 'zh' else ': '}{markdown}".rstrip()


def _list(label: str, lang: Lang, items: list[str]) -> str:
    return "\n".join([led_by(label, "", lang), "", *(f"- {item}" for item in items)]) if items else ""
