"""A failure keeps its cause, however it is printed and whatever it is buried in."""

import json
import lzma
import random
import re
from functools import cache
from itertools import takewhile

import pytest

from jtriage import InputError, analyze
from jtriage.evaluation.damage import DAMAGE
from jtriage.model.events import Traceback
from jtriage.pipeline import observe
from tests.samples import LOGS

RUNS = {run["id"]: run for run in map(json.loads, (LOGS / "runs.jsonl").read_text("utf-8").splitlines())}
FAILED = sorted(name for name, run in RUNS.items() if set((run["expect"] or {}).get("causes", ())) - {"none"})
with lzma.open(LOGS / "forms.xz", "rt", encoding="utf-8") as record:
    FORMS = {row["id"]: row["forms"] for row in map(json.loads, record)}


def log_of(name):
    return (LOGS / "runs" / f"{name}.log").read_text("utf-8", "replace")


def answer(log):
    report = analyze(log)
    errors = [finding for finding in report.findings if finding.severity == "error"]
    confident = {finding.cause for finding in errors if finding.confidence != "possible"}
    return errors[0].cause if errors else None, confident, {each.fingerprint for each in report.failures}


@cache
def printed(name, form):
    return answer(FORMS[name][form])


def is_abridged(form):
    """These leave out the failing line or the reason, or crop the line to a stump."""
    narrow = re.match(r"rich handler width=(\d+)", form)
    return "--tb=line" in form or bool(narrow and int(narrow[1]) < 90)


@pytest.mark.parametrize("name", FORMS)
def test_rich_and_pytest_keep_the_cause(name):
    cause, confident, _ = printed(name, "plain")
    assert cause in RUNS[name]["expect"]["causes"]
    for form in FORMS[name]:
        headline, claimed, _ = printed(name, form)
        assert claimed <= confident, form
        assert headline == cause or is_abridged(form), form


@pytest.mark.parametrize("name", FORMS)
def test_pytest_keeps_the_fingerprint(name):
    for form in FORMS[name]:
        if form.startswith("pytest") and not is_abridged(form):
            assert printed(name, form)[2] == printed(name, "plain")[2], form


def test_rich_keeps_the_fingerprint_unless_it_crops_or_blurs_the_deciding_line():
    """A line that ends just at the margin cannot be told from one that was wrapped."""
    kept = [
        printed(name, form)[2] == printed(name, "plain")[2]
        for name, forms in FORMS.items()
        for form in forms
        if form.startswith("rich") and not is_abridged(form)
    ]
    assert sum(kept) >= 0.97 * len(kept) > 0


@pytest.mark.parametrize("damage", ["mail-quoted", "timestamped", "mpi-tagged", "editor-escaped"])
def test_a_box_or_a_report_is_read_under_a_prefix(damage):
    for name in random.Random(damage).sample(sorted(FORMS), 5):
        for form, log in FORMS[name].items():
            assert answer(DAMAGE[damage](log))[:2] == printed(name, form)[:2], (name, form)


@cache
def caught_exceptions():
    """50 MB of training, in which 1,000 exceptions are caught and printed."""
    chance = random.Random(0)
    raised = (
        "OSError: image file is truncated ({} bytes not processed)",
        "KeyError: 'sample_{}'",
        "ValueError: cannot reshape array of size {} into shape (3,32,32)",
        "FileNotFoundError: [Errno 2] No such file or directory: 'data/{}.jpg'",
        "ConnectionResetError: [Errno 104] Connection reset by peer {}",
    )
    return "".join(
        "Traceback (most recent call last):\n"
        f'  File "/home/user/project/data.py", line {chance.randrange(20, 90)}, in load\n'
        f"    sample = read(path)\n{chance.choice(raised).format(chance.randrange(10**5))}\n"
        + "".join(
            f"epoch {epoch:4} step {step:4} loss {chance.random():.6f} lr 0.001 time 0.25\n"
            for step in range(950)
        )
        for epoch in range(1000)
    )


def buried(log):
    banner = "".join(takewhile(lambda line: "[i " in line[:14], log.splitlines(keepends=True)))
    return banner + caught_exceptions() + log[len(banner) :]


@pytest.mark.parametrize("name", random.Random(0).sample(FAILED, 6))
def test_a_failure_buried_in_caught_exceptions_is_the_headline(name):
    log = buried(log_of(name))
    assert len(log) > 50_000_000
    assert analyze(log).findings[0].cause in RUNS[name]["expect"]["causes"]


def among_a_few_caught(log):
    lines = caught_exceptions()[:300_000].splitlines(keepends=True)
    return "".join(line for line in lines[:-1] if "step" not in line or int(line.split()[3]) < 10) + log


@pytest.mark.parametrize("name", ["load-shape", "load-shape-135", "finetune-head"])
def test_caught_exceptions_do_not_hide_an_error_that_is_only_logged(name):
    assert answer(among_a_few_caught(log_of(name)))[:2] == answer(log_of(name))[:2]


def test_a_warning_comes_before_the_errors_that_were_survived():
    log = among_a_few_caught("[w 0702 10:00:01.000000 08 __init__.py:1597] load parameter fc.bias failed ...")
    assert [each.cause for each in analyze(log).findings] == ["load-parameters-mismatch", "not-jittor"]


