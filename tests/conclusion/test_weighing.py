import pytest

from jtriage import pipeline
from jtriage.model.report import Neighbour
from jtriage.store.labels import Label
from tests.own_rules import FAILURE, HEAD, banner, bent, causes, scan_with

OTHER_FAILURE = (
    'Traceback (most recent call last):\n  File "a.py", line 9, in <module>\n    go()\nKeyError: lost\n'
)


def lost(confidence, top=""):
    return f"{HEAD}{top}\n[[match]]\nconfidence = '{confidence}'\nevent = 'traceback'\nexception = 'KeyError'"


def test_the_specific_cause_overrides_the_general():
    report = scan_with(FAILURE, general=bent(), specific=bent("likely", top="overrides = ['general']"))
    assert causes(report) == [("specific", "likely")]


def test_a_possible_cause_overrides_no_confident_one():
    report = scan_with(FAILURE, general=bent(), specific=bent("possible", top="overrides = ['general']"))
    assert causes(report) == [("general", "certain")]


def test_of_two_rules_that_override_each_other_the_surer_stays():
    report = scan_with(FAILURE, a=bent("likely", top="overrides = ['b']"), b=bent(top="overrides = ['a']"))
    assert causes(report) == [("b", "certain")]


@pytest.mark.parametrize(("ordinary", "winner"), [("likely", "ordinary"), ("possible", "spare")])
def test_a_fallback_yields_to_an_equally_confident_match(ordinary, winner):
    report = scan_with(FAILURE, spare=bent("likely", match="fallback = true"), ordinary=bent(ordinary))
    assert causes(report) == [(winner, "likely")]


@pytest.mark.parametrize(
    ("first", "order"),
    [
        (lost("likely"), ["lost", "bent"]),
        (lost("possible"), ["bent", "lost"]),
        (lost("certain", "severity = 'warning'"), ["bent", "lost"]),
    ],
)
def test_errors_then_confidence_then_first_occurrence(first, order):
    report = scan_with(OTHER_FAILURE + "step 2\n" + FAILURE, lost=first, bent=bent())
    assert [finding.cause for finding in report.findings] == order


def test_one_finding_across_runs_takes_its_best_occurrence():
    plain_banner = banner().rpartition("[i ")[0]
    (finding,) = scan_with(
        plain_banner + FAILURE + banner() + FAILURE, bent=bent(match="needs = { arch = '<70' }")
    ).findings
    assert (finding.confidence, finding.run, finding.runs, finding.count) == ("certain", 1, (0, 1), 2)


@pytest.mark.parametrize(
    ("cause", "expected"), [("other", ("other", "likely", "label")), ("bent", ("bent", "certain", "rule"))]
)
def test_a_label_outranks_a_rule_that_disagrees(monkeypatch, cause, expected):
    monkeypatch.setattr(
        pipeline, "labels_for", lambda prints: ([Label(next(prints), cause, log=FAILURE)], ())
    )
    (finding,) = scan_with(FAILURE, bent=bent()).findings
    assert (finding.cause, finding.confidence, finding.basis) == expected


@pytest.mark.parametrize(
    ("neighbours", "expected"),
    [
        ([("lost", 1.0)], [("lost", "possible")]),
        ([("lost", 0.1)], []),
        ([("lost", 1.0), ("other", 1.0)], []),
        ([(None, 1.0)], []),
    ],
)
def test_only_close_agreeing_reports_lend_their_cause(monkeypatch, neighbours, expected):
    similar = tuple(Neighbour("r", None, cause, score, "why") for cause, score in neighbours)
    monkeypatch.setattr(pipeline.similar, "find_similar", lambda *_, **__: (similar, ()))
    report = scan_with(FAILURE, lost=lost("certain"))
    assert (causes(report), report.status, len(report.ask)) == (expected, "unexplained", 1)


def test_the_question_is_not_for_what_the_paste_shows():
    assert scan_with(FAILURE).ask[0].id == "whole-log"
    assert scan_with(banner() + FAILURE).ask[0].id == "failing-code"


def test_a_red_herring_is_listed_unless_it_is_evidence():
    herring = "why = { en = 'Noise.', zh = '无关。' }\n[[match]]\nevent = 'line'\ntext = 'step|bent'"
    report = scan_with(FAILURE, bent=bent(), herrings={"noise": herring})
    assert [(ignore.id, ignore.line) for ignore in report.ignore] == [("noise", 3)]


@pytest.mark.parametrize(
    ("file", "code", "confidence"),
    [
        ("/venv/lib/python3.11/site-packages/jittor/nn.py", "raise KeyError(key)", "certain"),
        ("/venv/lib/python3.11/site-packages/torch/hub.py", "raise KeyError(key)", "likely"),
        ("train.py", "raise KeyError(key)", "likely"),
        ("train.py", "go()", "certain"),
    ],
)
def test_an_error_that_other_code_raised_is_never_certain(file, code, confidence):
    log = OTHER_FAILURE.replace("a.py", file).replace("go()", code)
    assert causes(scan_with(log, lost=lost("certain"))) == [("lost", confidence)]


@pytest.mark.parametrize(("shown", "lines"), [("true", [5, 1]), ("false", [5])])
def test_a_companion_can_be_kept_out_of_the_evidence(shown, lines):
    rule = f"{lost('likely')}\nwith = [{{ event = 'line', text = 'epoch', shown = {shown} }}]"
    report = scan_with(f"epoch 1 loss 0.25\n{OTHER_FAILURE}", lost=rule)
    assert [each.line for each in report.findings[0].evidence] == lines
