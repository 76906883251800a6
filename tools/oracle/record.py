"""Record what real Jittor does with seeded random programs. Stop it at any time; the journal resumes it."""

import hashlib
import json
import os
import subprocess
from pathlib import Path
from typing import IO, cast

import click

from jtriage.engine.script import definition
from tools.oracle import recording, worker
from tools.oracle.makers import MAKERS
from tools.oracle.programs import generate
from tools.oracle.recording import Answer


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


def _read_journal(journal: Path) -> dict[str, Answer]:
    """A last line that was cut short is recorded again."""
    lines = journal.read_text(encoding="utf-8").split("\n") if journal.exists() else []
    return dict(json.loads(line) for line in lines if line.endswith("}]") and _is_json(line))


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True


@click.command(help=__doc__)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--python", required=True, type=click.Path(exists=True, path_type=Path), help="Jittor's Python."
)
@click.option(
    "--journal", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A work file."
)
@click.option("--seed", default=0, show_default=True)
@click.option("--count", default=2000, show_default=True)
def main(output: Path, python: Path, journal: Path, seed: int, count: int) -> None:
    answers, jittor, programs = _read_journal(journal), Jittor(python), []
    try:
        with journal.open("a", encoding="utf-8") as notes:
            for op in generate(MAKERS, seed, count):
                source, _ = definition(op)
                key = hashlib.sha256(source.encode()).hexdigest()
                if key not in answers:
                    answers[key] = jittor.ask(source)
                    print("\n" + json.dumps([key, answers[key]]), end="", file=notes, flush=True)
                programs.append((op, answers[key]))
    finally:
        jittor.stop()
    recording.save(output, programs)


if __name__ == "__main__":
    main()
