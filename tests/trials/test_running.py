"""The tool's verdicts, on a fake shell that plays back outputs."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from tools.trials.recipes import Recipe, Trial
from tools.trials.running import TrialError, carry_out, remedy_of
from tools.trials.sandbox import Lab, Step

TRIAL = Trial("download-without-mkl", "download-failed", Recipe(result="sum 3", program="print()"))
LAB = Lab(Path("/lab/venv"), Path("/lab/home"), Path("/lab/tools"))
FAILURE = "Download File failed, url: https://example.org/dnnl.tgz, path: /lab/home/.cache/dnnl.tgz\n"
FAILS, WORKS = Step(1, FAILURE), Step(0, "sum 3\n")


class FakeShell:
    def __init__(self, *runs):
        self.runs, self.scripts = list(runs), []

    def do(self, script, until=None):
        self.scripts.append(script)
        return self.runs.pop(0) if "python main.py" in script else Step(0, "")


def test_the_command_that_was_shown_is_run_between_the_two_runs():
    shell = FakeShell(FAILS, WORKS)
    seen = carry_out(TRIAL, shell, LAB)
    assert seen["command"] == "export use_mkl=0"
    assert "export use_mkl=0" in shell.scripts[-2]
    assert "/home/user/.cache/dnnl.tgz" in seen["before"]


@pytest.mark.parametrize(
    ("before", "after", "complaint"),
    [
        (WORKS, WORKS, "without the remedy"),
        (Step(1, "No space left on device\n"), WORKS, "diagnosed as disk-full"),
        (Step(1, FAILURE.replace("dnnl.tgz", "resnet50.pkl")), WORKS, "not shown"),
        (FAILS, FAILS, "after the remedy: status 1"),
        (FAILS, Step(0, "sum 4\n"), "after the remedy: status 0"),
        (FAILS, Step(1, "sum 3\n"), "after the remedy: status 1"),
        (FAILS, Step(0, f"sum 3\n{FAILURE}"), "still found"),
    ],
)
def test_a_trial_can_fail_at_each_step(before, after, complaint):
    with pytest.raises(TrialError, match=complaint):
        carry_out(TRIAL, FakeShell(before, after), LAB)


def test_a_record_is_outdated_by_a_change_to_whatever_was_carried_out():
    remedy = remedy_of(TRIAL)
    reworded = replace(remedy, text=remedy.text._replace(en="Other words."))
    by_hand = replace(TRIAL, recipe=replace(TRIAL.recipe, apply="true"))
    assert TRIAL.digest(remedy) == TRIAL.digest(reworded)
    assert TRIAL.digest(remedy) != TRIAL.digest(replace(remedy, env={"use_mkl": "1"}))
    assert TRIAL.digest(remedy) != by_hand.digest(remedy) != by_hand.digest(reworded)


def test_marking_code_in_a_remedy_does_not_outdate_its_record():
    by_hand = replace(TRIAL, recipe=replace(TRIAL.recipe, apply="true"))
    remedy = remedy_of(TRIAL)
    bare, marked = (replace(remedy, text=remedy.text._replace(en=en)) for en in ("Call f().", "Call `f()`."))
    assert by_hand.digest(bare) == by_hand.digest(marked)
