"""No plan and no remedy leads to a known failure, or to what the user has."""

import pytest

from jtriage.catalogue.compatibility import Setup
from jtriage.model.report import Plan, Step
from tools.plans import sweep


@pytest.mark.parametrize("system", ["linux", "windows", "macos"])
def test_every_pair_of_values(system):
    rows = [row for row in sweep.machines(whole=False) if row["os"] == system]
    assert len(rows) > 50
    assert [(row, found) for row in rows if (found := sweep.faults(row, whole=False))] == []


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        ("python -m pip install jittor==1.3.8.5", "leads to half-atomics-below-sm70"),
        ("sudo apt-get install -y g++-11", "installs the compiler that is there"),
        ("python -m jittor_utils.install_cuda", "downloads nothing"),
        ("sudo apt-get install -y g++-10", "needs root"),
    ],
)
def test_the_judge_sees_a_bad_plan(command, fault):
    has = Setup("linux", "1.3.11.0", "3.10", "1", "g++ 11", True, "12.2", "8", 61, "13.3")
    plan = Plan(basis="untested", steps=(Step("", command, "untested"), Step("Check.", "true", "untested")))
    assert fault in sweep.faults_of_plan(plan, has, {"root": False})
