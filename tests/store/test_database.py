import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from jtriage import paths
from jtriage.store import file, rows, schema
from jtriage.store.database import reading, writing
from jtriage.store.file import StoreError
from jtriage.store.labels import Label, labels_for
from jtriage.store.rows import CursorRow, LabelledFailureRow, LabelRow

PRELUDE = """
import sys
from jtriage.store import rows
from jtriage.store.database import writing
from jtriage.store.rows import CursorRow
"""
COUNT_UP = """
for _ in range(15):
    with writing() as db:
        count = rows.find(db, CursorRow, source="count")
        rows.save(db, CursorRow("count", str(int(count.position) + 1 if count else 1)))
"""


def put(*saved):
    with writing() as db:
        rows.save(db, *saved)


def cursors():
    with reading() as db:
        return dict(rows.select(db, CursorRow))


def python(code, **options):
    return subprocess.Popen([sys.executable, "-c", PRELUDE + code], text=True, **options)


def raw(script):
    paths.home().mkdir(exist_ok=True)
    with closing(sqlite3.connect(paths.database())) as connection:
        connection.executescript(script)


def folder_bytes():
    return {path.name: path.read_bytes() for path in paths.home().iterdir()}


def test_reading_creates_nothing(home):
    assert cursors() == {}
    assert labels_for(["any"]) == ((), ())
    assert not home.exists()


def test_an_empty_file_is_a_new_database(home):
    home.mkdir()
    paths.database().touch()
    assert (cursors(), labels_for(["any"])) == ({}, ((), ()))
    put(CursorRow("a", "1"))
    assert cursors() == {"a": "1"}


def test_the_folder_may_have_any_name(monkeypatch, tmp_path):
    monkeypatch.setenv("JTRIAGE_HOME", str(tmp_path / "我的 100% #data"))
    put(CursorRow("half a pair \ud83d", "1"))
    assert cursors() == {"half a pair ?": "1"}
    assert paths.database().is_file()


def test_a_failed_transaction_leaves_nothing():
    with pytest.raises(sqlite3.IntegrityError):
        put(CursorRow("a", "1"), LabelledFailureRow("print", "no such label"))
    assert cursors() == {}


def test_the_labels_of_a_fingerprint_come_newest_first():
    put(LabelRow("b", "new", "why", None, None, "2025"), LabelRow("a", "old", "", None, None, "2024"))
    put(LabelledFailureRow("print", "b"), LabelledFailureRow("print", "a"))
    assert labels_for(["print", "other", "print"]) == (
        (Label("print", "new", "why"), Label("print", "old")),
        (),
    )


def test_a_scan_without_a_database_does_not_import_sqlite():
    code = (
        "import sys; from jtriage.store.labels import *; labels_for('x'); sys.exit('sqlite3' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def make_newer():
    put(CursorRow("a", "1"))
    raw(f"PRAGMA user_version = {file.FORMAT + 1}")


def make_text():
    paths.home().mkdir()
    paths.database().write_text("not a database\n" * 100)


def make_truncated():
    put(CursorRow("a", "1"))
    os.truncate(paths.database(), 5000)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (make_newer, "newer than this jtriage"),
        (make_text, "not a jtriage database"),
        (lambda: raw("CREATE TABLE theirs (x)"), "not a jtriage database"),
        (make_truncated, "damaged"),
    ],
)
def test_an_unusable_file_is_refused_untouched(spoil, reason):
    spoil()
    before = folder_bytes()
    for use in (cursors, lambda: put(CursorRow("b", "2"))):
        with pytest.raises(StoreError, match=reason) as raised:
            use()
        assert str(raised.value).startswith(str(paths.database()))
    labels, [remark] = labels_for(["print"])
    assert labels == ()
    assert reason in remark.text.en
    assert folder_bytes() == before


def test_damage_in_another_table_stops_a_write():
    assert python("with writing(): pass").wait() == 0
    with paths.database().open("r+b") as database:
        database.seek(4096)
        database.write(b"\xff" * 4096)
    before = folder_bytes()
    with pytest.raises(StoreError, match="damaged"):
        put(CursorRow("b", "2"))
    assert folder_bytes() == before


def test_a_full_disk_is_named_and_loses_nothing():
    def overfill():
        with writing() as db:
            db.execute("PRAGMA max_page_count = 1")  # SQLite then fails as on a full disk
            rows.save(db, CursorRow("b", "x" * 100_000))

    put(CursorRow("a", "1"))
    with pytest.raises(StoreError, match="disk is full"):
        overfill()
    assert cursors() == {"a": "1"}


def test_a_read_only_database_is_named_and_still_read(monkeypatch):
    put(CursorRow("a", "1"))
    connect = file.connect  # permissions do not bind root, so SQLite is told instead
    monkeypatch.setattr(file, "connect", lambda path, _, patience: connect(path, "mode=ro", patience))
    with pytest.raises(StoreError, match="read-only"):
        put(CursorRow("b", "2"))
    assert cursors() == {"a": "1"}


def test_a_home_that_is_a_file_is_named(home):
    home.write_text("")
    with pytest.raises(StoreError, match=home.name):
        put(CursorRow("a", "1"))


def test_threads_and_processes_share_a_new_file():
    processes = [python(COUNT_UP) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: exec(PRELUDE + COUNT_UP, {}), range(3)))
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert cursors() == {"count": "90"}


def test_a_kill_during_a_write_loses_nothing():
    code = """
with writing() as db:
    rows.save(db, CursorRow("kept", "1"))
with writing() as db:
    db.execute("PRAGMA cache_size = 1")
    rows.save(db, CursorRow("kept", "2"), *(CursorRow(str(n), "x" * 50_000) for n in range(40)))
    print("writing", flush=True)
    sys.stdin.read()
"""
    with python(code, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline() == "writing\n"
        assert paths.database().with_suffix(".sqlite-wal").stat().st_size > 1_000_000
        assert cursors() == {"kept": "1"}
        writer.kill()
    assert labels_for(["print"]) == ((), ())
    put(CursorRow("after", "1"))
    assert cursors() == {"kept": "1", "after": "1"}


def add_step(monkeypatch, step):
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, step))
    monkeypatch.setattr(file, "FORMAT", file.FORMAT + 1)


def test_an_older_format_is_migrated_once(monkeypatch):
    put(CursorRow("a", "1"))
    add_step(monkeypatch, lambda db: db.execute("UPDATE cursors SET position = position || '!'"))
    assert cursors() == cursors() == {"a": "1!"}


def test_a_failed_migration_changes_nothing(monkeypatch):
    put(CursorRow("a", "1"))
    with monkeypatch.context() as patch:
        add_step(patch, lambda db: db.executescript("DROP TABLE cursors; DROP TABLE missing;"))
        with pytest.raises(StoreError):
            cursors()
    assert cursors() == {"a": "1"}
