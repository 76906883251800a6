"""Holds the rules to what tools/trials recorded on real Jittor and real toolchains."""

import re
import tomllib

import pytest

from jtriage.paths import bundled
from jtriage.rules.rule_files import rule_paths
from tools.trials.recipes import FOLDER, all_trials, outcomes
from tools.trials.running import remedy_of, shown

TRIALS = all_trials()


def test_each_verified_remedy_names_a_recipe_of_its_own():
    claimed = [
        (path.stem, remedy.get("trial", ""))
        for path in rule_paths(bundled("rules"))
        for remedy in tomllib.loads(path.read_text("utf-8")).get("remedy", ())
        if remedy["basis"] == "verified"
    ]
    assert sorted(claimed) == sorted((each.cause, each.id) for each in TRIALS)
    assert len({each.id for each in TRIALS}) == len(TRIALS)


def test_no_record_outlives_its_recipe():
    recorded = {(path.stem, name) for path in FOLDER.glob("*.jsonl") for name in outcomes(path.stem)}
    assert recorded <= {(each.cause, each.id) for each in TRIALS}


@pytest.mark.parametrize("trial", TRIALS, ids=lambda trial: trial.id)
def test_the_trial_passed_as_it_stands_and_its_failure_still_gets_that_remedy(trial):
    outcome = outcomes(trial.cause)[trial.id]
    assert outcome.problem == ""
    assert outcome.digest == trial.digest(remedy_of(trial)), "run python -m tools.trials"
    _, remedy = shown(trial, outcome.before)
    assert (remedy.basis, remedy.command) == ("verified", outcome.command)
    assert not re.search(r"(?<!\w)/(work|root)/", outcome.before)
