"""`jtriage rerun`. For --python, a fake `jittor` package stands in for the real one."""

import ast
import json
import sys

import pytest
from click.testing import CliRunner

from jtriage.cli import main
from jtriage.paths import bundled
from tests.rerun.logs import banner, binary, block

MISMATCH = binary([16, 10], [16])
UNEXPLAINED = block("fused_op:( unary.exp,)", "float32[3,4,],", "float32[3,4,]")
FAKE_JITTOR = "import numpy\nnn = None\ndef array(values, dtype):\n    return values\n"


def rerun(log, *arguments):
    return CliRunner().invoke(main, ["rerun", "-", *arguments], input=log)


@pytest.fixture
def fake_jittor(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return (tmp_path / "jittor.py").write_text


@pytest.mark.parametrize("output_format", ["text", "markdown"])
def test_shows_the_op_the_result_and_the_fix(output_format):
    result = rerun(MISMATCH, "--format", output_format)
    assert result.exit_code == 0
    assert all(
        part in result.stdout
        for part in ("`broadcast-mismatch`: the error was reproduced", "add(float32", "unsqueeze(-1)")
    )


def test_speaks_chinese():
    assert "已复现" in rerun(MISMATCH, "--lang", "zh").stdout


def test_computes_values_for_a_failure_that_no_rule_explains():
    (entry,) = json.loads(rerun(UNEXPLAINED, "--format", "json").stdout)["reruns"]
    assert (entry["cause"], entry["rerun"]["verdict"]) == (None, "cleared")
    assert "its 12 values" in entry["rerun"]["detail"]


def test_a_contradiction_exits_with_1():
    assert rerun(binary([3, 4], [3, 4])).exit_code == 1


def test_a_log_without_an_op_has_no_rerun_and_no_script():
    assert "nothing to rerun" in rerun(banner()).stdout
    result = rerun(banner(), "--script")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "no script can be written" in result.stderr


@pytest.mark.parametrize(
    ("log", "options", "said"),
    [
        (banner(), ["--script"], "无法生成脚本：这段日志里没有"),
        (MISMATCH, ["--python", "no-such-python"], "no-such-python：无法运行"),
    ],
    ids=["script", "python"],
)
def test_errors_are_in_the_users_language(log, options, said):
    assert said in rerun(log, "--lang", "zh", *options).stderr


def test_a_missing_log_is_named():
    result = CliRunner().invoke(main, ["rerun", "absent.log"])
    assert result.exit_code == 2
    assert "absent.log" in result.stderr


def test_the_script_goes_to_standard_output_or_to_a_new_file(tmp_path):
    script, path = rerun(MISMATCH, "--script").stdout, tmp_path / "bug.py"
    ast.parse(script, feature_version=(3, 7))
    assert "[16, 10]" in script
    assert rerun(MISMATCH, "--script", str(path)).exit_code == 0
    assert rerun(UNEXPLAINED, "--script", str(path)).exit_code == 2
    assert path.read_text("utf-8") == script


def test_a_jittor_that_raises_where_the_engine_runs_differs(fake_jittor):
    fake_jittor(FAKE_JITTOR)
    result = rerun(UNEXPLAINED, "--python", sys.executable, "--format", "json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["reruns"][0]["jittor"]["agrees"] is False


def test_an_interpreter_without_jittor_is_reported(fake_jittor):
    fake_jittor("raise ImportError('no such thing')")
    result = rerun(MISMATCH, "--python", sys.executable)
    assert result.exit_code == 2
    assert "no such thing" in " ".join(result.stdout.split())


def test_a_script_that_hangs_is_stopped(fake_jittor):
    fake_jittor("import time\ntime.sleep(600)")
    result = rerun(MISMATCH, "--python", sys.executable, "--timeout", "1")
    assert result.exit_code == 2
    assert "stopped after 1 s" in result.stdout


def test_a_missing_interpreter_is_one_line(tmp_path):
    result = rerun(MISMATCH, "--python", str(tmp_path / "python"))
    assert result.exit_code == 2
    assert "cannot be run" in result.stderr


def test_after_a_label_scan_and_rerun_name_the_same_cause():
    log = str(bundled("examples") / "linear-shape.log")

    def answer(command):
        return json.loads(CliRunner().invoke(main, [command, log, "--format", "json"]).stdout)

    assert answer("rerun")["reruns"][0]["cause"] == "matmul-shape-mismatch"
    assert CliRunner().invoke(main, ["kb", "label", log, "wrong-input-rank"]).exit_code == 0
    assert (
        answer("scan")["findings"][0]["cause"] == answer("rerun")["reruns"][0]["cause"] == "wrong-input-rank"
    )


def test_says_in_chinese_why_the_script_was_not_written(tmp_path):
    (script := tmp_path / "train.py").write_text("mine")
    result = rerun(MISMATCH, "--script", str(script), "--lang", "zh")
    assert (result.exit_code, script.read_text()) == (2, "mine")
    assert result.stderr.endswith("train.py：无法写入脚本：文件已存在\n")
