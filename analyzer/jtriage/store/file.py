"""Opening the database file, and telling whether it is one that this release may use."""

import sqlite3
from pathlib import Path

from jtriage.model.errors import JtriageError
from jtriage.model.language import Text

APPLICATION_ID = int.from_bytes(b"jtri")
#: The format that this release writes. `schema.MIGRATIONS` has one step for each.
FORMAT = 3

_REASONS = {
    sqlite3.SQLITE_NOTADB: Text(
        "not a jtriage database; move it away or set JTRIAGE_HOME",
        "不是 jtriage 的数据库；请把它移走，或者设置 JTRIAGE_HOME",
    ),
    sqlite3.SQLITE_CORRUPT: Text(
        "the database is damaged; restore a backup or move it away",
        "数据库已损坏；请从备份恢复，或者把它移走",
    ),
    sqlite3.SQLITE_READONLY: Text(
        "the database or its folder is read-only", "数据库或它所在的文件夹是只读的"
    ),
    sqlite3.SQLITE_CANTOPEN: Text(
        "cannot be opened; check the permissions of the file and its folder",
        "无法打开；请检查文件和所在文件夹的权限",
    ),
    sqlite3.SQLITE_FULL: Text(
        "the disk is full; the last change was not saved", "磁盘已满；最后一次修改没有保存"
    ),
    sqlite3.SQLITE_IOERR: Text(
        "the disk failed or is full; the last change was not saved", "磁盘出错或已满；最后一次修改没有保存"
    ),
    sqlite3.SQLITE_BUSY: Text(
        "another program keeps the database locked; try again", "数据库被另一个程序锁住了；请重试"
    ),
}
_NO_ROOM = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


class StoreError(JtriageError):
    """The database cannot be used."""


def result_code(error: sqlite3.Error) -> int:
    """SQLite's primary result code, or 0 for an error of the Python module's own."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def has_no_room(error: BaseException | None) -> bool:
    """The disk is full, or the file or its folder is read-only."""
    return isinstance(error, sqlite3.Error) and result_code(error) in _NO_ROOM


def refusal(path: Path, code: int, otherwise: object = "") -> StoreError:
    return StoreError(_REASONS.get(code, str(otherwise))).about(path)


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
        if not has_no_room(error) or (has_log and log.stat().st_size):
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
        raise StoreError(
            Text(
                f"{path}: format {version} is newer than this jtriage reads ({FORMAT}); upgrade it",
                f"{path}：格式 {version} 比当前 jtriage 支持的（{FORMAT}）更新；请升级 jtriage",
            )
        )
    return int(version)


def _checked(connection: sqlite3.Connection, path: Path) -> tuple[sqlite3.Connection, int]:
    try:
        connection.execute("PRAGMA query_only = ON")
        return connection, format_of(connection, path)
    except BaseException:
        connection.close()
        raise
