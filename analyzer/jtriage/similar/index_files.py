"""Where the two indexes live, and which of them a scan uses."""

import mmap
from functools import cache, lru_cache
from pathlib import Path

from jtriage import paths
from jtriage.model.errors import JtriageError
from jtriage.similar.index import Index
from jtriage.similar.table import Table

#: What reading a damaged index can raise.
DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError)
#: A larger file is mapped anew for each query. Windows cannot replace a file that stays mapped.
_LARGEST_KEPT = 16 * 2**20


def bundled_path() -> Path:
    return paths.bundled("corpus") / "index.tsv"


def user_path() -> Path:
    return paths.caches() / "similar-reports.tsv"


@cache
def bundled_index() -> Index:
    try:
        return checked_index(bundled_path())
    except DAMAGE as error:
        raise JtriageError(f"{bundled_path()} is unusable ({error}); install jtriage again") from error


def user_index() -> Index | None:
    """The index of the bundled and the user's reports together, if there is one. Raises one of DAMAGE."""
    path = user_path()
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if status.st_size <= _LARGEST_KEPT:
        index = _kept(path, (status.st_ino, status.st_mtime_ns, status.st_size))
    else:
        with path.open("rb") as file:
            index = Index(Table(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))
    if index.corpus_digest != bundled_index().corpus_digest:
        raise ValueError("the index was fitted by another release")
    return index


def checked_index(path: Path) -> Index:
    table = Table(path.read_bytes())
    if not table.is_intact():
        raise ValueError("the checksum is wrong")
    return Index(table)


@lru_cache(1)
def _kept(path: Path, version: tuple[int, int, int]) -> Index:
    return checked_index(path)
