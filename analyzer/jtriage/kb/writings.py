"""All that one person wrote in one report is read as one text: a fragment and the whole log after it."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlite_utils import Database

from jtriage.kb.ids import case_id, report_of
from jtriage.store import rows
from jtriage.store.rows import PostRow, ReportRow


class Writing(NamedTuple):
    case: str
    posts: Sequence[PostRow]
    text: str


def writings(report: ReportRow, posts: Sequence[PostRow]) -> list[Writing]:
    """By person, the one who opened the report first. On a forum, the title often holds the error."""
    found: list[Writing] = []
    for own in rows.grouped(posts, "author").values():
        title = [report.title] if not found and report.origin in ("discourse", "github", "gitea") else []
        text = "\n\n".join([*title, *(post.text for post in own)])
        found.append(Writing(case_id(report.id, own[0].number, opens=not found), own, text))
    return found


def writings_in(db: Database, report_id: str) -> list[Writing]:
    report = rows.find(db, ReportRow, id=report_id)
    return writings(report, rows.select(db, PostRow, report=report.id)) if report else []


def find_writing(db: Database, case: str) -> Writing | None:
    return next((writing for writing in writings_in(db, report_of(case)) if writing.case == case), None)
