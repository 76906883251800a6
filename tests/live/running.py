"""Starts `jtriage run` as a user would, round a few lines of Python."""

import subprocess
import sys

import pytest

RUN = [sys.executable, "-m", "jtriage", "run"]
PATIENCE = 120
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, shells or terminals")


def wrapped(code, *options):
    return [*RUN, *map(str, options), "--", sys.executable, "-c", code]


def run(code, *options, **how):
    return subprocess.run(wrapped(code, *options), capture_output=True, timeout=PATIENCE, **how)


def start(code, *options, **how):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(wrapped(code, *options), **(pipes | how))
