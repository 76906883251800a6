"""Each command on Windows Python under Wine, with a Chinese and a Western code page. Jittor is a stand-in."""

import json
import shutil
from urllib.request import Request, urlopen

import pytest

from jtriage.paths import bundled
from tests.bot.samples import said
from tests.fakes.discourse import FakeDiscourse
from tests.live.packages import fake_packages
from tests.live.test_capture import FAIL, FAKE, NET
from tests.wine.conftest import JTRIAGE

LOG = (bundled("examples") / "linear-shape.log").read_text("utf-8")
CAUSE, TITLE = "matmul-shape-mismatch", "矩阵乘法的维度对不上"


def causes(output):
    return [finding["cause"] for finding in json.loads(output)["findings"]]


def test_python_is_windows_python_with_that_code_page(windows):
    done = windows.call(windows.python, "-c", "import sys, locale; print(sys.platform, locale.getencoding())")
    assert done.stdout.split() == ["win32", {"gbk": "cp936", "cp1252": "cp1252"}[windows.code_page]]


def test_scan_reads_what_windows_saves_and_redirects_chinese_whole(windows):
    for encoding in ("utf-16", "gbk", "utf-8-sig"):
        windows.write(f"日志 {encoding}.txt", f"运行以后报错如下：\n{LOG}", encoding)
    answer = windows.jtriage("scan", "--lang", "zh", "日志*.txt", status=1).stdout
    assert answer.count(TITLE) == 3
    assert "日志 gbk.txt" in answer
    assert "??" not in answer


def test_scan_speaks_the_language_of_the_system(windows):
    answer = windows.jtriage("scan", "-", stdin=LOG.encode(), status=1).stdout
    assert CAUSE in answer
    assert (TITLE in answer) == (windows.code_page == "gbk")


def test_a_missing_file_is_named(windows):
    assert "没有这个.log" in windows.jtriage("scan", "没有这个.log", status=2).stderr


def test_run_passes_output_on_diagnoses_and_saves(windows):
    windows.write("输出.log", LOG)
    windows.write(
        "训练.py", "import sys\nprint(sys.argv[1])\nsys.stderr.write(open('输出.log').read())\nsys.exit(3)\n"
    )
    done = windows.jtriage(
        "run", "--lang", "zh", "--save", "保存.log", "--", "python", "训练.py", "*.py", status=3
    )
    assert done.stdout == "*.py\n"
    assert TITLE in done.stderr
    assert causes(windows.jtriage("scan", "--format", "json", "保存.log", status=1).stdout)[0] == CAUSE


def test_run_captures_the_failing_layer_and_saves_it(windows):
    shutil.copytree(FAKE, windows.folder / "包")
    windows.write("模型/训练.py", f"{NET}{FAIL}\n")
    arguments = ("run", "--report", "报告.json", "--save", "保存.log", "--", "python", "模型\\训练.py")
    windows.jtriage(*arguments, status=1, PYTHONPATH=windows.path("包"))
    saved = windows.jtriage("scan", "--format", "json", "保存.log", status=1).stdout
    for report in ((windows.folder / "报告.json").read_bytes(), saved):
        finding = json.loads(report)["findings"][0]
        assert finding["call"]["layer"] == "body.1"
        assert finding["edit_at"]["file"].endswith("训练.py")


def test_plan_writes_this_machines_steps_for_its_shell(windows):
    fake_packages(windows.folder / "包", numpy="2.2.6")
    done = windows.jtriage("plan", "--format", "json", PYTHONPATH=windows.path("包"))
    plan = json.loads(done.stdout)["plan"]
    commands = "\n".join(step["command"] or "" for step in plan["steps"])
    assert f"jittor=={plan['jittor']}" in commands
    assert plan["jittor"] != "1.3.11.0"
    assert "export " not in commands


@pytest.mark.parametrize(("redirection", "streams"), [(">NUL", ("", "err\n")), ("2>NUL", ("out\n", ""))])
def test_run_discards_only_the_stream_that_goes_to_nul(windows, redirection, streams):
    windows.write("both.py", "import sys\nprint('out')\nprint('err', file=sys.stderr)\n")
    done = windows.call("cmd", "/c", f"jtriage run python both.py {redirection}")
    assert (done.stdout, done.stderr) == streams


