"""A report as Markdown, to post on a forum. It quotes lines, since a forum page numbers none."""

from collections.abc import Iterable, Iterator

from jtriage.model.language import Lang, labelled
from jtriage.model.report import Finding, Notice, Remedy, Report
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
        yield _label(wording.failure_label(report), lang)
        yield fenced("\n".join(gist(failure.text, LONGEST_QUOTE) for failure in parts.unexplained))
    for ask in report.ask:
        yield f"{_label('ask', lang)} {escaped(ask.text)}"
        yield fenced(ask.command, "shell") if ask.command else ""
    yield _list("also", lang, [f"{escaped(each.title)} (`{each.cause}`)" for each in parts.mentioned])
    yield _list("ignore", lang, [escaped(why) for _, why in wording.grouped(report.ignore)])
    yield _list(
        "similar",
        lang,
        [labelled(link(each.id, each.url), escaped(each.why), lang) for each in report.similar],
    )
    yield _notices(report.notices, lang)


def in_full(findings: Iterable[Finding], notices: Iterable[Notice], lang: Lang) -> Iterator[str]:
    """The blocks of every finding and the notices, with no word of a log."""
    for finding in findings:
        yield from _finding(finding, "", lang)
    yield _notices(notices, lang)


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
        yield f"{_label('where', lang)} {escaped(wording.location_text(finding.location, lang))}"
    yield edit_place_block(finding, lang)
    for remedy in finding.remedies:
        yield remedy_block(remedy, lang)
    if check := wording.check_of(finding):
        yield f"{_label('check', lang)}\n{fenced(check, 'shell')}"
    if finding.does_not_help:
        yield f"{_label('no-use', lang)} {escaped(finding.does_not_help)}"
    if rerun := finding.rerun:
        yield f"{_label('rerun', lang)} {escaped(wording.rerun_text(rerun, lang))}"


def trail_block(finding: Finding) -> str:
    return fenced("\n".join(wording.trail_lines(finding.trail))) if finding.trail else ""


def edit_place_block(finding: Finding, lang: Lang) -> str:
    place = wording.edit_place(finding)
    return f"{_label('change', lang)} {escaped(place)}" if place else ""


def remedy_block(remedy: Remedy, lang: Lang) -> str:
    if remedy.plan:
        from jtriage.render.plans import opening, plan_blocks

        first = f"{_label(remedy.kind, lang)} {escaped(opening(remedy.plan, lang))}"
        return "\n\n".join(filter(None, [first, *plan_blocks(remedy.plan, lang)]))
    text = f"{_label(remedy.kind, lang)} {escaped(wording.remedy_text(remedy, lang))}"
    command = [fenced(remedy.command, "shell")] if remedy.command else []
    diff = [fenced("\n".join(wording.diff_of(remedy)), "diff")] if remedy.edits else []
    return "\n".join([text, *command, *diff])


def _label(name: str, lang: Lang) -> str:
    return f"**{wording.LABELS[name].say(lang)}**{'：' if lang == 'zh' else ':'}"


def _list(label: str, lang: Lang, items: list[str]) -> str:
    return "\n".join([_label(label, lang), "", *(f"- {item}" for item in items)]) if items else ""
