"""The investigation on made-up snapshots that hold only the failing line, so that all comes from the source."""

from textwrap import dedent

import pytest

from jtriage.captured.wording import sentences
from jtriage.model.snapshot import LiveFrame, Snapshot
from jtriage.upstream.code import Code
from jtriage.upstream.investigation import investigate
from jtriage.upstream.problem import Problem
from jtriage.upstream.search import proposals
from tests.replay.programs import HEADER, replayer


def capture(source, files=None, error="AssertionError"):
    text = HEADER + dedent(source)
    line = next(number for number, each in enumerate(text.split("\n"), 1) if "# fails" in each)
    frames = (LiveFrame("train.py", line, "<module>", "__main__"),)
    snapshot = Snapshot("raised", error, jittor="1.3.11.0", frames=frames)
    return investigate(snapshot, {"train.py": text, **(files or {})}.get)


def all_edits(found):
    return [(edit.file, edit.line, edit.new) for repair in found.repairs for edit in repair.edits]


READER = """
    import json, os, yaml
    with open(os.path.join("configs", "{file}")) as f:
        cfg = {load}
    fc = nn.Linear(cfg["model"]["width"], 2)
    fc(jt.zeros((4, 10)))  # fails
"""
YAML = """\
# 实验一
name: baseline
stages:
- 1
- 2
lr: 1e-3
model:
  sizes: [1, 2]
  anchors: &a
    - {x: 1}
  width: 12  # 输入维度
"""


@pytest.mark.parametrize(
    ("file", "text", "load", "line", "new"),
    [
        ("a.yaml", YAML, "yaml.safe_load(f)", 11, "width: 10  # 输入维度"),
        ("a.yml", YAML, "yaml.load(f.read(), Loader=yaml.FullLoader)", 11, "width: 10  # 输入维度"),
        ("a.json", '{"名": null,\n"model": {"是": true, "width": 12}}', "json.load(f)", 2, '"model": {"是": true, "width": 10}}'),
    ],
)  # fmt: skip
def test_a_size_from_a_file_of_settings_is_named_and_edited_there(file, text, load, line, new):
    found = capture(READER.format(file=file, load=load), {f"configs/{file}": text})
    assert all_edits(found)[0] == (f"configs/{file}", line, new)
    assert f"The size 12 is the setting `width` in `{file}`." in sentences(found.summary, "en")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.json", '{"model": {"width": 3 * 4}}'),
        ("a.yaml", "model:\n  width: 012"),
        ("a.yaml", "model:\n  <<: *base\n  width: 12"),
        ("a.yaml", "model:\n  width: !!python/object/apply:int [12]"),
        ("a.yaml", ""),
    ],
)
def test_settings_that_are_not_understood_give_no_edit(file, text):
    found = capture(READER.format(file=file, load="yaml.safe_load(f)"), {f"configs/{file}": text})
    assert not found.repairs


@pytest.mark.parametrize(
    ("source", "late"),
    [
        (
            """
            class Config:
                def __init__(self):
                    self.fc = nn.Linear(12, 2)
                    self.width = 10
            cfg = Config()
            cfg.fc(nn.Linear(3, cfg.width)(jt.zeros((4, 3))))  # fails
            """,
            "width",
        ),
        (
            """
            def head():
                return nn.Linear(12, 2)
            fc = head()
            width = 10
            fc(nn.Linear(3, width)(jt.zeros((4, 3))))  # fails
            """,
            "width",
        ),
        (
            """
            cfg = {"width": 10, "head": 12}
            nn.Linear(cfg["head"], 2)(nn.Linear(3, cfg["width"])(jt.zeros((4, 3))))  # fails
            """,
            '"head": cfg',
        ),
    ],
)
def test_an_edit_reads_no_name_before_it_has_a_value(source, late):
    trace, text = replayer(source).run(), HEADER + dedent(source)
    found = proposals(Problem(trace, trace.failure, Code(lambda file: text)))
    written = [edit.new for proposal, edits in found if proposal.kind == "layer-size" for edit in edits]
    assert written
    assert not [new for new in written if late in new]


def test_a_shape_that_python_refuses_counts_as_replayed():
    assert capture("\nb, c, h, w = jt.zeros((3, 8, 8)).shape  # fails", error="ValueError").replayed
    assert not capture("\nb, c, h = jt.zeros((3, 8, 8)).shape  # fails", error="ValueError").replayed
    assert not capture("\njt.zeros(3) + jt.zeros(4)  # fails").replayed
