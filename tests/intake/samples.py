"""Logs to damage, and ways to look at what intake made of them."""

import re
from pathlib import Path

from jtriage.intake import read

EXAMPLES = {
    path.stem: path.read_bytes().decode()
    for path in sorted((Path(__file__).resolve().parents[2] / "examples").glob("*.log"))
}
TRACEBACK = """\
Traceback (most recent call last):
  File "/home/user/project/main.py", line 7, in <module>
    print(x + y)
RuntimeError: [f 0301 08:15:03.000001 20 binary_op.cc:432] Check failed: Shape not match
"""


def banner(version="1.3.8.5", home="/home/user", time="08:15:02"):
    return (
        f"[i 0301 {time}.000001 20 compiler.py:956] Jittor({version}) src: {home}/venv/jittor\n"
        f"[i 0301 {time}.000002 20 compiler.py:957] g++ at /usr/bin/g++(9.4.0)\n"
    )


def colourless(log):
    return re.sub(r"\x1b\[[0-9;]*[mK]", "", log)


def lines(log):
    return [line for segment in read(log).segments for line in segment]


def texts(log):
    return [line.text for line in lines(log)]


def words(log):
    """The lines with their spacing evened out, and without blank ones or progress bars."""
    return [" ".join(text.split()) for text in texts(log) if text and not text.startswith("Compiling ")]


def spans(log):
    return [(segment[0].number, segment[-1].last) for segment in read(log).segments]
