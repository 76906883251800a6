"""`jtriage check` as a user meets it: paths, output, exit status, and what `--fix` keeps."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from jtriage.check.documents import Document
from jtriage.cli import main
from jtriage.model.errors import InputError

FAULTY = "import jittor as jt\n名 = jt.rand(3).clamp(min=0)  # 下限\n"
RIGHT = FAULTY.replace("min=", "min_v=")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


def write(name, content=FAULTY):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name)


def check(*arguments):
    return CliRunner().invoke(main, ["check", *arguments], catch_exceptions=False)


def rows(*arguments):
    return [json.loads(line) for line in check("--format", "json", *arguments).stdout.splitlines()]


def test_a_line_for_each_problem_and_a_summary():
    write("a.py")
    done = check()
    first, *rest = done.stdout.splitlines()
    assert done.exit_code == 1
    assert first.startswith("a.py:2:5: JT101 [*] ")
    assert rest == ["Found 1 problem.", "[*] The `--fix` option can fix 1 of them."]
    assert "请把 `min=` 写成 `min_v=`" in check("--lang", "zh").stdout


def test_json_has_the_edit():
    write("a.py")
    (row,) = rows()
    (edit,) = row["edits"]
    assert (row["file"], row["line"], row["cause"], row["confidence"]) == (
        "a.py",
        2,
        "pytorch-habit",
        "likely",
    )
    assert (edit["file"], edit["line"]) == ("a.py", 2)
    assert FAULTY.replace(edit["old"], edit["new"], 1) == RIGHT


def test_a_clean_project_prints_no_json():
    write("a.py", RIGHT)
    assert (check().exit_code, check().stdout, rows()) == (0, "All checks passed!\n", [])


@pytest.mark.parametrize(
    "content", [b"def f(:\n", b"\xff\xff\x00", b"a\x00", b"(" * 5000, b"# coding: nope\n("]
)
def test_a_file_that_does_not_parse_gets_one_line(content):
    write("a.py", content)
    write("b.ipynb", content)
    write("c.py")
    assert [row["code"] for row in rows()] == ["JT001", "JT001", "JT101"]


def test_a_missing_path_or_a_bad_version_is_an_error():
    write("a.py")
    done = check("nowhere.py", "a.py")
    assert (done.exit_code, done.stderr) == (2, "jtriage: nowhere.py: There is no such file or folder.\n")
    assert "a.py:2" in done.stdout
    assert check("--jittor", "new").exit_code == 2


def test_ignored_paths_are_checked_only_when_named():
    for name in ("a.py", ".venv/b.py", "out/c.py", "src/old.py", "src/keep/old.py", "notes.txt"):
        write(name)
    write(".gitignore", "out/\nold.py\n")
    write("src/keep/.gitignore", "!old.py\n")
    Path(".git").mkdir()
    assert [Path(row["file"]).as_posix() for row in rows()] == ["a.py", "src/keep/old.py"]
    assert len(rows("src")) == 1
    assert len(rows(".venv/b.py", "out", "src/old.py", "notes.txt")) == 4


def test_diff_changes_nothing():
    file = write("a.py", FAULTY.replace("下限", "\x1b[2J"))
    before = file.read_bytes()
    done = check("--diff", "--fix")
    assert (done.exit_code, file.read_bytes()) == (1, before)
    assert "+名 = jt.rand(3).clamp(min_v=0)" in done.stdout
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize(
    ("head", "encoding", "ending"),
    [
        ("", "utf-8", "\r\n"),
        ("", "utf-8-sig", "\n"),
        ("# coding: gbk\n", "gbk", "\r\n"),
        ("", "gbk", "\n"),
        ("\f\n", "utf-8", "\r"),
    ],
)
def test_fix_keeps_encoding_and_line_ends(head, encoding, ending):
    file = write("a.py", (head + FAULTY).replace("\n", ending).encode(encoding))
    assert check("--fix").stdout == "Found 1 problem (1 fixed, 0 remaining).\n"
    assert check("--fix").stdout == "All checks passed!\n"
    assert file.read_bytes() == (head + RIGHT).replace("\n", ending).encode(encoding)


def test_fix_keeps_the_mode_and_the_link():
    target = write("../real.py")
    target.chmod(0o775)
    Path("a.py").symlink_to(target)
    assert check("--fix").exit_code == 0
    assert (Path("a.py").is_symlink(), target.stat().st_mode & 0o777, target.read_text("utf-8")) == (
        True,
        0o775,
        RIGHT,
    )


def test_a_read_only_file_is_reported_and_the_rest_are_fixed():
    locked, free = write("a.py"), write("b.py")
    locked.chmod(0o444)
    done = check("--fix")
    assert (done.exit_code, locked.read_text("utf-8"), free.read_text("utf-8")) == (2, FAULTY, RIGHT)
    assert "a.py: It is read-only" in done.stderr
    assert "(1 fixed, 1 remaining)" in done.stdout


def test_an_edit_made_meanwhile_is_not_lost():
    document = Document(write("a.py"))
    write("a.py", "later = 1\n")
    with pytest.raises(InputError):
        document.save()
    assert Path("a.py").read_text() == "later = 1\n"


@pytest.mark.parametrize("layout", [{"indent": 1, "ensure_ascii": False}, {}, {"indent": "\t"}])
def test_a_notebook_keeps_its_layout(layout):
    def notebook(keyword):
        sources = [
            ["%pip install jittor \\\n", "  numpy\n", "import jittor as jt\n", "if True:\n", "    !ls"],
            ["%%bash\n", "echo $(date"],
            ["%%time\n", "v = (jt.rand(3)\n", "% 2)  # 余数\n", f"v.clamp({keyword}=0)"],
            f'print("source")\nv.clamp({keyword}=1)\n',
        ]
        cells = [{"cell_type": "code", "outputs": [{"source": "x"}], "source": each} for each in sources]
        return json.dumps({"cells": [{"cell_type": "markdown", "source": ["# 标题"]}, *cells]}, **layout)

    file = write("a.ipynb", notebook("min"))
    assert [(row["cell"], row["line"], row["edits"][0]["line"]) for row in rows()] == [(4, 4, 4), (5, 2, 2)]
    assert check().stdout.startswith("a.ipynb:cell 4:4:1: ")
    assert check("--fix").exit_code == 0
    assert file.read_text("utf-8") == notebook("min_v")
