"""The tables and the rules agree with what was measured. test_labelled_logs diagnoses the kept outputs."""

import tomllib

import pytest

from jtriage.catalogue.compatibility import Compatibility, Setup, numpy_for, whole_builds
from jtriage.rules.rulebook import bundled_rulebook
from tools.matrix import measure, record, tables
from tools.matrix.probes import PAIRS
from tools.releases import FACTS

ROWS, LABELS = record.read(), record.labels()
KNOWN = tomllib.loads(tables.KNOWN.read_text())


def setup_of(row):
    values = row["setup"] | {"os": "linux"}
    if "compiler" in values:
        values["compiler"] = values["compiler"].replace("-", " ")
    if "arch" in values:
        values["arch"] = int(values["arch"])
    return Setup(**values, cuda=bool({"nvcc", "cudnn", "arch"} & set(values)))


def test_the_record_has_every_cell_once():
    tried = [tuple(row["setup"].items()) for row in ROWS if row["by"] == "files" and "with" not in row]
    assert sorted(tried) == sorted(tuple(cell.items()) for pair in PAIRS for cell in pair.cells())


def test_the_tables_are_those_of_the_record():
    for name, text in tables.texts(KNOWN, ROWS, LABELS).items():
        assert (FACTS / name).read_text() == text, "run python -m tools.matrix tables"


def test_a_limit_that_the_record_contradicts_is_refused():
    row = {"by": "files", "setup": {"nvcc": "11.2", "compiler": "g++-12"}, "works": True}
    with pytest.raises(tables.ContradictionError, match=r"CUDA 11\.2"):
        tables.texts(KNOWN, [row], LABELS)


def test_the_cells_predict_every_whole_build():
    known = Compatibility(bundled_rulebook().rules.values())
    builds = [row for row in ROWS if row["by"] == "build"]
    assert {row["works"] for row in builds} == {True, False}
    for row in builds:
        predicted = [each.cause for each in known.obstacles(setup_of(row), row.get("with", {}))]
        assert predicted == [] if row["works"] else LABELS[row["log"]] in predicted, row
    assert len(whole_builds()) == sum(row["works"] for row in builds)


def test_the_rules_condemn_no_cell_that_works():
    known = Compatibility(bundled_rulebook().rules.values())
    for row in ROWS:
        if row["by"] == "files" and row["works"]:
            obstacles = known.obstacles(setup_of(row), row.get("with", {}))
            own = [each for each in obstacles if set(row["setup"]) <= set(each.axes)]
            # What compiles for a card need not run on it, so only the toolkit's own refusal counts there.
            assert not [each for each in own if "arch" not in each.axes or each.basis == "measured"], row


def test_numpy_1_ends_with_python_3_12():
    assert [numpy_for(python) for python in ("3.7.16", "3.12", "3.13")] == ["1.21.6", "1.26.4", None]


def test_only_a_self_test_that_passed_is_recorded_as_working(tmp_path):
    for output in ("", "Ran 0 tests in 0.000s\n\nOK\n", "Ran 1 test in 2.1s\n\nFAILED (failures=1)\n"):
        with pytest.raises(SystemExit, match="--cause"):
            measure.add_build(output, {"jittor": "1.3.11.0"}, {}, None, tmp_path)


def test_the_kept_outputs_are_those_that_the_labels_name():
    assert {file.stem for file in record.LOGS.iterdir()} == set(LABELS)
    assert {row["log"] for row in ROWS if "log" in row} <= set(LABELS)
