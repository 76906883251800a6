"""The plans that were followed for real are still the plans that their machines get."""

import json

import pytest

from jtriage.model.language import verbatim
from jtriage.model.observed import Measurement, Observed
from jtriage.pipeline import Options, diagnose
from jtriage.planning.book import TRIALS
from jtriage.planning.described import described
from jtriage.planning.planner import plan_for
from jtriage.rules import load_rulebook

RECORD = [json.loads(line) for line in TRIALS.read_text().splitlines()]


def test_five_set_ups_ended_in_a_passing_self_test_and_one_has_nvcc():
    assert all(trial["passed"] and trial["self_test"]["status"] == 0 for trial in RECORD)
    assert len({tuple(step["command"] for step in trial["steps"]) for trial in RECORD}) >= 5
    assert any("is_cuda" in trial["self_test"]["command"] for trial in RECORD)


@pytest.mark.parametrize("trial", RECORD, ids=lambda trial: trial["id"])
def test_the_plan_is_the_one_that_was_followed(trial):
    facts = {name: tuple(v) if isinstance(v, list) else v for name, v in trial["measured"].items()}
    surroundings = trial["surroundings"] | ({"root": False} if "--no-root" in trial["options"] else {})
    observed = Observed(measurements=(Measurement(verbatim("All"), verbatim("as recorded"), facts),))
    report = diagnose(observed, Options("en", surroundings=surroundings))
    assert report.failed
    assert [step.command for step in report.plan.steps] == [step["command"] for step in trial["steps"]]
    assert [step.basis == "verified" for step in report.plan.steps] == [
        not s["status"] for s in trial["steps"]
    ]


@pytest.mark.parametrize("system", ["windows", "macos"])
def test_a_trial_on_linux_verifies_nothing_elsewhere(system):
    plan = plan_for(described(system), load_rulebook(), "en")
    assert "verified" not in [step.basis for step in plan.steps]
