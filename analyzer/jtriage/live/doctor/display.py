"""A check-up as people read it: what was examined and found, the verdict, each finding, the plan."""

from collections.abc import Iterator

from msgspec.structs import replace

from jtriage.catalogue.tables import row
from jtriage.intake.redaction import redact
from jtriage.live.doctor.checkup import unexplained_trial
from jtriage.live.doctor.trials import OUTCOMES
from jtriage.model.language import Text
from jtriage.model.report import Finding, Plan, Report
from jtriage.model.text import columns
from jtriage.pipeline import UNCHECKED
from jtriage.render import markdown, plans, render, text
from jtriage.render.quoting import fenced, plain
from jtriage.render.wrapping import pad, wrap

_FINE = Text("Nothing was found that would stop Jittor.", "没有发现会让 Jittor 跑不起来的问题。")
_BROKEN = Text("Jittor will not work here as it is.", "目前的环境下 Jittor 无法正常工作。")
_DOUBTFUL = Text("Jittor will probably not work here as it is.", "目前的环境下 Jittor 很可能无法正常工作。")
_UNCHECKED = Text(" The rows marked `?` could not be checked.", "标有 `?` 的项目没能检查。")
_NOT_TRIED = Text(
    " Nothing was compiled, so this is based on what is known of these versions.",
    "这次没有试编译，结论只来自这些版本的已知情况。",
)
_UNKNOWN = Text(
    "A trial build failed for a reason that jtriage does not know. When you ask for help, post the "
    "output of `jtriage doctor --format markdown`. The compiler said:",
    "试编译失败了，但 jtriage 不认识这个原因。求助时请贴上 `jtriage doctor --format markdown` 的输出。"
    "编译器的报错是：",
)
_MOST_LINES, _LONGEST_LINE = 8, 300
_COLOURS = {"ok": "32", "?": "33", "warn": "1;33", "FAIL": "1;31"}
_IN_CHINESE = {"ok": "正常", "?": "未知", "warn": "警告", "FAIL": "失败"}


def render_checkup(report: Report, output_format: str, *, width: int = 80, colour: bool = False) -> str:
    if output_format == "json":
        return render(report, "json")
    findings = [_beside_the_plan(finding, report.plan) for finding in report.findings]
    # The rows show what could not be checked.
    notices = [notice for notice in report.notices if notice.id != UNCHECKED]
    said = _unexplained_output(report)
    unknown = _UNKNOWN.say(report.lang)
    if output_format == "markdown":
        # This form is for posting.
        table = fenced(redact("\n".join(_rows(report, width=1000, colour=False))))
        blocks = [table, f"**{_verdict(report)}**", *([unknown, fenced(redact(said))] if said else [])]
        blocks += markdown.in_full(findings, notices, report.lang)
        blocks += [redact(plans.as_markdown(report.plan, report.lang))] if report.plan else []
    else:
        shown = text.Screen(report.lang, width, colour).in_full(findings, notices)
        blocks = ["\n".join(_rows(report, width, colour)), "\n".join(wrap(_verdict(report), width))]
        blocks += ["\n".join(wrap(unknown, width)), said, *shown] if said else shown
        blocks += [plans.as_text(report.plan, report.lang, width=width, colour=colour)] if report.plan else []
    return "\n\n".join(filter(None, blocks))


def _beside_the_plan(finding: Finding, plan: Plan | None) -> Finding:
    """The rows show the evidence. Where the plan chooses the versions, a rule's own fix would be a rival."""
    finding = replace(finding, evidence=(), count=1)
    part = row("planned-causes", finding.cause)
    if not (plan and plan.summary and finding.severity == "error" and part and not part.startswith("own")):
        return finding
    steps = [step.command for step in plan.steps]
    runnable = (each for each in finding.remedies if each.command)
    kept = (each for each in runnable if each.kind == "workaround" or each.command in steps)
    return replace(finding, remedies=tuple(kept), check=None)


def _unexplained_output(report: Report) -> str:
    """From its first error on."""
    if not (run := unexplained_trial(report)):
        return ""
    first = min((failure.line for failure in run.failures), default=0)
    *lines, _closing = run.text
    shown = [line for line in lines if line.number >= first] or lines
    return "\n".join(plain(line.text[:_LONGEST_LINE]) for line in shown[:_MOST_LINES])


def _rows(report: Report, width: int, colour: bool) -> Iterator[str]:
    lang = report.lang
    marks = {
        evidence.line: "FAIL" if finding.severity == "error" else "warn"
        for finding in reversed(report.findings)
        if finding.run == 0
        for evidence in finding.evidence
    }
    indent = max(columns(each.subject.say(lang)) for each in report.runs[0].measurements) + 8
    for number, each in enumerate(report.runs[0].measurements, 1):
        mark = "FAIL" if each.log else marks.get(number, "?" if each.unsure else "ok")
        word = _IN_CHINESE[mark] if lang == "zh" else mark
        head = pad(pad(word, 6) + each.subject.say(lang), indent)
        if colour:
            head = head.replace(word, f"\x1b[{_COLOURS[mark]}m{word}\x1b[0m", 1)
        for place, line in enumerate(wrap(plain(each.found.say(lang)), width - indent)):
            yield (" " * indent if place else head) + line


def _verdict(report: Report) -> str:
    errors = {finding.confidence for finding in report.findings if finding.severity == "error"}
    rows = report.runs[0].measurements
    is_sure = "certain" in errors or any(each.log for each in rows)
    sentences = [_BROKEN if is_sure else _DOUBTFUL if errors else _FINE]
    if not is_sure and not any(OUTCOMES.intersection(each.facts) for each in rows):
        sentences.append(_NOT_TRIED)
    if any(each.unsure for each in rows):
        sentences.append(_UNCHECKED)
    return "".join(each.say(report.lang) for each in sentences)
