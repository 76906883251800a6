"""The answer as a post with which its user asks other people."""

from collections.abc import Sequence

from msgspec.structs import replace

from jtriage.intake.redaction import Masker, masked_report
from jtriage.model.language import Text
from jtriage.model.report import Finding, Report
from jtriage.render.markdown import render_markdown
from jtriage.render.quoting import escaped, fenced, gist
from jtriage_web.display.log_view import LogView

POST_CHARACTERS = 32_000  # Discourse's limit
#: Left for the poster's own words.
_SPARE_CHARACTERS = 2000
_BY_A_TOOL = Text(
    "The analysis below was written by the tool jtriage from my log, and may be wrong.",
    "下面的分析是 jtriage 工具根据我的日志自动生成的，可能有误。",
)
_NOT_SOLVED = Text(
    "**My problem is not solved.** The tool jtriage read my log, but its advice on this did not fix it:",
    "**问题还没有解决。** jtriage 工具分析了我的日志，但是针对下面这个问题的建议没有效果：",
)
_ANALYSIS = Text("What jtriage said", "jtriage 的分析")
_LOG = Text("The log", "日志")


def forum_post(report: Report, log: LogView, link: str | None, not_fixed: Sequence[Finding]) -> str:
    """With the link to a share, or else with as much of the log as fits."""
    limit = POST_CHARACTERS - _SPARE_CHARACTERS
    mask = Masker.of(report.runs)
    linked = tuple(each for each in report.similar if each.url)
    masked = masked_report(replace(report, similar=linked), mask)
    failed = [mask.within(finding) for finding in not_fixed]
    answer = _introduced(render_markdown(masked)[: limit - _SPARE_CHARACTERS], failed, report)
    if link:
        return f"{answer}\n\n{link}\n"
    # Masks and fences make an excerpt longer than it was measured to be.
    for part in (0.8, 0.4, 0.1):
        excerpt = mask(log.excerpt(int(part * (limit - len(answer))))).strip()
        post = f"{answer}\n\n{_folded(_LOG.say(report.lang), fenced(excerpt))}\n"
        if excerpt and len(post) <= limit:
            return post
    return answer


def _introduced(analysis: str, not_fixed: Sequence[Finding], report: Report) -> str:
    """After advice that failed, the error leads, so that no reader takes the thread for solved."""
    if not not_fixed:
        return f"{_BY_A_TOOL.say(report.lang)}\n\n{analysis}"
    blocks = [_NOT_SOLVED.say(report.lang)]
    for finding in not_fixed:
        blocks += [escaped(finding.title), *(fenced(gist(line.text)) for line in finding.evidence[:1])]
    return "\n\n".join([*blocks, _folded(_ANALYSIS.say(report.lang), analysis)])


def _folded(summary: str, content: str) -> str:
    return f"<details>\n<summary>{summary}</summary>\n\n{content}\n\n</details>"
