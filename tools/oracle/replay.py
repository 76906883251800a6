"""Compare the engine with a recording of real Jittor, and list where they differ."""

from collections import Counter
from pathlib import Path

import click
import numpy as np

from jtriage.catalogue.releases import LATEST
from jtriage.engine import infer
from jtriage.engine.script import tolerance
from jtriage.engine.tracing import checked, trace
from jtriage.engine.values import evaluate
from jtriage.model.ops import Op, Operand
from tools.oracle import recording
from tools.oracle.recording import Answer


def difference(op: Op, answer: Answer) -> str | None:
    """The first thing that the engine and Jittor differ on. A crash of Jittor agrees with nothing."""
    outcome = infer(op)
    if outcome.state != answer["state"]:
        return f"Jittor {answer['state']}"
    if outcome.state != "ran":
        return None
    theirs = answer["outputs"]
    if outcome.outputs != tuple(Operand(each["dtype"], tuple(each["shape"])) for each in theirs):
        return "shape or dtype"
    involved = [operand.dtype for operand in (*op.inputs, *outcome.outputs)]
    for ours, recorded in zip(evaluate(trace(checked(op), LATEST).outputs), theirs, strict=True):
        expected = np.array(recorded["values"], np.float64)
        margin = tolerance(*involved) if "float" in recorded["dtype"] else 0
        if not np.allclose(
            ours.ravel().astype(np.float64), expected, rtol=margin, atol=margin, equal_nan=True
        ):
            return "values"
    return None


def differences(programs: list[tuple[Op, Answer]]) -> Counter[tuple[str, str]]:
    """How many programs differ, by op and by what differs."""
    return Counter((op.name, found) for op, answer in programs if (found := difference(op, answer)))


@click.command(help=__doc__)
@click.argument("path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(path: Path) -> None:
    programs = recording.load(path)
    found = differences(programs)
    valid = sum(answer["state"] == "ran" for _, answer in programs)
    click.echo(f"{len(programs) - found.total()} of {len(programs)} agree; Jittor ran {valid}")
    for (name, what), count in sorted(found.items()):
        click.echo(f"{count:4} {name}: {what}")


if __name__ == "__main__":
    main()
