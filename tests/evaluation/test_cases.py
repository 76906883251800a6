import json

import pytest

from jtriage import analyze
from jtriage.evaluation.cases import Case, Expect, read_sets
from jtriage.model.errors import InputError
from jtriage.paths import bundled


def write(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def test_reads_each_form_of_label(tmp_path):
    path = write(
        tmp_path / "set.jsonl",
        {"id": "plain", "log": "a", "cause": "disk-full"},
        {"id": 2, "log": "b", "cause": None},
        {"id": "either", "log": "c", "cause": "x", "expect": {"causes": ["x", "y"]}},
        {"id": "unproven", "log": "d", "cause": "x", "expect": None},
        {"id": "screenshot", "log": None, "cause": "x"},
    )
    assert read_sets([path]) == [
        Case("plain", "a", Expect(("disk-full",))),
        Case("2", "b", Expect(())),
        Case("either", "c", Expect(("x", "y"))),
    ]


def test_a_folder_may_keep_logs_in_files(tmp_path):
    write(tmp_path / "runs.jsonl", {"id": "one", "cause": "none"})
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "one.log").write_bytes(b"fine")
    assert read_sets([tmp_path]) == [Case("one", b"fine", Expect(("none",)))]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "no labelled logs"),
        (b"\xff\xfe", "not UTF-8"),
        (b"\n{", ":2: not a line of JSON"),
        (b"[]", "Expected `object`"),
        (b'{"id": "a", "log": "x"}', "needs a 'cause'"),
        (b'{"id": "a", "log": "x", "cause": 3}', "got `int` - at `..cause`"),
        (b'{"id": "a", "log": 3, "cause": "c"}', "got `int` - at `..log`"),
        (b'{"id": "a", "log": "x", "expect": {"cuases": []}}', "no field that jtriage knows"),
        (b'{"id": "a", "cause": "c"}', "no 'log'"),
        (b'{"id": "../a", "cause": "c"}', "must not be a path"),
        (b'{"id": "a", "log": "x", "cause": "c"}\n{"id": "a", "log": "y", "cause": "c"}', "two cases"),
    ],
)
def test_a_bad_set_is_named_with_its_fault(tmp_path, content, complaint):
    (tmp_path / "bad.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.jsonl.*{complaint}"):
        read_sets([tmp_path / "bad.jsonl"])


@pytest.mark.parametrize(
    ("field", "held", "broken"),
    [
        ("causes", "matmul-shape-mismatch", "disk-full"),
        ("causes", "matmul-shape-mismatch", "none"),
        ("status", "diagnosed", "healthy"),
        ("fault", "code", "setup"),
        ("says", "takes 128 features", "upgrade"),
        ("first", "in_features=256", "takes 128 features"),
        ("not_first", "takes 128 features", "in_features=256"),
        ("never", "AssertionError", "matrix product"),
        ("not_rerun", "cleared", "reproduced"),
    ],
)
def test_each_field_of_a_label_can_hold_and_can_fail(field, held, broken):
    report = analyze(bundled("examples") / "linear-shape.log")
    assert Expect(**{field: (held,)}).unmet(report) == []
    assert Expect(**{field: (broken,)}).unmet(report) == [field]
