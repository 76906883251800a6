"""The maintainer's queue: what needs a person, most pressing first."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlite_utils import Database

from jtriage.kb.cases import Case, cases_in
from jtriage.kb.derived import cases
from jtriage.kb.derived.catching_up import current
from jtriage.kb.derived.queue_entries import is_regression, last_affected
from jtriage.kb.ids import present_id
from jtriage.kb.shares import expire_before_reading
from jtriage.model import versions
from jtriage.model.language import Text, verbatim
from jtriage.rules import Rulebook, load_rulebook
from jtriage.store import rows
from jtriage.store.rows import DisputeRow

WEEK = timedelta(days=7)
_NEVER = datetime.min.replace(tzinfo=UTC)

#: Each gives `key`, `cases`, `people`, `pressing` and `seen` for the rows of `:section`.
_OF_ALL_TIME = "SELECT * FROM queue_rows WHERE section = :section"
_OF_A_PERIOD = """
    SELECT key, count(*) AS cases, count(DISTINCT author) AS people, max(pressing) AS pressing,
        max(seen) AS seen
    FROM queue_entries INDEXED BY queue_entries_by_time
    WHERE section = :section AND seen >= :start GROUP BY key
"""
_OF_A_ROW = "FROM queue_entries INDEXED BY queue_entries_by_row WHERE section = ? AND key = ? AND seen >= ?"


class QueueRow(NamedTuple):
    cause: str | None
    title: Text  # the cause's, or else the symptom
    line: str  # the deciding one
    people: int
    seen: datetime | None  # most recently
    cases: Sequence[Case]  # newest first
    releases: Sequence[str] = ()
    affects: str | None = None
    fixed: bool = False  # a release is known to have fixed this cause
    regression: bool = False  # and somebody met it on that release or a later one
    disputes: Sequence[DisputeRow] = ()
    key: str = ""  # names it within its section, for `row_cases`
    total_cases: int = 0  # of which `cases` may be the first few


class Queue(NamedTuple):
    disputed: list[QueueRow]  # one case a row; shown until settled, however old
    unexplained: list[QueueRow]
    bugs: list[QueueRow]  # Jittor's own, unfixed ones and regressions first
    waiting: list[QueueRow]  # for a log that shows the reason
    answered: list[QueueRow]
    fixed_later: list[QueueRow]  # open reports of a bug that a later release has fixed
    totals: dict[str, int]  # of rows, by section
    backlog: int = 0  # reports that are shown as they were before a rule or a label changed

    def sections(self) -> dict[str, list[QueueRow]]:
        return {name: getattr(self, name) for name in HEADINGS}


HEADINGS = {
    "disputed": Text("Disputed answers", "有异议的回答"),
    "unexplained": Text("Failures with no known cause", "原因不明的报错"),
    "bugs": Text("Bugs in Jittor", "Jittor 的 bug"),
    "waiting": Text("Waiting for a log", "等待完整日志"),
    "answered": Text("Answered", "已有答案"),
    "fixed_later": Text("Still open, but fixed in a later release", "还没关闭，但新版本已修复"),
}


def queue(
    since: timedelta | None = WEEK,
    *,
    limit: int | None = None,
    offset: int = 0,
    section: str | None = None,
    cases_per_row: int | None = None,
) -> Queue:
    """The people who wrote within that time, or ever.

    Each section has `limit` rows from `offset` on. With a `section`, the others have only their totals.
    """
    expire_before_reading()
    with current() as db:
        view = _View(db, _start(since), load_rulebook())
        disputed = view.disputed()
        totals = {name: len(disputed) if name == "disputed" else view.total(name) for name in HEADINGS}
        shown: dict[str, list[QueueRow]] = {name: [] for name in HEADINGS}
        for name in HEADINGS.keys() & {section} if section else HEADINGS:
            if name == "disputed":
                shown[name] = [row for one in disputed[offset:][:limit] for row in view.dispute_row(one)]
            else:
                shown[name] = view.rows(name, limit, offset, cases_per_row)
        return Queue(**shown, totals=totals, backlog=db.table("stale").count)


def row_cases(
    section: str, key: str, since: timedelta | None = WEEK, *, limit: int | None = None, offset: int = 0
) -> list[Case]:
    """The cases of one row, newest first. Empty if the row is gone."""
    expire_before_reading()
    with current() as db:
        view = _View(db, _start(since), load_rulebook())
        if section != "disputed":
            return view.cases(section, rows.storable(key), limit, offset)
        found = (
            row for one in view.disputed() if key.endswith(one[0].cause) for row in view.dispute_row(one)
        )
        return [case for row in found if row.key == key for case in row.cases][offset:][:limit]


def in_release_order(releases: Iterable[str | None]) -> list[str]:
    return sorted(set(filter(None, releases)), key=lambda one: (versions.span(one) or versions.ANY, one))


def _start(since: timedelta | None) -> str:
    now = datetime.now(UTC)
    return "" if since is None else rows.timestamp(now - min(since, now - _NEVER))


class _View:
    """The queue of the cases that were seen from `start` on. An empty one takes in those with no date too."""

    def __init__(self, db: Database, start: str, rulebook: Rulebook) -> None:
        self._db, self._start, self._rulebook = db, start, rulebook
        self._rows = _OF_A_PERIOD if start else _OF_ALL_TIME

    def total(self, section: str) -> int:
        given = {"section": section, "start": self._start}
        return int(self._db.execute(f"SELECT count(*) FROM ({self._rows})", given).fetchone()[0])

    def rows(self, section: str, limit: int | None, offset: int, cases_per_row: int | None) -> list[QueueRow]:
        page = self._db.execute(
            f"SELECT key, cases, people FROM ({self._rows})"
            " ORDER BY pressing > 0 DESC, people DESC, seen DESC, key DESC LIMIT :limit OFFSET :offset",
            {
                "section": section,
                "start": self._start,
                "limit": rows.bound(limit),
                "offset": rows.bound(offset),
            },
        )
        found = []
        for key, total, people in page.fetchall():
            if newest := self.cases(
                section, key, None if cases_per_row is None else max(cases_per_row, 1), 0
            ):
                releases = self._db.execute(
                    f"SELECT DISTINCT release {_OF_A_ROW}", [section, key, self._start]
                )
                cause = next((one.cause for one in newest[0].diagnosis.answers if one.cause == key), None)
                row = self._row(newest[0], cause, [release for (release,) in releases])
                found.append(
                    row._replace(key=key, people=people, cases=newest[:cases_per_row], total_cases=total)
                )
        return found

    def cases(self, section: str, key: str, limit: int | None, offset: int) -> list[Case]:
        names = self._db.execute(
            f"SELECT case_id {_OF_A_ROW} ORDER BY seen DESC, case_id DESC LIMIT ? OFFSET ?",
            [section, key, self._start, rows.bound(limit), rows.bound(offset)],
        )
        return list(cases.load(self._db, (name for (name,) in names)).values())

    def disputed(self) -> list[list[DisputeRow]]:
        """The open disputes of each answer, the latest disputed first."""
        groups: dict[tuple[str, int, str], list[DisputeRow]] = {}
        for values in self._db.execute("SELECT * FROM disputes WHERE NOT settled"):
            row = DisputeRow(*values)
            row = row._replace(cause=present_id(row.cause, self._rulebook), settled=False)
            groups.setdefault(row[:3], []).append(row)
        return sorted(groups.values(), key=lambda group: max(one.created for one in group), reverse=True)

    def dispute_row(self, disputes: Sequence[DisputeRow]) -> list[QueueRow]:
        """None if its post is gone."""
        report, post, cause = disputes[0][:3]
        found = []
        for case in cases_in(self._db, report):
            if case.post == post:
                given = (one.release for one in case.diagnosis.answers if one.cause == cause)
                row = self._row(case, cause, [next(given, case.diagnosis.release)])
                seen = datetime.fromisoformat(max(one.created for one in disputes))
                found.append(row._replace(key=f"{case.id} {cause}", seen=seen, disputes=sorted(disputes)))
        return found

    def _row(self, newest: Case, cause: str | None, releases: Sequence[str | None]) -> QueueRow:
        diagnosis, rule = newest.diagnosis, self._rulebook.resolve(cause) if cause else None
        return QueueRow(
            cause=cause,
            title=rule.title if rule else verbatim(cause or diagnosis.symptom or newest.title),
            line=next((one.line for one in diagnosis.answers if one.cause == cause), diagnosis.line),
            people=1,
            seen=newest.seen,
            cases=[newest],
            releases=in_release_order(releases),
            affects=rule.affects if rule else None,
            fixed=last_affected(rule) is not None,
            regression=any(is_regression(rule, release) for release in releases),
            total_cases=1,
        )
