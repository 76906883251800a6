"""Tries the remedies on real Jittor and real toolchains. docs/trials.md describes the method.

python -m tools.trials run --venv FOLDER --home FOLDER [TRIAL or CAUSE ...]
python -m tools.trials count [AREA ...]
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from tools.trials import recipes
from tools.trials.running import remedy_of, run_trial
from tools.trials.sandbox import Lab
from tools.trials.tally import SETUP_AREAS, tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="run the trials that have no passing, current record")
    run.add_argument("names", nargs="*", help="only these trials, or those of these causes")
    run.add_argument("--venv", type=Path, required=True, help="a virtual environment with the newest Jittor")
    run.add_argument("--home", type=Path, required=True, help="a home folder with that Jittor's built cache")
    run.add_argument("--toolchains", type=Path, default=Path.home() / ".cache" / "jtriage-toolchains")
    run.add_argument("--jobs", type=int, default=1, help="how many trials run at once")
    run.add_argument("--again", action="store_true", help="run those that have passed too")
    run.add_argument("--verbose", action="store_true", help="print each step and its output")
    count = commands.add_parser("count", help="count the verified remedies, and list those left to try")
    count.add_argument("areas", nargs="*", default=SETUP_AREAS)
    options = parser.parse_args()
    if options.command == "count":
        print(*tally(tuple(options.areas)), sep="\n")
        return 0

    trials = recipes.all_trials()
    if unknown := set(options.names) - {name for each in trials for name in (each.id, each.cause)}:
        parser.error(f"no recipe for {', '.join(sorted(unknown))}")
    lab = Lab(options.venv.absolute(), options.home.absolute(), options.toolchains.absolute())
    chosen = [each for each in trials if not options.names or {each.id, each.cause} & set(options.names)]
    if unclaimed := [each.id for each in chosen if not remedy_of(each)]:
        parser.error(f"no verified remedy names {', '.join(unclaimed)}")
    due = [each for each in chosen if options.again or not _has_passed(each)]
    failures = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        running = {
            pool.submit(run_trial, each, remedy_of(each), lab, verbose=options.verbose): each for each in due
        }
        for done in as_completed(running):
            outcome = done.result()
            recipes.keep(running[done].cause, outcome)
            print(f"{outcome.trial}: {outcome.problem or 'passed'}", flush=True)
            failures += bool(outcome.problem)
    return 1 if failures else 0


def _has_passed(trial: recipes.Trial) -> bool:
    outcome = recipes.outcomes(trial.cause).get(trial.id)
    return bool(outcome and not outcome.problem and outcome.digest == trial.digest(remedy_of(trial)))


if __name__ == "__main__":
    sys.exit(main())
