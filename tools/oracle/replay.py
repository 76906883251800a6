"""List where the engine differs from the recordings of real Jittor, for each OP or for all."""

from collections import Counter

import click
import numpy as np

from jtriage.catalogue.releases import LATEST
from jtriage.engine import infer
from jtriage.engine.operators import OPERATORS
from jtriage.engine.script import tolerance
from jtriage.engine.tracing import checked, trace
from jtriage.engine.values import evaluate
from jtriage.model.ops import Op, Operand
from tools.oracle import recording
from tools.oracle.programs import TURNS
from tools.oracle.recording import Answer, Recorded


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
    if "values" not in theirs[0]:
        return None
    involved = [operand.dtype for operand in (*op.inputs, *outcome.outputs)]
    for ours, recorded in zip(evaluate(trace(checked(op), LATEST).outputs), theirs, strict=True):
        expected = np.array(recorded["values"], np.float64)
        margin = tolerance(*involved) if "float" in recorded["dtype"] else 0
        if not np.allclose(
            ours.ravel().astype(np.float64), expected, rtol=margin, atol=margin, equal_nan=True
        ):
            return "values"
    return None


def differences(programs: list[Recorded]) -> Counter[tuple[str, str]]:
    """How many programs differ, by op and by what differs."""
    return Counter((op.name, found) for _, op, answer in programs if (found := difference(op, answer)))


@click.command(help=__doc__)
@click.argument("names", metavar="[OP]...", nargs=-1, type=click.Choice(list(OPERATORS)))
def main(names: tuple[str, ...]) -> None:
    for seed in TURNS:
        programs = recording.of_seed(seed, names or OPERATORS)
        found = differences(programs)
        valid = sum(each.answer["state"] == "ran" for each in programs)
        click.echo(
            f"seed {seed}: {len(programs) - found.total()} of {len(programs)} agree; Jittor ran {valid}"
        )
        for (name, what), count in sorted(found.items()):
            click.echo(f"{count:4} {name}: {what}")


if __name__ == "__main__":
    main()
