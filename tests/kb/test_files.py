import json

import pytest

from jtriage import analyze, paths
from jtriage.kb import decisions, shares
from jtriage.kb.cases import cases
from jtriage.kb.exchange import export
from jtriage.kb.ids import bundled_by_id
from jtriage.kb.labels import label
from jtriage.kb.reports import get_report
from jtriage.similar.corpus import load_corpus
from jtriage.store import rows
from jtriage.store.database import writing
from tests.kb.samples import add_rule, failure, own_reports, stored_bytes, thread

RECORD = {
    "id": "mine-1",
    "url": "https://tracker.example/1",
    "date": "2024-01-17",
    "state": "open",
    "summary": "A sprocket jammed.",
    "environment": {"jittor": "1.3.8.5", "archs": [61]},
    "cause": "gadget-broke",
    "cause_basis": "reporter",
    "remedies": [{"what": "Oil it", "outcome": "worked"}],
    "log": failure("sprocket jammed"),
}


def write_lines(path, *objects, encoding="utf-8"):
    path.write_text("".join(f"{json.dumps(one)}\n" for one in objects), encoding)
    return path


def move_home(monkeypatch, folder):
    monkeypatch.setenv("JTRIAGE_HOME", str(folder))
    add_rule("gadget")
    add_rule("widget")


def test_a_folder_of_logs_is_imported_once_and_redacted(kb_json, tmp_path):
    (folder := tmp_path / "logs").mkdir()
    (folder / "a.log").write_text(failure("gadget broke"))
    (folder / "copy.log").write_text(failure("gadget broke"))
    (folder / "gbk.log").write_text(failure("齿轮卡住了，无法继续"), "gbk")
    (folder / "notes.txt").write_text("Remember to buy some milk on the way home.")
    (folder / "weights.bin").write_bytes(bytes(range(256)) * 50)
    [counts] = kb_json("import", folder, status=2)
    assert [counts[name] for name in ("added", "unchanged", "skipped", "failed")] == [2, 1, 1, 1]
    assert kb_json("import", folder, status=2)[0]["added"] == 0
    assert kb_json("search", "齿轮")[0]["summary"] == "gbk.log"
    assert b"zhangsan" not in stored_bytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_reports_keeps_its_facts_and_takes_edits(kb_json, tmp_path, encoding):
    file = write_lines(tmp_path / "reports.txt", RECORD, encoding=encoding)
    assert kb_json("import", file)[0]["added"] == 1
    [shown] = kb_json("show", "mine-1")
    assert {name: shown[name] for name in RECORD if name != "log"} | {"log": RECORD["log"]} == RECORD
    assert kb_json("import", file)[0]["unchanged"] == 1
    assert kb_json("import", write_lines(file, RECORD | {"state": "closed"}))[0]["updated"] == 1


def test_the_bundled_reports_are_not_imported_again(kb_json, tmp_path):
    rows = [{"id": each.id, "url": each.url, "log": each.log} for each in load_corpus() if each.url]
    (tmp_path / "reports.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    before = kb_json("stats")[0]["reports"]
    [counts] = kb_json("import", tmp_path / "reports.jsonl")
    assert counts["bundled"] > 200
    assert kb_json("stats")[0]["reports"] == before + counts["added"]


def test_an_id_that_is_taken_does_not_hide_the_bundled_report(kb, tmp_path):
    bundled = next(report for report in bundled_by_id().values() if report.url)
    kb("import", write_lines(tmp_path / "r.jsonl", RECORD | {"id": bundled.id}))
    assert get_report(bundled.id).report == bundled
    assert [report.url for report in own_reports()] == [RECORD["url"]]


@pytest.mark.parametrize(
    "bad",
    [
        [],
        {"log": "x"},
        RECORD | {"id": "../x"},
        RECORD | {"log": 5},
        RECORD | {"url": "javascript:alert(1)"},
        RECORD | {"date": "yesterday"},
        RECORD | {"remedies": ["oil"]},
        RECORD | {"remedies": "\ud800"},
    ],
)
def test_a_bad_line_is_named_and_nothing_is_imported(kb, tmp_path, bad):
    result = kb("import", write_lines(tmp_path / "r.jsonl", RECORD, bad), status=2)
    assert "r.jsonl: line 2: " in result.stderr
    assert own_reports() == []


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        ({"log": 5}, "'log'"),
        ({"remedies": [{"what": "oil"}]}, "'remedies[0].outcome'"),
        ({"id": None}, "'id'"),
    ],
)
def test_a_bad_field_is_named_in_the_chosen_language(kb, tmp_path, bad, named):
    result = kb("import", write_lines(tmp_path / "r.jsonl", RECORD | bad), "--lang", "zh", status=2)
    assert f"第 1 行：{named} 缺失" in result.stderr


