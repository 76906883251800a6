"""Replays what real Jittor 1.3.11.0 did with seeded random programs."""

import copy
import sys
import tomllib
from collections import Counter

import pytest
from click.testing import CliRunner

from jtriage.engine.operators import OPERATORS
from tools import operator_docs
from tools.oracle import record, recording, replay
from tools.oracle.makers import MAKERS
from tools.oracle.programs import SPOIL_EVERY, TURNS


@pytest.mark.parametrize("seed", TURNS)
@pytest.mark.parametrize("name", OPERATORS)
def test_each_recording_is_what_the_generator_makes_with_none_left_out(name, seed):
    programs = recording.of_seed(seed, [name])
    assert len(programs) >= TURNS[seed], f"run `python -m tools.oracle.record {name} --seed {seed}`"
    assert [each.op for each in programs] == [each.recipe.program(name, MAKERS[name]) for each in programs]
    turns = range(len(programs))
    assert [each.recipe.turn for each in programs] == list(turns)
    spoiled = [each.recipe.turn for each in programs if each.recipe.spoiled]
    assert spoiled in [list(turns[first::SPOIL_EVERY]) for first in range(SPOIL_EVERY)]


def test_every_maker_and_recording_is_of_an_op_in_the_table():
    recorded = {path.name.partition(".")[0] for path in recording.RECORDINGS.glob("*.xz")}
    assert recorded == set(MAKERS) == set(OPERATORS)


def test_most_programs_are_valid_and_every_op_has_ten():
    programs = recording.of_seed(0, OPERATORS)
    valid = Counter(op.name for _, op, answer in programs if answer["state"] == "ran")
    assert valid.total() >= 0.6 * len(programs)
    assert [name for name in OPERATORS if valid[name] < 10] == []


@pytest.mark.parametrize("seed", TURNS)
def test_99_percent_agree_and_the_rest_are_the_known_differences(seed):
    recorded, key = recording.of_seed(seed, OPERATORS), f"seed-{seed}"
    known = tomllib.loads((recording.RECORDINGS / "known-differences.toml").read_text("utf-8"))["difference"]
    found = replay.differences(recorded)
    assert found == {(each["op"], each["what"]): each[key] for each in known if key in each}
    assert found.total() <= 0.01 * len(recorded)


def test_the_comparison_can_fail():
    _, op, answer = next(each for each in recording.load("conv2d") if "outputs" in each.answer)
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


@pytest.fixture
def recorder(tmp_path, monkeypatch):
    """Records a fake Jittor into an empty folder."""
    monkeypatch.setattr(recording, "RECORDINGS", tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "jittor.py").write_text(FAKE_JITTOR, "utf-8")
    return lambda *options: CliRunner().invoke(record.main, ["--python", sys.executable, *options]).output


def test_the_recorder_survives_a_crash(recorder):
    recorder("negative", "abs", "logical_not", "--seed", "1")
    states = [recording.load(name)[0].answer["state"] for name in ("negative", "abs", "logical_not")]
    assert states == ["crashed", "ran", "raised"]


def test_recording_one_seed_again_keeps_the_other(recorder):
    for seed in "101":
        recorder("abs", "--seed", seed)
    assert Counter(each.recipe.seed for each in recording.load("abs")) == TURNS


def test_with_no_names_only_the_missing_ops_are_recorded(recorder, monkeypatch):
    monkeypatch.setattr(record, "MAKERS", {name: MAKERS[name] for name in ("abs", "logical_not")})
    assert [recorder("abs"), recorder(), recorder()] == ["recorded abs\n", "recorded logical_not\n", ""]


def test_a_python_without_jittor_records_nothing(recorder, tmp_path):
    (tmp_path / "jittor.py").write_text("raise ImportError", "utf-8")
    assert "cannot run Jittor" in recorder("abs")
    assert recording.load("abs") == []
