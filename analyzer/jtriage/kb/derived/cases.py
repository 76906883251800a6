"""Makes a report's cases: what each person wrote, diagnosed, with labels and decisions applied."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlite_utils import Database

from jtriage.kb import diagnoses
from jtriage.kb.diagnoses import Answer, CaseDiagnosis, Scan
from jtriage.kb.ids import case_of, digest, present_id
from jtriage.kb.writings import Writing, writings
from jtriage.rules import Rulebook
from jtriage.store import rows
from jtriage.store.labels import labels_in
from jtriage.store.rows import DecisionRow, LabelRow, Origin, PostRow, ReportRow, ShareRow

#: By the digest of the text.
Scans = Mapping[str, Scan]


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


class Diagnosed(NamedTuple):
    case: Case
    text_digest: str
    scan: Scan


def stored_scans(db: Database, report: str) -> dict[str, Scan]:
    found = db.execute("SELECT text_digest, scan, mended FROM diagnoses WHERE report = ?", [report])
    return {key: Scan.decoded(scan, mended) for key, scan, mended in found}


def diagnosed(
    db: Database, report: ReportRow, posts: Sequence[PostRow], scans: Scans, rulebook: Rulebook
) -> list[Diagnosed]:
    """A text that `scans` lacks is scanned now."""
    share = rows.find(db, ShareRow, report=report.id) if report.origin == "share" else None
    found = []
    for writing in writings(report, posts):
        first, key = writing.posts[0], digest(writing.text)
        scan = scans.get(key) or diagnoses.scan(writing.text, rulebook)
        times = [datetime.fromisoformat(post.created) for post in writing.posts if post.created]
        case = Case(
            id=writing.case,
            report=report.id,
            post=first.number,
            origin=report.origin,
            url=first.url,
            share=share.id if share else None,
            title=report.title or json.loads(report.facts).get("summary", ""),
            state=report.state,
            author=first.author,
            seen=max(times, default=None),
            accepted=next((post.url for post in posts if post.accepted), None),
            diagnosis=_as_decided(db, writing, _as_labelled(db, writing, scan, rulebook), rulebook),
        )
        found.append(Diagnosed(case, key, scan))
    return found


def _as_labelled(db: Database, writing: Writing, scan: Scan, rulebook: Rulebook) -> CaseDiagnosis:
    labels = labels_in(db.conn, scan.diagnosis.fingerprints)
    if not any(opening.admits(label) for opening in scan.openings for label in labels):
        return scan.diagnosis
    return diagnoses.summary(diagnoses.diagnose(diagnoses.observe(writing.text), labels, rulebook))


def _as_decided(
    db: Database, writing: Writing, diagnosis: CaseDiagnosis, rulebook: Rulebook
) -> CaseDiagnosis:
    first = writing.posts[0]
    decisions = rows.select(db, DecisionRow, report=first.report, post=first.number)
    rejected = {present_id(one.cause, rulebook) for one in decisions if one.action != "confirm"}
    answers = [answer for answer in diagnosis.answers if answer.cause not in rejected]
    for label in rows.select(db, LabelRow, report=first.report):
        rule = rulebook.resolve(label.cause) if case_of(label.subject) == writing.case else None
        if rule and all(answer.cause != rule.id for answer in answers):
            answers.insert(0, Answer(rule.id, rule.fault, diagnosis.line, diagnosis.release))
    return diagnosis._replace(answers=answers)


def encoded(case: Case) -> str:
    return json.dumps(case, default=datetime.isoformat)


def load(db: Database, ids: Iterable[str]) -> dict[str, Case]:
    """In the order given. A share whose time is up is left out, even where it could not be erased."""
    found = db.execute(
        "SELECT content FROM json_each(?) CROSS JOIN cases ON cases.id = value"
        " WHERE NOT EXISTS (SELECT 1 FROM shares WHERE shares.report = cases.report AND expires <= ?)",
        [json.dumps(list(ids)), rows.timestamp()],
    )
    return {case.id: case for case in (_decoded(content) for (content,) in found)}


def _decoded(content: str) -> Case:
    values = json.loads(content)
    values[-3] = values[-3] and datetime.fromisoformat(values[-3])
    values[-1] = CaseDiagnosis.of_json(values[-1])
    return Case(*values)
