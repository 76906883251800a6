"""Writes rules/facts/api.tsv. Nothing of Jittor is executed.

    git clone https://github.com/Jittor/jittor jittor-git
    pip download --no-deps --dest releases jittor==1.3.11.0     # and any other release
    python -m tools.api_catalogue jittor-git releases/* --unreleased origin/2.0

A published archive stands in for the commit of the same version, as it is what people install.
"""

import argparse
import re
from pathlib import Path

from tools.api_catalogue.table import read_release, tabulate
from tools.releases import FACTS, VERSION, archive_snapshot, commit_snapshots, in_order, release_commits

#: The 2.0 branch still calls itself by the last release's number.
UNRELEASED = "2.0.0.0"


def read(path: str, content: bytes) -> tuple[str, str]:
    """Early releases keep src/ beside the package, not in it."""
    inside = re.sub(r"^/src/", "/python/jittor/src/", path)
    return "jittor/" + inside.partition("/jittor/")[2], content.decode("utf-8-sig", "replace")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path, help="a clone of Jittor")
    parser.add_argument("archives", type=Path, nargs="*", help="sdists or wheels of Jittor")
    parser.add_argument("--unreleased", required=True, help="the branch of the next major release")
    parser.add_argument("--output", type=Path, default=FACTS / "api.tsv")
    options = parser.parse_args()
    commits = {**release_commits(options.repository), UNRELEASED: options.unreleased}
    snapshots = dict(zip(commits, commit_snapshots(options.repository, commits.values(), read), strict=True))
    for snapshot in (archive_snapshot(archive, read) for archive in options.archives):
        snapshots[VERSION.search(dict(snapshot)["jittor/__init__.py"])[1]] = snapshot
    releases = (
        (version, read_release(dict(snapshots[version]))) for version in sorted(snapshots, key=in_order)
    )
    options.output.write_text(tabulate(releases), "utf-8", newline="\n")


if __name__ == "__main__":
    main()
