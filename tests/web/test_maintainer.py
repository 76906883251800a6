import json
import re

from jtriage import analyze
from jtriage.kb import decisions, stats
from jtriage.kb.file_import import import_files
from jtriage.kb.queue import queue
from jtriage_web.upkeep import upkeep_of
from tests.kb.samples import add_rule, failure, thread
from tests.web.fixtures import field, submit


def test_a_label_changes_the_next_scan_and_reaches_the_index(maintainer):
    add_rule("gear")
    log = failure("widget 7 is bent")
    case = thread(("a", log))
    assert field(maintainer.get("/maintainer"), "case") == case
    submit(maintainer, "/maintainer/correct", case=case, right_cause="gear-broke")
    upkeep_of(maintainer.application).wait()
    report = analyze(log)
    assert (report.headline.cause, report.headline.basis, report.similar[0].id) == (
        "gear-broke",
        "label",
        case,
    )


def test_disputes_are_confirmed_corrected_and_withdrawn(maintainer):
    add_rule("gear")
    add_rule("belt")
    cases = [thread((author, failure("gear broke"))) for author in "abc"]
    for case in cases:
        decisions.dispute(case, "gear-broke", note="<still broken>")
    assert maintainer.get("/maintainer").text.count("&lt;still broken&gt;") == 3
    for case, action in zip(cases, ("confirm", "correct", "withdraw"), strict=True):
        submit(maintainer, f"/maintainer/{action}", case=case, cause="gear-broke", right_cause="belt-broke")
    assert [decisions.decisions(case)[0].action for case in cases] == ["confirm", "correct", "withdraw"]
    assert queue().disputed == []


def test_a_mistyped_cause_or_no_ticked_case_changes_nothing(maintainer):
    add_rule("gear")
    case = thread(("a", failure("widget 7 is bent")))
    refused = submit(maintainer, "/maintainer/correct", case=case, right_cause="gear-brok")
    assert (field(refused, "chosen"), field(refused, "right_cause")) == ("gear-broke", "gear-brok")
    assert submit(maintainer, "/maintainer/correct", right_cause="gear-broke").status_code == 400
    assert stats.stats().labels == 0


def test_a_rule_is_muted_and_unmuted(maintainer):
    submit(maintainer, "/maintainer/mute", cause="disk-full")
    assert decisions.muted_causes() == {"disk-full"}
    assert field(maintainer.get("/maintainer/own-rules"), "cause") == "disk-full"
    submit(maintainer, "/maintainer/unmute", cause="disk-full")
    assert not decisions.muted_causes()


def test_a_label_that_changes_other_logs_is_shown_first_then_listed_and_removed(maintainer):
    add_rule("gear")
    case, other = (thread((name, failure(f"widget {len(name)} is bent"))) for name in ("a", "bo"))
    form = {"case": case, "right_cause": "gear-broke"}
    asked = submit(
        maintainer, "/maintainer/correct", **form, preview=field(maintainer.get("/maintainer"), "preview")
    )
    assert (f"/reports/{other}" in asked.text, field(asked, "case"), stats.stats().labels) == (True, case, 0)
    submit(maintainer, "/maintainer/correct", **form)
    assert "widget 1 is bent" in maintainer.get("/maintainer/labels").text
    assert [submit(maintainer, "/maintainer/labels/remove", label=case).status_code for _ in "12"] == [
        303,
        404,
    ]
    assert "gear-broke" not in [
        one.cause for one in analyze(failure("widget 1 is bent")).findings if one.confident
    ]


def test_withdrawing_says_whether_scans_still_give_the_answer(maintainer):
    add_rule("gear")
    labelled, ruled = (thread(("a", failure(message))) for message in ("widget is bent", "gear broke"))
    submit(maintainer, "/maintainer/correct", case=labelled, right_cause="gear-broke")
    for case, message in ((labelled, "no longer give"), (ruled, "still give")):
        submit(maintainer, "/maintainer/withdraw", case=case, cause="gear-broke")
        assert message in maintainer.get("/maintainer").text


def test_an_unexplained_row_is_headed_by_the_words_of_its_log(maintainer):
    thread(("a", failure("widget 7 is bent" + ", and it stays so" * 8)))
    assert re.search(r"<h3>\s*<samp>[^<]*widget 7 is bent", maintainer.get("/maintainer").text)


def test_an_imported_report_is_named_by_its_summary(maintainer, tmp_path):
    file = tmp_path / "reports.jsonl"
    file.write_text(json.dumps({"id": "r1", "summary": "It fails at night", "log": failure("gear is bent")}))
    list(import_files([file]))
    assert ">It fails at night</a>" in maintainer.get("/maintainer?period=all").text
    submit(maintainer, "/maintainer/correct", case="r1", right_cause="disk-full")
    assert ">It fails at night</a>" in maintainer.get("/maintainer/labels").text
