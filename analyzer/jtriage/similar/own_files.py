"""Opens the index of the user's reports, for a scan or for a change, and starts it afresh when it must."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from jtriage.atomic import replace_file
from jtriage.similar.index import Index
from jtriage.similar.index_files import DAMAGE, first_release_path, remove, user_path
from jtriage.similar.own_index import OwnIndex, create
from jtriage.similar.own_ranking import JointSearch

#: Seconds. A writer shuts scans out only while it commits.
_SCAN_PATIENCE, _WRITER_PATIENCE = 2.0, 30.0
#: These come from the disk or from another process, and say nothing about what the file holds.
_CIRCUMSTANCES = (
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL),
    *(sqlite3.SQLITE_IOERR, sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY),
)


def is_circumstance(error: Exception) -> bool:
    return isinstance(error, OSError) or getattr(error, "sqlite_errorcode", 0) & 0xFF in _CIRCUMSTANCES


@contextmanager
def searching(bundled: Index) -> Iterator[JointSearch]:
    """Of one state of the index. Raises one of DAMAGE."""
    try:
        with closing(_connect(_SCAN_PATIENCE)) as database:
            database.execute("BEGIN")
            own = OwnIndex(database)
            if own.header().corpus != bundled.corpus_digest:
                raise ValueError("the index is another release's")
            yield JointSearch(bundled, own)
    except DAMAGE as error:
        # No update reads the whole file, so the next one might not meet this damage.
        if not is_circumstance(error):
            with suppress(OSError):
                _damage_note().touch()
        raise


@contextmanager
def changing() -> Iterator[sqlite3.Connection]:
    """One transaction. What it deletes is overwritten, since a deleted report may be private."""
    with closing(_connect(_WRITER_PATIENCE)) as database:
        for setting in ("secure_delete = ON", "cache_spill = OFF"):
            database.execute(f"PRAGMA {setting}")
        database.execute("BEGIN IMMEDIATE")
        yield database
        database.execute("COMMIT")


def followed_mark(bundled: Index) -> str:
    """How far the index has followed the database. Empty if it is missing, damaged or another release's."""
    if not _damage_note().exists():
        with suppress(*DAMAGE), closing(_connect(_WRITER_PATIENCE)) as database:
            header = OwnIndex(database).header()
            if header.corpus == bundled.corpus_digest and isinstance(header.mark, str):
                return header.mark
    return ""


def start_afresh(bundled: Index) -> None:
    """The file appears whole, so that no scan finds it without its tables."""
    discard()
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        create(database, bundled.corpus_digest)
        replace_file(user_path(), database.serialize(), mode=0o600)


def discard() -> None:
    journal = user_path().with_name(f"{user_path().name}-journal")
    for path in (user_path(), journal, first_release_path(), _damage_note()):
        remove(path)


def _damage_note() -> Path:
    return user_path().with_suffix(".damaged")


def _connect(patience: float) -> sqlite3.Connection:
    """A scan asks to write too, to undo what a killed writer left. A read-only file still opens."""
    uri = f"{user_path().absolute().as_uri()}?mode=rw"
    return sqlite3.connect(uri, uri=True, timeout=patience, isolation_level=None)
