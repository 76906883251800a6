"""The one walk over Jittor's releases, for the tools that write rules/facts/. Nothing is executed.

A tool gives `read(path, content)`, which is called once for each state of each source file.
"""

import re
import subprocess
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import TypeVar

T = TypeVar("T")

FACTS = Path(__file__).resolve().parents[1] / "rules" / "facts"
VERSION = re.compile(r"""^__version__ = ['"](\d+(?:\.\d+)+)""", re.MULTILINE)
#: The first and the last release that had no `__version__`. A snapshot without one may be any of those.
UNNUMBERED = ("1.0.0", "1.1.5.5")
PACKAGE = "python/jittor/__init__.py"


def is_relevant(path: str) -> bool:
    parts = PurePosixPath(path).parts
    return (
        path.endswith((".py", ".cc", ".h", ".cu"))
        and bool({"jittor", "jittor_utils", "src", "extern"} & set(parts))
        and not {"test", "tests", "demo", "notebook", "doc"} & set(parts)
    )


def in_order(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def inclusive(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def git(repository: Path, *arguments: str, stdin: str = "") -> bytes:
    command = ["git", "-C", str(repository), *arguments]
    return subprocess.run(command, input=stdin.encode(), capture_output=True, check=True).stdout


def blobs(repository: Path, ids: list[str]) -> Iterator[bytes]:
    output = git(repository, "cat-file", "--batch", stdin="\n".join(ids) + "\n") if ids else b""
    at = 0
    for _ in ids:
        start = output.index(b"\n", at) + 1
        size = int(output[at:start].split()[2])
        yield output[start : start + size]
        at = start + size + 1


def release_commits(repository: Path, branch: str = "master") -> dict[str, str]:
    """By version, oldest first: the last commit of the branch that calls itself so."""
    history = git(repository, "rev-list", "--first-parent", branch).decode().split()
    wanted = "".join(f"{commit}:{PACKAGE}\n" for commit in history)
    listed = git(repository, "cat-file", "--batch-check", stdin=wanted).decode().splitlines()
    states = {commit: line[:40] for commit, line in zip(history, listed, strict=True) if " blob " in line}
    distinct = sorted(set(states.values()))
    found = (VERSION.search(content.decode("utf-8", "replace")) for content in blobs(repository, distinct))
    versions = {blob: each[1] if each else UNNUMBERED[1] for blob, each in zip(distinct, found, strict=True)}
    last = {versions[blob]: commit for commit, blob in reversed(states.items())}
    # A few commits carry made-up versions such as 1.3.2412.29, beyond the branch's own.
    newest = in_order(versions[states[history[0]]])
    return {version: last[version] for version in sorted(last, key=in_order) if in_order(version) <= newest}


def commit_snapshots(
    repository: Path, commits: Iterable[str], read: Callable[[str, bytes], T]
) -> Iterator[list[T]]:
    """For each commit, what `read` makes of its files. A path is like `/python/jittor/nn.py`."""
    known: dict[str, T | None] = {}  # by the line of ls-tree, which holds the blob's id and path
    for commit in commits:
        entries = git(repository, "ls-tree", "-r", commit).decode().splitlines()
        new = {entry: entry.split(maxsplit=3)[2:] for entry in entries if entry not in known}
        known |= dict.fromkeys(new)
        wanted = {entry: place for entry, place in new.items() if is_relevant(place[1])}
        contents = blobs(repository, [blob for blob, _ in wanted.values()])
        for (entry, (_, path)), content in zip(wanted.items(), contents, strict=True):
            known[entry] = read(f"/{path}", content)
        yield [source for entry in entries if (source := known[entry])]


def archive_snapshot(path: Path, read: Callable[[str, bytes], T]) -> list[T]:
    """The same for a wheel or an sdist."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as wheel:
            return [read(f"/{name}", wheel.read(name)) for name in wheel.namelist() if is_relevant(name)]
    with tarfile.open(path) as sdist:
        files = ((member.name, sdist.extractfile(member)) for member in sdist if is_relevant(member.name))
        return [read(name, file.read()) for name, file in files if file]
