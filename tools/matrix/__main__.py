"""Measures what Jittor works with. docs/compatibility.md describes the method.

python -m tools.matrix --into FOLDER cells
python -m tools.matrix --into FOLDER build --jittor 1.3.11.0 --python 3.12 --numpy 1 --compiler g++-14
python -m tools.matrix tables
"""

import argparse
from pathlib import Path

from tools.matrix import measure
from tools.matrix.probes import PAIRS
from tools.matrix.toolchains import Toolchains

NEEDED, OPTIONAL = ("jittor", "python", "numpy", "compiler"), ("nvcc", "cudnn")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--into", type=Path, default=Path.home() / ".cache" / "jtriage-toolchains")
    commands = parser.add_subparsers(dest="command", required=True)
    pairs = {"-".join(pair.axes): pair for pair in PAIRS}
    cells = commands.add_parser("cells", help="measure the cells that the record lacks")
    cells.add_argument("--pair", action="append", choices=pairs)
    build = commands.add_parser("build", help="build Jittor, run its self-test, and record the outcome")
    for axis in (*NEEDED, *OPTIONAL):
        build.add_argument(f"--{axis}", required=axis in NEEDED)
    build.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="a variable")
    build.add_argument("--log", type=Path, help="the self-test's output, of a build that was made elsewhere")
    build.add_argument("--cause", help="the label, if it fails")
    commands.add_parser("tables", help="write the tables of rules/facts/ from the record and known.toml")
    options = parser.parse_args()
    tools = Toolchains(options.into)
    if options.command == "cells":
        measure.measure_cells(tools, [pairs[name] for name in options.pair or pairs])
        measure.measure_wheels(tools)
    elif options.command == "build":
        setup = {axis: value for axis in (*NEEDED, *OPTIONAL) if (value := getattr(options, axis))}
        variables = dict(each.split("=", 1) for each in options.set)
        output = options.log.read_text() if options.log else measure.build(tools, setup, variables)
        print(measure.add_build(output, setup, variables, options.cause, tools.root))
    else:
        from tools.matrix import tables

        tables.write()


if __name__ == "__main__":
    main()
