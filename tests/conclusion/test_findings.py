from pathlib import Path

from jtriage import analyze
from jtriage.render import render
from jtriage.render.wording import outline
from tests.own_rules import FAILURE, banner, bent, scan_with

AFFECTS = "affects = '>=1.3.8.1,<1.3.9.10'"
EXAMPLE = (Path(__file__).parents[2] / "examples" / "linear-shape.log").read_text("utf-8")


def test_a_shape_loses_jittors_trailing_comma():
    assert "its input `[32,256]` has 256" in analyze(EXAMPLE).headline.explanation


def test_a_contradicted_finding_gives_no_advice():
    finding = analyze(EXAMPLE.replace("32,256", "32,128")).headline
    assert (finding.rerun.verdict, finding.remedies) == ("contradicted", ())
    assert finding.explanation.startswith("A rerun does not agree")


def test_one_mistake_made_in_two_ways_gets_both_fixes_under_one_cause():
    other = EXAMPLE.replace("32,256", "32,300")
    report = analyze(EXAMPLE + other + EXAMPLE, lang="en")
    (finding,) = report.findings
    assert (finding.runs, finding.count) == ((0, 1, 2), 3)
    assert finding.remedies == analyze(EXAMPLE, lang="en").headline.remedies
    assert [(each.run, each.remedies) for each in finding.others] == [
        (1, analyze(other, lang="en").headline.remedies)
    ]
    assert [each.count for each in outline(report).in_full] == [2, 1]
    for output_format in ("text", "markdown"):
        assert all(size in render(report, output_format) for size in ("features=256", "features=300"))


def test_the_same_mistake_run_twice_is_one():
    finding = analyze(EXAMPLE + EXAMPLE).headline
    assert (finding.count, finding.others) == (2, ())


def test_a_bug_met_outside_its_releases_is_only_likely_and_says_so():
    inside, outside = (
        scan_with(banner(release) + FAILURE, bent=bent(top=AFFECTS)).headline
        for release in ("1.3.8.5", "1.3.10.0")
    )
    assert (inside.confidence, inside.explanation) == ("certain", "Because.")
    assert outside.confidence == "likely"
    assert "only in other releases of Jittor (from 1.3.8.1, before 1.3.9.10)" in outside.explanation


def test_a_command_that_links_jittor_is_not_blamed_on_missing_flags():
    failed = (
        "RuntimeError: [f 0314 09:26:53.589793 12 log.cc:608] Check failed ret(2) == 0(0) Run cmd failed: "
        r'"C:\cuda\bin\nvcc.exe" "C:\cache\jit\random_op.cc" -shared -lcudart {} -x cu -o "C:\cache\a.dll"'
    )
    start = banner("1.3.6.4", 75, windows=True)
    assert analyze(start + failed.format("")).headline.cause == "windows-nvcc-link-flags"
    assert analyze(start + failed.format("-ljittor_core -arch=compute_75")).status != "diagnosed"


def test_a_large_error_in_jittors_own_test_is_not_the_users_mistake():
    finding = analyze(
        "FAIL: test_conv3d (__main__.TestCudnnConvOp)\nAssertionError:\n"
        "Not equal to tolerance rtol=1e-05, atol=0.001\nMismatched elements: 516 / 540 (95.6%)\n"
        "Max absolute difference: 13.0\nMax relative difference: 0.036\n"
    ).headline
    assert (finding.cause, finding.fault) == ("numerical-mismatch", "jittor")
    assert ["jtriage rerun" in remedy.text for remedy in finding.remedies] == [True]