def test_export_then_import_round_trips(kb, kb_json, tmp_path, monkeypatch):
    kb("import", write_lines(tmp_path / "r.jsonl", RECORD))
    case = thread(("ann", failure("gadget broke")), ("bo", failure("widget broke")), accepted=2)
    decisions.dispute(case, "gadget-broke")
    decisions.correct(case, "gadget-broke", "widget-broke", note="见上")
    decisions.dispute(f"{case}~2", "widget-broke", "fix-failed")
    decisions.mute("gadget-broke")
    shares.record_feedback("gadget-broke", helped=True)
    (log := tmp_path / "a.log").write_text(failure("cog slipped"))
    label(log, "gadget-broke")
    views = [("stats",), ("queue",), ("show", case), ("show", "mine-1")]
    before = [kb_json(*view) for view in views]
    kb("export", file := tmp_path / "export.jsonl")

    move_home(monkeypatch, tmp_path / "new")
    kb("import", file)
    assert kb("export").stdout == file.read_text()
    assert [kb_json(*view) for view in views] == before
    assert analyze(log).headline.cause == "gadget-broke"
    [again] = kb_json("import", file)
    assert (again["added"], again["updated"]) == (0, 0)


def test_an_old_export_does_not_undo_a_later_label(kb, tmp_path):
    case = thread(("ann", failure("cog slipped")))
    label(case, "gadget-broke")
    kb("export", file := tmp_path / "export.jsonl")
    label(case, "widget-broke")
    kb("import", file)
    assert get_report(case).report.cause == "widget-broke"


def test_a_label_follows_its_report_to_another_id(kb, tmp_path, monkeypatch):
    kb("import", write_lines(tmp_path / "r.jsonl", RECORD))
    label("mine-1", "widget-broke")
    kb("export", file := tmp_path / "export.jsonl")
    move_home(monkeypatch, tmp_path / "new")
    kb("import", write_lines(tmp_path / "r.jsonl", RECORD | {"url": "https://other.example/1"}), file)
    assert {report.url: report.cause for report in own_reports()} == {
        "https://other.example/1": "gadget-broke",
        RECORD["url"]: "widget-broke",
    }


def test_an_export_holds_nothing_of_a_share():
    share = shares.create_share(failure("cog slipped"))
    shares.record_feedback("gadget-broke", helped=False, share_id=share.id)
    label(cases()[0].id, "widget-broke")
    lines = list(export())
    assert [line["type"] for line in lines] == ["jtriage-export", "label", "feedback"]
    assert "cog slipped" not in json.dumps(lines)
    assert share.id not in json.dumps(lines)


def test_a_newer_export_is_refused(kb, tmp_path):
    file = write_lines(tmp_path / "e.jsonl", {"type": "jtriage-export", "format": 99}, {"type": "novelty"})
    assert "newer" in kb("import", file, status=2).stderr


def test_an_export_does_not_overwrite_the_database(kb):
    case = thread(("ann", "text"))
    kb("export", paths.database(), status=2)
    assert get_report(case)


@pytest.mark.parametrize("of_a_thread", [False, True])
def test_two_reports_with_one_link_are_both_kept(kb, tmp_path, of_a_thread):
    url = get_report(thread(("ann", "Help"))).report.url if of_a_thread else "https://tracker.example/1"
    lines = [{"id": name, "url": url, "summary": name, "log": failure(name)} for name in ("first", "second")]
    for order in (lines, lines[::-1]):
        kb("import", write_lines(tmp_path / "reports.jsonl", *order))
        assert sorted(report.summary.en for report in own_reports()) == ["first", "second"]


def test_a_name_from_one_post_is_masked_in_the_others_and_in_an_export(kb):
    report = thread(("ann", "My folder is /ssd/zhangsan/work"), ("ann", failure("bent")))
    assert b"zhangsan" not in stored_bytes()
    with writing() as db:
        rows.save(db, rows.PostRow(report, 3, "bo", "Stored long ago: wandb_key='0a1b2c3d4e'"))
    assert "wandb_key='REDACTED'" in kb("export").stdout
