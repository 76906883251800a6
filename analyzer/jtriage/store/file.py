"""Opening the database file, and telling whether it is one that this release may use."""

import sqlite3
from pathlib import Path

from jtriage.model.errors import JtriageError

APPLICATION_ID = int.from_bytes(b"jtri")
#: The format that this release writes. `schema.MIGRATIONS` has one step for each.
FORMAT = 1

_REASONS = {
    sqlite3.SQLITE_NOTADB: "not a jtriage database; move it away or set JTRIAGE_HOME",
    sqlite3.SQLITE_CORRUPT: "the database is damaged; restore a backup or move it away",
    sqlite3.SQLITE_READONLY: "the database or its folder is read-only",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened; check the permissions of the file and its folder",
    sqlite3.SQLITE_FULL: "the disk is full; the last change was not saved",
    sqlite3.SQLITE_IOERR: "the disk failed or is full; the last change was not saved",
    sqlite3.SQLITE_BUSY: "another program keeps the database locked; try again",
}
_NO_ROOM = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


class StoreError(JtriageError):
    """The database cannot be used."""


def result_code(error: sqlite3.Error) -> int:
    """SQLite's primary result code, or 0 for an error of the Python module's own."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def refusal(path: Path, code: int, otherwise: object = "") -> StoreError:
    return StoreError(f"{path}: {_REASONS.get(code, otherwise)}")


def connect(path: Path, options: str, patience: float) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{options}"
    return sqlite3.connect(uri, uri=True, timeout=patience, isolation_level=None)


def connect_to_read(path: Path, patience: float) -> tuple[sqlite3.Connection, int]:
    """A connection that leaves the file as it is, and the file's format (0 if it is empty)."""
    # On closing, a writable connection folds a write-ahead log into the file, and a read-only one
    # leaves an empty log behind. So the mode depends on whether there is one.
    log = path.with_name(f"{path.name}-wal")
    has_log = log.exists()
    try:
        return _checked(connect(path, "mode=ro" if has_log else "mode=rw", patience), path)
    except sqlite3.OperationalError as error:
        if result_code(error) not in _NO_ROOM or (has_log and log.stat().st_size):
            raise
        # A read-only or full folder has no room for the index that a WAL database is read through.
        return _checked(connect(path, "immutable=1", patience), path)


def format_of(connection: sqlite3.Connection, path: Path) -> int:
    application, version, tables = connection.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != APPLICATION_ID and (application or version or tables):
        raise refusal(path, sqlite3.SQLITE_NOTADB)
    if version > FORMAT:
        raise StoreError(f"{path}: format {version} is newer than this jtriage reads ({FORMAT}); upgrade it")
    return int(version)


def _checked(connection: sqlite3.Connection, path: Path) -> tuple[sqlite3.Connection, int]:
    try:
        connection.execute("PRAGMA query_only = ON")
        return connection, format_of(connection, path)
    except BaseException:
        connection.close()
        raise
