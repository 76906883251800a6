"""A scan's only use of the database: people's labels for the failures at hand."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from jtriage import paths
from jtriage.model.language import Text
from jtriage.model.observed import Remark

if TYPE_CHECKING:
    import sqlite3

_PATIENCE = 2.0  # seconds; readers wait only while a killed writer's log is being recovered
_LABELS = """
    SELECT created, labels.rowid, fingerprint, cause, note, {more}
    FROM labelled_failures JOIN labels USING (subject) WHERE fingerprint = ?
"""
_OF_FORMAT_1 = _LABELS.format(more="'', 1, log")
_OF_LATER_FORMATS = _LABELS.format(more="occurrence, spreads, CASE occurrence WHEN '' THEN log END")
_UNREADABLE = Text("Your labels were not used: {reason}", "这次没有用上你的标注：{reason}")


class Label(NamedTuple):
    """A person's word on the failure with this fingerprint."""

    fingerprint: str
    cause: str
    note: str = ""
    #: Of the failure that it was given for. A label of format 1 has none, but may have its `log`.
    occurrence: str = ""
    #: It may answer other logs with this fingerprint.
    spreads: bool = True
    log: str | None = None


def labels_for(fingerprints: Iterable[str]) -> tuple[tuple[Label, ...], tuple[Remark, ...]]:
    """Newest first. An unusable database gives a remark, never an error."""
    path = paths.database()
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a folder that may not be read
        return (), ()
    if not (wanted := set(fingerprints)):
        return (), ()

    import sqlite3
    from contextlib import closing

    from jtriage.store.file import StoreError, connect_to_read, refusal, result_code

    try:
        connection, version = connect_to_read(path, _PATIENCE)
        with closing(connection):
            query = _OF_FORMAT_1 if version == 1 else _OF_LATER_FORMATS
            return labels_in(connection, wanted if version else (), query), ()
    except sqlite3.Error as error:
        reason: object = refusal(path, result_code(error), error).text
    except StoreError as error:
        reason = error.text
    except OSError as error:
        reason = error
    return (), (Remark("labels-unreadable", _UNREADABLE.filled(reason=reason)),)


def labels_in(
    connection: "sqlite3.Connection", fingerprints: Iterable[str], query: str = _OF_LATER_FORMATS
) -> tuple[Label, ...]:
    """Newest first."""
    rows = [row for one in fingerprints for row in connection.execute(query, (one,))]
    rows.sort(key=lambda row: row[:2], reverse=True)
    return tuple(Label(*row[2:]) for row in rows)
