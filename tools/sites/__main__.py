"""Lists Jittor's error sites and records what they print. docs/error-sites.md describes the work."""

import argparse
import sys
from pathlib import Path


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.sites", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    generate = commands.add_parser("generate", help="write rules/facts/sites.tsv")
    generate.add_argument("repository", type=Path, help="a clone of Jittor")
    generate.add_argument("--branch", default="master")
    generate.add_argument("--next", default="origin/2.0", help="the branch of the next major release")
    commands.add_parser("count", help="the sites of the latest release, by file")
    todo = commands.add_parser("todo", help="the sites of some files that lack a meaning, with their source")
    todo.add_argument("package", type=Path, help="the folder `jittor` of the latest release")
    record = commands.add_parser("record", help="run new and changed programs in real Jittor")
    record.add_argument("--python", required=True, help="the command of a Python that has Jittor")
    show = commands.add_parser("show", help="check some files' meanings, and print their answers")
    show.add_argument("--lang", choices=["en", "zh"], default="en")
    for each in (todo, record, show):
        each.add_argument("files", nargs="+", help="as in a site's id: nn.py, getitem_op.cc")
    options = parser.parse_args()

    from tools.sites import generate as generating
    from tools.sites import reach, review

    if options.command == "generate":
        generating.generate(options.repository, options.branch, options.next)
    elif options.command == "count":
        print(review.counts())
    elif options.command == "todo":
        print("\n".join(entry for file in options.files for entry in review.todo(file, options.package)))
    else:
        problems = reach.record(options.files, options.python) if options.command == "record" else []
        if options.command == "show":
            print("\n".join(entry for file in options.files for entry in review.answers(file, options.lang)))
        problems += [problem for file in options.files for problem in review.problems(file)]
        print("\n".join(problems) or "No problems.")
        return bool(problems)
    return 0


if __name__ == "__main__":
    sys.exit(main())
