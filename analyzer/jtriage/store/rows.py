"""The rows of each table as typed values, and the few ways to read and write them."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from typing import Any, Literal, NamedTuple, Protocol, TypeVar, cast

from sqlite_utils import Database

Origin = Literal["discourse", "github", "gitea", "file", "share"]
Reason = Literal["disputed", "fix-failed"]
Action = Literal["confirm", "correct", "withdraw"]
ReplyKind = Literal["answer", "request", "retraction"]
ReplyState = Literal["draft", "sending", "held", "sent", "rejected", "dropped", "refused"]


class ReportRow(NamedTuple):
    id: str
    key: str
    origin: Origin
    url: str | None = None
    title: str = ""
    state: str | None = None
    created: str | None = None
    revision: str = ""
    facts: str = "{}"


class PostRow(NamedTuple):
    report: str
    number: int
    author: str
    text: str
    digest: str = ""
    url: str | None = None
    created: str | None = None
    accepted: bool = False


class CursorRow(NamedTuple):
    source: str
    position: str


class LabelRow(NamedTuple):
    subject: str
    cause: str
    note: str
    report: str | None
    log: str | None
    created: str


class LabelledFailureRow(NamedTuple):
    fingerprint: str
    subject: str
    occurrence: str = ""
    spreads: bool = True


class ShareRow(NamedTuple):
    id: str
    report: str
    delete_hash: str
    expires: str


class FeedbackRow(NamedTuple):
    id: str
    cause: str
    helped: bool
    report: str | None = None


class DisputeRow(NamedTuple):
    report: str
    post: int
    cause: str
    reason: Reason
    note: str
    created: str
    settled: bool = False


class DecisionRow(NamedTuple):
    report: str
    post: int
    cause: str
    action: Action
    corrected_to: str | None
    note: str
    created: str


class MutedRuleRow(NamedTuple):
    cause: str
    note: str
    created: str


class ChangeRow(NamedTuple):
    id: int
    created: str
    action: str
    details: str = "{}"
    undone: str | None = None


class ChangedItemRow(NamedTuple):
    change: int
    number: int
    kind: str
    report: str | None = None
    old: str | None = None
    new: str | None = None


class EndedSignInRow(NamedTuple):
    id: str
    expires: str


class InboxRow(NamedTuple):
    thread: int
    post: int
    is_new: bool


class WatchRow(NamedTuple):
    site: str
    thread: int
    active: str
    first: int | None = None
    since: str | None = None
    stirred: bool = True
    checked: str | None = None
    revision: str = ""
    failures: int = 0


class ReplyRow(NamedTuple):
    id: str
    site: str
    thread: int
    post: int
    url: str
    author: str
    case_id: str
    created: str
    kind: ReplyKind = "answer"
    causes: str = ""
    text: str = ""
    gist: str = ""
    source: str = ""
    state: ReplyState = "draft"
    approved: bool = False
    note: str = ""
    attempted: str | None = None
    remote: int | None = None


class _Row(Protocol):
    def _asdict(self) -> dict[str, Any]: ...


Row = TypeVar("Row", bound=_Row)
_Value = TypeVar("_Value")

#: Each kind of row has its table and the columns of its primary key. Parents come before children.
#: The derived tables are not among them.
TABLES: dict[type[Any], tuple[str, tuple[str, ...]]] = {
    ReportRow: ("reports", ("id",)),
    PostRow: ("posts", ("report", "number")),
    CursorRow: ("cursors", ("source",)),
    LabelRow: ("labels", ("subject",)),
    LabelledFailureRow: ("labelled_failures", ("fingerprint", "subject", "occurrence")),
    ShareRow: ("shares", ("id",)),
    FeedbackRow: ("feedback", ("id",)),
    DisputeRow: ("disputes", ("report", "post", "cause", "reason")),
    DecisionRow: ("decisions", ("report", "post", "cause")),
    MutedRuleRow: ("muted_rules", ("cause",)),
    ChangeRow: ("changes", ("id",)),
    ChangedItemRow: ("changed_items", ("change", "number")),
    EndedSignInRow: ("ended_sign_ins", ("id",)),
    InboxRow: ("bot_inbox", ("thread", "post", "is_new")),
    WatchRow: ("bot_watches", ("site", "thread")),
    ReplyRow: ("bot_replies", ("id",)),
}


def timestamp(moment: datetime | None = None) -> str:
    """A time as it is stored, by default the present. Such texts sort in time order."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="microseconds")


def each(db: Database, kind: type[Row], **equal: object) -> Iterator[Row]:
    """The rows whose columns have the given values, one by one in the order of their keys."""
    (table, key), hints, (condition, values) = TABLES[kind], kind.__annotations__, _condition(equal)
    query = f"SELECT {', '.join(hints)} FROM {table} WHERE {condition} ORDER BY {', '.join(key)}"
    for row in db.execute(query, values):
        yield kind(
            *(bool(one) if hint is bool else one for one, hint in zip(row, hints.values(), strict=True))
        )


def select(db: Database, kind: type[Row], **equal: object) -> list[Row]:
    return list(each(db, kind, **equal))


def find(db: Database, kind: type[Row], **equal: object) -> Row | None:
    return next(each(db, kind, **equal), None)


def stored_version(db: Database, row: Row) -> Row | None:
    """The stored row that has the same key as this one."""
    return find(db, type(row), **{name: getattr(row, name) for name in TABLES[type(row)][1]})


def save(db: Database, *rows: _Row) -> None:
    """Inserts rows, or updates those with the same key. Rows that refer to them stay."""
    for row in rows:
        db.execute(_upsert(type(row)), [storable(value) for value in row._asdict().values()])


@cache
def _upsert(kind: type[Any]) -> str:
    """Saving a row as it is writes nothing, and so makes nothing stale."""
    (table, key), fields = TABLES[kind], kind._fields
    insertion = f"INSERT INTO {table} ({', '.join(fields)}) VALUES ({', '.join('?' * len(fields))})"
    others = [name for name in fields if name not in key]
    old, new = ", ".join(others), ", ".join(f"excluded.{name}" for name in others)
    update = f"UPDATE SET ({old}) = ({new}) WHERE ({old}) IS NOT ({new})" if others else "NOTHING"
    return f"{insertion} ON CONFLICT ({', '.join(key)}) DO {update}"


def delete(db: Database, kind: type[Row], **equal: object) -> int:
    """Deletes rows and whatever belongs to them, and returns how many of this kind there were."""
    condition, values = _condition(equal)
    return db.execute(f"DELETE FROM {TABLES[kind][0]} WHERE {condition}", values).rowcount


def grouped(rows: Iterable[Row], column: str) -> dict[Any, list[Row]]:
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(getattr(row, column), []).append(row)
    return groups


def _condition(equal: dict[str, object]) -> tuple[str, list[object]]:
    return " AND ".join(f"{name} IS ?" for name in equal) or "1", [storable(v) for v in equal.values()]


def bound(limit: int | None) -> int:
    """For a `LIMIT` or an `OFFSET`."""
    return -1 if limit is None else min(limit, 2**62)


def storable(value: _Value) -> _Value:
    """JSON and file names can hold half of a surrogate pair, which SQLite cannot."""
    return cast(_Value, value.encode(errors="replace").decode()) if isinstance(value, str) else value
