"""A report for the terminal: the cause and the fix first, within one screen."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from jtriage.model.language import Lang, Text, labelled
from jtriage.model.report import Evidence, Finding, Notice, Plan, Report, TrailStep
from jtriage.model.text import columns
from jtriage.render import wording
from jtriage.render.quoting import gist, plain
from jtriage.render.wording import Outline, outline
from jtriage.render.wrapping import LABEL_WIDTH, pad, wrap

BOLD, DIM, RED, YELLOW, CYAN = "1", "2", "1;31", "1;33", "36"
DIFF_STYLES = {"- ": "31", "+ ": "32"}
TRAIL_STYLES = {"entered": YELLOW, "failing": RED}
MOST_REMEDIES = 3
MOST_IGNORED = 4
LONGEST_PLAN = 12  # lines; a longer one is shown as its commands
IGNORED = Text("{lines}: {why}", "第 {lines} 行，{why}")


def render_text(report: Report, *, width: int = 80, colour: bool = False) -> str:
    return "\n".join(line.rstrip() for line in Screen(report.lang, width, colour).lines(report))


class Screen:
    def __init__(self, lang: Lang, width: int, colour: bool) -> None:
        self.lang, self.width, self.colour = lang, width, colour

    def in_full(self, findings: Iterable[Finding], notices: Iterable[Notice]) -> Iterator[str]:
        """A block for each finding and one for the notices, with no word of a log."""
        for lines in (*(self._finding(finding, brief=False) for finding in findings), self._notices(notices)):
            yield "\n".join(line.rstrip() for line in lines).strip("\n")

    def lines(self, report: Report) -> Iterator[str]:
        parts = outline(report)
        yield self._styled(plain(": ".join(filter(None, [report.source, wording.summary(report)]))), BOLD)
        for name in report.names:
            yield from ["", *wrap(wording.name_text(name, self.lang), self.width)]
        if report.answers:
            from jtriage.render.answers import answer_lines

            for answer in report.answers:
                yield from ["", *answer_lines(answer, self.lang, self.width)]
        for place, finding in enumerate(parts.in_full):
            yield ""
            yield from self._heading(report, finding.run)
            yield from self._finding(finding, brief=place > 0)
        if not parts.in_full and report.runs:
            yield from self._heading(report, parts.unexplained[0].run if parts.unexplained else 0)
        if rest := [*self._leftovers(report, parts), *self._footer(report, parts)]:
            yield from ["", *rest] if len(parts.in_full) != 1 else rest

    def _finding(self, finding: Finding, *, brief: bool) -> Iterator[str]:
        title, warns = wording.title(finding, self.lang), finding.severity == "warning"
        yield from (self._styled(line, YELLOW if warns else RED) for line in wrap(plain(title), self.width))
        blame = wording.blame(finding, self.lang)
        gap = self.width - columns(blame) - len(finding.cause)
        yield blame + (" " * gap if gap >= 2 else "\n") + self._styled(finding.cause, DIM)
        yield from (f"  {line}" for line in wrap(plain(finding.explanation), self.width - 2))
        for evidence in finding.evidence[: 1 if brief else 2]:
            yield from self._quote(evidence)
        if finding.trail and not brief:
            yield from ["", *self._trail(finding.trail)]
        if not brief:
            yield ""
        yield from self._advice(finding, brief)

    def _trail(self, trail: Sequence[TrailStep]) -> Iterator[str]:
        """A note that does not fit beside its step goes under it."""
        for step, whole, (flow, note) in zip(
            trail, wording.trail_lines(trail), wording.trail_rows(trail), strict=True
        ):
            lines = [whole]
            if columns(whole) > self.width - 2:
                lines = [flow, *(f"    {line}" for line in wrap(note, self.width - 6) if line)]
            style = TRAIL_STYLES.get(step.role)
            yield from (f"  {self._styled(plain(line), style) if style else plain(line)}" for line in lines)

    def _advice(self, finding: Finding, brief: bool) -> Iterator[str]:
        if finding.location and finding.fault in ("code", "other"):
            yield from self._row("where", wording.location_text(finding.location, self.lang))
        if place := wording.edit_place(finding):
            yield from self._row("change", place)
        most = MOST_REMEDIES - any(remedy.plan for remedy in finding.remedies)
        for remedy in finding.remedies[: 1 if brief else most]:
            if remedy.plan:
                yield from self._plan(remedy.kind, remedy.plan)
                continue
            yield from self._row(remedy.kind, wording.remedy_text(remedy, self.lang), remedy.command)
            for line in wording.diff_of(remedy):
                yield " " * LABEL_WIDTH + self._styled(plain(line), DIFF_STYLES.get(line[:2], DIM))
        if brief:
            return
        if finding.check:
            yield from self._row("check", "", finding.check)
        if finding.does_not_help:
            yield from self._row("no-use", finding.does_not_help)
        if rerun := finding.rerun:
            yield from self._row("rerun", wording.rerun_text(rerun, self.lang))

    def _plan(self, label: str, plan: Plan) -> Iterator[str]:
        from jtriage.render.plans import brief_lines, plan_lines

        name = self._styled(pad(f"  {wording.LABELS[label].say(self.lang)}", LABEL_WIDTH), BOLD)
        # Its check has a row of its own.
        layout = (
            replace(plan, steps=plan.steps[:-1] or plan.steps),
            self.lang,
            self.width - LABEL_WIDTH,
            self.colour,
        )
        lines = list(plan_lines(*layout))
        for place, line in enumerate(lines if len(lines) <= LONGEST_PLAN else brief_lines(*layout)):
            yield (" " * LABEL_WIDTH if place else name) + line

    def _leftovers(self, report: Report, parts: Outline) -> Iterator[str]:
        for failure in parts.unexplained:
            yield from self._row(wording.failure_label(report), f"{failure.line} | {gist(failure.text)}")
        for finding in parts.mentioned:
            sureness = f"{wording.CONFIDENCES[finding.confidence].say(self.lang)}, {finding.cause}"
            label = "warning" if finding.severity == "warning" else "also"
            yield from self._row(label, finding.title + wording.aside(sureness, self.lang))

    def _footer(self, report: Report, parts: Outline) -> Iterator[str]:
        for ask in report.ask:
            yield from self._row("ask", ask.text, ask.command)
        for place, (numbers, why) in enumerate(wording.grouped(report.ignore)[:MOST_IGNORED]):
            listed = ", ".join(map(str, numbers[:2])) + (", ..." if numbers[2:] else "")
            yield from self._row("" if place else "ignore", IGNORED.say(self.lang, lines=listed, why=why))
        for place, similar in enumerate(parts.similar):
            yield from self._row("" if place else "similar", f"{similar.url or similar.id} {similar.why}")
            if similar.worked and report.status in ("unexplained", "no-log"):
                yield from self._row(
                    "", labelled(wording.LABELS["worked"].say(self.lang), similar.worked, self.lang)
                )
        yield from self._notices(report.notices)

    def _notices(self, notices: Iterable[Notice]) -> Iterator[str]:
        for notice in notices:
            yield from self._row("notice", notice.text)

    def _heading(self, report: Report, run: int) -> Iterator[str]:
        if heading := plain(wording.run_heading(report, run)):
            yield from (self._styled(line, DIM) for line in wrap(heading, self.width))

    def _quote(self, evidence: Evidence) -> Iterator[str]:
        number = f"{evidence.line:>4}"
        room = self.width - len(number) - 3
        for place, line in enumerate(wrap(gist(evidence.text, 3 * room - 40), room, split_words=True)):
            yield self._styled(f"{' ' * len(number) if place else number} | ", DIM) + line

    def _row(self, label: str, text: str, command: str | None = None) -> Iterator[str]:
        """A command is never wrapped, so that it can be copied."""
        body = wrap(plain(text), self.width - LABEL_WIDTH) if text else []
        body += [self._styled(plain(line), CYAN) for line in command.split("\n")] if command else []
        name = pad(f"  {wording.LABELS[label].say(self.lang)}" if label else "", LABEL_WIDTH)
        for place, line in enumerate(body):
            yield (" " * LABEL_WIDTH if place else self._styled(name, BOLD)) + line

    def _styled(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour else text
