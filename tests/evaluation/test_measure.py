import json

import pytest
from click.testing import CliRunner

from jtriage.cli import main
from jtriage.evaluation.cases import Case, Expect, cases_of
from jtriage.evaluation.damage import DAMAGE
from jtriage.evaluation.folds import split
from jtriage.evaluation.measure import evaluate
from jtriage.similar.corpus import load_corpus
from tests.similar.logs import NOVEL, bad_reshape, own_report, traceback

LATTICE = [
    Case(
        "lattice-1",
        traceback("RuntimeError: quaternion lattice overflowed in brick packing"),
        Expect(("lattice",)),
    ),
    Case(
        "lattice-2",
        traceback("RuntimeError: quaternion lattice overflowed during export"),
        Expect(("lattice",)),
    ),
]
BYSTANDER = own_report("bystander", traceback("OSError: no space left on device"), cause="disk-full")


def test_a_case_is_never_answered_by_itself_or_a_near_duplicate():
    twin = own_report("twin", NOVEL.replace("ann", "bob"), cause="lattice")
    (fold,) = split([Case("asked", NOVEL, Expect(("lattice",)))], [own_report("asked"), twin, BYSTANDER])
    assert [entry.report.id for entry in fold.known] == ["bystander"]


def test_a_run_is_never_answered_by_the_reproduction_cut_from_it():
    (fold,) = split(
        [Case("run", NOVEL, Expect(("lattice",)))], [own_report("induced-run", "Killed"), BYSTANDER]
    )
    assert [entry.report.id for entry in fold.known] == ["bystander"]


def test_a_cause_with_no_other_report_is_a_miss_but_not_answerable():
    alone = Case("alone", bad_reshape(), Expect(("reshape-size-mismatch",)))
    result = evaluate(split([*LATTICE, alone], [BYSTANDER]), use_rules=False)
    for figures in (result.similar, result.bm25):
        assert figures.recall_at_3 == (2, 3)
        assert figures.recall_at_3_answerable == (2, 2)
        assert figures.mrr == pytest.approx(2 / 3, abs=0.001)


def test_without_rules_no_finding_comes_from_the_cases_own_label():
    cases = [Case("alone", bad_reshape(), Expect(("reshape-size-mismatch",)))]
    assert evaluate(split(cases, [BYSTANDER]), use_rules=False).wrong == ["alone"]
    assert evaluate(split(cases, [BYSTANDER]), use_rules=True).accuracy == (1, 1)


def test_a_confident_finding_is_wrong_where_the_log_cannot_tell():
    cases = [Case("told", bad_reshape(), Expect(())), Case("untold", "Killed", Expect(()))]
    result = evaluate(split(cases, [BYSTANDER]), use_rules=True)
    assert result.wrong == ["told"]
    assert result.precision["certain"] == (0, 1)
    assert result.similar.mrr is None


def test_the_model_alone_beats_bm25_on_the_corpus():
    result = evaluate(split(cases_of(load_corpus()), load_corpus(), folds=4), use_rules=False)
    assert result.similar.recall_at_3.right > result.bm25.recall_at_3.right


def test_the_command_prints_a_table_or_json(tmp_path):
    path = tmp_path / "set.jsonl"
    path.write_text(json.dumps({"id": "a", "log": bad_reshape(), "cause": "reshape-size-mismatch"}), "utf-8")
    table = CliRunner().invoke(main, ["eval", str(path)]).output
    assert "accuracy                100.0% (1/1)" in table
    assert "BM25" in table
    figures = json.loads(
        CliRunner().invoke(main, ["eval", str(path), "--no-rules", "--format", "json"]).output
    )
    assert (figures["rules"], figures["precision"]["certain"]) == (False, {"right": 0, "total": 0})


def test_a_missing_set_is_one_line_and_status_2(tmp_path):
    result = CliRunner().invoke(main, ["eval", str(tmp_path / "absent.jsonl")])
    assert result.exit_code == 2
    assert result.output.count("\n") == 1
    assert "absent.jsonl" in result.output


def test_confident_mistakes_deciding_lines_and_losses_to_damage_are_counted(monkeypatch):
    monkeypatch.setitem(DAMAGE, "emptied", lambda log: "")
    cases = [
        Case("right", bad_reshape(), Expect(("reshape-size-mismatch",), line="reshape_op.cc")),
        Case("mislabelled", bad_reshape(), Expect(("disk-full",), line="Traceback")),
    ]
    result = evaluate(split(cases, [BYSTANDER]), use_rules=True, damage=["crlf", "emptied"])
    assert (result.confidently_wrong, result.deciding_line) == (["mislabelled"], (1, 2))
    assert result.lost == {"crlf": [], "emptied": ["right"]}
