"""What every form of a report shares: its phrases, and what is shown in full or only mentioned."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from jtriage.model.language import Lang, Text, labelled, paragraph
from jtriage.model.observed import SYSTEMS, Environment, Location
from jtriage.model.report import (
    FailureEntry,
    Fault,
    Finding,
    Ignore,
    Neighbour,
    PortedName,
    Remedy,
    Report,
    Rerun,
    SourceLine,
    TrailStep,
)
from jtriage.model.text import base_name, code, columns
from jtriage.model.versions import in_words
from jtriage.render.wrapping import pad

FAULTS = {
    "code": Text("A mistake in the code", "代码写法问题"),
    "setup": Text("A problem with your environment", "环境问题"),
    "jittor": Text("A bug in Jittor, not in your code", "Jittor 的 bug，不是你的代码的问题"),
    "other": Text("Not a Jittor problem", "和 Jittor 无关"),
    "unclear": Text("The log does not show whose fault it is", "从日志看不出是哪一方的问题"),
}
#: Their `fault` is `code`, since the remedy lies there, but nobody made a mistake.
OUT_OF_MEMORY = ("cuda-out-of-memory", "host-out-of-memory")
SHORTAGE = Text("A lack of resources", "资源不足")
CONFIDENCES = {
    "certain": Text("certain", "可以确定"),
    "likely": Text("likely", "很可能"),
    "possible": Text("possible", "有可能"),
}
BASES = {
    "verified": Text("verified", "已验证"),
    "reported": Text("reported to work", "有人反馈有效"),
    "untested": Text("untested", "未验证"),
}
VERDICTS = {
    "reproduced": Text("the error was reproduced", "已复现报错"),
    "cleared": Text("the op has no fault", "算子没问题"),
    "contradicted": Text("the result does not fit this cause", "结果与判断不符"),
    "not-run": Text("no rerun was possible", "无法重跑"),
}
STATUSES = {
    "unexplained": Text(
        "The program failed, and no known cause fits.", "运行失败了，但和已知的原因都对不上。"
    ),
    "incomplete": Text("This log does not show the cause.", "这段日志还看不出原因。"),
    "healthy": Text("This log shows no failure.", "这段日志里没有报错。"),
    "no-log": Text("There is no log here.", "没有找到日志。"),
}
IN_JITTOR = Text("Here is how that is written in Jittor.", "下面是它在 Jittor 里的写法。")
COMMON_QUESTION = Text(
    "There is no log here, but this is a common question.", "这里没有日志，不过这是一个常见问题。"
)
LABELS = {
    "fix": Text("Fix", "解决办法"),
    "workaround": Text("Workaround", "临时办法"),
    "where": Text("Where", "出错位置"),
    "change": Text("Change", "要改的行"),
    "check": Text("Check", "验证方法"),
    "no-use": Text("Will not help", "无效的做法"),
    "rerun": Text("Rerun", "重跑结果"),
    "ignore": Text("Ignore", "可以忽略"),
    "similar": Text("Similar", "类似问题"),
    "ask": Text("Next step", "下一步"),
    "notice": Text("Note", "注意"),
    "warning": Text("Warning", "警告"),
    "also": Text("Also", "其他问题"),
    "failure": Text("Cause unknown", "原因不明"),
    "cut": Text("Last line seen", "最后看到的一行"),
    "worked": Text("What worked", "有效的做法"),
    "failed": Text("What did not work", "无效的做法"),
}
CAUSES = Text("There are {count} different problems.", "找到了 {count} 个不同的问题。")
FAILED = Text("The cause is known.", "找到原因了。")
GUESSED = Text("There is a possible cause.", "有一个可能的原因。")
INFERRED = Text(" (inferred)", "（推断）")
FORCED = Text(
    "{place}. Jittor runs ops lazily, so the faulty op may be on an earlier line.",
    "{place}。Jittor 是惰性执行的，出错的算子可能写在更前面。",
)
RUN = Text("Run {number}, lines {first}-{last}", "第 {number} 次运行，第 {first}-{last} 行")
COMMA = Text(", ", "，")
PAST_REPORT = Text("A past report.", "一条历史问题。")
SENTENCE = Text("{words}.", "{words}。")
LONGEST_LABEL = 41
TIMES = Text(", {count} times", "，出现 {count} 次")


def aside(text: str, lang: Lang) -> str:
    return Text(" ({text})", "（{text}）").say(lang, text=text)


def sentence(words: str, lang: Lang) -> str:
    """A phrase made to stand between sentences."""
    return _stopped(words[:1].upper() + words[1:], lang)


def _stopped(words: str, lang: Lang) -> str:
    return words if words.endswith((".", "?", "!", "。", "？", "！")) else SENTENCE.say(lang, words=words)


def fault_of(cause: str, fault: Fault) -> Text:
    return SHORTAGE if cause in OUT_OF_MEMORY and fault == "code" else FAULTS[fault]


def summary(report: Report) -> str:
    if report.names:
        return IN_JITTOR.say(report.lang)
    if report.answers and report.status == "no-log":
        return COMMON_QUESTION.say(report.lang)
    if report.status != "diagnosed":
        return STATUSES[report.status].say(report.lang)
    sure = [each for each in separately(report.findings) if each.severity == "error" and each.confident]
    if len(sure) > 1:
        return CAUSES.say(report.lang, count=len(sure))
    return (FAILED if sure else GUESSED).say(report.lang)


def blame(finding: Finding, lang: Lang) -> str:
    """Whose fault it is and how sure that is."""
    sureness = CONFIDENCES[finding.confidence].say(lang)
    times = TIMES.say(lang, count=finding.count) if finding.count > 1 else ""
    return fault_of(finding.cause, finding.fault).say(lang) + aside(sureness + times, lang)


def remedy_text(remedy: Remedy, lang: Lang) -> str:
    return paragraph([remedy.text + aside(BASES[remedy.basis].say(lang), lang), remedy.caution], lang)


def check_of(finding: Finding) -> str | None:
    """A plan's last step is its check."""
    return None if any(remedy.plan for remedy in finding.remedies) else finding.check


