"""The things that a maintainer's action can change: how each is read as JSON, and how it is put back."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from sqlite_utils import Database

from jtriage.kb import rule_folder
from jtriage.kb.ids import case_of
from jtriage.store import rows
from jtriage.store.rows import (
    DecisionRow,
    DisputeRow,
    LabelledFailureRow,
    LabelRow,
    MutedRuleRow,
    ReplyRow,
    ReportRow,
)

Key = Mapping[str, Any]
#: It holds its key's fields. None stands for a thing that does not exist.
State = dict[str, Any] | None


class Kind(NamedTuple):
    name: str  # is stored, so it never changes
    key: tuple[str, ...]
    read: Callable[[Database, Key], State]
    write: Callable[[Database, Key, State], None]
    #: The report that the history's copy is erased with.
    report: Callable[[Database, dict[str, Any]], str | None] = lambda db, state: None


def _whole_rows(row_type: type[Any]) -> Kind:
    def read(db: Database, key: Key) -> State:
        row = rows.find(db, row_type, **key)
        return row._asdict() if row else None

    def write(db: Database, key: Key, state: State) -> None:
        rows.delete(db, row_type, **key)
        if state:
            rows.save(db, row_type(**state))

    return Kind(*rows.TABLES[row_type], read, write, lambda db, state: state.get("report"))


def _columns(name: str, row_type: type[Any], *columns: str) -> Kind:
    """A part of a row that something else creates and deletes."""
    key_columns = rows.TABLES[row_type][1]

    def read(db: Database, key: Key) -> State:
        row = rows.find(db, row_type, **key)
        return {column: getattr(row, column) for column in (*key_columns, *columns)} if row else None

    def write(db: Database, key: Key, state: State) -> None:
        if state and (row := rows.find(db, row_type, **key)):
            rows.save(db, row._replace(**state))

    return Kind(name, key_columns, read, write)


def _read_label(db: Database, key: Key) -> State:
    if not (row := rows.find(db, LabelRow, **key)):
        return None
    failures = [one._asdict() for one in rows.select(db, LabelledFailureRow, **key)]
    return {**key, "cause": row.cause, "note": row.note, "created": row.created, "failures": failures}


def _write_label(db: Database, key: Key, state: State) -> None:
    present = rows.find(db, LabelRow, **key)
    rows.delete(db, LabelRow, **key)
    if state:
        report, log = (present.report, present.log) if present else (None, None)
        label = LabelRow(state["subject"], state["cause"], state["note"], report, log, state["created"])
        rows.save(db, label, *(LabelledFailureRow(**one) for one in state["failures"]))


def _share_of(db: Database, state: dict[str, Any]) -> str | None:
    share = rows.find(db, ReportRow, id=state["report"], origin="share")
    return share.id if share else None


def rivals_of(db: Database, label: dict[str, Any]) -> set[str]:
    """The other labels that its case has on the same failures."""
    return {
        other.subject
        for one in label["failures"]
        for other in rows.select(
            db, LabelledFailureRow, fingerprint=one["fingerprint"], occurrence=one["occurrence"]
        )
        if other.subject != label["subject"] and case_of(other.subject) == case_of(label["subject"])
    }


def _read_rule(_: Database, key: Key) -> State:
    file = rule_folder.find(key["cause"])
    return file._asdict() if file else None


def _write_rule(_: Database, key: Key, state: State) -> None:
    rule_folder.put(key["cause"], rule_folder.RuleFile(**state) if state else None)


#: A label outlives its share and its log does not, so the two are kept apart.
LABEL = Kind("labels", ("subject",), _read_label, _write_label)
LABELLED_LOG = _columns("labelled_logs", LabelRow, "report", "log")._replace(report=_share_of)
DECISION = _whole_rows(DecisionRow)
DISPUTE = _whole_rows(DisputeRow)
MUTE = _whole_rows(MutedRuleRow)
REPLY = _columns("bot_replies", ReplyRow, "state", "approved", "note", "kind", "text", "gist")
RULE = Kind("rule", ("cause",), _read_rule, _write_rule)

KINDS = {kind.name: kind for kind in (LABEL, LABELLED_LOG, DECISION, DISPUTE, MUTE, REPLY, RULE)}
