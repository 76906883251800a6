"""The maintainer's queue: what needs a person, most pressing first."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from jtriage.kb.cases import Case, cases
from jtriage.kb.diagnoses import Answer
from jtriage.kb.ids import present_id
from jtriage.kb.shares import expire_shares
from jtriage.model import versions
from jtriage.model.language import Text, verbatim
from jtriage.rules import load_rulebook
from jtriage.store import rows
from jtriage.store.database import reading
from jtriage.store.file import StoreError
from jtriage.store.rows import DisputeRow

WEEK = timedelta(days=7)
_NEVER = datetime.min.replace(tzinfo=UTC)

_Answered = tuple[Case, Answer]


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
    whole = _whole(since).sections()
    shown = {
        name: [row._replace(cases=row.cases[:cases_per_row]) for row in found[offset:][:limit]]
        if section in (None, name)
        else []
        for name, found in whole.items()
    }
    return Queue(**shown, totals={name: len(found) for name, found in whole.items()})


def row_cases(
    section: str, key: str, since: timedelta | None = WEEK, *, limit: int | None = None, offset: int = 0
) -> list[Case]:
    """The cases of one row, newest first. Empty if the row is gone."""
    found = [case for row in _whole(since).sections()[section] if row.key == key for case in row.cases]
    return found[offset:][:limit]


def _whole(since: timedelta | None) -> Queue:
    with suppress(StoreError):  # `cases` hides an expired share even where it cannot be erased
        expire_shares()
    now = datetime.now(UTC)
    recent = cases(since=None if since is None else now - min(since, now - _NEVER))
    answered = [(case, answer) for case in recent for answer in case.diagnosis.answers]
    bugs = [(case, answer) for case, answer in answered if answer.fault == "jittor"]
    others = [(case, answer) for case, answer in answered if answer.fault != "jittor"]
    unanswered = [case for case in recent if not case.diagnosis.answers]
    waiting = [case for case in unanswered if case.diagnosis.needs_log and case.state in (None, "open")]
    unexplained = [case for case in unanswered if case.diagnosis.failed and not case.diagnosis.needs_log]
    # Solved with no log that tells: only the accepted answer shows what was wrong.
    solved = [
        case for case in unanswered if case.accepted and case.id == case.report and case not in unexplained
    ]
    return Queue(
        disputed=_disputed(),
        unexplained=_largest_first(map(_symptom_row, by_symptom(unexplained))),
        bugs=sorted(_by_cause(bugs), key=lambda row: row.fixed and not row.regression),
        waiting=_largest_first(_symptom_row([case]) for case in waiting),
        answered=_by_cause(others) + [_symptom_row([case]) for case in solved],
        fixed_later=_by_cause(bug for bug in bugs if _is_fixed_later(*bug)),
        totals={},
    )


def _disputed() -> list[QueueRow]:
    with reading() as db:
        pending = rows.select(db, DisputeRow, settled=False)
    found = []
    for report, of_report in rows.grouped(pending, "report").items():
        for case in cases(report=report):
            of_case = [
                one._replace(cause=present_id(one.cause)) for one in of_report if one.post == case.post
            ]
            for cause, disputes in rows.grouped(of_case, "cause").items():
                given = Answer(cause, "other", case.diagnosis.line, case.diagnosis.release)
                answer = next((one for one in case.diagnosis.answers if one.cause == cause), given)
                seen = max(datetime.fromisoformat(one.created) for one in disputes)
                found.append(
                    _cause_row([(case, answer)])._replace(
                        disputes=disputes, seen=seen, key=f"{case.id} {cause}"
                    )
                )
    return _largest_first(found)


def _by_cause(answered: Iterable[_Answered]) -> list[QueueRow]:
    groups: dict[str, list[_Answered]] = {}
    for case, answer in answered:
        groups.setdefault(answer.cause, []).append((case, answer))
    return _largest_first(map(_cause_row, groups.values()))


def _cause_row(group: Sequence[_Answered]) -> QueueRow:
    answers = [answer for _, answer in group]
    cause = answers[0].cause
    rule = load_rulebook().resolve(cause)
    return _symptom_row([case for case, _ in group])._replace(
        cause=cause,
        key=cause,
        title=rule.title if rule else verbatim(cause),
        line=answers[0].line,
        releases=in_release_order(answer.release for answer in answers),
        affects=rule.affects if rule else None,
        fixed=_last_affected(cause) is not None,
        regression=any(map(_is_regression, answers)),
    )


def _symptom_row(group: Sequence[Case]) -> QueueRow:
    newest_first = sorted(group, key=lambda case: case.seen or _NEVER, reverse=True)
    title = group[0].diagnosis.symptom or group[0].title
    return QueueRow(
        cause=None,
        title=verbatim(title),
        line=group[0].diagnosis.line,
        people=len({case.author for case in group}),
        seen=newest_first[0].seen,
        cases=newest_first,
        key=group[0].id,
        total_cases=len(group),
        releases=in_release_order(case.diagnosis.release for case in group),
    )


def _largest_first(found: Iterable[QueueRow]) -> list[QueueRow]:
    return sorted(found, key=lambda row: (row.people, row.seen or _NEVER), reverse=True)


def in_release_order(releases: Iterable[str | None]) -> list[str]:
    return sorted(set(filter(None, releases)), key=lambda one: (versions.span(one) or versions.ANY, one))


def _last_affected(cause: str) -> int | None:
    rule = load_rulebook().resolve(cause)
    affected = versions.span(rule.affects) if rule and rule.affects else None
    return affected.high if affected and affected.high < versions.ANY.high else None


def _is_regression(answer: Answer) -> bool:
    last, met_on = _last_affected(answer.cause), versions.span(answer.release or "")
    return last is not None and met_on is not None and met_on.low > last


def _is_fixed_later(case: Case, answer: Answer) -> bool:
    return case.state == "open" and _last_affected(answer.cause) is not None and not _is_regression(answer)


#: The share of their words that two symptoms must have in common.
_ALIKE = 0.8
#: A number that a symptom still holds is a code or a signal. Each Chinese character counts as a word.
_WORD = re.compile(r"[a-z0-9_]+|\w")


def by_symptom(cases: Iterable[Case]) -> list[list[Case]]:
    """The commonest symptoms lead groups, and a rarer one joins the first that it is like.

    Likeness is to the leader alone, so a chain of small differences cannot join unlike failures.
    """
    exact: dict[str, list[Case]] = {}
    for case in cases:
        exact.setdefault(case.diagnosis.symptom or case.id, []).append(case)
    groups: list[tuple[frozenset[str], list[Case]]] = []
    for _, members in sorted(exact.items(), key=lambda item: (-len(item[1]), item[0])):
        words = frozenset(_WORD.findall(members[0].diagnosis.symptom.lower()))
        group = next((group for leader, group in groups if _alike(words, leader)), None)
        if group is None:
            groups.append((words, members))
        else:
            group.extend(members)
    return [group for _, group in groups]


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    return bool(one) and len(one & other) >= _ALIKE * len(one | other)
