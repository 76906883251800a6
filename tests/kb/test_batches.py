"""Large imports, in worker processes that are started as on Windows."""

import json
import os
import subprocess
import sys

import pytest

from jtriage import paths
from jtriage.kb import parallel
from jtriage.kb.derived.catching_up import backlog, catch_up
from jtriage.kb.file_import import import_file, import_files
from jtriage.kb.queue import queue
from jtriage.model.errors import InputError, JtriageError
from jtriage.store import file
from jtriage.store.database import reading
from tests.kb.samples import add_rule, failure
from tests.kb.test_derived import copy_into, derived

IMPORT = """
import sys
from pathlib import Path
from jtriage.kb import parallel
from jtriage.kb.derived import storing
from jtriage.kb.file_import import import_file

def store_and_hang(db, threads, made, store=storing.store):
    store(db, threads, made)
    if sys.argv[2] in threads:
        print("writing", flush=True)
        sys.stdin.read()

parallel.BATCH, parallel.WORTHWHILE, storing.store = 2, 2, store_and_hang
import_file(Path(sys.argv[1]), workers=int(sys.argv[3]))
"""


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(parallel, "BATCH", 2)
    monkeypatch.setattr(parallel, "WORTHWHILE", 2)


@pytest.fixture
def lines(tmp_path):
    logs = [failure("gadget broke"), failure("cog broke")] * 4
    path = tmp_path / "reports.jsonl"
    path.write_text("\n".join(json.dumps({"id": f"r{n}", "log": log}) for n, log in enumerate(logs)))
    return path


def start_import(lines, *, hang_at="none", workers=0):
    command = [sys.executable, "-c", IMPORT, lines, hang_at, str(workers)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def assert_equals_a_rebuild(tmp_path, monkeypatch):
    kept = derived()
    copy_into(str(tmp_path / "rebuilt"), monkeypatch)
    assert derived() == kept


def test_a_killed_import_keeps_whole_batches_and_leaves_no_worker(lines, tmp_path, monkeypatch):
    with start_import(lines, hang_at="r4", workers=1) as importing:
        assert importing.stdout.readline() == "writing\n"
        importing.kill()
        assert importing.stdout.read() == ""  # a worker that lived on would hold the pipe open
    with reading() as db:
        assert [db[table].count for table in ("reports", "cases", "listings", "stale")] == [4, 4, 4, 0]
    assert import_file(lines) == ["unchanged"] * 4 + ["added"] * 4
    assert_equals_a_rebuild(tmp_path, monkeypatch)


def test_two_imports_and_a_new_rule_at_once(lines, tmp_path, monkeypatch):
    with start_import(lines, hang_at="r2") as first, start_import(lines) as second:
        assert first.stdout.readline() == "writing\n"
        add_rule("cog")
        first.stdin.close()
        catch_up()
    assert (first.returncode, second.returncode) == (0, 0)
    catch_up()
    assert {row.cause: row.people for row in queue(None).answered} == {"gadget-broke": 4, "cog-broke": 4}
    assert_equals_a_rebuild(tmp_path, monkeypatch)


def test_a_worker_s_refusal_of_one_file_keeps_both_languages(tmp_path):
    logs = [tmp_path / f"{n}.log" for n in range(4)]
    for n, log in enumerate(logs):
        log.write_bytes(failure(f"cog {n} slipped").encode() if n else bytes(range(256)) * 50)
    outcomes = list(import_files(logs, workers=1))
    [refusal] = (one for one in outcomes if isinstance(one, InputError))
    assert (outcomes.count("added"), backlog()) == (3, 0)
    assert "0.log" in refusal.text.zh
    assert refusal.text.zh != refusal.text.en


def test_a_worker_that_dies_is_a_clear_error():
    with pytest.raises(JtriageError, match="worker process ended early"):
        list(parallel.each(os._exit, [(None, 1)], workers=1))


def test_a_disk_that_fills_ends_the_import_and_keeps_what_fitted(kb, lines, monkeypatch):
    with lines.open("a") as more:
        more.write("\n" + json.dumps({"id": "large", "log": "A long tale.\n" * 20_000}))
    connect = file.connect

    def connect_to_small_disk(path, options, patience):
        connection = connect(path, options, patience)
        connection.execute(f"PRAGMA max_page_count = {max(path.stat().st_size // 4096 + 10, 100)}")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(file, "connect", connect_to_small_disk)
        assert f"{paths.database()}: the disk is full" in kb("import", lines, status=2).stderr
    assert import_file(lines) == ["unchanged"] * 8 + ["added"]


def test_a_script_without_a_main_guard_runs_once(lines, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(f"print('started', flush=True)\n{IMPORT}")
    done = subprocess.run(
        [sys.executable, script, lines, "none", "1"], capture_output=True, text=True, check=True
    )
    assert (done.stdout, done.stderr) == ("started\n", "")
    assert import_file(lines) == ["unchanged"] * 8


def test_a_fault_in_a_worker_is_raised_here():
    with pytest.raises(ValueError, match="invalid literal"):
        list(parallel.each(int, [(None, "x")], workers=1))
