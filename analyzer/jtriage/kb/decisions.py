"""Disputed answers, what the maintainer decided about them, and muted rules."""

from collections.abc import Sequence

from sqlite_utils import Database

from jtriage.intake.redaction import redact
from jtriage.kb import history
from jtriage.kb.history_items import DECISION, DISPUTE, LABEL, MUTE
from jtriage.kb.ids import UnknownNameError, case_of, known_cause, present_id, report_of
from jtriage.kb.labels import labelled_by, propose, save_label
from jtriage.kb.writings import find_writing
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
    decide([case], [cause], cause, note=note)


def correct(case: str, cause: str, right_cause: str, *, note: str = "") -> None:
    """The answer `cause` was wrong. The case is labelled with `right_cause`."""
    decide([case], [cause], right_cause, note=note)


def withdraw(case: str, cause: str, *, note: str = "") -> None:
    """The answer `cause` was wrong, and the right one is unknown. The case's label for it goes."""
    decide([case], [cause], None, note=note)


def decide(cases: Sequence[str], causes: Sequence[str], right_cause: str | None, *, note: str = "") -> None:
    """Judges these answers to each case, as one entry in the history. Without `right_cause` it withdraws."""
    causes, right = [present_id(cause) for cause in causes], right_cause and known_cause(right_cause)
    action: Action = "withdraw" if not right else "confirm" if causes == [right] else "correct"
    judged = [
        (case, cause, propose(case, right, note=note, instead_of=cause) if right else None)
        for case in cases
        for cause in causes
    ]
    corrected_to = right if action == "correct" else None
    with history.recording() as change:
        change.describe(action, *causes, right=right, cases=cases)
        for case, cause, proposal in judged:
            place = _place(change.db, case)
            row = DecisionRow(*place, cause, action, corrected_to, redact(note), rows.timestamp())
            change.put(DECISION, row._asdict())
            _settle(change, row, settled=True)
            if proposal:
                save_label(change, proposal)
            else:
                _remove_labels(change, case, cause)


def take_back(case: str, cause: str) -> bool:
    """Removes a decision with the label that it made, and reopens the disputes that it settled."""
    with history.recording() as change:
        report, post = _place(change.db, case)
        of_case = rows.select(change.db, DecisionRow, report=report, post=post)
        found = [row for row in of_case if present_id(row.cause) == present_id(cause)]
        change.describe("remove-decision", present_id(cause), cases=[case])
        still_given = {labelled_by(row) for row in of_case if row not in found}
        for row in found:
            change.remove(DECISION, row._asdict())
            _settle(change, row, settled=False)
            if (label := labelled_by(row)) and label not in still_given:
                _remove_labels(change, case, label)
    return bool(found)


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
    with history.recording() as change:
        change.describe("mute", row.cause)
        earlier = rows.stored_version(change.db, row)
        if not earlier or earlier.note != row.note:
            change.put(MUTE, row._asdict())


def unmute(cause: str) -> bool:
    cause = present_id(cause)
    with history.recording() as change:
        change.describe("unmute", cause)
        muted = [row for row in rows.select(change.db, MutedRuleRow) if present_id(row.cause) == cause]
        for row in muted:
            change.remove(MUTE, row._asdict())
    return bool(muted)


def muted_causes() -> frozenset[str]:
    with reading() as db:
        return frozenset(present_id(row.cause) for row in rows.select(db, MutedRuleRow))


def _settle(change: history.Change, decision: DecisionRow, *, settled: bool) -> None:
    for row in rows.select(change.db, DisputeRow, report=decision.report, post=decision.post):
        if present_id(row.cause) == present_id(decision.cause):
            change.put(DISPUTE, row._replace(settled=settled)._asdict())


def _remove_labels(change: history.Change, case: str, cause: str) -> None:
    for label in rows.select(change.db, LabelRow, report=report_of(case)):
        if case_of(label.subject) == case and present_id(label.cause) == cause:
            change.remove(LABEL, label._asdict())


def _place(db: Database, case: str) -> tuple[str, int]:
    if not (found := find_writing(db, case)):
        raise UnknownNameError(Text(f"no case has the id '{case}'", f"没有 id 为 '{case}' 的记录"))
    return found.posts[0].report, found.posts[0].number
