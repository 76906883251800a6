"""Every log in tests/logs gets the answer that its label asks for, clean and damaged."""

import pytest

from jtriage import analyze
from jtriage.evaluation.cases import read_sets
from jtriage.evaluation.damage import DAMAGE
from tests.samples import LOGS

CASES = read_sets([LOGS])
#: What the other sets hold has been through a wrapper or a person already.
AS_PRINTED = read_sets(LOGS / f"{name}.jsonl" for name in ("runs", "gpu", "sites", "porting"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_the_answer_is_right(case):
    report = analyze(case.log)
    assert case.expect.unmet(report) == []
    for remedy in (remedy for finding in report.findings for remedy in finding.remedies):
        assert (remedy.basis == "verified") == bool(remedy.trial)
    if case.causes:
        assert report.headline.basis == "rule"


def test_nearly_every_answer_is_confident_and_shows_the_deciding_line():
    answered = [(case, analyze(case.log)) for case in CASES if case.causes]
    assert len([case.id for case, report in answered if not report.headline.confident]) <= 2
    other_line = {case.id for case, report in answered if case.expect.line and not case.shows_line(report)}
    # These quote another line of the same backtrace or comparison.
    assert other_line <= {
        "gpu-code-host-reads-device",
        "gpu-precision-fp16-conv2d",
        "gpu-precision-tf32-selftest",
    }


@pytest.mark.parametrize("kind", DAMAGE)
def test_no_answer_is_lost_to_damage(kind):
    assert [case.id for case in AS_PRINTED if case.expect.unmet(analyze(DAMAGE[kind](case.text)))] == []
