"""Which of the user's reports changed, for whatever is kept outside the database. Shares never show here."""

import json
from collections.abc import Collection
from typing import NamedTuple

from jtriage.kb import diagnoses
from jtriage.kb.derived import listings
from jtriage.kb.derived.cases import stored_scans
from jtriage.kb.derived.catching_up import current
from jtriage.kb.ids import digest, report_of
from jtriage.similar.corpus import PastReport, merged
from jtriage.similar.entries import Entry
from jtriage.similar.features import log_terms, report_terms
from jtriage.store import rows
from jtriage.store.database import reading

_BEGINNING = "0:"


class Changes(NamedTuple):
    ids: list[str]  # added, changed or removed, oldest change first
    mark: str  # to ask with next
    #: The mark was empty, or another database's. `ids` then start from nothing: forget what was kept.
    restart: bool


def since(mark: str = "", *, limit: int | None = None) -> Changes:
    """With a `limit`, ask again with the new mark until no id comes.

    A report that a rule or another's label touched shows here once `catching_up` has got to it.
    """
    serial, _, token = mark.partition(":")
    with current() as db:
        known = db.execute(
            "SELECT serial FROM listing_changes WHERE serial = ? AND token = ?", [serial, token]
        )
        (start,) = known.fetchone() or (0,)
        restart = not start and mark != _BEGINNING
        latest = db.execute(
            """SELECT id, serial || ':' || token FROM listing_changes AS this WHERE serial > ?
            AND NOT EXISTS (SELECT 1 FROM listing_changes WHERE id = this.id AND serial > this.serial)
            AND (? OR EXISTS (SELECT 1 FROM listings WHERE id = this.id)) ORDER BY serial LIMIT ?""",
            [start, not restart, rows.bound(limit)],
        ).fetchall()
    reached = latest[-1][1] if latest else _BEGINNING if restart else mark
    return Changes([name for name, _ in latest], reached, restart)


def reports_of(ids: Collection[str]) -> dict[str, PastReport]:
    """Each as it is listed, merged with its bundled twin. One that is no longer the user's is left out."""
    with reading() as db:
        found = db.execute(
            "SELECT content FROM listings WHERE id IN (SELECT value FROM json_each(?))",
            [json.dumps(list(ids))],
        )
        own = {one.id: listings.with_log(db, one) for one in (listings.decoded(row[0]) for row in found)}
    return {report.id: report for report in merged(own.values()) if report.id in own}


def entries_of(ids: Collection[str]) -> dict[str, Entry]:
    """The same reports with their terms. Only a log with no stored scan, such as a label's, is parsed."""
    entries = {}
    reports = reports_of(ids)
    with reading() as db:
        for name, report in reports.items():
            scan = stored_scans(db, report_of(name)).get(digest(report.log))
            terms = scan.terms if scan else log_terms(diagnoses.observe(report.log).runs)
            entries[name] = Entry(report, report_terms(report, terms))
    return entries
