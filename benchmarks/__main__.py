"""Builds the wheel, installs it beside its peers, and prints the measurements as a Markdown table.

Needs uv and grep, on Linux or macOS. Times are medians of wall time, taken in turns with the peer's.
Exits with 1 if an answer was wrong; a missed target only shows in the table.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks import checks, hard, kb, scans, scripts
from benchmarks.installation import Bench
from benchmarks.table import HEADER

# The hard logs come after the rows that compare memory, since their long reports grow this process.
PARTS = {
    part.__name__: part
    for part in (
        scans.cold,
        scans.first,
        scans.large,
        scans.huge,
        scans.failures,
        scans.folder,
        scripts.similar,
        scripts.web,
        scripts.run,
        checks.check,
        kb.kb,
        hard.hard,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep environments and logs here, to reuse"
    )
    parser.add_argument(
        "--reports",
        type=int,
        default=20_000,
        metavar="N",
        help="the larger size for kb; by default %(default)s",
    )
    arguments = parser.parse_args()
    if arguments.reports <= kb.SMALL:
        parser.error(f"--reports must be more than {kb.SMALL}, the smaller size")
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"no such part: {', '.join(unknown)}")
    all_right = True
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench(Path(arguments.keep or temporary).resolve(), arguments.reports)
        print(HEADER)
        for name in arguments.parts or PARTS:
            for row in PARTS[name](bench):
                print(row, flush=True)
                all_right &= row.right
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
