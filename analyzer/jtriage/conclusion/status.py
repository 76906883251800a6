"""The parts of a report that concern the whole log: its status, its failures and what to ignore."""

from collections.abc import Iterable, Sequence
from zlib import crc32

from jtriage.model.language import Lang
from jtriage.model.observed import Run
from jtriage.model.report import FailureEntry, Finding, Ignore, Status
from jtriage.rules import templates
from jtriage.rules.facts import Facts
from jtriage.rules.records import Distraction

MOST_LINES_PER_HERRING = 10


def status_of(runs: Sequence[Run], findings: Sequence[Finding]) -> Status:
    """A cause borrowed from a similar report is a hint, and leaves the log unexplained."""
    if any(finding.severity == "error" and finding.basis != "similar" for finding in findings):
        return "diagnosed"
    if failures := [failure for run in runs for failure in run.failures]:
        is_cut = all(failure.cut and not failure.closing for failure in failures)
        return "incomplete" if is_cut else "unexplained"
    if not runs:
        return "no-log"
    return "incomplete" if all(run.cut for run in runs) else "healthy"


def failure_entries(runs: Sequence[Run], findings: Sequence[Finding]) -> tuple[FailureEntry, ...]:
    entries = [
        FailureEntry(index, failure.line, failure.text.strip(), failure.fingerprint)
        for index, run in enumerate(runs)
        for failure in run.failures
    ]
    for finding in findings:
        # A rule can know a line for an error where the grammar sees no failure.
        if finding.severity == "error" and finding.evidence and not finding.fingerprints:
            fingerprint = f"{crc32(finding.cause.encode()):08x}"
            entries.append(FailureEntry(finding.run, *finding.evidence[0], fingerprint))
    first_of_each = {entry.fingerprint: entry for entry in sorted(entries, reverse=True)}
    return tuple(sorted(first_of_each.values()))


def lines_to_ignore(
    distractions: Iterable[Distraction], findings: Sequence[Finding], facts: Sequence[Facts], lang: Lang
) -> tuple[Ignore, ...]:
    ignored = []
    evidence = {shown.line for finding in findings for shown in finding.evidence}
    listed: dict[str, set[int]] = {}
    for herring, _, run, line, captures in distractions:
        causes = {finding.cause for finding in findings if run in finding.runs}
        lines = listed.setdefault(herring.id, set())
        if (herring.only_for and causes.isdisjoint(herring.only_for)) or causes & set(herring.except_for):
            continue
        if line not in evidence and line not in lines and len(lines) < MOST_LINES_PER_HERRING:
            lines.add(line)
            values = facts[run].quotable() | dict(captures)
            ignored.append(Ignore(herring.id, line, templates.fill(herring.why.say(lang), values)))
    return tuple(sorted(ignored, key=lambda each: each.line))
