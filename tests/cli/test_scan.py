import gzip
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from jtriage import paths
from jtriage.cli import main

FAILING = paths.bundled("examples") / "linear-shape.log"
HEALTHY = paths.bundled("examples") / "healthy.log"
CAUSE = "matmul-shape-mismatch"


def scan(*arguments, **options):
    return CliRunner().invoke(main, ["scan", *map(str, arguments)], **options)


def process(*arguments, stdout=subprocess.PIPE, **env):
    command = [sys.executable, "-m", "jtriage", "scan", *map(str, arguments)]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=os.environ | env, check=False)


def statuses(result):
    return [json.loads(line)["status"] for line in result.stdout.splitlines()]


def test_json_is_one_report_per_line_in_input_order():
    result = scan("--format", "json", HEALTHY, "-", FAILING, input="Does anyone know how to install this?")
    assert (result.exit_code, statuses(result)) == (1, ["healthy", "no-log", "diagnosed"])


@pytest.mark.parametrize(
    ("log", "status"),
    [(HEALTHY.read_bytes(), 0), (b"", 0), (FAILING.read_bytes(), 1)],
    ids=["healthy", "empty", "failing"],
)
def test_exit_status_on_standard_input(log, status):
    assert scan(input=log).exit_code == status


def test_each_bad_file_gets_one_line_and_the_rest_are_scanned(tmp_path):
    (tmp_path / "program.bin").write_bytes(bytes(range(256)) * 50)
    (tmp_path / "cut.log.gz").write_bytes(gzip.compress(FAILING.read_bytes())[:-40])
    (tmp_path / "empty").mkdir()
    bad = ["missing.log", "program.bin", "cut.log.gz", "empty"]
    result = scan("--format", "json", *(tmp_path / name for name in bad), FAILING)
    assert (result.exit_code, statuses(result)) == (2, ["diagnosed"])
    assert [line.count(name) for name, line in zip(bad, result.stderr.splitlines(), strict=True)] == [1] * 4


def test_a_bad_rule_file_gets_one_line_however_many_logs(home):
    (home / "rules").mkdir(parents=True)
    (home / "rules" / "broken.toml").write_text("fault = ")
    result = scan(FAILING, FAILING)
    assert (
        result.output.count("broken.toml"),
        result.stderr.count("broken.toml"),
        result.stdout.count(CAUSE),
    ) == (1, 1, 2)


@pytest.mark.parametrize(
    ("locale", "arguments", "chinese"),
    [
        ("zh_CN.UTF-8", [], True),
        ("zh_CN.UTF-8", ["--lang", "en"], False),
        ("C", ["--lang", "zh"], True),
        ("de_DE", [], False),
    ],
)
def test_the_language_follows_the_flag_and_else_the_locale(locale, arguments, chinese):
    assert ("代码写法问题" in scan(FAILING, *arguments, env={"LC_ALL": locale}).stdout) is chinese


@pytest.mark.parametrize(("encoding", "written"), [("gbk", "gbk"), ("cp1252", "utf-8"), ("ascii", "utf-8")])
def test_a_pipe_gets_its_chinese_whatever_the_code_page(tmp_path, encoding, written):
    (tmp_path / "🙂.log").write_bytes(FAILING.read_bytes())
    done = process(tmp_path, "--lang", "zh", PYTHONIOENCODING=encoding)
    assert (done.returncode, done.stderr) == (1, b"")
    assert "代码写法问题" in done.stdout.decode(written)
    assert b"\x1b" not in done.stdout


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(no_color, coloured):
    screen, terminal = os.openpty()
    process(HEALTHY, stdout=terminal, TERM="xterm", NO_COLOR=no_color)
    assert (b"\x1b[" in os.read(screen, 4096)) is coloured
    os.close(screen)
    os.close(terminal)


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = process(FAILING, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (2, b"")


def test_a_data_folder_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    done = process(FAILING, JTRIAGE_HOME=str(tmp_path / "file" / "home"))
    assert (done.returncode, done.stderr) == (1, b"")
    assert CAUSE.encode() in done.stdout


def test_ten_first_scans_at_once():
    with ThreadPoolExecutor(10) as pool:
        results = {(done.returncode, done.stdout, done.stderr) for done in pool.map(process, [FAILING] * 10)}
    ((status, output, errors),) = results
    assert (status, errors) == (1, b"")
    assert CAUSE.encode() in output


def test_a_plain_scan_imports_nothing_heavy():
    listing = process(FAILING, HEALTHY, PYTHONPROFILEIMPORTTIME="1").stderr.decode()
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in listing.splitlines()}
    assert "click" in imported
    assert not imported & {
        "sklearn",
        "scipy",
        "numpy",
        "flask",
        "jtriage_web",
        "sqlite_utils",
        "rich",
        "httpx",
        "rapidocr",
        "onnxruntime",
        "PIL",
        "nvidia",
    }


@pytest.mark.parametrize(
    ("command", "data", "said"),
    [
        ("scan", b"\x7fELF" + bytes(99), "标准输入：这是二进制文件，不是日志"),
        ("rerun", gzip.compress(b"log")[:-6], "标准输入：这个 gzip 文件不完整"),
    ],
    ids=["scan", "rerun"],
)
def test_a_refusal_is_in_the_chosen_language(command, data, said):
    result = CliRunner().invoke(main, [command, "-", "--lang", "zh"], input=data)
    assert (result.exit_code, result.stderr) == (2, f"jtriage: {said}\n")
