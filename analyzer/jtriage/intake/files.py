"""Turn the paths that a user names into the files to read."""

from collections.abc import Iterable, Iterator
from pathlib import Path


def expand(paths: Iterable[Path]) -> Iterator[Path]:
    """Each path in the order given, a folder replaced by the files under it, sorted.

    Hidden files and folders are left out unless they are named. A path that cannot be listed is
    passed on as it is, so that reading it reports the cause and the others are still read.
    """
    for path in paths:
        try:
            entries = sorted(path.iterdir())
        except (OSError, ValueError):
            yield path
        else:
            yield from expand(entry for entry in entries if _is_wanted(entry))


def _is_wanted(entry: Path) -> bool:
    if entry.name.startswith(".") or entry.name == "__pycache__":
        return False
    try:
        # A linked folder may lead in a circle, and a pipe or device may never end.
        return entry.is_file() or (entry.is_dir() and not entry.is_symlink())
    except OSError:
        return True
