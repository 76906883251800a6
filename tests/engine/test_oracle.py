"""Replays what real Jittor 1.3.11.0 did with seeded random programs."""

import copy
import sys
import tomllib
from collections import Counter

import pytest
from click.testing import CliRunner

from jtriage.engine.operators import OPERATORS
from tools import operator_docs
from tools.operator_docs import RECORDINGS, SEEDS
from tools.oracle import record, recording, replay
from tools.oracle.makers import MAKERS
from tools.oracle.programs import generate


@pytest.fixture(scope="module")
def programs():
    return recording.load(RECORDINGS / "seed-0.jsonl.xz")


def test_the_recording_is_all_that_the_generator_makes(programs):
    assert [op for op, _ in programs] == list(generate(MAKERS, seed=0, count=2000))


def test_most_programs_are_valid_and_every_op_has_ten(programs):
    valid = Counter(op.name for op, answer in programs if answer["state"] == "ran")
    assert valid.total() >= 0.6 * len(programs)
    assert [name for name in OPERATORS if valid[name] < 10] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_99_percent_agree_and_the_rest_are_the_known_differences(seed):
    recorded = recording.load(RECORDINGS / f"{seed}.jsonl.xz")
    known = tomllib.loads((RECORDINGS / "known-differences.toml").read_text("utf-8"))["difference"]
    found = replay.differences(recorded)
    assert found == {(each["op"], each["what"]): each[seed] for each in known if seed in each}
    assert found.total() <= 0.01 * len(recorded)


def test_the_comparison_can_fail(programs):
    op, answer = next((op, answer) for op, answer in programs if op.name == "conv2d" and "outputs" in answer)
    wrong_value, wrong_dtype = copy.deepcopy(answer), copy.deepcopy(answer)
    wrong_value["outputs"][0]["values"][-1] += 0.02
    wrong_dtype["outputs"][0]["dtype"] = "float64"
    answers = [answer, wrong_value, wrong_dtype, {"state": "raised"}]
    assert [replay.difference(op, each) for each in answers] == [
        None,
        "values",
        "shape or dtype",
        "Jittor raised",
    ]


def test_the_operator_page_is_current():
    result = CliRunner().invoke(operator_docs.main, ["--check"])
    assert result.exit_code == 0, result.output


FAKE_JITTOR = """
import os
import numpy as np

class Var(np.ndarray):
    def numpy(self):
        return np.asarray(self)

def array(values, dtype=None):
    return np.asarray(values).view(Var)

def negative(x):
    os._exit(1)

nn, abs = None, np.abs
"""


def test_the_recorder_survives_a_crash_and_resumes(tmp_path, monkeypatch):
    def states(count):
        output, journal = tmp_path / "recording.xz", tmp_path / "journal"
        options = [output, "--python", sys.executable, "--journal", journal, "--count", count]
        result = CliRunner().invoke(record.main, [str(option) for option in options])
        return (
            [answer["state"] for _, answer in recording.load(output)]
            if result.exit_code == 0
            else result.output
        )

    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "jittor.py").write_text(FAKE_JITTOR, "utf-8")
    assert states(3) == ["ran", "crashed", "raised"]
    (tmp_path / "jittor.py").write_text("raise ImportError", "utf-8")
    assert states(3) == ["ran", "crashed", "raised"]
    assert "cannot run Jittor" in states(4)
