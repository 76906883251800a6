"""A scan's only use of the database: people's labels for the failures at hand."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from jtriage import paths
from jtriage.model.language import Text
from jtriage.model.observed import Remark

_PATIENCE = 2.0  # seconds; readers wait only while a killed writer's log is being recovered
_NEWEST_LABEL = """
    SELECT fingerprint, cause, note FROM labelled_failures JOIN labels USING (subject)
    WHERE fingerprint = ? ORDER BY created DESC, labels.rowid DESC LIMIT 1
"""
_UNREADABLE = Text("Your labels were not used: {reason}", "这次没有用上你的标注：{reason}")


class Label(NamedTuple):
    """A person's word on the failure with this fingerprint."""

    fingerprint: str
    cause: str
    note: str = ""


def labels_for(fingerprints: Iterable[str]) -> tuple[tuple[Label, ...], tuple[Remark, ...]]:
    """The newest label of each fingerprint. An unusable database gives a remark, never an error."""
    wanted = dict.fromkeys(fingerprints)
    if not wanted:
        return (), ()
    path = paths.database()
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a folder that may not be read
        return (), ()

    import sqlite3
    from contextlib import closing

    from jtriage.store.file import StoreError, connect_to_read, refusal, result_code

    try:
        connection, version = connect_to_read(path, _PATIENCE)
        with closing(connection):
            rows = [connection.execute(_NEWEST_LABEL, (one,)).fetchone() for one in wanted if version]
        return tuple(Label(*row) for row in rows if row), ()
    except sqlite3.Error as error:
        reason: object = refusal(path, result_code(error), error).text
    except StoreError as error:
        reason = error.text
    except OSError as error:
        reason = error
    return (), (Remark("labels-unreadable", _UNREADABLE.filled(reason=reason)),)