def test_doctor_examines_the_python_on_the_path(windows):
    fake_packages(windows.folder / "包", numpy="2.2.6")
    done = windows.jtriage("doctor", "--format", "json", status=1, PYTHONPATH=windows.path("包"))
    environment = json.loads(done.stdout)["runs"][0]["environment"]
    assert (environment["os"], environment["jittor"], environment["numpy"]) == (
        "windows",
        "1.3.11.0",
        "2.2.6",
    )
    assert "msvc-data-cc-cast" in causes(done.stdout)


def test_check_fixes_a_gbk_file_and_keeps_its_line_ends(windows):
    source = "# coding: gbk\nimport jittor as jt\nx = jt.{}([1.0])  # 输入\n"
    file = windows.write("模型/网络.py", source.format("tensor"), "gbk")
    assert "网络.py" in windows.jtriage("check", "模型", status=1).stdout
    windows.call(JTRIAGE, "check", "--fix", "模型")
    assert file.read_bytes() == source.format("array").replace("\n", "\r\n").encode("gbk")


def test_kb_imports_labels_and_exports(windows):
    windows.write(
        "怪事.log", 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nOddError: 怪事\n'
    )
    windows.jtriage("kb", "import", "怪事.log")
    windows.jtriage("kb", "label", "怪事.log", "disk-full")
    windows.jtriage("kb", "export", "导出.jsonl")
    elsewhere = {"JTRIAGE_HOME": windows.path("另一处")}
    windows.jtriage("kb", "import", "导出.jsonl", **elsewhere)
    assert causes(windows.jtriage("scan", "--format", "json", "怪事.log", status=1, **elsewhere).stdout) == [
        "disk-full"
    ]


@pytest.mark.parametrize("windows", ["gbk"], indirect=True)
def test_kb_imports_many_reports_in_workers_and_finds_them(windows):
    log = 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nOddError: 怪事 {}\n'
    lines = [json.dumps({"id": f"r{n}", "log": log.format("麒麟" * (n == 7))}) for n in range(210)]
    windows.write("报告.jsonl", "\n".join(lines))
    imported = windows.jtriage("kb", "import", "--format", "json", "报告.jsonl")
    assert (json.loads(imported.stdout)["added"], imported.stderr) == (210, "")
    windows.jtriage("kb", "label", "r7", "disk-full")
    found = json.loads(windows.jtriage("kb", "search", "--format", "json", "麒麟").stdout)
    assert (found["id"], found["cause"]) == ("r7", "disk-full")


def test_serve_answers_a_log_and_shows_a_page(windows):
    with windows.start(windows.python, "-m", "jtriage", "serve", "--port", "0") as server:
        try:
            url = "http" + server.stdout.readline().decode(errors="replace").partition("http")[2].split()[0]
            with urlopen(
                Request(f"{url}/api/v1/scan", LOG.encode(), {"Content-Type": "text/plain"})
            ) as answer:
                assert causes(answer.read()) == [CAUSE]
            with urlopen(Request(f"{url}/causes/{CAUSE}", headers={"Accept-Language": "zh"})) as page:
                assert TITLE in page.read().decode()
        finally:
            server.kill()


def test_the_bot_answers_once_on_a_fake_forum(windows):
    with FakeDiscourse() as forum:
        forum.add_topic("求助", f"运行以后报错了，请问应该怎么改？\n```\n{LOG}```")
        settings = {
            "JTRIAGE_DISCOURSE_URL": forum.url,
            "JTRIAGE_DISCOURSE_API_KEY": forum.api_key,
            "JTRIAGE_DISCOURSE_USER": "triage-bot",
            "JTRIAGE_BOT_SETTLE_SECONDS": "0",
        }
        for _ in range(2):
            windows.jtriage("bot", "--once", "--since", "2020-01-01", "--post", **settings)
        assert said(forum) == [(1, CAUSE)]
        assert TITLE in forum.posts[2]["raw"]
