"""Whole logs of real Jittor, made to fail on purpose. docs/accuracy.md says how."""

import json
from pathlib import Path

import pytest

from jtriage.pipeline import analyze

INDUCED = Path(__file__).parents[1] / "fixtures" / "induced.jsonl"
CASES = [json.loads(line) for line in INDUCED.read_bytes().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_rule_names_the_induced_cause_with_confidence(case):
    headline = analyze(case["log"]).findings[0]
    assert (headline.cause, headline.basis) == (case["cause"], "rule")
    assert headline.confidence in ("certain", "likely")
