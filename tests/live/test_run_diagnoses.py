"""What `jtriage run` says and saves. The commands replay logs that real Jittor wrote."""

import json
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from jtriage import analyze
from jtriage.live.running.diagnosis import interpreter_of, output_text
from jtriage.live.running.transcript import Transcript
from jtriage.parsing import exit_in_words
from tests.live.packages import fake_packages, write
from tests.live.running import posix_only, run

EXAMPLES = Path(__file__).parents[2] / "examples"


def replaying(name, status=1):
    return f"import sys; sys.stderr.buffer.write(open({str(EXAMPLES / name)!r}, 'rb').read()); sys.exit({status})"


def test_the_diagnosis_follows_the_output_on_stderr():
    done = run(replaying("linear-shape.log", 7))
    output = (EXAMPLES / "linear-shape.log").read_bytes()
    assert (done.returncode, done.stdout) == (7, b"")
    assert done.stderr.startswith(output)
    assert b"matmul-shape-mismatch" in done.stderr[len(output) :]


def test_a_failure_that_the_command_survives_adds_nothing():
    assert run(replaying("linear-shape.log", 0)).stderr == (EXAMPLES / "linear-shape.log").read_bytes()


def test_a_bare_status_gets_one_line_in_the_users_language():
    done = run("raise SystemExit(3)", "--lang", "zh")
    assert done.returncode == 3
    assert len(done.stderr.splitlines()) == 1
    assert "退出状态是 3" in done.stderr.decode()


@posix_only
def test_a_silent_death_is_diagnosed_from_its_signal_and_repeated():
    done = run("import os; os.kill(os.getpid(), 9)")
    assert done.returncode == -signal.SIGKILL
    assert b"host-out-of-memory" in done.stderr


def test_the_saved_log_is_redacted_and_gives_scan_the_live_facts(tmp_path, monkeypatch):
    code = "print('\\x1b[1m/home/\\x1b[Kalice/a.py'); print('Caught segfault at address 0, thread_name: , flush log...\\nSegfault, exit'); exit(1)"
    # Only the command's Python may see the stand-ins, so it gets a venv of its own.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    fake_packages(next((tmp_path / "env").rglob("site-packages")), numpy="2.2.6")
    monkeypatch.setattr(sys, "executable", str(python))
    done = run(code, "--save", tmp_path / "saved.log")
    assert b"numpy2-incompatible" in done.stderr
    saved = (tmp_path / "saved.log").read_text("utf-8")
    assert "alice" not in saved
    assert "\x1b" not in saved
    report = analyze(saved)
    assert (report.headline.cause, report.headline.confidence) == ("numpy2-incompatible", "certain")
    environment = report.runs[0].environment
    assert (environment.numpy, environment.jittor) == ("2.2.6", "1.3.11.0")
    assert environment.python == sys.version.split()[0]


def test_a_bad_place_to_save_is_said_first_and_the_command_still_runs(tmp_path):
    done = run("import sys; print('ran', file=sys.stderr)", "--save", tmp_path / "absent" / "log")
    warning, ran = done.stderr.splitlines()
    assert (done.returncode, ran) == (0, b"ran")
    assert b"will not be saved" in warning


def test_a_place_that_goes_bad_during_the_run_costs_neither_status_nor_diagnosis(tmp_path):
    code = f"import os; os.mkdir({str(tmp_path / 'log')!r}); {replaying('linear-shape.log', 4)}"
    done = run(code, "--save", tmp_path / "log")
    assert done.returncode == 4
    assert b"was not saved" in done.stderr
    assert b"matmul-shape-mismatch" in done.stderr


@pytest.mark.parametrize("broken", ["intake.sieve.Sieve.feed", "pipeline.diagnose"])
def test_a_fault_of_ours_harms_nothing(broken):
    module = "intake.sieve" if "sieve" in broken else "pipeline"
    ours = f"import jtriage.{module}, jtriage.cli; jtriage.{broken} = None; jtriage.cli.main()"
    theirs = "import sys; sys.stdout.buffer.write(b'x\\n' * 1000000); sys.exit(6)"
    done = subprocess.run(
        [sys.executable, "-c", ours, "run", sys.executable, "-c", theirs], capture_output=True
    )
    assert (done.returncode, done.stdout) == (6, b"x\n" * 1000000)
    assert done.stderr.startswith(b"jtriage: the output could not be analyzed")
    assert done.stderr.count(b"\n") == 1


def test_a_line_is_not_split_by_the_other_stream():
    transcript = Transcript()
    for stream, data in [(2, b"Value"), (1, b"step 1\nstep"), (2, b"Error: x\n")]:
        transcript.add(stream, data)
    assert output_text(transcript.excerpts()) == "step 1\nValueError: x\nstep\n"


@pytest.mark.parametrize("end", [b"\n", b"\r"])
def test_memory_stays_flat_and_an_error_in_the_middle_is_kept(end):
    transcript, block = Transcript(), (b"step 1 loss 0.69".ljust(63) + end) * 1024
    tracemalloc.start()
    for count in range(800):
        transcript.add(1, block if count != 400 else b"\n" + (EXAMPLES / "linear-shape.log").read_bytes())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * 1024**2
    text = output_text(transcript.excerpts())
    assert "bytes skipped" in text
    assert analyze(text).headline.cause == "matmul-shape-mismatch"


@posix_only
@pytest.mark.parametrize(
    ("status", "number"), [(-11, 11), (-6, 6), (-8, 8), (139, 11), (0xC0000005, 11), (-24, 24)]
)
def test_scan_reads_the_signal_from_the_closing_lines(status, number):
    (only,) = analyze("step 1 loss 0.69\n" + exit_in_words(status)).runs
    assert [event.number for event in only.events if event.kind == "signal"] == [number]


def test_behind_a_launcher_a_python_is_believed_only_if_the_output_names_its_jittor(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(fake_packages(tmp_path)))
    arguments = ["mpirun", "-np", "2", sys.executable, "train.py"]
    assert interpreter_of(arguments, "Jittor(1.3.9.14) src: /elsewhere/jittor") is None
    assert interpreter_of(arguments, f"Jittor(1.3.11.0) src: {tmp_path / 'jittor'}").numpy == "1.26.4"


@posix_only
def test_a_scripts_first_line_and_pythons_options_decide_what_is_seen(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(fake_packages(tmp_path)))
    script = write(tmp_path / "train", f"#!/usr/bin/env {sys.executable}\n")
    assert interpreter_of([str(script)], "").jittor == "1.3.11.0"
    assert interpreter_of([sys.executable, "-uE", "train.py"], "").jittor is None
    assert interpreter_of([sys.executable, "train.py", "-E"], "").jittor == "1.3.11.0"


def test_evidence_is_numbered_as_the_command_printed_it():
    done = run(
        f"print('step 1 loss 0.69 lr 0.001\\n' * 60000, end='', flush=True, file=__import__('sys').stderr); {replaying('linear-shape.log')}"
    )
    assert b"60029 | AssertionError" in done.stderr


@pytest.mark.parametrize(
    ("code", "status", "outcome"),
    [(replaying("linear-shape.log", 7), 7, "diagnosed"), ("print('step 1 loss 0.69')", 0, "healthy")],
)
def test_the_report_is_written_whatever_the_status(tmp_path, code, status, outcome):
    done = run(code, "--report", tmp_path / "report.json")
    assert (done.returncode, bool(done.stderr)) == (status, bool(status))
    assert json.loads((tmp_path / "report.json").read_bytes())["status"] == outcome
