import pytest

from jtriage import analyze
from jtriage.kb.ids import bundled_by_id
from jtriage.kb.labels import label, labelled_cases
from jtriage.kb.reports import get_report
from tests.kb.samples import failure, stored_bytes, thread


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "run.log").write_text(failure("cog 3 slipped"))
    return path


def confident(text):
    return [(finding.cause, finding.basis) for finding in analyze(text).findings if finding.confident]


def test_a_label_counts_from_the_next_scan_until_it_is_removed(kb, log):
    alike = failure("cog 7 slipped").replace("zhangsan", "lisi")
    assert "cog 3 slipped" in kb("label", log, "gadget-broke").stdout
    assert confident(alike) == [("gadget-broke", "label")]
    assert b"zhangsan" not in stored_bytes()
    kb("label", log, "--remove")
    assert confident(alike) == []
    assert "has no label" in kb("label", log, "--remove", status=2).stderr


def test_a_label_outranks_a_rule_and_the_later_label_an_earlier():
    first, second = (thread((name, failure("gadget broke"))) for name in ("ann", "bo"))
    label(first, "gadget-broke")
    label(second, "widget-broke")
    assert confident(failure("gadget broke")) == [("widget-broke", "label")]


def test_a_labelled_log_is_an_eval_case_and_a_report(kb_json, log):
    [done] = kb_json("label", log, "gadget-broke", "--note", "A worn cog")
    label(thread(("ann", "It is slow. What can I do?")), "widget-broke")
    [case] = labelled_cases()
    assert (case.id, case.cause) == (done["id"], "gadget-broke")
    assert confident(case.log) == [("gadget-broke", "label")]
    assert kb_json("search", "worn", "cog")[0]["id"] == done["id"]
    assert kb_json("label", done["id"], "--remove") == [{"removed": 1}]


def test_a_bundled_report_can_be_labelled():
    report = next(one for one in bundled_by_id().values() if one.log and analyze(one.log).failures)
    label(report.id, "gadget-broke")
    assert get_report(report.id).report.cause == "gadget-broke"
    assert ("gadget-broke", "label") in confident(report.log)


def test_one_of_several_failures_can_be_picked(kb, log):
    log.write_text(failure("gadget broke") + failure("cog slipped"))
    assert "5, 10" in kb("label", log, "widget-broke", "--line", 2, status=2).stderr
    kb("label", log, "widget-broke", "--line", 10)
    assert confident(log) == [("gadget-broke", "rule"), ("widget-broke", "label")]


def test_mistakes_are_named_and_store_nothing(kb, log):
    assert "did you mean gadget-broke?" in kb("label", log, "gadget-brok", status=2).stderr
    assert "no report has the id" in kb("label", "nothing-1", "gadget-broke", status=2).stderr
    assert "missing.log" in kb("label", log.with_name("missing.log"), "gadget-broke", status=2).stderr
    kb("label", log, status=2)
    log.write_text("All is well.")
    assert "no failure" in kb("label", log, "gadget-broke", status=2).stderr
    assert labelled_cases() == []


def test_an_error_is_in_the_chosen_language(kb):
    result = kb("label", "nosuch", "disk-full", "--lang", "zh", status=2)
    assert "没有 id 为 'nosuch' 的报告" in result.stderr
