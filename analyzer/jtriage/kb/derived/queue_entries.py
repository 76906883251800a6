"""Decides which rows of the queue a case belongs to."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlite_utils import Database

from jtriage.kb.derived import symptoms
from jtriage.kb.derived.cases import Case
from jtriage.model import versions
from jtriage.rules import Rulebook
from jtriage.rules.records import Rule
from jtriage.store import rows


class Entry(NamedTuple):
    case_id: str
    section: str
    key: str
    author: str
    seen: str
    release: str
    pressing: bool
    symptom: str | None


def entries_of(db: Database, case: Case, rulebook: Rulebook) -> Iterator[Entry]:
    diagnosis, seen = case.diagnosis, rows.timestamp(case.seen) if case.seen else ""
    alone = Entry(case.id, "", case.id, case.author, seen, diagnosis.release or "", False, None)
    for answer in diagnosis.answers:
        entry = alone._replace(key=answer.cause, release=answer.release or "")
        if answer.fault != "jittor":
            yield entry._replace(section="answered", pressing=True)
            continue
        rule = rulebook.resolve(answer.cause)
        is_fixed = last_affected(rule) is not None and not is_regression(rule, answer.release)
        yield entry._replace(section="bugs", pressing=not is_fixed)
        if is_fixed and case.state == "open":
            yield entry._replace(section="fixed_later")
    if diagnosis.answers:
        return
    if diagnosis.failed and not diagnosis.needs_log:
        symptom, leader = symptoms.enter(db, diagnosis.symptom) if diagnosis.symptom else (None, case.id)
        yield alone._replace(section="unexplained", key=leader, symptom=symptom)
        return
    if diagnosis.needs_log and case.state in (None, "open"):
        yield alone._replace(section="waiting")
    if case.accepted and case.id == case.report:
        # Solved with no log that tells: only the accepted answer shows what was wrong.
        yield alone._replace(section="answered")


def last_affected(rule: Rule | None) -> int | None:
    affected = versions.span(rule.affects) if rule and rule.affects else None
    return affected.high if affected and affected.high < versions.ANY.high else None


def is_regression(rule: Rule | None, release: str | None) -> bool:
    last, met_on = last_affected(rule), versions.span(release or "")
    return last is not None and met_on is not None and met_on.low > last
