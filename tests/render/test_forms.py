import json
from dataclasses import replace

import pytest

from jtriage import analyze
from jtriage.render import render
from jtriage.render.wrapping import columns
from tests.own_rules import FAILURE, banner, bent, scan_with

REMEDY = "[[remedy]]\ntext = { en = 'Unbend it.', zh = '掰直。' }\ncommand = 'unbend {n}'\nkind = 'fix'\nbasis = 'untested'"


def test_text_leads_with_the_cause_and_the_fix():
    report = replace(scan_with(banner() + FAILURE, bent=bent(rest=REMEDY)), similar=())
    assert render(report, "text", width=70).split("\n") == [
        "The cause is known.",
        "",
        "Jittor 1.3.8.5, Linux, Python 3.9.1, nvcc 11.2.67, sm_61",
        "A title",
        "A problem with the set-up (certain)                               bent",
        "  Because.",
        "   8 | ValueError: widget 7 is bent",
        "",
        "  Fix      Unbend it. (untested)",
        "           unbend 7",
    ]


def test_an_unexplained_failure_shows_its_line_and_one_question():
    text = render(scan_with(FAILURE), "text")
    assert "4 | ValueError: widget 7 is bent" in text
    assert text.count("\n  Need ") == 1


@pytest.mark.parametrize("output_format", ["text", "markdown", "json"])
def test_no_control_code_of_a_log_is_written(output_format):
    report = scan_with(FAILURE.replace("bent", "bent \x9b2J\x08\x07\x1b]0;x"), bent=bent())
    assert all(char.isprintable() or char == "\n" for char in render(report, output_format))


def test_json_is_one_line_of_the_reports_dict():
    report = scan_with(FAILURE, lang="zh", bent=bent())
    assert [json.loads(line) for line in render(report, "json").splitlines()] == [report.to_dict()]


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_shared_answer_fits_a_screen(shared_logs, lang):
    for name, log in shared_logs.items():
        lines = render(analyze(log, lang=lang), "text").split("\n")
        assert sum(max(1, -(-columns(line) // 80)) for line in lines) <= 40, name
