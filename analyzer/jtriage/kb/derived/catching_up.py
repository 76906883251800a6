"""Brings the derived rows up to date: a little before any read, and all of it on demand.

Each batch is a transaction, so the work can be killed, resumed, or shared by several processes.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from sqlite_utils import Database

from jtriage.kb import parallel
from jtriage.kb.derived import cases, rule_changes, storing
from jtriage.kb.ids import digest
from jtriage.kb.writings import writings_in
from jtriage.rules import load_rulebook
from jtriage.store.database import deriving, reading
from jtriage.store.file import StoreError

#: Before a read: the most threads whose own rows changed, and the most that a rule or a label reached.
MOST_URGENT, MOST_OTHERS = 50, 10


@contextmanager
def current() -> Iterator[Database]:
    """A view of the derived rows. A large backlog, or a disk that cannot be written, leaves some stale."""
    with reading() as db:
        if _are_rules_noted(db) and not _due(db):
            yield db
            return
    with suppress(StoreError):
        _note_rules()
        with reading() as db:
            due = _due(db)
        derive_now(due)
    with reading() as db:
        yield db


def derive_now(threads: Sequence[str]) -> None:
    """For whoever has just stored them. If it cannot be written, they stay marked for later."""
    with suppress(StoreError):
        if threads:
            _store(threads, storing.scanned(_unscanned(threads)))


def backlog() -> int:
    """How many threads are shown as they were before the latest change of a rule, a label or jtriage."""
    with current() as db:
        return _count(db)


def unlisted() -> int:
    """How many of the backlog no list shows at all, as after a migration."""
    with reading() as db:
        never_derived = """SELECT count(*) FROM stale CROSS JOIN reports ON id = thread
            WHERE NOT EXISTS (SELECT 1 FROM cases WHERE report = thread)"""
        return int(db.execute(never_derived).fetchone()[0])


def catch_up(*, workers: int = 0, progress: Callable[[int], None] = lambda left: None) -> None:
    """Leaves nothing stale. A large backlog is scanned in that many worker processes."""
    _note_rules()
    while True:
        with reading() as db:
            if not (left := _count(db)):
                return
        batches = ((threads, _unscanned(threads)) for threads in _batches())
        is_large = left > parallel.WORTHWHILE
        for threads, made in parallel.each(storing.scanned, batches, workers if is_large else 0):
            progress(left)
            _store(threads, made)
            left = max(left - len(threads), 1)


def _are_rules_noted(db: Database) -> bool:
    """Or there is nothing that they could outdate, and a read must not create the database."""
    anything = "SELECT EXISTS (SELECT 1 FROM reports) OR EXISTS (SELECT 1 FROM labels)"
    return not db.execute(anything).fetchone()[0] or rule_changes.is_noted(db, load_rulebook())


def _note_rules() -> None:
    with reading() as db:
        if _are_rules_noted(db):
            return
    with deriving() as db:
        rule_changes.note(db, load_rulebook())


def _count(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM stale").fetchone()[0])


def _due(db: Database) -> list[str]:
    """A longer list of the others is left whole to `catch_up`, or every read would pay for a part of it."""
    newest = "SELECT thread FROM stale WHERE urgent = ? ORDER BY rowid DESC LIMIT ?"
    urgent = db.execute(newest, [True, MOST_URGENT]).fetchall()
    others = db.execute(newest, [False, MOST_OTHERS + 1]).fetchall()
    return [thread for (thread,) in reversed(urgent + (others if len(others) <= MOST_OTHERS else []))]


def _batches() -> Iterator[list[str]]:
    last = 0
    while True:
        with reading() as db:
            following = "SELECT rowid, thread FROM stale WHERE rowid > ? ORDER BY rowid LIMIT ?"
            found = db.execute(following, [last, parallel.BATCH]).fetchall()
        if not found:
            return
        last = found[-1][0]
        yield [thread for _, thread in found]


def _unscanned(threads: Sequence[str]) -> list[str]:
    with reading() as db:
        return [
            one.text
            for thread in threads
            for known in [cases.stored_scans(db, thread)]
            for one in writings_in(db, thread)
            if digest(one.text) not in known
        ]


def _store(threads: Sequence[str], made: storing.Scanned) -> None:
    with deriving() as db:
        storing.store(db, threads, made)
