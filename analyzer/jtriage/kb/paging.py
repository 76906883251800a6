"""One page of a table, at a cost that does not depend on the table's size."""

from typing import Generic, NamedTuple, TypeVar

from sqlite_utils import Database

from jtriage.store import rows

#: SQLite's largest integer.
LAST_POSITION = 2**63 - 1
_T = TypeVar("_T")


class Page(NamedTuple, Generic[_T]):
    rows: list[_T]
    older: int | None  # what to pass as `before` for the next page, if there is one


def newest_first(db: Database, kind: type[rows.Row], before: int | None, limit: int) -> Page[rows.Row]:
    """By when they were stored."""
    found = db.execute(
        f"SELECT rowid, {', '.join(kind.__annotations__)} FROM {rows.TABLES[kind][0]}"
        " WHERE rowid < ? ORDER BY rowid DESC LIMIT ?",
        [before or LAST_POSITION, limit + 1],
    ).fetchall()
    older = found[limit - 1][0] if len(found) > limit else None
    return Page([kind(*values) for _, *values in found[:limit]], older)
