import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from filelock import FileLock

from jtriage import analyze
from jtriage.kb import changes, index
from jtriage.kb.index import refresh
from jtriage.model.errors import JtriageError
from jtriage.similar import own_files
from jtriage.similar.index_files import first_release_path, user_path
from tests.kb.samples import failure, thread
from tests.similar.logs import bad_reshape

LOG = failure("the xylophone cog of the main drive slipped")


def notices(log=LOG):
    return [notice.id for notice in analyze(log).notices]


def indexed():
    with closing(sqlite3.connect(user_path())) as database:
        return database.execute("SELECT count(*), (SELECT size FROM header) FROM reports").fetchone()


def test_each_command_takes_in_what_changed(kb):
    assert not refresh()
    assert not user_path().exists()
    report = thread(("ann", LOG))
    kb("stats")
    assert analyze(LOG).similar[0].id == report
    assert not refresh()

    kb("label", report, "gadget-broke")
    assert analyze(LOG).similar[0].cause == "gadget-broke"
    kb("label", report, "--remove")
    assert analyze(LOG).similar[0].cause is None


def test_a_deleted_report_leaves_no_trace(kb, tmp_path):
    thread(("ann", failure("another thing")))
    (file := tmp_path / "cog.log").write_text(LOG)
    kb("label", file, "gadget-broke")
    assert b"xylophone" in user_path().read_bytes()
    kb("label", file, "--remove")
    assert b"xylophon" not in user_path().read_bytes()
    assert indexed() == (1, 1)


def test_a_stored_log_is_not_parsed_again(monkeypatch):
    report = thread(("ann", LOG))
    with monkeypatch.context() as patch:
        patch.delattr("jtriage.kb.diagnoses.observe")
        assert refresh()
    assert analyze(LOG).similar[0].id == report


def test_a_label_needs_no_fitting(tmp_path):
    (file := tmp_path / "cog.log").write_text(LOG)
    command = [sys.executable, "-X", "importtime", "-m", "jtriage", "kb", "label", file, "gadget-broke"]
    imports = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert "jtriage.similar.own_changes" in imports
    assert "sklearn" not in imports
    assert indexed() == (1, 1)


def of_another_release(data):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.deserialize(data)
        database.execute("UPDATE header SET corpus = 'old'")
        return database.serialize()


DAMAGES = {
    "empty": lambda data: b"",
    "garbage": lambda data: bytes(range(256)) * 50,
    "cut short": lambda data: data[: len(data) // 2],
    "one word changed": lambda data: data.replace(b'"Help"', b'"Yelp"'),
    "another release": of_another_release,
}


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_a_scan_goes_on_without_an_unusable_index_and_the_next_command_rebuilds_it(damage):
    log = bad_reshape() + LOG
    expected = analyze(log).similar
    report = thread(("ann", LOG))
    refresh()
    user_path().write_bytes(damage(user_path().read_bytes()))
    assert (analyze(log).similar, notices(log)) == (expected, ["index-unusable"])
    assert refresh()
    assert (analyze(LOG).similar[0].id, notices()) == (report, [])
    assert not refresh()


def test_an_update_that_meets_damage_starts_again(kb):
    report = thread(("ann", LOG))
    refresh()
    user_path().write_bytes(DAMAGES["one word changed"](user_path().read_bytes()))
    kb("label", report, "gadget-broke")
    assert (analyze(LOG).similar[0].cause, notices()) == ("gadget-broke", [])


def test_a_first_release_index_is_passed_over_and_then_removed():
    user_path().parent.mkdir(parents=True, exist_ok=True)
    first_release_path().write_text('00000000 000000000014\nheader\t{"format":1}\n')
    assert notices() == ["index-unusable"]
    refresh()
    assert notices() == []


def test_a_locked_index_is_passed_over_and_not_rebuilt(monkeypatch):
    report = thread(("ann", LOG))
    refresh()
    monkeypatch.setattr(own_files, "_SCAN_PATIENCE", 0)
    with closing(sqlite3.connect(user_path(), isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert notices() == ["index-unusable"]
    assert not refresh()
    assert analyze(LOG).similar[0].id == report


def test_an_update_that_was_cut_off_is_resumed(monkeypatch):
    for number in range(5):
        thread(("ann", failure(f"cog {number} slipped")))
    monkeypatch.setattr(index, "BATCH", 2)
    asked, real = [], changes.reports_of

    def interrupted_once(ids):
        asked.append(len(ids))
        if len(asked) == 2:
            raise KeyboardInterrupt
        return real(ids)

    monkeypatch.setattr(changes, "reports_of", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        refresh()
    assert indexed() == (2, 2)
    assert refresh()
    assert (indexed(), asked) == ((5, 5), [2, 2, 2, 1])


def test_a_scan_undoes_what_a_killed_writer_left():
    report = thread(("ann", LOG))
    refresh()
    script = (
        "import os, sqlite3, sys; database = sqlite3.connect(sys.argv[1]);"
        "database.execute('PRAGMA cache_size = 1'); database.execute('DELETE FROM postings');"
        "database.execute('UPDATE reports SET content = zeroblob(1000000)'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, user_path()], check=True)
    assert user_path().stat().st_size > 500_000
    assert (analyze(LOG).similar[0].id, notices()) == (report, [])


def test_processes_that_update_at_once_index_each_report_once():
    for number in range(12):
        thread(("ann", failure(f"cog {number} slipped")))
    script = "from jtriage.kb import index; index.BATCH = 1; index.refresh()"
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert indexed() == (12, 12)


def test_a_command_does_not_wait_long_for_anothers_update(monkeypatch):
    thread(("ann", LOG))
    monkeypatch.setattr(index, "_PATIENCE", 0)
    with FileLock(user_path().with_suffix(".lock")):
        assert not refresh()
    assert refresh()


def test_a_folder_that_cannot_be_written_is_a_clear_error(monkeypatch, tmp_path):
    thread(("ann", LOG))
    (tmp_path / "file").touch()
    for module in (index, own_files):
        monkeypatch.setattr(module, "user_path", lambda: tmp_path / "file" / "index")
    with pytest.raises(JtriageError, match="cannot write the index"):
        refresh()
