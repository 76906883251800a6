import pytest

from jtriage.model.observed import Environment
from jtriage.rules import load_rulebook
from jtriage.rules.facts import facts_of
from tests.own_rules import FAILURE, HEAD, banner, bent, causes, scan_with


def test_a_match_shows_its_line():
    (finding,) = scan_with(FAILURE, bent=bent()).findings
    assert (finding.confidence, finding.evidence[0]) == ("certain", (4, "ValueError: widget 7 is bent"))


@pytest.mark.parametrize(
    ("key", "start", "expected"),
    [
        ("when", banner(arch=61), "certain"),
        ("when", "", "certain"),
        ("when", banner(arch=86), None),
        ("needs", banner(arch=61), "certain"),
        ("needs", "", "likely"),
        ("needs", banner(arch=86), None),
        ("given", banner(arch=61), "certain"),
        ("given", "", None),
    ],
)
def test_conditions_are_true_false_or_unknown(key, start, expected):
    report = scan_with(start + FAILURE, bent=bent(match=f"{key} = {{ arch = '<70' }}"))
    assert causes(report) == ([("bent", expected)] if expected else [])


def test_the_missing_fact_becomes_the_question():
    rule = bent(match="needs = { arch = '<70' }")
    assert [ask.id for ask in scan_with(FAILURE, bent=rule).ask] == ["gpu-arch"]
    assert scan_with(banner() + FAILURE, bent=rule).ask == ()


@pytest.mark.parametrize(
    ("key", "code", "fires"),
    [("with", "step", True), ("with", "stop", False), ("without", "step", False), ("without", "stop", True)],
)
def test_companions(key, code, fires):
    rule = bent(match=f"{key} = [{{ event = 'frame', code = '{code}' }}]")
    assert bool(scan_with(FAILURE, bent=rule).findings) is fires


def test_a_rule_can_know_a_bare_line():
    rule = HEAD + "[[match]]\nconfidence = 'likely'\nevent = 'line'\ntext = 'widget is bent'"
    report = scan_with("the   widget is bent", bent=rule)
    assert (report.status, [failure.line for failure in report.failures]) == ("diagnosed", [1])


def test_the_environment_alone_gives_only_a_possible_warning():
    rule = HEAD + "[[match]]\nconfidence = 'certain'\nevent = 'environment'\ngiven = { arch = '<70' }"
    report = scan_with(banner() + "step 1 loss 0.25\nstep 2 loss 0.12\n", old=rule)
    assert (report.status, causes(report), report.headline.severity) == (
        "healthy",
        [("old", "possible")],
        "warning",
    )


def test_a_runaway_pattern_is_named_and_the_other_rules_still_answer():
    slow = HEAD + "[[match]]\nconfidence = 'certain'\nevent = 'line'\ntext = '(a|aa)+$'"
    report = scan_with(FAILURE + "a" * 200 + "!\n", slow=slow, bent=bent())
    assert causes(report) == [("bent", "certain")]
    assert [notice.id for notice in report.notices] == ["rule-timed-out"]
    assert "slow" in report.notices[0].text


@pytest.mark.parametrize(
    ("environment", "fact", "expected"),
    [
        ({"nvcc": "11.2.152", "compiler": "g++ 11.2.0"}, "compiler_supported", False),
        ({"nvcc": "11.2.152", "compiler": "g++ 10.4.0"}, "compiler_supported", True),
        ({"nvcc": "11.2.152", "compiler": "g++ 11.2.0", "cuda_enabled": False}, "compiler_supported", None),
        ({"nvcc": "13.0.88", "archs": (61,)}, "arch_supported", False),
        ({"nvcc": "10.1.243", "archs": (86,), "jittor": "1.2.3.79"}, "arch_supported", False),
        ({"nvcc": "10.1.243", "archs": (86,), "jittor": "1.3.8.5"}, "arch_supported", True),
        ({"nvcc": "10.1.243", "archs": (86,)}, "arch_supported", None),
        ({"nvcc": "12.1.66", "driver_cuda": "11.4"}, "driver_supported", False),
        ({"nvcc": "11.8.89", "driver_cuda": "11.4"}, "driver_supported", None),
        ({"numpy": "2.2.6"}, "numpy_supported", False),
        ({"numpy": "2.2.6", "jittor": "1.4.0"}, "numpy_supported", None),
        ({"python": "3.11.3", "jittor": "1.3.5.37"}, "python_supported", False),
    ],
)
def test_fact_tables(environment, fact, expected):
    facts = facts_of(Environment(**{"cuda_enabled": True} | environment), load_rulebook().tables)
    assert facts.values.get(fact) is expected
