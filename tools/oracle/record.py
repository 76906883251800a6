"""Record what real Jittor does with the seeded random programs of each OP.

With no OP, record those that have no recording for this seed, so a run that was stopped resumes.
"""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

import click

from jtriage.engine.script import definition
from tools.oracle import recording, worker
from tools.oracle.makers import FEW_VALUES, FIRST_TEMPLATE_VALUES, MAKERS, NO_VALUES
from tools.oracle.programs import TURNS, recipes
from tools.oracle.recording import Answer, Recorded


class Jittor:
    """One worker process at a time, started afresh after a crash or a failed compilation."""

    def __init__(self, python: Path) -> None:
        self._python = python
        self._process: subprocess.Popen[str] | None = None

    def ask(self, source: str) -> Answer:
        if self._process is None:
            self._start()
        answer = self._exchange(source)
        if answer["state"] == "crashed" or "compil" in answer.get("error", "").lower():
            self.stop()
        return answer

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [self._python, worker.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "use_parallel_op_compiler": "0", "OMP_NUM_THREADS": "1", "gdb_path": ""},
        )
        # Without this control, a Python that has no Jittor would be recorded as crashing on everything.
        if self._exchange("import jittor\ndef run(): return jittor.array([1, 2])")["state"] != "ran":
            raise click.ClickException(f"{self._python} cannot run Jittor")

    def _exchange(self, source: str) -> Answer:
        process = cast("subprocess.Popen[str]", self._process)
        print(json.dumps(source), file=process.stdin, flush=True)
        for line in cast("IO[str]", process.stdout):
            if line.startswith(worker.MARK):
                return dict(json.loads(line.removeprefix(worker.MARK)))
        return {"state": "crashed"}

    def stop(self) -> None:
        if self._process is not None:
            self._process.communicate()
            self._process = None


def _recorded(jittor: Jittor, name: str, seed: int) -> Iterator[Recorded]:
    valued = set()
    for recipe in recipes(seed):
        op = recipe.program(name, MAKERS[name])
        variant = (recipe.template, op.attrs.get("mode"))
        lazy = (
            name in NO_VALUES
            or (name in FEW_VALUES and variant in valued)
            or (name in FIRST_TEMPLATE_VALUES and recipe.template > 0)
        )
        answer = jittor.ask(f"{definition(op)[0]}\nVALUES = {not lazy}")
        if answer["state"] == "ran":
            valued.add(variant)
        yield Recorded(recipe, op, answer)


@click.command(help=__doc__)
@click.argument("names", metavar="[OP]...", nargs=-1, type=click.Choice(list(MAKERS)))
@click.option(
    "--python", required=True, type=click.Path(exists=True, path_type=Path), help="Jittor's Python."
)
@click.option("--seed", default=0, show_default=True, type=click.IntRange(0, max(TURNS)))
def main(names: tuple[str, ...], python: Path, seed: int) -> None:
    jittor = Jittor(python)
    try:
        for name in names or [name for name in MAKERS if not recording.of_seed(seed, [name])]:
            programs = [each for each in recording.load(name) if each.recipe.seed != seed]
            recording.save(name, [*programs, *_recorded(jittor, name, seed)])
            click.echo(f"recorded {name}")
    finally:
        jittor.stop()


if __name__ == "__main__":
    main()
