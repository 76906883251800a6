"""Runs in a Python that has Jittor, and prints as JSON what the capture hook costs, in CPU time.

    PYTHON benchmarks/capture_cost.py HOOK_FOLDER

Two processes differ by more than the hook costs, so one process trains with it and without it in turns.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import process_time

import jittor as jt
from jittor import models, nn

TURNS, STEPS = 300, 4


def seconds(work, *args):
    start = process_time()
    work(*args)
    return process_time() - start


def trainer():
    """17 layers of 16 features, on a batch of 8: nearly all of the time is Python's and the graph's."""
    hidden = [layer for _ in range(8) for layer in (nn.Linear(16, 16), nn.ReLU())]
    model, criterion = nn.Sequential(*hidden, nn.Linear(16, 16)), nn.MSELoss()
    optimizer = nn.SGD(model.parameters(), 0.01)
    x, y = jt.rand(8, 16), jt.rand(8, 16)

    def train():
        for _ in range(STEPS):
            loss = criterion(model(x), y)
            optimizer.step(loss)
            loss.item()

    return train


def start_hook(startup, folder, watch=False):
    """All that the hook does before the program's first line, and when Jittor is imported."""
    sys.modules["sitecustomize"] = sys
    source = (startup / "sitecustomize.py").read_text().rpartition("\nimport sitecustomize")[0]
    scope = {"__file__": str(startup / "sitecustomize.py")}
    exec(source, scope)
    scope["_load_hook"](jt, folder, watch)


def main(folder):
    train, bare_call = trainer(), jt.Module.__call__
    train()
    bare_build = min(seconds(models.resnet50) for _ in range(5))
    start = seconds(start_hook, Path(sys.argv[1]) / "startup", folder)
    hooked_build = min(seconds(models.resnet50) for _ in range(5))
    hooked_call = jt.Module.__call__
    assert hooked_call is not bare_call

    def turn(call):
        jt.Module.__call__ = call
        return seconds(train)

    turns = [[turn(call) for call in (bare_call, hooked_call, hooked_call, bare_call)] for _ in range(TURNS)]
    figures = {
        "step_ms": 1000 * median(each[0] for each in turns) / STEPS,
        "loop_percent": 100 * (median((b + c) / (a + d) for a, b, c, d in turns) - 1),
        "start_ms": 1000 * start,
        "building_resnet50_ms": 1000 * (hooked_build - bare_build),
    }
    print(json.dumps({name: round(figure, 2) for name, figure in figures.items()}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
