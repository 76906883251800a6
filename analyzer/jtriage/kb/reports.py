"""Reports as people look them up: the bundled ones and the user's, each once."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from jtriage.kb.cases import Case, cases, writings
from jtriage.kb.ids import bundled_by_id, case_of, present_id, report_of
from jtriage.kb.labels import as_report
from jtriage.model.language import verbatim
from jtriage.similar import search as searching
from jtriage.similar.corpus import PastReport, TriedRemedy, merged
from jtriage.store import rows
from jtriage.store.database import reading
from jtriage.store.rows import LabelRow, PostRow, ReportRow

_LONGEST_REMEDY = 200


class FullReport(NamedTuple):
    report: PastReport
    posts: Sequence[PostRow]  # none unless it was imported
    cases: Sequence[Case]
    note: str  # of its label


def own_reports(*, only: str | None = None, shares: bool = False) -> list[PastReport]:
    """What the user imported or labelled. A thread's log is what the person who opened it wrote."""
    diagnosed = {case.id: case for case in cases(report=only, shares=shares)}
    with reading() as db:
        stored = rows.select(db, ReportRow) if only is None else rows.select(db, ReportRow, id=only)
        shared = {row.id for row in stored if row.origin == "share" and row.id not in diagnosed}
        reports = {
            row.id: _imported(row, rows.select(db, PostRow, report=row.id), diagnosed.get(row.id))
            for row in stored
            if row.id not in shared
        }
        labels = [one for one in rows.select(db, LabelRow) if only in (None, report_of(one.subject))]
    for label in labels:
        known = reports.get(label.subject) or bundled_by_id().get(label.subject)
        if known:
            reports[known.id] = replace(known, cause=present_id(label.cause), cause_basis="label")
        elif label.log and label.report not in shared and label.subject == case_of(label.subject):
            case = diagnosed.get(label.subject)
            reports[label.subject] = replace(as_report(label), url=case.url if case else None)
    return list(reports.values())


def all_reports() -> list[PastReport]:
    return merged(own_reports())


def get_report(report_id: str, *, shares: bool = False) -> FullReport | None:
    """By its id, or that of one of its cases. Only the maintainer may be given `shares`."""
    thread = report_of(report_id)
    reports = {one.id: one for one in merged(own_reports(only=thread, shares=shares))}
    if (report := reports.get(report_id) or reports.get(thread)) is None:
        return None
    with reading() as db:
        posts = rows.select(db, PostRow, report=thread)
        label = rows.find(db, LabelRow, subject=report_id)
    return FullReport(report, posts, cases(report=thread), label.note if label else "")


def search(query: str, *, limit: int = 20, offset: int = 0) -> list[PastReport]:
    """Best first, in either language. Every post of an imported thread is searched."""
    reports = {report.id: report for report in all_reports()}
    with reading() as db:
        whole = [
            replace(
                one,
                log="\n".join([one.log, *(post.text for post in rows.select(db, PostRow, report=one.id))]),
            )
            for one in reports.values()
        ]
    return [reports[found.id] for found in searching.search(query, whole, limit=offset + limit)[offset:]]


def of_cause(cause: str, *, limit: int, offset: int = 0) -> list[PastReport]:
    """What people reported, newest first, and then the reproductions."""
    found = [one for one in all_reports() if one.cause and present_id(one.cause) == present_id(cause)]
    found.sort(key=lambda one: (not one.is_reproduction, one.date or "", one.id), reverse=True)
    return found[offset : offset + limit]


def cause_counts() -> dict[str, int]:
    """How many reports `of_cause` lists for each cause that has any, commonest first."""
    return dict(Counter(present_id(one.cause) for one in all_reports() if one.cause).most_common())


def _imported(row: ReportRow, posts: Sequence[PostRow], opening: Case | None) -> PastReport:
    answer = next(iter(opening.diagnosis.answers), None) if opening else None
    release = opening.diagnosis.release if opening else None
    accepted = [_beginning(post.text) for post in posts if post.accepted]
    report = PastReport(
        id=row.id,
        url=row.url,
        date=row.created[:10] if row.created else None,
        state="closed" if row.state == "solved" else row.state,
        summary=verbatim(row.title),
        environment={"jittor": release} if release and release[0].isdigit() else {},
        cause=answer.cause if answer else None,
        cause_basis="inferred" if answer else None,
        remedies=tuple(TriedRemedy(verbatim(text), "worked") for text in accepted),
        log=writings(row, posts)[0].text if posts else "",
    )
    return _with_facts(report, row.facts)


def _beginning(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_REMEDY else f"{line[:_LONGEST_REMEDY]}…"


def _with_facts(report: PastReport, stored: str) -> PastReport:
    facts = json.loads(stored)
    remedies = [TriedRemedy(verbatim(one["what"]), one["outcome"]) for one in facts.get("remedies", ())]
    return replace(
        report,
        summary=verbatim(facts["summary"]) if "summary" in facts else report.summary,
        environment={
            name: tuple(value) if isinstance(value, list) else value
            for name, value in facts.get("environment", {}).items()
        }
        or report.environment,
        cause=facts.get("cause", report.cause),
        cause_basis=facts.get("cause_basis", report.cause_basis),
        remedies=(*remedies, *report.remedies),
    )
