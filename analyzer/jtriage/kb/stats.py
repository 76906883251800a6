"""The knowledge base in numbers."""

from collections import Counter
from typing import NamedTuple

from jtriage.kb.cases import cases
from jtriage.kb.ids import bundled_by_id, present_id
from jtriage.kb.queue import in_release_order
from jtriage.kb.reports import all_reports
from jtriage.rules import load_rulebook
from jtriage.store import rows
from jtriage.store.database import reading
from jtriage.store.rows import DecisionRow, DisputeRow, FeedbackRow, LabelRow, ShareRow


class Votes(NamedTuple):
    helped: int
    did_not: int


class Stats(NamedTuple):
    rules: int
    reports: int  # bundled and yours, each once
    bundled: int
    yours: int
    with_cause: int
    labels: int
    shares: int
    open_disputes: int
    decisions: int
    causes: dict[str, int]  # reports by cause, commonest first
    feedback: dict[str, Votes]  # by cause


def stats() -> Stats:
    reports = all_reports()
    causes = Counter(present_id(report.cause) for report in reports if report.cause)
    with reading() as db:
        votes = Counter((present_id(one.cause), one.helped) for one in rows.select(db, FeedbackRow))
        return Stats(
            rules=len(load_rulebook().rules),
            reports=len(reports),
            bundled=len(bundled_by_id()),
            yours=len(reports) - len(bundled_by_id()),
            with_cause=causes.total(),
            labels=len(rows.select(db, LabelRow)),
            shares=sum(share.expires > rows.timestamp() for share in rows.select(db, ShareRow)),
            open_disputes=len(rows.select(db, DisputeRow, settled=False)),
            decisions=len(rows.select(db, DecisionRow)),
            causes=dict(causes.most_common()),
            feedback={cause: Votes(votes[cause, True], votes[cause, False]) for cause, _ in sorted(votes)},
        )


def causes_by_release() -> dict[str, dict[str, int]]:
    """Reports of each cause by release series ("1.3.8"), oldest first. Induced failures do not count."""
    counts: dict[str, Counter[str]] = {}
    for report in all_reports():
        release = report.environment.get("jittor")
        if report.cause and isinstance(release, str) and not report.is_reproduction:
            series = ".".join(release.split(".")[:3])
            counts.setdefault(series, Counter())[present_id(report.cause)] += 1
    return {series: dict(counts[series].most_common()) for series in in_release_order(counts)}


def people_by_cause_and_release() -> dict[str, dict[str, int]]:
    """By cause, then by release: "1.3.8.5", a range that a log was dated to, or "" where it is unknown.

    Imports, shares and bundled reports count. Induced failures do not.
    """
    stored = cases()
    met = {(one.cause, one.release or "", case.author) for case in stored for one in case.diagnosis.answers}
    answered = {case.id for case in stored if case.diagnosis.answers}
    for report in all_reports():
        if report.cause and not report.is_reproduction and report.id not in answered:
            met.add((present_id(report.cause), str(report.environment.get("jittor", "")), report.id))
    counts: dict[str, Counter[str]] = {}
    for cause, release, _ in sorted(met):
        counts.setdefault(cause, Counter())[release] += 1
    return {cause: dict(people) for cause, people in counts.items()}
