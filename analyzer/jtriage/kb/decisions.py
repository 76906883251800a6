"""Disputed answers, what the maintainer decided about them, and muted rules."""

from sqlite_utils import Database

from jtriage.intake.redaction import redact
from jtriage.kb.cases import find_writing
from jtriage.kb.ids import UnknownNameError, known_cause, present_id
from jtriage.kb.labels import labels_of, propose, save_label, subject_of
from jtriage.model.language import Text
from jtriage.store import rows
from jtriage.store.database import reading, writing
from jtriage.store.rows import Action, DecisionRow, DisputeRow, LabelRow, MutedRuleRow, Reason


def dispute(case: str, cause: str, reason: Reason = "disputed", *, note: str = "") -> None:
    """Puts an answer at the top of the queue. Saying the same again does not reopen a settled one."""
    with writing() as db:
        row = DisputeRow(*_place(db, case), present_id(cause), reason, redact(note), rows.timestamp())
        if not rows.stored_version(db, row):
            rows.save(db, row)


def confirm(case: str, cause: str, *, note: str = "") -> None:
    """The answer `cause` was right. The case is labelled with it."""
    _decide(case, known_cause(cause), "confirm", known_cause(cause), note)


def correct(case: str, cause: str, right_cause: str, *, note: str = "") -> None:
    """The answer `cause` was wrong. The case is labelled with `right_cause`."""
    cause, right_cause = present_id(cause), known_cause(right_cause)
    _decide(case, cause, "confirm" if cause == right_cause else "correct", right_cause, note)


def withdraw(case: str, cause: str, *, note: str = "") -> None:
    """The answer `cause` was wrong, and the right one is unknown. The case's label for it goes."""
    _decide(case, present_id(cause), "withdraw", None, note)


def decisions(report: str | None = None) -> list[DecisionRow]:
    """The standing decision on each answer, oldest first."""
    with reading() as db:
        found = (
            rows.select(db, DecisionRow) if report is None else rows.select(db, DecisionRow, report=report)
        )
    return sorted(found, key=lambda decision: decision.created)


def mute(cause: str, *, note: str = "") -> None:
    """Keeps the bot from giving this answer. Scans are not affected."""
    row = MutedRuleRow(known_cause(cause), redact(note), rows.timestamp())
    with writing() as db:
        rows.save(db, row)


def unmute(cause: str) -> bool:
    with writing() as db:
        muted = [
            row.cause for row in rows.select(db, MutedRuleRow) if present_id(row.cause) == present_id(cause)
        ]
        return sum(rows.delete(db, MutedRuleRow, cause=one) for one in muted) > 0


def muted_causes() -> frozenset[str]:
    with reading() as db:
        return frozenset(present_id(row.cause) for row in rows.select(db, MutedRuleRow))


def _decide(case: str, cause: str, action: Action, right_cause: str | None, note: str) -> None:
    subject = subject_of(case)
    proposal = propose(case, right_cause, note=note, instead_of=cause) if right_cause else None
    corrected_to = right_cause if action == "correct" else None
    with writing() as db:
        report, post = _place(db, case)
        rows.save(db, DecisionRow(report, post, cause, action, corrected_to, redact(note), rows.timestamp()))
        for row in rows.select(db, DisputeRow, report=report, post=post):
            if present_id(row.cause) == cause:
                rows.save(db, row._replace(settled=True))
        if proposal:
            save_label(db, proposal)
            return
        for label in labels_of(db, subject):
            if present_id(label.cause) == cause:
                rows.delete(db, LabelRow, subject=label.subject)


def _place(db: Database, case: str) -> tuple[str, int]:
    if not (found := find_writing(db, case)):
        raise UnknownNameError(Text(f"no case has the id '{case}'", f"没有 id 为 '{case}' 的记录"))
    return found.posts[0].report, found.posts[0].number
