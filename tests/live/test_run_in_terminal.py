"""`jtriage run` with a pseudo-terminal in the place of the user's."""

import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

from tests.live.running import PATIENCE, wrapped

fcntl, termios = pytest.importorskip("fcntl"), pytest.importorskip("termios")


def _take_terminal():
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


@contextmanager
def terminal(code, **streams):
    ours, theirs = os.openpty()
    termios.tcsetwinsize(ours, (30, 101))
    modes = termios.tcgetattr(theirs)
    modes[3] &= ~termios.ECHO
    termios.tcsetattr(theirs, termios.TCSANOW, modes)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs) | streams
    process = subprocess.Popen(wrapped(code), start_new_session=True, preexec_fn=_take_terminal, **streams)
    os.close(theirs)
    with process, os.fdopen(ours, "r+b", buffering=0) as screen:
        yield process, screen


def test_the_command_has_a_terminal_of_the_same_size_and_its_bytes_are_not_changed():
    code = "import os; print(*map(os.isatty, range(3)), *os.get_terminal_size(2)); print('\\x1b[31m' + input() + '\\r')"
    with terminal(code) as (process, screen):
        assert screen.readline() == b"True True True 101 30\r\n"
        screen.write(b"typed\n")
        assert screen.readline() == b"\x1b[31mtyped\r\r\n"
        assert process.wait(PATIENCE) == 0


def test_a_redirected_stream_is_no_terminal():
    with terminal("import os; print(os.isatty(1), os.isatty(2))", stdout=subprocess.PIPE) as (process, _):
        assert process.stdout.read() == b"False True\n"


def test_the_command_learns_of_a_new_window_size():
    code = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
signal.signal(signal.SIGWINCH, print)
print()
while os.get_terminal_size(1).columns == 101:
    signal.sigwait([signal.SIGWINCH])
print(*os.get_terminal_size(1))
"""
    with terminal(code) as (_, screen):
        screen.readline()
        termios.tcsetwinsize(screen, (20, 60))
        assert screen.readline() == b"60 20\r\n"


def test_ctrl_c_arrives_once_and_brings_no_diagnosis():
    # Signals are relayed in the order of their numbers, so a second SIGINT would come before the SIGTERM.
    code = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
print()
print(signal.sigwait([signal.SIGINT]).name)
signal.sigwait([signal.SIGTERM])
print(len(signal.sigpending()))
sys.exit(5)
"""
    with terminal(code, stderr=subprocess.PIPE) as (process, screen):
        screen.readline()
        screen.write(b"\x03")
        assert screen.readline() == b"SIGINT\r\n"
        process.terminate()
        assert screen.readline() == b"0\r\n"
        assert (process.wait(PATIENCE), process.stderr.read()) == (5, b"")
