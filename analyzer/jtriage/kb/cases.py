"""A case is all that one person wrote in one report: a fragment and the whole log after it are one."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlite_utils import Database

from jtriage.kb.diagnoses import Answer, CaseDiagnosis, Diagnoser
from jtriage.kb.ids import UnknownNameError, case_id, case_of, present_id, report_of
from jtriage.model.language import Text
from jtriage.rules import load_rulebook
from jtriage.store import rows
from jtriage.store.database import reading
from jtriage.store.rows import DecisionRow, LabelRow, Origin, PostRow, ReportRow, ShareRow


class Case(NamedTuple):
    id: str
    report: str
    post: int  # the person's first
    origin: Origin
    url: str | None
    share: str | None  # the secret id of a share, for the maintainer alone
    title: str
    state: str | None
    author: str  # a pseudonym
    seen: datetime | None  # when the person last wrote
    accepted: str | None  # the link to the thread's accepted answer
    diagnosis: CaseDiagnosis  # with the maintainer's decisions applied


class Writing(NamedTuple):
    """What one person wrote."""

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


def find_writing(db: Database, case: str) -> Writing | None:
    report = rows.find(db, ReportRow, id=report_of(case))
    found = writings(report, rows.select(db, PostRow, report=report.id)) if report else []
    return next((writing for writing in found if writing.case == case), None)


def case_of_post(report: str, number: int) -> str:
    """The id of the case that a stored post belongs to."""
    with reading() as db:
        row = rows.find(db, ReportRow, id=report)
        for writing in writings(row, rows.select(db, PostRow, report=report)) if row else ():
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
    """The cases of every stored report or of one, diagnosed by the present rules and labels."""
    with reading() as db:
        diagnoser = Diagnoser(db)
        reports = rows.select(db, ReportRow) if report is None else rows.select(db, ReportRow, id=report)
        reports = [row for row in reports if shares or row.origin != "share"]
        found = [case for row in reports for case in _cases_of(db, row, since, diagnoser)]
    diagnoser.keep()
    return found


def with_fingerprints(keys: Collection[str], *, limit: int | None = None) -> list[Case]:
    """The cases, shares included, that show a failure with one of these fingerprints."""
    return [case for case in cases() if not set(keys).isdisjoint(case.diagnosis.fingerprints)][:limit]


def containing(phrases: Collection[str], *, limit: int | None = None) -> list[Case]:
    """The cases, shares included, in which a match with these `cues` may hold. With none, every case."""
    wanted = [phrase.lower() for phrase in phrases] or [""]
    return [case for case in cases() if any(one in case_text(case.id).lower() for one in wanted)][:limit]


def _cases_of(
    db: Database, report: ReportRow, since: datetime | None, diagnoser: Diagnoser
) -> Iterator[Case]:
    share = rows.find(db, ShareRow, report=report.id) if report.origin == "share" else None
    if share and share.expires <= rows.timestamp():
        return
    posts = rows.select(db, PostRow, report=report.id)
    for writing in writings(report, posts):
        first = writing.posts[0]
        times = [datetime.fromisoformat(post.created) for post in writing.posts if post.created]
        seen = max(times, default=None)
        if since and not (seen and seen >= since):
            continue
        yield Case(
            id=writing.case,
            report=report.id,
            post=first.number,
            origin=report.origin,
            url=first.url,
            share=share.id if share else None,
            title=report.title,
            state=report.state,
            author=first.author,
            seen=seen,
            accepted=next((post.url for post in posts if post.accepted), None),
            diagnosis=_as_decided(db, writing, diagnoser.diagnose(report.id, first.number, writing.text)),
        )


def _as_decided(db: Database, writing: Writing, diagnosis: CaseDiagnosis) -> CaseDiagnosis:
    first = writing.posts[0]
    decisions = rows.select(db, DecisionRow, report=first.report, post=first.number)
    rejected = {present_id(decision.cause) for decision in decisions if decision.action != "confirm"}
    answers = [answer for answer in diagnosis.answers if answer.cause not in rejected]
    for label in rows.select(db, LabelRow, report=first.report):
        rule = load_rulebook().resolve(label.cause) if case_of(label.subject) == writing.case else None
        if rule and all(answer.cause != rule.id for answer in answers):
            answers.insert(0, Answer(rule.id, rule.fault, diagnosis.line, diagnosis.release))
    return diagnosis._replace(answers=answers)
