"""`python -m tools.plans FOLDER [ID...]` runs those trials, or all, and writes rules/plans/trials.jsonl."""

import json
import sys
import tomllib
from pathlib import Path

import msgspec

from jtriage.planning.book import TRIALS
from tools.plans.follow import HERE, Bench, Broken


def main(folder: str, *names: str) -> None:
    setups = msgspec.convert(tomllib.loads((HERE / "setups.toml").read_text()), dict[str, Broken])
    bench = Bench(Path(folder))
    for name in names or setups:
        outcome = bench.follow(name, setups[name])
        recorded = {row["id"]: row for row in map(json.loads, TRIALS.read_text().splitlines())} | {
            name: outcome
        }
        TRIALS.write_text("".join(f"{json.dumps(recorded[each])}\n" for each in setups if each in recorded))
        print(name, "passed" if outcome["passed"] else f"FAILED; see the logs in {folder}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
