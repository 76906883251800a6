from msgspec.structs import replace

from jtriage import analyze
from jtriage.model.report import Edit, Remedy
from jtriage.paths import bundled
from jtriage.render import render
from jtriage.render.wording import diff_of

LINE = "    y = x.clamp(min=0, max=1)"


def remedy(*edits):
    return Remedy("Rename them.", None, "fix", "verified", edits=edits)


def test_edits_of_one_line_are_shown_as_one_change_to_the_whole_line():
    edits = [Edit("/p/model.py", 7, f"{name}=", f"{name}_v=", LINE) for name in ("min", "max")]
    assert diff_of(remedy(*edits)) == [
        "model.py:7",
        "- y = x.clamp(min=0, max=1)",
        "+ y = x.clamp(min_v=0, max_v=1)",
    ]


def test_a_line_may_become_two_or_none():
    split = Edit("a.py", 3, "a; b", "a\n    b", "    a; b")
    assert diff_of(remedy(split, Edit("a.py", 1, "c", ""))) == [
        "a.py:1",
        "- c",
        "a.py:3",
        "- a; b",
        "+ a",
        "+ b",
    ]


def test_a_diff_stays_text_in_the_terminal_and_in_markdown():
    report = analyze(bundled("examples") / "linear-shape.log")
    hostile = remedy(Edit("a.py", 1, "x = '```\x1b[2J'", "y"))
    report = replace(report, findings=(replace(report.headline, remedies=(hostile,)),))
    assert "\x1b" not in render(report, "text")
    assert "           + y\n" in render(report, "text")
    assert "````diff\na.py:1\n- x = '```" in render(report, "markdown")
