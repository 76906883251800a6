import json
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from jtriage import analyze
from jtriage.model.language import Text
from jtriage.model.text import columns
from jtriage.render import render, wording
from jtriage.render.wrapping import row, wrap
from tests.own_rules import FAILURE, banner, bent, scan_with

EXAMPLE = Path(__file__).parents[2] / "examples" / "linear-shape.log"
REMEDY = "[[remedy]]\ntext = { en = 'Unbend it.', zh = '掰直。' }\ncommand = 'unbend {n}'\nkind = 'fix'\nbasis = 'untested'"


def test_text_leads_with_the_cause_and_the_fix():
    report = replace(scan_with(banner() + FAILURE, bent=bent(rest=REMEDY)), similar=())
    assert render(report, "text", width=70).split("\n") == [
        "The cause is known.",
        "",
        "Jittor 1.3.8.5, Linux, Python 3.9.1, nvcc 11.2.67, sm_61",
        "A title",
        "A problem with your environment (certain)                         bent",
        "  Because.",
        "   8 | ValueError: widget 7 is bent",
        "",
        "  Fix      Unbend it. (untested)",
        "           unbend 7",
    ]


def test_an_unexplained_failure_shows_its_line_and_one_question():
    text = render(scan_with(FAILURE), "text")
    assert "4 | ValueError: widget 7 is bent" in text
    assert text.count("\n  Next step: ") == 1


@pytest.mark.parametrize("output_format", ["text", "markdown", "json"])
def test_no_control_code_of_a_log_is_written(output_format):
    report = scan_with(FAILURE.replace("bent", "bent \x9b2J\x08\x07\x1b]0;x"), bent=bent())
    assert all(char.isprintable() or char == "\n" for char in render(report, output_format))


def test_json_is_one_line_of_the_reports_dict():
    report = scan_with(FAILURE, lang="zh", bent=bent())
    assert [json.loads(line) for line in render(report, "json").splitlines()] == [report.to_dict()]


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_real_answer_fits_a_screen(real_logs, lang):
    for name, log in real_logs.items():
        lines = render(analyze(log, lang=lang), "text").split("\n")
        assert sum(max(1, -(-columns(line) // 80)) for line in lines) <= 40, name


def test_chinese_labels_take_a_chinese_colon():
    report = scan_with(FAILURE, lang="zh", bent=bent(top="severity = 'warning'"))
    assert wording.title(report.headline, "zh") == "警告：标题"


def neighbours(*urls):
    like = analyze(EXAMPLE).similar[0]
    return tuple(
        like._replace(id=f"r{n}", summary=f"Report {n}.", url=url, cause="bent", worked="Pray")
        for n, url in enumerate(urls)
    )


def test_the_similar_report_beside_an_answer_is_one_with_a_link():
    report = replace(scan_with(FAILURE, bent=bent()), similar=neighbours(None, "https://example.org/1"))
    text = render(report, "text")
    assert "Similar  Report 1. " in text
    assert "https://example.org/1" in text


def test_a_cut_log_gets_no_list_of_guesses():
    report = scan_with(FAILURE.rpartition("ValueError")[0])
    text = render(replace(report, similar=neighbours(None, None, None)), "text")
    assert report.status == "incomplete"
    assert "Last line seen: " in text
    assert ("Report 0" in text, "Report 1" in text, "Pray" in text) == (True, False, False)


def test_a_quoted_word_is_split_only_if_no_line_holds_it():
    assert wrap("a " + "b" * 9, 10, split_words=True) == ["a", "b" * 9]
    assert wrap("b" * 12, 10, split_words=True) == ["b" * 10, "bb"]


def test_a_similar_report_is_named_by_its_summary_and_never_by_its_id():
    report = replace(scan_with(FAILURE, bent=bent()), similar=neighbours("https://example.org/1", None))
    markdown = render(report, "markdown")
    assert "- [Report 0.](https://example.org/1) " in markdown
    assert "- Report 1. " in markdown
    assert not re.search(r"\br[01]\b", markdown + render(report, "text"))


def test_a_summary_that_begins_with_a_name_keeps_its_spelling():
    similar = neighbours(None)[0]._replace(summary="nvcc was too old")
    report = replace(scan_with(FAILURE, bent=bent()), similar=(similar,))
    assert all("nvcc was too old. " in render(report, form) for form in ("text", "markdown"))


def test_a_short_chinese_aside_is_not_broken():
    assert wrap("保持为零。（未验证）", 16) == ["保持为零。", "（未验证）"]


def test_no_space_follows_a_full_width_colon():
    report = analyze(EXAMPLE, lang="zh")
    assert "**解决办法**：" in render(report, "markdown")
    assert "： " not in render(report, "markdown") + render(report, "text")


@pytest.mark.parametrize("cause", wording.OUT_OF_MEMORY)
def test_running_out_of_memory_is_not_called_a_mistake(real_logs, cause):
    findings = (finding for log in real_logs.values() for finding in analyze(log).findings)
    finding = next(each for each in findings if each.cause == cause)
    assert finding.fault == "code"
    assert wording.blame(finding, "zh").startswith("资源不足")


def test_a_long_label_runs_on_into_a_line_that_still_fits():
    lines = [margin + line for margin, line in row("Will not help", "one two three four five", 30)]
    assert lines == ["  Will not help: one two three", "           four five"]


def test_a_short_code_span_is_not_broken_across_lines():
    assert wrap("Use `f(a, b)` or `g(c, d)`.", 11) == ["Use", "`f(a, b)`", "or", "`g(c, d)`."]
    command = "`python -m pip install --force-reinstall --no-deps jittor`"
    assert wrap(f"Reinstall it with {command}.", 70) == ["Reinstall it with", f"{command}."]
    assert wrap(command, 30) == ["`python -m pip install", "--force-reinstall --no-deps", "jittor`"]


def test_a_value_cannot_end_the_code_span_that_it_fills():
    text = Text("Use `{name}`. {why}", "")
    assert text.say("en", name="a` <b>", why="See `c`.") == "Use `a' <b>`. See `c`."
