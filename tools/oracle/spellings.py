"""Record what real Jittor gives for each call in spellings.txt: its dtypes and shapes, and their nesting."""

import json
import subprocess
from pathlib import Path

import click

from tools.oracle.recording import RECORDINGS

RECORD = RECORDINGS / "spellings.tsv"
#: Those whose names start with `n` are NumPy arrays, and the others Vars.
INPUTS = {
    "x": ("float32", (2, 3, 4)),
    "y": ("float32", (2, 4, 5)),
    "m": ("float32", (3, 4)),
    "w": ("float32", (4, 5)),
    "v": ("float32", (4,)),
    "h": ("float16", (4,)),
    "i": ("int32", (3,)),
    "k": ("int32", (3, 2)),
    "b": ("bool", (2, 3, 4)),
    "nv": ("float64", (4,)),
    "nm": ("float64", (3, 4)),
    "ni": ("int64", (3,)),
}
_PROGRAM = """
import json, sys
import jittor as jt
import numpy as np
from jittor import nn

def put(x, index, value):
    x[index] = value
    return x

def written(value):
    if isinstance(value, jt.Var):
        return "%s[%s]" % (value.dtype, ",".join(map(str, value.shape)))
    return ("(%s)" if isinstance(value, tuple) else "[%s]") % " ".join(map(written, value))

inputs, calls = json.load(sys.stdin)
for call in calls:
    arrays = {name: np.zeros(shape, dtype) for name, (dtype, shape) in inputs.items()}
    made = {name: array if name[0] == "n" else jt.array(array) for name, array in arrays.items()}
    try:
        result = written(eval(call, dict(made, jt=jt, nn=nn, put=put)))
    except Exception:
        result = "raised"
    print("\\nspelling:%s\\t%s" % (call, result), flush=True)
"""


def calls() -> list[str]:
    lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    return [call for line in lines if not line.startswith("#") for call in line.split(" | ")]


def recorded() -> dict[str, str]:
    return dict(line.split("\t") for line in RECORD.read_text("utf-8").splitlines())


@click.command(help=__doc__)
@click.option("--python", required=True, type=click.Path(exists=True), help="Jittor's Python.")
def main(python: str) -> None:
    request = json.dumps([INPUTS, calls()])
    run = subprocess.run([python, "-c", _PROGRAM], input=request, capture_output=True, text=True, check=False)
    rows = [
        line.removeprefix("spelling:") for line in run.stdout.splitlines() if line.startswith("spelling:")
    ]
    if len(rows) < len(calls()):
        raise click.ClickException(f"Jittor stopped at {calls()[len(rows)]}")
    RECORD.write_text("".join(f"{row}\n" for row in rows), "utf-8", newline="\n")


if __name__ == "__main__":
    main()
