"""A report for the terminal: the cause and the fix first, within one screen."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from jtriage.model.language import Lang, Text, labelled, listed, paragraph
from jtriage.model.report import Evidence, Finding, Notice, Plan, Report, TrailStep
from jtriage.model.text import columns
from jtriage.render import wording
from jtriage.render.quoting import gist, plain
from jtriage.render.wording import Outline, outline
from jtriage.render.wrapping import LABEL_WIDTH, margin_of, row, shown_width, wrap

BOLD, DIM, RED, YELLOW, CYAN = "1", "2", "1;31", "1;33", "36"
DIFF_STYLES = {"- ": "31", "+ ": "32"}
TRAIL_STYLES = {"entered": YELLOW, "failing": RED}
MOST_REMEDIES = 3
MOST_IGNORED = 4
SCREEN_HEIGHT = 40
LONGEST_PLAN = 12  # lines; a longer one is shown as its commands
IGNORED = Text("Line {lines}: {why}", "第 {lines} 行：{why}")
IGNORED_TWICE = Text("Lines {lines}: {why}", "第 {lines} 行：{why}")
IGNORED_OFTEN = Text("Lines {lines} and others: {why}", "第 {lines} 等行：{why}")


def render_text(report: Report, *, width: int = 80, colour: bool = False) -> str:
    return "\n".join(line.rstrip() for line in Screen(report.lang, width, colour).lines(report))


class Screen:
    def __init__(self, lang: Lang, width: int, colour: bool) -> None:
        self.lang, self.width, self.colour = lang, width, colour

    def in_full(self, findings: Iterable[Finding], notices: Iterable[Notice]) -> Iterator[str]:
        """A block for each finding and one for the notices, with no word of a log."""
        for lines in (*(self._finding(finding, brief=False) for finding in findings), self._notices(notices)):
            yield "\n".join(line.rstrip() for line in lines).strip("\n")

    def lines(self, report: Report) -> list[str]:
        """An answer too long for a screen goes without its similar report, and then its last red herrings."""
        parts = outline(report)
        answer = list(self._answer(report, parts))
        shorter = replace(parts, similar=[]) if parts.in_full else parts
        for shown, ignored in [(parts, MOST_IGNORED), *((shorter, n) for n in range(MOST_IGNORED, 0, -1))]:
            rest = [*self._leftovers(report, parts), *self._footer(report, shown, ignored)]
            lines = [*answer, *([""] if rest and len(parts.in_full) != 1 else []), *rest]
            if self._height(lines) <= SCREEN_HEIGHT:
                break
        return lines

    def _height(self, lines: list[str]) -> int:
        return sum(-(-shown_width(line) // self.width) or 1 for line in "\n".join(lines).split("\n"))

    def _answer(self, report: Report, parts: Outline) -> Iterator[str]:
        yield self._styled(plain(labelled(report.source or "", wording.summary(report), self.lang)), BOLD)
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

    def _finding(self, finding: Finding, *, brief: bool) -> Iterator[str]:
        title, warns = wording.title(finding, self.lang), finding.severity == "warning"
        yield from (self._styled(line, YELLOW if warns else RED) for line in wrap(plain(title), self.width))
        yield self._tagged(wording.blame(finding, self.lang), finding.cause)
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

        name = margin_of(wording.LABELS[label].say(self.lang))
        # Its check has a row of its own.
        layout = (
            replace(plan, steps=plan.steps[:-1] or plan.steps),
            self.lang,
            self.width - columns(name),
            self.colour,
        )
        lines = list(plan_lines(*layout))
        for place, line in enumerate(lines if len(lines) <= LONGEST_PLAN else brief_lines(*layout)):
            yield (" " * LABEL_WIDTH if place else self._styled(name, BOLD)) + line

    def _leftovers(self, report: Report, parts: Outline) -> Iterator[str]:
        for failure in parts.unexplained:
            yield from self._row(wording.failure_label(report), f"{failure.line} | {gist(failure.text)}")
        for finding in parts.mentioned:
            sureness = wording.CONFIDENCES[finding.confidence].say(self.lang)
            label = "warning" if finding.severity == "warning" else "also"
            *lines, last = self._row(label, finding.title + wording.aside(sureness, self.lang))
            yield from [*lines, self._tagged(last, finding.cause)]

    def _footer(self, report: Report, parts: Outline, ignored: int) -> Iterator[str]:
        for ask in report.ask:
            yield from self._row("ask", ask.text, ask.command)
        for place, (numbers, why) in enumerate(wording.grouped(report.ignore)[:ignored]):
            form = IGNORED_OFTEN if numbers[2:] else IGNORED_TWICE if numbers[1:] else IGNORED
            text = form.say(self.lang, lines=listed(map(str, numbers[:2]), self.lang), why=why)
            yield from self._row("" if place else "ignore", text)
        for place, similar in enumerate(parts.similar):
            why = similar.why and wording.sentence(similar.why, self.lang)
            text = paragraph([wording.report_name(similar, self.lang), why], self.lang)
            yield from self._row("" if place else "similar", f"{text} {similar.url or ''}")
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
        commands = [self._styled(plain(line), CYAN) for line in command.split("\n")] if command else []
        name = wording.LABELS[label].say(self.lang) if label else ""
        for margin, line in row(name, plain(text), self.width, commands):
            yield (margin if margin.isspace() else self._styled(margin, BOLD)) + line

    def _tagged(self, line: str, cause: str) -> str:
        """The id of a cause stands apart at the right edge, since it is a key and not a word."""
        gap = self.width - shown_width(line) - len(cause)
        space = " " * gap if gap >= 2 else "\n" + " " * (self.width - len(cause))
        return line + space + self._styled(cause, DIM)

    def _styled(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour else text
