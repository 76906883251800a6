"""What stands on some cases, and where each can be read. Each look-up costs only what it returns."""

import json
from collections.abc import Collection
from typing import Literal, NamedTuple

from sqlite_utils import Database

from jtriage.kb.cases import Case
from jtriage.kb.ids import bundled_by_id, case_id, case_of, present_id, report_of
from jtriage.kb.labels import labelled_by
from jtriage.kb.paging import Page, newest_first
from jtriage.model.language import Text, verbatim
from jtriage.store import rows
from jtriage.store.database import reading
from jtriage.store.rows import Action, DecisionRow, LabelRow, MutedRuleRow, ReplyRow, ReplyState


class Mark(NamedTuple):
    action: Action | Literal["label"]
    cause: str  # that was judged, or that the label gives
    corrected_to: str | None = None


class Decision(NamedTuple):
    case: str
    mark: Mark
    note: str
    created: str


class Place(NamedTuple):
    """Where a log can be read."""

    title: Text | None
    share: str | None = None  # its secret id


def marks(cases: Collection[Case]) -> dict[str, list[Mark]]:
    """By case. A label that a decision made is not named again."""
    reports = json.dumps([case.report for case in cases])
    of_reports = "WHERE report IN (SELECT value FROM json_each(?)) ORDER BY created"
    with reading() as db:
        decided = [DecisionRow(**row) for row in db.query(f"SELECT * FROM decisions {of_reports}", [reports])]
        labels = db.execute(f"SELECT subject, cause FROM labels {of_reports}", [reports]).fetchall()
    by_report = rows.grouped(decided, "report")
    found = {}
    for case in cases:
        own = [row for row in by_report.get(case.report, ()) if row.post == case.post]
        labelled = {present_id(cause) for name, cause in labels if case_of(name) == case.id}
        by_hand = sorted(labelled.difference(map(labelled_by, own)))
        found[case.id] = [*map(_mark, own), *(Mark("label", cause) for cause in by_hand)]
    return found


def page_of_decisions(*, before: int | None = None, limit: int) -> Page[Decision]:
    with reading() as db:
        page = newest_first(db, DecisionRow, before, limit)
        return Page(
            [Decision(_case(db, row), _mark(row), row.note, row.created) for row in page.rows], page.older
        )


def replies_in(states: Collection[ReplyState], *, limit: int, offset: int = 0) -> tuple[list[ReplyRow], int]:
    """Some of the bot's replies that are in these states, oldest first, and how many there are in all."""
    wanted, values = "FROM bot_replies WHERE state IN (SELECT value FROM json_each(?))", json.dumps([*states])
    with reading() as db:
        (total,) = db.execute(f"SELECT count(*) {wanted}", [values]).fetchone()
        found = db.query(f"SELECT * {wanted} ORDER BY created LIMIT ? OFFSET ?", [values, limit, offset])
        return [ReplyRow(**row) for row in found], total


def labels_giving(cause: str) -> int:
    with reading() as db:
        return int(db.execute("SELECT count(*) FROM labels WHERE cause = ?", [cause]).fetchone()[0])


def muted_rules() -> list[MutedRuleRow]:
    """Newest first. There cannot be more of them than causes."""
    with reading() as db:
        found = [row._replace(cause=present_id(row.cause)) for row in rows.select(db, MutedRuleRow)]
    return sorted(found, key=lambda row: row.created, reverse=True)


def places(names: Collection[str]) -> dict[str, Place]:
    """For the ids of cases, bundled reports and labelled logs. One whose log is gone is left out."""
    with reading() as db:
        return {name: place for name in names if (place := _place(db, name))}


def _place(db: Database, name: str) -> Place | None:
    stored = db.execute(
        "SELECT coalesce(nullif(title, ''), json_extract(facts, '$.summary')), origin, shares.id FROM reports"
        " LEFT JOIN shares ON report = reports.id AND expires > ? WHERE reports.id = ?",
        [rows.timestamp(), report_of(name)],
    ).fetchone()
    title, origin, share = stored or ("", None, None)
    if origin == "share":
        return Place(None, share) if share else None
    if title:
        return Place(verbatim(title))
    if bundled := bundled_by_id().get(report_of(name)):
        return Place(bundled.summary)
    label = None if stored else rows.find(db, LabelRow, subject=name)
    return Place(None) if stored or (label and label.log) else None


def _mark(row: DecisionRow) -> Mark:
    return Mark(row.action, present_id(row.cause), row.corrected_to and present_id(row.corrected_to))


def _case(db: Database, row: DecisionRow) -> str:
    (first,) = db.execute("SELECT min(number) FROM posts WHERE report = ?", [row.report]).fetchone()
    return case_id(row.report, row.post, opens=row.post == first)
