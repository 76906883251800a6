"""Looking up cases. A case is all that one person wrote in one report, and its diagnosis."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from itertools import islice

from sqlite_utils import Database

from jtriage.kb.derived import cases as stored
from jtriage.kb.derived import rule_changes
from jtriage.kb.derived.cases import Case
from jtriage.kb.derived.catching_up import catch_up, current
from jtriage.kb.ids import UnknownNameError
from jtriage.kb.writings import find_writing, writings_in
from jtriage.model.language import Text
from jtriage.rules import load_rulebook
from jtriage.store import rows
from jtriage.store.database import reading
from jtriage.store.file import StoreError
from jtriage.store.rows import PostRow, ReportRow, ShareRow

__all__ = ["Case", "case_of_post", "case_text", "cases", "cases_in", "containing"]


def case_of_post(report: str, number: int) -> str:
    """The id of the case that a stored post belongs to."""
    with reading() as db:
        for writing in writings_in(db, report):
            if any(post.number == number for post in writing.posts):
                return writing.case
    raise UnknownNameError(
        Text(f"the report '{report}' has no post {number}", f"报告 '{report}' 没有第 {number} 楼")
    )


def case_text(case: str) -> str:
    """The redacted text that a case is diagnosed from."""
    with reading() as db:
        if writing := find_writing(db, case):
            return writing.text
    raise UnknownNameError(Text(f"no case has the id '{case}'", f"没有 id 为 '{case}' 的记录"))


def cases(*, since: datetime | None = None, report: str | None = None, shares: bool = True) -> list[Case]:
    """The cases of one report, diagnosed by the present rules and labels. Without one it reads them all."""
    if report is None:
        with suppress(StoreError):
            catch_up()
    with reading() as db:
        ids = [report] if report else [one.id for one in rows.each(db, ReportRow)]
        found = (case for one in ids for case in cases_in(db, one) if shares or case.origin != "share")
        return [case for case in found if not since or (case.seen and case.seen >= since)]


def cases_in(db: Database, report: str) -> list[Case]:
    """Made afresh, so they are right even while the report is marked as stale."""
    row, share = rows.find(db, ReportRow, id=report), rows.find(db, ShareRow, report=report)
    if not row or (share and share.expires <= rows.timestamp()):
        return []
    rulebook, posts = load_rulebook(), rows.select(db, PostRow, report=report)
    scans = stored.stored_scans(db, report) if rule_changes.is_noted(db, rulebook) else {}
    return [one.case for one in stored.diagnosed(db, row, posts, scans, rulebook)]


def containing(phrases: Collection[str], *, limit: int | None = None) -> list[Case]:
    """The cases, shares included, in which a match with these `cues` may hold. With none, every case."""
    with current() as db:
        names = (
            name
            for report in rule_changes.reports_with(db, phrases or [""])
            for (name,) in db.execute("SELECT id FROM cases WHERE report = ? ORDER BY post", [report])
        )
        return list(stored.load(db, islice(names, limit)).values())
