import json
import random

import pytest

from jtriage import analyze, paths, pipeline
from jtriage.evaluation.cases import cases_of, read_sets
from jtriage.intake.redaction import redact
from jtriage.kb import decisions
from jtriage.kb.cases import cases
from jtriage.kb.exchange import export
from jtriage.kb.ids import bundled_by_id
from jtriage.kb.labels import label, labelled_cases, propose, remove_label
from jtriage.kb.reports import get_report
from jtriage.kb.shares import create_share, delete_share, open_share
from jtriage.rules import load_rulebook
from tests.kb.samples import add_rule, failure, stored_bytes, thread
from tests.samples import LOGS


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


def test_a_correction_holds_on_its_log_and_leaves_other_answers(log):
    own = failure("gadget broke")
    log.write_text(own)
    label(log, "widget-broke")
    for same in (own, f"Help!\n\n```\n{own}```", redact(own), own.partition("\n")[2]):
        assert confident(same) == [("widget-broke", "label")]
    for other in (
        own.replace("line 3", "line 4"),
        own.replace("main()", "fit()"),
        failure("gadget broke", "1.3.9.1"),
    ):
        assert confident(other) == [("gadget-broke", "rule")]


def test_a_label_holds_where_a_mask_changes_the_message(log):
    own = failure("gadget broke for ann@mail.example.org")
    log.write_text(own)
    label(log, "widget-broke")
    assert confident(redact(own)) == [("widget-broke", "label")]
    remove_label(log)
    label(open_share(create_share(own).id).case, "widget-broke")
    assert confident(own) == [("widget-broke", "label")]


def test_a_label_on_a_cut_log_stays_there(log):
    cut = "[f 0117 03:55:26.195831 60 executor.cc:682] Execute fused operator({}) failed.\n"
    log.write_text(cut.format("0/301"))
    label(log, "gadget-broke")
    assert confident(log) == [("gadget-broke", "label")]
    assert analyze(cut.format("12/55")).status == "incomplete"


def test_a_label_on_a_crash_with_no_place_stays_there(log):
    log.write_text("Caught segfault at address 0x65, flush log...")
    label(log, "gadget-broke")
    assert confident(log) == [("gadget-broke", "label")]
    assert confident("Caught segfault at address 0x18, flush log...") == []


def test_labels_that_disagree_do_not_spread():
    label(thread(("ann", failure("cog 1 slipped"))), "gadget-broke")
    label(thread(("bo", failure("cog 2 slipped"))), "widget-broke")
    answers = [confident(failure(f"cog {number} slipped")) for number in (1, 2, 3)]
    assert answers == [[("gadget-broke", "label")], [("widget-broke", "label")], []]


def test_confirming_a_rule_does_not_reach_a_log_that_the_rule_passed_over():
    rule = paths.user_rules() / "gadget-broke.toml"
    rule.write_text(rule.read_text("utf-8").replace("gadget broke", "gadget 1 broke"), "utf-8")
    decisions.confirm(thread(("ann", failure("gadget 1 broke"))), "gadget-broke")
    assert confident(failure("gadget 2 broke")) == []


def test_the_logs_that_would_change_are_shown_before_saving(kb, kb_json, log):
    alike = thread(("ann", failure("cog 9 slipped")))
    thread(("bo", failure("belt slipped")))
    [tried] = kb_json("label", log, "gadget-broke", "--dry-run")
    assert tried["changes"] == [{"id": alike, "before": [], "after": ["gadget-broke"]}]
    assert kb_json("labels") == []
    text = kb("label", log, "gadget-broke").stdout
    assert text.index(f"{alike}  no confident answer -> gadget-broke") < text.index("Labelled")


def test_a_label_outlives_its_share_and_can_be_listed_and_removed(kb, kb_json):
    own = failure("gadget broke")
    share = create_share(own)
    name = label(open_share(share.id).case, "widget-broke")
    assert "ValueError: gadget broke" in kb("labels").stdout
    delete_share(share.id, share.delete_key)
    assert confident(own) == [("widget-broke", "label")]
    assert [(one["id"], one["line"]) for one in kb_json("labels")] == [(name, "")]
    assert "标注仍然有效" in kb("labels", "--lang", "zh").stdout
    kb("label", name, "--remove")
    assert confident(own) == [("gadget-broke", "rule")]


def test_each_failure_of_a_case_keeps_its_own_decision(kb_json):
    add_rule("belt")
    text = failure("gadget broke") + failure("widget broke")
    case = thread(("ann", text))
    decisions.correct(case, "gadget-broke", "belt-broke")
    decisions.confirm(case, "widget-broke")
    decisions.confirm(case, "widget-broke")
    assert confident(text) == [("belt-broke", "label"), ("widget-broke", "rule")]
    assert [one["id"] for one in kb_json("labels")] == [f"{case}+2", case]
    assert remove_label(case) == 1
    assert [answer.cause for answer in cases()[0].diagnosis.answers] == ["gadget-broke", "widget-broke"]


@pytest.mark.parametrize("number", [1, 2])
def test_an_exported_label_means_the_same_once_imported(kb, log, tmp_path, number):
    log.write_text(failure("gadget broke"))
    label(log, "widget-broke")
    header, line = export()
    if number == 1:
        del line["failures"]
    (file := tmp_path / "export.jsonl").write_text(
        f"{json.dumps(header | {'format': number})}\n{json.dumps(line)}"
    )
    remove_label(log)
    kb("import", file)
    assert confident(log) == [("widget-broke", "label")]
    assert confident(log.read_text().replace("line 3", "line 4")) == [("gadget-broke", "rule")]


def test_a_stored_occurrence_never_changes(log):
    assert [one.occurrence for one in propose(log, "gadget-broke").bindings] == ["317b3e99e450 5711241f561e"]


def test_no_right_label_makes_another_real_log_wrong(log):
    known = [*read_sets([LOGS]), *cases_of(bundled_by_id().values())]
    seen = {case: pipeline.observe(case.log) for case in known}
    keys = {case: {one.fingerprint for run in seen[case].runs for one in run.failures} for case in known}

    def is_right(case, labels):
        return not case.expect.unmet(pipeline.diagnose(seen[case], pipeline.Options("en", labels=labels)))

    tried, spoilt = 0, []
    for case in known:
        # A label can reach only the logs that share a fingerprint with its own.
        alike = [other for other in known if keys[case] & keys[other] and other.causes != case.causes]
        if alike and case.causes and load_rulebook().resolve(case.causes[0]):
            log.write_text(case.text, "utf-8")
            bindings = propose(log, case.causes[0]).bindings
            for other in random.Random(case.id).sample(alike, min(len(alike), 4)):
                if not is_right(other, bindings) and is_right(other, []):
                    spoilt.append((case.id, other.id))
                tried += 1
    assert (spoilt, tried >= 10) == ([], True)
