"""A check-up as people read it: what was examined and found, the verdict, then each finding in full."""

from collections.abc import Iterator
from dataclasses import replace

from jtriage.intake.redaction import redact
from jtriage.live.doctor.checkup import UNCHECKED, Checkup
from jtriage.model.language import Text
from jtriage.model.observed import Environment
from jtriage.model.report import Report
from jtriage.model.text import columns
from jtriage.render import render
from jtriage.render.quoting import fenced, plain
from jtriage.render.wrapping import pad, wrap

_FINE = Text("Nothing found that would stop Jittor.", "没有发现会让 Jittor 跑不起来的问题。")
_BROKEN = Text("Jittor will not work here as it is.", "目前的环境下 Jittor 无法正常工作。")
_DOUBTFUL = Text("Jittor will probably not work here as it is.", "目前的环境下 Jittor 很可能无法正常工作。")
_UNCHECKED = Text(" The rows marked ? could not be checked.", "标有 ? 的项目没能检查。")
_COLOURS = {"ok": "32", "?": "33", "warn": "1;33", "FAIL": "1;31"}


def render_checkup(checkup: Checkup, output_format: str, *, width: int = 80, colour: bool = False) -> str:
    if output_format == "json":
        return render(checkup.report, "json")
    parts = _each_finding(checkup.report)
    if output_format == "markdown":
        # This form is for posting.
        table = fenced(redact("\n".join(_rows(checkup, width=1000, colour=False))))
        blocks = [table, f"**{_verdict(checkup)}**", *(render(part, "markdown") for part in parts)]
    else:
        shown = (render(part, "text", width=width, colour=colour) for part in parts)
        # The first line of each speaks of a log.
        findings = [text.partition("\n")[2].strip("\n") for text in shown]
        blocks = ["\n".join(_rows(checkup, width, colour)), _verdict(checkup), *findings]
    return "\n\n".join(filter(None, blocks))


def _rows(checkup: Checkup, width: int, colour: bool) -> Iterator[str]:
    lang = checkup.report.lang
    marks = {
        evidence.line: "FAIL" if finding.severity == "error" else "warn"
        for finding in reversed(checkup.report.findings)
        for evidence in finding.evidence
    }
    indent = max(columns(each.subject.say(lang)) for each in checkup.observations) + 8
    for number, each in enumerate(checkup.observations, 1):
        mark = marks.get(number, "?" if each.unsure else "ok")
        head = pad(f"{mark:<6}{each.subject.say(lang)}", indent)
        if colour:
            head = head.replace(mark, f"\x1b[{_COLOURS[mark]}m{mark}\x1b[0m", 1)
        for place, line in enumerate(wrap(plain(each.found.say(lang)), width - indent)):
            yield (" " * indent if place else head) + line


def _verdict(checkup: Checkup) -> str:
    report = checkup.report
    errors = {finding.confidence for finding in report.findings if finding.severity == "error"}
    verdict = _BROKEN if "certain" in errors else _DOUBTFUL if errors else _FINE
    unsure = any(each.unsure for each in checkup.observations)
    return verdict.say(report.lang) + (_UNCHECKED.say(report.lang) if unsure else "")


def _each_finding(report: Report) -> Iterator[Report]:
    """A report for each, since all need mending, and without what the list has said already."""
    runs = tuple(replace(run, environment=Environment()) for run in report.runs)
    bare = Report(status="diagnosed", runs=runs, lang=report.lang)
    for finding in report.findings:
        yield replace(bare, findings=(replace(finding, evidence=()),))
    yield replace(bare, notices=tuple(notice for notice in report.notices if notice.id != UNCHECKED))
