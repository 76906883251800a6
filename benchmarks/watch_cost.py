"""Runs in a Python that has Jittor, and prints as JSON how many times a bare loop's CPU time `--watch` takes.

    PYTHON benchmarks/watch_cost.py HOOK_FOLDER

The watch cannot be taken out again, so each turn is a forked process.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

import jittor as jt
from capture_cost import seconds, start_hook, trainer
from jittor import nn

TURNS, ROUNDS = 7, 40


def classifier():
    """Its ids and labels are read in every step."""
    model = nn.Sequential(nn.Embedding(16, 16), nn.Linear(16, 16), nn.ReLU(), nn.Linear(16, 16))
    optimizer = nn.SGD(model.parameters(), 0.01)

    def train():
        for _ in range(4):
            ids = jt.array(list(range(8)))
            loss = nn.cross_entropy_loss(model(ids), ids)
            optimizer.step(loss)
            loss.item()

    return train


def turn(make, watch):
    reading, writing = os.pipe()
    if not os.fork():
        with tempfile.TemporaryDirectory() as folder:
            if watch:
                start_hook(Path(sys.argv[1]) / "startup", folder, watch=True)
            train = make()
            train()
            os.write(writing, str(median(seconds(train) for _ in range(ROUNDS))).encode())
        os._exit(0)
    os.close(writing)
    os.wait()
    return float(os.read(reading, 100))


if __name__ == "__main__":
    jt.flags.use_parallel_op_compiler = 0  # its threads do not survive a fork
    for warm in (trainer(), classifier()):
        warm()  # loads the kernels
    ratios = {
        f"watch_{name}_times": median(turn(make, True) / turn(make, False) for _ in range(TURNS))
        for name, make in (("loop", trainer), ("labels", classifier))
    }
    print(json.dumps({name: round(ratio, 2) for name, ratio in ratios.items()}))
