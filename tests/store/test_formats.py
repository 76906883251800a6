"""A database that any release wrote must open in this one. tools/sample_database.py makes the files."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from jtriage import paths
from jtriage.kb import decisions, exchange, queue, reports, shares
from jtriage.store import file, rows, schema
from jtriage.store.database import reading
from jtriage.store.file import StoreError
from jtriage.store.labels import Label, labels_for


def layout(db):
    return {
        table.name: (table.columns_dict, table.pks, sorted(i.name for i in table.indexes))
        for table in db.tables
    }


@pytest.fixture(params=range(1, file.FORMAT + 1))
def stored(request, home):
    home.mkdir()
    shutil.copyfile(Path(__file__).parent / "formats" / f"{request.param}.sqlite", paths.database())
    with closing(sqlite3.connect(paths.database())) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (request.param,)


def test_each_format_has_its_step():
    assert len(schema.MIGRATIONS) == file.FORMAT


def test_it_ends_up_like_a_new_one(stored):
    with reading() as db:
        migrated = layout(db)
        assert {table for table, _ in rows.TABLES.values()} <= migrated.keys()
        assert all(len(rows.select(db, kind)) == db[table].count for kind, (table, _) in rows.TABLES.items())
    paths.database().unlink()
    with reading() as db:
        assert migrated == layout(db)


def test_a_scan_reads_its_labels_without_migrating(stored):
    before = paths.database().read_bytes()
    expected = Label("sample-fingerprint", "sample-cause", "A note.", log="ValueError: 样例 sample failure")
    assert labels_for(["sample-fingerprint"]) == ((expected,), ())
    assert paths.database().read_bytes() == before
    with reading():
        assert labels_for(["sample-fingerprint"]) == ((expected,), ())


def test_everything_in_it_is_still_there(stored):
    entry = reports.get_report("forum-1")
    assert (entry.report.summary.zh, entry.report.cause, entry.note) == ("样例", "sample-cause", "A note.")
    assert [post.accepted for post in entry.posts] == [False, True]
    assert reports.get_report("mine-1").report.environment == {"archs": (61,)}
    assert [row.cases[0].share for row in queue.queue().disputed] == ["sample-share"]
    assert [one.corrected_to for one in decisions.decisions()] == ["sample-cause"]
    assert decisions.muted_causes() == {"other-cause"}
    assert [line["helped"] for line in exchange.export() if line["type"] == "feedback"] == [True, False]
    assert "样例" in shares.open_share("sample-share").log
    assert shares.delete_share("sample-share", "sample-key")


@pytest.mark.parametrize("stored", range(1, file.FORMAT), indirect=True)
def test_an_older_one_is_read_whole_where_it_cannot_be_migrated(stored, monkeypatch):
    before, connect = paths.database().read_bytes(), file.connect
    with monkeypatch.context() as read_only:  # permissions do not bind root, so SQLite is told instead
        read_only.setattr(file, "connect", lambda path, _, patience: connect(path, "immutable=1", patience))
        assert reports.search("样例")[0].id == "forum-1"
        assert [row.cases[0].id for row in queue.queue(None).unexplained] != []
        assert "样例" in shares.open_share("sample-share").log
        with pytest.raises(StoreError, match="read-only"):
            shares.delete_share("sample-share", "sample-key")
    assert paths.database().read_bytes() == before
    assert shares.delete_share("sample-share", "sample-key")
    assert shares.open_share("sample-share") is None
    assert reports.search("样例")[0].id == "forum-1"
