"""Replays source text against a made-up snapshot that holds nothing but a line, so all comes from the source."""

from textwrap import dedent

from jtriage.model.snapshot import LiveFrame, Snapshot
from jtriage.replay.replayer import Replayer

HEADER = "import math, numpy as np, jittor as jt; from jittor import nn, transform; from jittor.dataset import Dataset"


def replayer(source: str, **modules: str) -> Replayer:
    """The program is said to have failed on the line that is marked `# fails`, or else past its end."""
    text = HEADER + "\n" + dedent(source).lstrip("\n")
    lines = text.split("\n")
    line = next((number for number, each in enumerate(lines, 1) if "# fails" in each), len(lines) + 1)
    files = {"train.py": text} | {f"{name}.py": dedent(module) for name, module in modules.items()}
    frames = (LiveFrame("train.py", line, "<module>", "__main__"),)
    return Replayer(Snapshot("raised", jittor="1.3.11.0", frames=frames), files.get)


def last_shape(source: str, **modules: str) -> tuple[int, ...] | None:
    steps = replayer(source, **modules).run().steps
    return steps[-1].outputs[0].shape if steps and steps[-1].outputs else None
