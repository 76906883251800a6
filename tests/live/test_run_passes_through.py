"""The command cannot tell that it is wrapped, and neither can whoever started it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from jtriage.live.running.channels import Channel
from jtriage.live.running.transcript import Transcript
from tests.live.running import PATIENCE, RUN, posix_only, run, start, wrapped


def test_each_stream_gets_its_own_bytes_and_success_adds_nothing():
    code = "import sys; o, e = sys.stdout.buffer, sys.stderr.buffer; o.write(sys.stdin.buffer.read() * 9000); e.write(b'\\r50%\\xff')"
    done = run(code, input=bytes(range(256)))
    assert (done.returncode, done.stdout, done.stderr) == (0, bytes(range(256)) * 9000, b"\r50%\xff")


def test_an_unfinished_line_arrives_while_the_command_waits():
    with start("print('name? ', end='', flush=True); print(input())") as process:
        assert process.stdout.read(6) == b"name? "
        assert process.communicate(b"x\n", PATIENCE)[0].strip() == b"x"


@posix_only
def test_streams_sent_to_one_place_keep_their_order():
    code = "import os\nfor n in range(2000): os.write(1 + n % 2, b'%d ' % n)"
    output = subprocess.check_output(wrapped(code), stderr=subprocess.STDOUT)
    assert list(map(int, output.split())) == list(range(2000))


def test_options_after_the_command_are_the_commands():
    command = [*RUN, sys.executable, "-c", "import sys; print(sys.argv[1:])", "--save", "--", "--help"]
    assert subprocess.check_output(command).strip() == b"['--save', '--', '--help']"


def test_a_healthy_run_imports_neither_the_pipeline_nor_intake():
    done = subprocess.run([sys.executable, "-X", "importtime", *wrapped("print(1)")[1:]], capture_output=True)
    assert b"jtriage.live.running.command" in done.stderr
    assert b"jtriage.pipeline" not in done.stderr
    assert b"jtriage.intake" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_environment_and_open_files_are_inherited_as_they_are():
    source, sink = os.pipe()
    variables = {"PATH": os.defpath, "LANG": "C"}
    command = [*RUN, "sh", "-c", f"echo ${{LC_CTYPE-unset}} > /dev/fd/{sink}"]
    subprocess.run(command, env=variables, pass_fds=[sink], check=True)
    os.close(sink)
    with os.fdopen(source) as file:
        assert file.read() == "unset\n"


def test_a_missing_command_is_127_and_one_line():
    done = subprocess.run([*RUN, "no-such-command-here"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (127, "jtriage: no-such-command-here: command not found\n")


@posix_only
def test_a_file_that_cannot_be_executed_is_126():
    done = subprocess.run([*RUN, __file__], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (126, 1)


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP", "SIGUSR1"])
def test_a_signal_sent_to_us_reaches_the_command(name):
    code = f"import signal, sys, time; signal.signal(signal.{name}, lambda *_: sys.exit(42)); print(flush=True); time.sleep(600)"
    # Whatever started the tests may ignore the signal.
    with start(code, preexec_fn=lambda: signal.signal(getattr(signal, name), signal.SIG_DFL)) as process:
        process.stdout.readline()
        process.send_signal(getattr(signal, name))
        errors = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 42
    assert (errors == b"") == (name != "SIGUSR1")


@posix_only
def test_a_command_that_is_terminated_is_not_diagnosed_but_its_log_is_saved(tmp_path):
    with start("print('step 1', flush=True); input()", "--save", tmp_path / "log") as process:
        process.stdout.readline()
        process.terminate()
        assert (process.wait(PATIENCE), process.stderr.read()) == (-signal.SIGTERM, b"")
    assert (tmp_path / "log").read_text().startswith("step 1\nTerminated\n")


@posix_only
def test_nohup_still_holds():
    code = "import signal; print(signal.getsignal(signal.SIGHUP).name)"
    assert run(code, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)).stdout == b"SIG_IGN\n"


@posix_only
def test_a_closed_reader_ends_the_command_as_it_would_without_us():
    with subprocess.Popen([*RUN, "yes"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(PATIENCE), process.stderr.read()) == (-signal.SIGPIPE, b"")


@posix_only
def test_a_process_left_behind_neither_holds_us_nor_loses_its_output():
    code = (
        "import subprocess, sys; subprocess.Popen([sys.executable, '-c', 'print(input())']); print('first')"
    )
    with start(code) as process:
        assert process.wait(PATIENCE) == 0
        assert process.communicate(b"late\n", PATIENCE) == (b"first\nlate\n", b"")


@posix_only
def test_a_process_left_behind_that_never_stops_writing_does_not_hold_us():
    command = wrapped("import subprocess; subprocess.Popen(['yes'])")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            assert set(process.stdout.read1()) <= set(b"y\n")
    assert process.returncode == 0


@posix_only
@pytest.mark.parametrize("closing", [">&-", "2>&-"])
def test_a_closed_stream_does_not_change_the_status(closing):
    command = ["sh", "-c", f'exec "$@" {closing}', "sh", *RUN, "sh", "-c", "exit 3"]
    assert subprocess.run(command, capture_output=True).returncode == 3


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_reported():
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(wrapped("print(1)"), stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 0
    assert b"could not all be passed on" in done.stderr


def test_the_plain_channel_of_windows_delivers_all_and_ignores_a_writer_left_behind(tmp_path):
    with (tmp_path / "output").open("wb") as target:
        channel = Channel(target.fileno(), Transcript())
        left_behind = os.dup(channel.inlet)
        channel.start()
        os.write(left_behind, b"line\r\n" * 5000)
        channel.finish()
        assert (tmp_path / "output").read_bytes() == b"line\r\n" * 5000
        os.close(left_behind)