def rerun_text(rerun: Rerun, lang: Lang) -> str:
    return paragraph([sentence(VERDICTS[rerun.verdict].say(lang), lang), rerun.detail], lang)


def report_name(similar: Neighbour, lang: Lang) -> str:
    """An id means nothing to a reader. A summary may begin with a name, which must keep its spelling."""
    return _stopped(similar.summary or PAST_REPORT.say(lang), lang)


def title(finding: Finding, lang: Lang) -> str:
    return labelled(LABELS["warning"].say(lang) if finding.severity == "warning" else "", finding.title, lang)


def failure_label(report: Report) -> str:
    """The name of the label for a failure with no cause."""
    return "cut" if report.status == "incomplete" else "failure"


def environment_text(environment: Environment, lang: Lang) -> str:
    release = environment.jittor or in_words(environment.jittor_range or "", lang)
    guessed = not environment.jittor or "jittor" in environment.inferred
    parts = [
        release and f"Jittor {release}{INFERRED.say(lang) if guessed else ''}",
        environment.os and SYSTEMS.get(environment.os, environment.os),
        environment.python and f"Python {environment.python}",
        environment.numpy and f"NumPy {environment.numpy}",
        environment.nvcc and environment.cuda_enabled is not False and f"nvcc {environment.nvcc}",
        " ".join(f"sm_{arch}" for arch in environment.archs),
    ]
    return COMMA.say(lang).join(part for part in parts if part)


def run_heading(report: Report, index: int) -> str:
    """The run's environment, and its place in the paste if there are several."""
    run = report.runs[index]
    place = RUN.say(report.lang, number=index + 1, first=run.lines[0], last=run.lines[1])
    environment = environment_text(run.environment, report.lang)
    return labelled(place if len(report.runs) > 1 else "", environment, report.lang)


def location_text(location: Location, lang: Lang, *, as_code: bool = False) -> str:
    name = base_name(location.file)
    place = f"{name}:{location.line}" if location.line else name
    place = code(place) if as_code else place
    return FORCED.say(lang, place=place) if location.forced else place


def name_text(name: PortedName, lang: Lang) -> str:
    return name.text + aside(BASES[name.basis].say(lang), lang)


def diff_of(remedy: Remedy) -> list[str]:
    """Each changed line's place, then the line before and after, led by `-` and `+`."""
    changed: dict[tuple[str, int], tuple[str, str]] = {}
    for edit in remedy.edits:
        whole = edit.source if edit.old in edit.source else edit.old
        before, after = changed.get((edit.file, edit.line), (whole, whole))
        if edit.old not in after:
            before, after = f"{before} ... {edit.old}", f"{after} ... {edit.old}"
        changed[edit.file, edit.line] = before, after.replace(edit.old, edit.new, 1)
    lines = []
    for (file, number), (before, after) in sorted(changed.items()):
        indent = before[: len(before) - len(before.lstrip())]
        lines += [f"{base_name(file)}:{number}", f"- {before.strip()}"]
        lines += [f"+ {line.removeprefix(indent)}" for line in after.split("\n") if line.strip()]
    return lines


