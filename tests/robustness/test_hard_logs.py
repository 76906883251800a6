"""The hard logs of `python -m benchmarks hard`, smaller and untimed."""

import json

import pytest
from click.testing import CliRunner

from benchmarks.hard import outcome
from benchmarks.hard_logs import BANNER, HARD_LOGS, TRACEBACK
from jtriage import analyze, pipeline, render
from jtriage.cli import main
from jtriage.intake import limits
from jtriage.parsing import limits as parsing_limits
from tests.intake.samples import EXAMPLES


@pytest.mark.parametrize("name", HARD_LOGS)
def test_a_hard_log_gets_a_report_or_a_one_line_refusal(name, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2 * limits.MB)
    case = HARD_LOGS[name]
    result = CliRunner().invoke(main, ["scan", "--format", "json", "-"], input=b"".join(case.make(0.06)))
    assert outcome(result.exit_code, result.stdout, result.stderr) == case.outcome


def test_a_failure_among_a_thousand_healthy_runs_is_found():
    healthy = (BANNER.format(word="user") + "epoch 1 loss 0.5\n") * 600
    report = analyze(healthy + EXAMPLES["linear-shape"] + healthy)
    assert report.headline.cause == "matmul-shape-mismatch"
    assert [notice.id for notice in report.notices] == ["lines-skipped"]


def test_past_the_most_runs_the_report_says_where_reading_stopped():
    report = analyze("$ python a.py\nValueError: bent\n" * (parsing_limits.MAX_RUNS + 5), lang="en")
    assert len(report.runs) == parsing_limits.MAX_RUNS
    (notice,) = report.notices
    assert notice.text.endswith(f"at line {2 * parsing_limits.MAX_RUNS + 1}.")


def test_past_the_most_lines_the_report_says_where_reading_stopped(monkeypatch):
    monkeypatch.setattr("jtriage.parsing.MAX_LINES", 4)
    report = analyze(f"{TRACEBACK}ValueError: bent\nKeyError: 'late'\n", lang="en")
    assert [failure.line for failure in report.failures] == [4]
    assert report.notices[0].text.endswith("at line 5.")


def test_runs_share_one_allowance_of_errors(monkeypatch):
    monkeypatch.setattr("jtriage.parsing.MAX_PROBLEMS_IN_ALL", 6)
    report = analyze((BANNER.format(word="user") + f"{TRACEBACK}ValueError: bent\n" * 5) * 3)
    assert [run.failures[0].count for run in report.runs] == [3, 3, 3]  # two each, and the last
    assert [notice.id for notice in report.notices] == ["too-many-errors"]


@pytest.mark.parametrize(("module", "name"), [(pipeline, "diagnose"), (render, "render")])
def test_a_fault_of_our_own_costs_one_line_and_one_log(module, name, tmp_path, monkeypatch):
    for log in ("a.log", "b.log"):
        (tmp_path / log).write_text(EXAMPLES["linear-shape"], "utf-8")
    working = getattr(module, name)

    def fails_once(*_, **__):
        monkeypatch.setattr(module, name, working)
        raise KeyError("two\nlines")

    monkeypatch.setattr(module, name, fails_once)
    result = CliRunner().invoke(
        main, ["scan", "--format", "json", str(tmp_path / "a.log"), str(tmp_path / "b.log")]
    )
    assert result.exit_code == 2
    assert json.loads(result.stdout)["source"].endswith("b.log")
    (line,) = result.stderr.splitlines()
    assert "a.log: a fault in jtriage" in line
