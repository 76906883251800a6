"""From a failing program to the answer of `run`, and of a scan of what it saved. Jittor is a fake."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import jtriage
from tests.live.running import PATIENCE, RUN, posix_only
from tests.live.test_capture import FAIL, FAKE, NET


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", FAKE)
    monkeypatch.chdir(tmp_path)
    Path("train.py").write_text(f"{NET}{FAIL}\n")

    def report(*command):
        options = ["--report", "report.json", "--save", "saved.log", "--"]
        subprocess.run([*RUN, *options, *command], capture_output=True, timeout=PATIENCE, check=False)
        return json.loads(Path("report.json").read_bytes())

    return report


def test_the_saved_log_gets_the_answer_that_run_gave(run):
    live = run(sys.executable, "train.py")["findings"][0]
    saved = jtriage.analyze(Path("saved.log")).to_dict()["findings"][0]
    assert live["call"]["layer"] == "body.1"
    for field in ("cause", "title", "explanation", "call", "rerun"):
        assert live[field] == saved[field]
    assert [each["text"] for each in live["remedies"]] == [each["text"] for each in saved["remedies"]]


@posix_only
def test_a_script_that_overwrites_pythonpath_is_told_how_to_keep_the_hook(run):
    example = Path(__file__).parents[2] / "examples/linear-shape.log"
    report = run("sh", "-c", f"PYTHONPATH={FAKE} {sys.executable} -c 'import jittor'; cat {example}; exit 1")
    assert [notice["id"] for notice in report["notices"]] == ["not-captured"]