def edit_place(finding: Finding) -> str | None:
    """The line to change, unless an edit shows it, or it is the line that failed."""
    place = finding.edit_at and place_text(finding.edit_at)
    shown = [SourceLine(edit.file, edit.line) for remedy in finding.remedies[:1] for edit in remedy.edits]
    if finding.location and finding.location.line:
        shown.append(SourceLine(finding.location.file, finding.location.line))
    return None if place in set(map(place_text, shown)) else place


def place_text(place: SourceLine) -> str:
    return f"{base_name(place.file)}:{place.line}"


def shape_text(shape: Sequence[int]) -> str:
    """Jittor does not know a size that depends on values."""
    return f"[{','.join(str(size) if size >= 0 else '?' for size in shape)}]"


def trail_rows(trail: Sequence[TrailStep]) -> list[tuple[str, str]]:
    """Each step's label and shapes, in columns, and its note. The failing call shows what it was given."""
    flows = [
        f"{'<-' if step.role == 'failing' else '->'} {' '.join(map(shape_text, step.shapes))}"
        for step in trail
    ]
    labels = [_without_middle(step.label) for step in trail]
    width = max(map(columns, labels), default=0)
    return [
        (f"{pad(label, width)}  {flow}", (step.note or "").replace("`", ""))
        for step, label, flow in zip(trail, labels, flows, strict=True)
    ]


def _without_middle(label: str) -> str:
    """A path is told by its end, and a call by its start."""
    half = (LONGEST_LABEL - 3) // 2
    return label if len(label) <= LONGEST_LABEL else f"{label[:half]}...{label[-half:]}"


def trail_lines(trail: Sequence[TrailStep]) -> list[str]:
    rows = trail_rows(trail)
    width = max((columns(flow) for flow, note in rows if note), default=0)
    return [f"{pad(flow, width)}  {note}".rstrip() for flow, note in rows]


def grouped(ignores: Sequence[Ignore]) -> list[tuple[list[int], str]]:
    """The lines of each red herring, with why to ignore them."""
    groups: dict[str, tuple[list[int], str]] = {}
    for ignore in ignores:
        groups.setdefault(ignore.id, ([], ignore.why))[0].append(ignore.line)
    return list(groups.values())


MOST_IN_FULL = 3
MOST_MENTIONED = 5


class Outline(Struct, frozen=True):
    in_full: list[Finding]
    mentioned: list[Finding]
    unexplained: list[FailureEntry]
    similar: list[Neighbour]


def separately(findings: Iterable[Finding]) -> list[Finding]:
    """One for each fix, where a report has one for each cause."""
    separate = []
    for finding in findings:
        own_count = finding.count - sum(each.count for each in finding.others)
        separate += [
            replace(finding, count=own_count, others=()) if finding.others else finding,
            *finding.others,
        ]
    return separate


def outline(report: Report) -> Outline:
    """In full: the headline, and the errors that are certain or likely.

    A warning beside a failure is only mentioned, lest it be taken for the cause.
    """
    findings = separately(report.findings)
    errors = [finding for finding in findings if finding.severity == "error"]
    if errors:
        in_full = [errors[0], *(finding for finding in errors[1:] if finding.confident)][:MOST_IN_FULL]
    else:
        in_full = [] if report.failures else findings[:MOST_IN_FULL]
    mentioned = [finding for finding in findings if finding not in in_full]
    explained = {fingerprint for finding in errors for fingerprint in finding.fingerprints}
    shown = {evidence.line for finding in errors for evidence in finding.evidence}
    # A failure that was cut short matters only where the log shows nothing better.
    cut = {failure.fingerprint for run in report.runs for failure in run.failures if failure.cut}
    hidden = explained | cut if errors or report.status == "unexplained" else explained
    unexplained = [
        entry for entry in report.failures if entry.fingerprint not in hidden and entry.line not in shown
    ]
    return Outline(
        in_full, mentioned[:MOST_MENTIONED], unexplained[:MOST_MENTIONED], _similar(report, in_full)
    )


def _similar(report: Report, in_full: list[Finding]) -> list[Neighbour]:
    """Beside an answer, one report, with a link if possible. A cut log gets no list of guesses."""
    if not in_full:
        return list(report.similar[:1] if report.status == "incomplete" else report.similar)
    linked = [each for each in report.similar if each.url and each.cause == in_full[0].cause]
    return linked[:1] or list(report.similar[:1])
