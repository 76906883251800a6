import pytest

from jtriage.authoring.checking import check_rules, rule_files
from jtriage.diagnosis import load_rulebook


@pytest.mark.parametrize("cause", sorted({path.stem for path in rule_files()}))
def test_examples_fire_and_near_misses_do_not(cause):
    checked = check_rules([cause])
    assert checked.problems == []
    assert checked.examples >= 2


def test_every_listed_cause_has_a_rule_with_its_fault(shared):
    rows = [line.split("\t") for line in (shared / "causes.tsv").read_text("utf-8").splitlines()[1:]]
    rules = load_rulebook().rules
    assert {cause: rules[cause].fault for cause, _, _ in rows} == {cause: fault for cause, fault, _ in rows}


def test_every_rule_has_a_remedy_and_speaks_chinese():
    for rule in load_rulebook().rules.values():
        assert rule.remedies, rule.id
        assert not any(text.zh.isascii() for text in (rule.title, rule.explanation)), rule.id
