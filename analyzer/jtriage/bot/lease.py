"""The right to work on a database's replies, which one process has at a time.

It is a lock of the operating system's, and has no time limit. A forum cannot refuse a request from a
process whose time is up, so a lease that expired under a stalled holder would let both post. A killed
holder loses it at once. SQLite does the locking, because it does so alike on every platform.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from jtriage import paths
from jtriage.store import file


@contextmanager
def lease(patience: float) -> Iterator[bool]:
    """Whether it was obtained within that many seconds."""
    path = paths.database().resolve().with_name("bot.lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        connection = file.connect(path, "mode=rwc", patience)
    except sqlite3.Error as error:
        raise file.refusal(path, file.result_code(error), error) from error
    with closing(connection):
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.Error as error:
            if file.result_code(error) != sqlite3.SQLITE_BUSY:
                raise file.refusal(path, file.result_code(error), error) from error
        yield connection.in_transaction
