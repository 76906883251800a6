import json

import pytest

from jtriage.evaluation.cases import Case, read_sets
from jtriage.model.errors import InputError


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
        Case("plain", "a", ("disk-full",)),
        Case("2", "b", ()),
        Case("either", "c", ("x", "y")),
    ]


def test_a_folder_may_keep_logs_in_files(tmp_path):
    write(tmp_path / "runs.jsonl", {"id": "one", "cause": "none"})
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "one.log").write_bytes(b"fine")
    assert read_sets([tmp_path]) == [Case("one", b"fine", ("none",))]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "no labelled logs"),
        (b"\xff\xfe", "not UTF-8"),
        (b"\n{", ":2: not a line of JSON"),
        (b"[]", "an object with an 'id'"),
        (b'{"id": "a", "log": "x"}', "needs a 'cause'"),
        (b'{"id": "a", "log": "x", "cause": 3}', "must be a cause id"),
        (b'{"id": "a", "log": 3, "cause": "c"}', "'log' must be text"),
        (b'{"id": "a", "cause": "c"}', "no 'log'"),
        (b'{"id": "../a", "cause": "c"}', "must not be a path"),
        (b'{"id": "a", "log": "x", "cause": "c"}\n{"id": "a", "log": "y", "cause": "c"}', "two cases"),
    ],
)
def test_a_bad_set_is_named_with_its_fault(tmp_path, content, complaint):
    (tmp_path / "bad.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.jsonl.*{complaint}"):
        read_sets([tmp_path / "bad.jsonl"])
