"""Transactions on the user's database. Each has a connection of its own, so any thread may start one."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlite_utils import Database

from jtriage import paths
from jtriage.model.errors import system_reason
from jtriage.store import file, schema, stand_in
from jtriage.store.file import StoreError

_PATIENCE = 30.0  # seconds to wait for another writer
_WRITE_SETTINGS = ("foreign_keys = ON", "secure_delete = ON", "synchronous = FULL", "cell_size_check = ON")

#: The check for damage reads the whole file. In a larger one, SQLite finds it in the pages that a write uses.
_LARGEST_CHECKED = 8 * 2**20
#: Files that this process has checked.
_sound: set[Path] = set()


@contextmanager
def reading() -> Iterator[Database]:
    """One consistent view. A database that does not exist reads as empty, and is not created."""
    path = paths.database()
    with _explained(path):
        connection = _open_current(path) if path.exists() else _open_empty()
        with closing(connection):
            db = Database(connection, execute_plugins=False)
            connection.execute("BEGIN")
            yield db


@contextmanager
def writing(*, erasing: bool = False) -> Iterator[Database]:
    """One transaction, which is on the disk when the block ends. Do not nest them.

    With `erasing`, the text index and the write-ahead log lose their copies of what has been deleted.
    """
    path = paths.database()
    with _explained(path), closing(_open_to_write(path)) as connection:
        db = Database(connection, execute_plugins=False)
        # A deferred transaction that reads and then writes fails at once if another one is writing.
        connection.execute("BEGIN IMMEDIATE")
        _migrate(db, file.format_of(connection, path))
        yield db
        if erasing and connection.execute("DELETE FROM words_to_erase").rowcount:
            connection.execute("INSERT INTO listing_words (listing_words) VALUES ('optimize')")
        connection.execute("COMMIT")
        if erasing:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def deriving() -> Iterator[Database]:
    """A transaction that changes derived rows alone. It goes where `reading` reads, even to a stand-in."""
    path = paths.database()
    with _explained(path):
        if path.exists() and (copy := _open_stand_in(path)):
            with closing(copy):
                copy.execute("BEGIN IMMEDIATE")
                yield Database(copy, execute_plugins=False)
                copy.execute("COMMIT")
            return
    with writing() as db:
        yield db


def _migrate(db: Database, version: int) -> None:
    for reached, step in enumerate(schema.MIGRATIONS[version:], version + 1):
        step(db)
        db.execute(f"PRAGMA application_id = {file.APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {reached}")


def _open_empty() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", isolation_level=None)
    _migrate(Database(connection, execute_plugins=False), 0)
    return connection


def _open_current(path: Path) -> sqlite3.Connection:
    connection, version = file.connect_to_read(path, _PATIENCE)
    if version == file.FORMAT:
        return connection
    connection.close()
    if version == 0:
        return _open_empty()
    if copy := stand_in.connect(path, _PATIENCE):
        return copy
    try:
        with writing():
            pass  # beginning a write migrates
    except StoreError as error:
        if not file.has_no_room(error.__cause__):
            raise
        return stand_in.make(path, _PATIENCE, _migrate)
    return file.connect_to_read(path, _PATIENCE)[0]


def _open_stand_in(path: Path) -> sqlite3.Connection | None:
    connection, version = file.connect_to_read(path, _PATIENCE)
    connection.close()
    return stand_in.connect(path, _PATIENCE) if version < file.FORMAT else None


def _open_to_write(path: Path) -> sqlite3.Connection:
    if path.exists():
        _refuse_if_unusable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = file.connect(path, "mode=rwc", _PATIENCE)
    try:
        _enable_wal(connection)
        for setting in _WRITE_SETTINGS:
            connection.execute(f"PRAGMA {setting}")
    except BaseException:
        connection.close()
        raise
    return connection


def _refuse_if_unusable(path: Path) -> None:
    connection, _ = file.connect_to_read(path, _PATIENCE)
    with closing(connection):
        is_due = path not in _sound and path.stat().st_size <= _LARGEST_CHECKED
        if is_due and connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise file.refusal(path, sqlite3.SQLITE_CORRUPT)
    _sound.add(path)


def _enable_wal(connection: sqlite3.Connection) -> None:
    """When two processes switch a new file at once, SQLite fails one without waiting."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if file.result_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise  # a fault in the caller, not in the file
    except sqlite3.DatabaseError as error:
        raise file.refusal(path, file.result_code(error), error) from error
    except OSError as error:
        raise StoreError(system_reason(error)).about(error.filename or path) from error
