"""Runs one program of a trial, in the Python under test: stage.py PLACE SNIPPET PROGRAM

Every program has `SNIPPET`, the step's code, and the functions below. By its place it also has:
  jittor, torch  `x`, `y`, a linear `model`, and a `network` whose BatchNorm has seen data
  bare           Jittor's Python, with nothing imported and an empty home folder
  online         a fresh virtual environment, and the network
"""

import io
import os
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

PLACE, SNIPPET, PROGRAM = sys.argv[1:]
_TENSORS = """
import numpy as np
x = array(np.linspace(-1, 1, 12, dtype="float32").reshape(3, 4))
y = array(np.ones((3, 1), "float32"))
model = nn.Linear(4, 1)
network = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4))
network(x)
"""
_OPENINGS = {
    "jittor": "import jittor as jt\nfrom jittor import array, nn"
    + _TENSORS
    + "optimizer = nn.SGD(model.parameters(), 0.1)",
    "torch": "import torch\nfrom torch import nn, tensor as array" + _TENSORS,
    "bare": "os.environ['HOME'] = os.getcwd()",
    "online": "import venv; venv.create('venv', with_pip=True)",
}


def run(code):
    exec(code, globals())


def snippet():
    run(SNIPPET)


def shell(command):
    python = str(Path("venv/bin").resolve() if PLACE == "online" else Path(sys.executable).parent)
    variables = dict(os.environ, PATH=python + os.pathsep + os.environ["PATH"])
    return subprocess.check_output(["sh", "-ec", command], env=variables, text=True)


def printed(action):
    with redirect_stdout(io.StringIO()) as output:
        action()
    return output.getvalue()


def raises(action):
    """What it raised, or ""."""
    try:
        action()
    except Exception as error:
        return repr(error)
    return ""


def growth(step):
    """How many more Vars live after five more steps."""
    counts = []
    for _ in range(10):
        step()
        counts.append(sys.modules["jittor"].liveness_info()["lived_vars"])
    return counts[-1] - counts[4]


def moves(code):
    """Whether the model's weights change when `code` is run with a loss."""
    weight = globals()["model"].weight
    before = weight.numpy()
    run("loss = nn.mse_loss(model(x), y)\n" + code)
    return bool((weight.numpy() != before).any())


run(_OPENINGS[PLACE])
run(PROGRAM)