def frames(log):
    events = [event for run in observe(log).runs for event in run.events if isinstance(event, Traceback)]
    return [(frame.function, frame.statement) for event in events for frame in event.frames]


STATEMENT = [("f", "assert (a ==\nb), a")]
PRINTED = {
    "3.13": '  File "e.py", line 3, in f\n    assert (a ==\n            ^^^^\n        b), a\n        ^\nAssertionError: 1',
    "ipython": "File e.py:3, in f(a, b)\n      2 def f(a, b):\n----> 3     assert (a ==\n      4         b), a\n"
    "      5     g()\n\nAssertionError: 1",
    "pytest": "    def f(a, b):\n>       assert (a ==\n            b), a\nE       AssertionError: 1\n\n"
    "a          = 1\n\ne.py:3: AssertionError",
    "rich": "╭─── Traceback (most recent call last) ───╮\n│ e.py:3 in f                             │\n"
    "│                                         │\n│   2 def f(a, b):                        │\n"
    "│ ❱ 3 │   assert (a ==                    │\n│   4 │   │   b), a                       │\n"
    "│   5 │   g()                             │\n╰─────────────────────────────────────────╯\nAssertionError: 1",
    "group": "  + Exception Group Traceback (most recent call last):\n  | ExceptionGroup: all (1 sub-exception)\n"
    "  +-+---------------- 1 ----------------\n    | Traceback (most recent call last):\n"
    '    |   File "e.py", line 3, in f\n    |     assert (a ==\n    |         b), a\n    | AssertionError: 1\n'
    "    +------------------------------------",
}


@pytest.mark.parametrize("form", PRINTED)
def test_a_statement_keeps_all_its_lines(form):
    assert frames(PRINTED[form]) == STATEMENT


def test_the_values_that_loguru_shows_are_no_evidence():
    log = (
        'Traceback (most recent call last):\n\n> File "e.py", line 8, in g\n    return f(x)\n'
        "           │ └ 'libgomp.so.1: cannot open shared object file'\n           └ <function f>\n\nKeyError: 1"
    )
    assert frames(log) == [("g", "return f(x)")]
    assert "openmp-missing" not in answer(log)[1]


def each_line(change):
    return lambda log: "\n".join(
        change(line, "INFO" if "[i " in line else "ERROR") for line in log.split("\n")
    )


COLLECTED = {
    "json": each_line(lambda line, level: json.dumps({"level": level, "ts": 1, "msg": line})),
    "exc_info": lambda log: json.dumps({"exc_info": log, "levelname": "ERROR", "message": "stopped"}),
    "logfmt": each_line(lambda line, level: f"ts=1 level={level} msg={json.dumps(line)} job=train"),
    "bytes": each_line(lambda line, _: repr(f"{line}\n".encode())),
    "list": lambda log: repr(log.splitlines(keepends=True)) if "\n  File " in log else log,
    "syslog": lambda log: log.replace("\n", "#012") if "\n  File " in log else log,
    "logging": each_line(lambda line, level: f"{level}:root:{line}"),
    "asctime": each_line(lambda line, level: f"2024-05-01 12:00:00,123 [{level}] {line}"),
    "loguru": each_line(
        lambda line, level: f"2024-05-01 12:00:00.123 | {level:8} | a:main:{len(line)} - {line}"
    ),
    "glog": each_line(
        lambda line, level: f"{level[0]}0501 12:00:00.123456 4021 train.py:{len(line)}] {line}"
    ),
    "mmengine": each_line(lambda line, level: f"05/01 12:00:00 - mmengine - {level} - {line}"),
}


@cache
def bare_answers():
    logs = [re.sub(r"\x1b\[[\d;]*[mK]", "", log_of(name)) for name in random.Random(1).sample(FAILED, 12)]
    return {log: answer(log) for log in logs}


@pytest.mark.parametrize("collector", COLLECTED)
def test_a_collected_log_keeps_its_answer(collector):
    assert [answer(COLLECTED[collector](log)) for log in bare_answers()] == list(bare_answers().values())


@pytest.mark.parametrize(
    "log", [r'  File "D:\[old]\_a.py", line 1, in f', r'  File "\\host\a.py", line 1, in f']
)
def test_a_windows_path_is_the_same_with_and_without_the_editors_escapes(log):
    log = f"[i 0416 19:54:28.896533 56 init.cc:63] Found cuda archs: [80,]\n{log}"
    for pasted in (log, re.sub(r"([][\\])", r"\\\1", log)):
        assert "\n".join(line.text for line in observe(pasted).runs[0].text) == log


@pytest.mark.parametrize(("start", "name"), [(b"<!DOCTYPE html><p>", "HTML"), (rb"{\rtf1\ansi ", "RTF")])
def test_a_document_is_refused_by_name(start, name):
    with pytest.raises(InputError, match=name):
        analyze(start + b"KeyError: 1")


def test_a_finished_line_of_the_banner_is_not_taken_for_a_wrap():
    log = (
        "[i 0416 19:54:27.275032 56 compiler.py:956] Jittor(1.3.8.5) src: /opt/src/jittor\n"
        "[i 0416 19:54:28.896533 56 install_cuda.py:93] cuda_driver_version: [11, 4]\n"
        "code=203( CURAND_STATUS_INITIALIZATION_FAILED )"
    )
    assert [failure.line for failure in analyze(log).failures] == [3]
