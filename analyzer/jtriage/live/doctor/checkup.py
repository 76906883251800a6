"""From an examination to its report, with the plan."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from jtriage import pipeline
from jtriage.live import interpreter
from jtriage.live.doctor.examination import examine
from jtriage.model.language import Lang, Text, paragraph
from jtriage.model.observed import Measurement, Observed, Run
from jtriage.model.report import Report

Surroundings = Mapping[str, str | bool]

_UNEXPLAINED = Text(
    "A trial build fails here for an unknown reason, so no steps are known to make Jittor work.",
    "这台机器上试编译失败，原因不明，所以给不出确定能让 Jittor 正常工作的步骤。",
)
_OTHER_PYTHON = Text(
    "You have activated the environment of `{python}`, so that `python` runs it.",
    "你已经激活了 `{python}` 所在的环境，命令里的 `python` 就是它。",
)


def check_up(python: str | None, lang: Lang, surroundings: Surroundings) -> Report:
    report = report_on(examine(python), lang, surroundings)
    usual = interpreter.default_python()
    is_usual = not python or not Path(python).parent.name or Path(python).parent == Path(usual or "").parent
    if is_usual or not report.plan:
        return report
    assumed = (_OTHER_PYTHON.say(lang, python=python), *report.plan.assumed)
    return replace(report, plan=replace(report.plan, assumed=assumed))


def report_on(
    measurements: Iterable[Measurement], lang: Lang, surroundings: Surroundings | None = None
) -> Report:
    """The output of each failed trial is read as a log is. Without the surroundings there is no plan."""
    rows = tuple(measurements)
    trials = tuple(run for each in rows if each.log for run in pipeline.observe(each.log).runs)
    options = pipeline.Options(lang, surroundings=surroundings)
    report = pipeline.diagnose(Observed(measurements=rows, trials=trials), options)
    if not (report.plan and unexplained_trial(report)):
        return report
    blocked = paragraph([_UNEXPLAINED.say(lang), report.plan.blocked], lang)
    return replace(report, plan=replace(report.plan, blocked=blocked))


def unexplained_trial(report: Report) -> Run | None:
    """The first that no sure cause explains."""
    sure = (finding for finding in report.findings if finding.confident and finding.severity == "error")
    explained = {run for finding in sure for run in finding.runs}
    return next((run for n, run in enumerate(report.runs) if run.is_trial and n not in explained), None)
