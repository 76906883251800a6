"""Makes and reads the user's reports as people look them up: what was imported, and the labelled logs."""

import json
from collections.abc import Sequence
from dataclasses import replace

from sqlite_utils import Database

from jtriage.kb.derived.cases import Case
from jtriage.kb.ids import bundled_by_id, case_of, present_id
from jtriage.kb.writings import find_writing, writings
from jtriage.model.language import Text, verbatim
from jtriage.rules import Rulebook
from jtriage.similar.corpus import PastReport, TriedRemedy, merged
from jtriage.store import rows
from jtriage.store.rows import LabelRow, PostRow, ReportRow

_LONGEST_REMEDY = 200


def listed(
    db: Database,
    thread: str,
    report: ReportRow | None,
    posts: Sequence[PostRow],
    cases: Sequence[Case],
    rulebook: Rulebook,
) -> list[PastReport]:
    """A thread's log is its opener's. Another person's is listed once it is labelled."""
    by_id = {case.id: case for case in cases}
    found = {thread: _imported(report, posts, by_id.get(thread))} if report else {}
    names = "SELECT * FROM labels WHERE subject = :id OR subject BETWEEN :id || '~' AND :id || '~~'"
    for label in (LabelRow(*row) for row in db.execute(f"{names} ORDER BY subject", {"id": thread})):
        if known := found.get(label.subject) or bundled_by_id().get(label.subject):
            found[known.id] = replace(known, cause=present_id(label.cause, rulebook), cause_basis="label")
        elif label.log and label.subject == case_of(label.subject):
            case = by_id.get(label.subject)
            found[label.subject] = replace(as_report(label), url=case.url if case else None)
    return list(found.values())


def as_report(row: LabelRow) -> PastReport:
    return PastReport(
        id=row.subject,
        date=row.created[:10],
        summary=verbatim(row.note or row.cause),
        cause=present_id(row.cause),
        cause_basis="label",
        log=row.log or "",
    )


def cause_and_release(report: PastReport, rulebook: Rulebook) -> tuple[str, str]:
    release = report.environment.get("jittor")
    cause = present_id(report.cause, rulebook) if report.cause else ""
    return rows.storable(cause), rows.storable(release) if isinstance(release, str) else ""


def encoded(report: PastReport) -> str:
    """Without its log, which is stored already."""
    return json.dumps({name: value for name, value in vars(report).items() if name != "log"})


def decoded(content: str) -> PastReport:
    fields = json.loads(content)
    fields["summary"] = Text(*fields["summary"])
    fields["environment"] = _environment(fields["environment"])
    fields["remedies"] = tuple(TriedRemedy(Text(*what), outcome) for what, outcome in fields["remedies"])
    return PastReport(**fields)


def with_log(db: Database, report: PastReport) -> PastReport:
    if report.log:
        return report
    if "~" not in report.id and (writing := find_writing(db, report.id)):
        return replace(report, log=writing.text)
    label = None if report.id in bundled_by_id() else rows.find(db, LabelRow, subject=report.id)
    return replace(report, log=label.log) if label and label.log else report


def bundled_with_twins(db: Database) -> list[PastReport]:
    """The bundled reports, with what the user imported or labelled of the same threads."""
    twins = db.execute("SELECT content FROM listings WHERE twin = 1 ORDER BY id")
    return merged(decoded(content) for (content,) in twins)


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
        environment=_environment(facts.get("environment", {})) or report.environment,
        cause=facts.get("cause", report.cause),
        cause_basis=facts.get("cause_basis", report.cause_basis),
        remedies=(*remedies, *report.remedies),
    )


def _environment(stored: dict[str, str | list[int]]) -> dict[str, str | tuple[int, ...]]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}
