"""Fills the record's missing cells, and adds whole builds to it."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tools.matrix import record
from tools.matrix.probes import AXES, Bench, Pair
from tools.matrix.toolchains import Toolchains

SELF_TEST = "jittor.test.test_example"
_PASSED = re.compile(r"(?m)^Ran [1-9]\d* tests? in .*\n+OK$")


def measure_cells(tools: Toolchains, pairs: Iterable[Pair]) -> None:
    done = [(row["setup"], row.get("with", {})) for row in record.read() if row["by"] == "files"]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(tools, Path(scratch))
        for pair in pairs:
            for cell in pair.cells():
                if (cell, {}) not in done:
                    # Both tries are written together, so an interruption cannot lose the second.
                    for row in list(_tries(bench, pair, cell)):
                        record.append(row)
                        print(row, file=sys.stderr)


def _tries(bench: Bench, pair: Pair, cell: dict[str, str]) -> Iterator[record.Row]:
    for variables in ({}, dict(pair.workaround(cell))):
        row: record.Row = {"by": "files", "setup": cell} | ({"with": variables} if variables else {})
        output = pair.failure(bench, cell | variables)
        if output and pair.shows:
            folders = (bench.tools.root, bench.scratch)
            row["log"] = record.keep("-".join(pair.axes), output, pair.cause, cell | variables, folders)
        elif output:
            row["cause"] = pair.cause
        yield row | {"works": not output}
        if not (output and pair.workaround(cell)):
            return


def measure_wheels(tools: Toolchains) -> None:
    """The newest NumPy of each major version that pip installs without compiling it."""
    done = [row["setup"] for row in record.read() if row["by"] == "pip"]
    for cell in ({"python": python, "numpy": numpy} for python in AXES["python"] for numpy in AXES["numpy"]):
        if cell not in done:
            command = [
                tools.python(cell["python"]),
                "-m",
                "pip",
                "install",
                "--dry-run",
                "--only-binary=:all:",
            ]
            said = subprocess.run(
                [*command, f"numpy=={cell['numpy']}.*"], capture_output=True, text=True, check=False
            )
            found = re.search(r"Would install numpy-(\S+)", said.stdout)
            if not found and not re.search(r"from versions: \d", said.stderr):
                raise SystemExit(f"pip could not list NumPy's releases:\n{said.stderr}")
            outcome = {"version": found[1]} if found else {}
            record.append({"by": "pip", "setup": cell, **outcome, "works": bool(found)})


def build(tools: Toolchains, setup: Mapping[str, str], variables: Mapping[str, str]) -> str:
    """The output of Jittor's self-test, from a first import. The cache stays, so a build can be resumed."""
    name = "_".join([*setup.values(), *(re.sub(r"\W", "", value) for value in variables.values())])
    home = tools.root / "builds" / name
    home.mkdir(parents=True, exist_ok=True)
    nvcc = tools.full_toolkit(setup["nvcc"], setup.get("cudnn")) if "nvcc" in setup else None
    environment = tools.environment(
        home, setup["jittor"], setup["python"], setup["numpy"], setup["compiler"], nvcc
    )
    # Without a network, nothing can be downloaded whatever the release makes of the variables.
    command = ["unshare", "-rn", tools.python(setup["python"]), "-m", SELF_TEST]
    with (home / "output.log").open("w") as output:
        subprocess.run(
            command, env=environment | variables, cwd=home, stdout=output, stderr=output, check=False
        )
    return (home / "output.log").read_text(errors="replace").replace(str(home), "/home/user")


def add_build(
    output: str, setup: Mapping[str, str], variables: Mapping[str, str], cause: str | None, root: Path
) -> record.Row:
    """`output` is that of Jittor's self-test, and decides whether the build counts as working."""
    works = bool(_PASSED.search(output))
    row: record.Row = {"by": "build", "setup": dict(setup)} | ({"with": dict(variables)} if variables else {})
    if not works and not cause:
        raise SystemExit(f"{output[-3000:]}\nThe self-test failed. Read why, and give that as --cause.")
    if not works and cause:
        row["log"] = record.keep(f"build-{cause}", output, cause, {**setup, **variables}, [root])
    record.append(row := row | {"works": works})
    return row
