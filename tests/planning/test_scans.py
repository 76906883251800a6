"""Plans and remedies in the answer to a log. The machines' logs are synthetic."""

import re
from pathlib import Path

import pytest

from jtriage import analyze
from jtriage.catalogue.compatibility import Setup
from jtriage.catalogue.tables import rows
from jtriage.planning.outcomes import outcome_of, repinned
from jtriage.planning.planner import solver_for
from jtriage.render import render
from jtriage.rules import load_rulebook

LOGS = Path(__file__).parents[1] / "logs"
MACHINES = {path.stem.partition("-")[0]: path for path in sorted((LOGS / "machines").iterdir())}
WINDOWS = Setup("windows", "1.3.7.16", "3.10", cuda=True, arch=86)


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("name", MACHINES)
def test_each_machine_gets_a_whole_plan_or_is_blocked(name, lang):
    report = analyze(MACHINES[name], lang=lang)
    assert bool(report.plan.blocked) is (name in ("01d", "06a", "06b", "06c"))
    assert name == "01d" or "Jittor works" in report.plan.steps[-1].command
    first = report.headline.remedies[0]
    for step in report.plan.steps[:-1]:
        assert (step.command or step.text) in f"{first.text} {first.command}"
        for line in step.command.split("\n") if step.command else ():
            assert line in render(report, "text")
            assert line in render(report, "markdown")
    said = " ".join(f"{remedy.text} {remedy.caution}" for remedy in report.headline.remedies)
    assert not set(re.findall(r"[a-z0-9-]+", said)) & load_rulebook().rules.keys()


@pytest.mark.parametrize(
    ("name", "versions"),
    [
        ("01b", {"jittor": "1.3.7.16", "python": "3.12"}),
        ("08", {"cuda": "11.5", "compiler": "g++ 10"}),
        ("11b", {"jittor": "1.3.7.16", "python": "3.11"}),
        ("12", {"cuda": "12.2", "compiler": "g++ 12"}),
    ],
)
def test_the_next_failure_is_cleared_too(name, versions):
    plan = analyze(MACHINES[name]).plan
    assert {field: getattr(plan, field) for field in versions} == versions


def test_a_card_that_is_too_new_is_not_sent_round_the_toolkits():
    for name in ("06a", "06b", "06c"):
        cpu, edit = analyze(MACHINES[name], lang="en").headline.remedies
        assert cpu.kind == "workaround"
        assert "max_arch" in edit.text
        assert "120" in edit.text


def test_a_cause_that_no_plan_touches_keeps_its_own_remedy():
    banner = "".join(MACHINES["03"].read_text().splitlines(keepends=True)[:3])
    report = analyze(f"{banner}OSError: [Errno 28] No space left on device\n")
    assert (report.headline.cause, report.plan) == ("disk-full", None)


def test_the_planned_causes_exist():
    assert {row[0] for row in rows("planned-causes")} <= load_rulebook().rules.keys()


@pytest.mark.parametrize(
    ("command", "instead"),
    [
        ('pip install -U "jittor>=1.3.8"', 'pip install -U jittor==1.3.8.5 "numpy<2"'),
        ("pip install --force-reinstall jittor", 'pip install --force-reinstall jittor==1.3.7.16 "numpy<2"'),
        ("pip install -U jittor", None),
    ],
)
def test_an_open_range_is_judged_by_the_release_that_pip_takes(command, instead):
    known = solver_for(load_rulebook()).known
    assert [each.cause for each in outcome_of(command, WINDOWS, known).obstacles] == ["msvc-data-cc-cast"]
    assert repinned(command, WINDOWS, known) == instead


@pytest.mark.parametrize(
    ("command", "helps"),
    [
        ("apt install g++-11", False),
        ("apt install g++-10", True),
        ('pip install cupy-cuda12x "numpy<2"', True),
    ],
)
def test_what_is_there_is_no_remedy(command, helps):
    has = Setup("linux", "1.3.11.0", "3.10", "1.26.4", "g++ 11.4.0")
    assert outcome_of(command, has, solver_for(load_rulebook()).known).helps is helps
