"""A migrated copy in memory, through which an older database is read where it cannot be written."""

import secrets
import sqlite3
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from sqlite_utils import Database

from jtriage.store import file


class _Copy(NamedTuple):
    of: tuple[Path, int, int]
    uri: str
    keeper: sqlite3.Connection  # the copy lasts while a connection to it is open


_lock = threading.Lock()
_copies: list[_Copy] = []  # the latest alone


def make(path: Path, patience: float, migrate: Callable[[Database, int], None]) -> sqlite3.Connection:
    with _lock:
        if not _copy_of(path):
            state, uri = _state(path), f"file:/{secrets.token_hex(8)}?vfs=memdb"
            keeper = _connect(uri, patience)
            with closing(file.connect_to_read(path, patience)[0]) as original:
                original.execute("PRAGMA query_only = OFF")
                original.execute("VACUUM INTO ?", [uri])
            migrate(Database(keeper, execute_plugins=False), file.format_of(keeper, path))
            _copies[:] = [_Copy(state, uri, keeper)]
        return _connect(_copies[0].uri, patience)


def connect(path: Path, patience: float) -> sqlite3.Connection | None:
    """None if there is no copy of the file as it is now."""
    with _lock:
        return _connect(copy.uri, patience) if (copy := _copy_of(path)) else None


def _copy_of(path: Path) -> _Copy | None:
    return next((copy for copy in _copies if copy.of == _state(path)), None)


def _state(path: Path) -> tuple[Path, int, int]:
    status = path.stat()
    return path, status.st_mtime_ns, status.st_size


def _connect(uri: str, patience: float) -> sqlite3.Connection:
    connection = sqlite3.connect(
        uri, uri=True, timeout=patience, isolation_level=None, check_same_thread=False
    )
    connection.execute("PRAGMA foreign_keys = ON")
    return connection
