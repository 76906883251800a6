"""Where the two indexes live, and when the bundled one is fitted. Only a real fit imports scikit-learn."""

import os
import sqlite3
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import TYPE_CHECKING

from jtriage import paths
from jtriage.atomic import replace_file
from jtriage.model.errors import JtriageError
from jtriage.model.language import Text
from jtriage.similar.index import Index

if TYPE_CHECKING:
    from jtriage.similar.entries import Parser

#: What reading a missing or damaged index can raise.
DAMAGE = (OSError, ValueError, LookupError, TypeError, ArithmeticError, sqlite3.Error)
FILE_NAME = "similar-reports.sqlite"
#: In a checkout, the folders whose files decide the bundled index.
_SOURCES = (
    "corpus",
    "rules/facts",
    *(f"analyzer/jtriage/{name}" for name in ("model", "catalogue", "intake", "parsing", "similar")),
)
_CANNOT_WRITE = Text("cannot write the index: {why}", "无法写入索引：{why}")


def bundled_path() -> Path:
    return paths.bundled("index") / FILE_NAME


def user_path() -> Path:
    return paths.caches() / FILE_NAME


def first_release_path() -> Path:
    return user_path().with_suffix(".tsv")


@cache
def bundled_index() -> Index:
    """Raises one of DAMAGE."""
    with bundled_path().open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as mapped:
        return Index(mapped)


def has_user_index() -> bool:
    # `Path.exists` raises on a folder that may not be read.
    return os.path.exists(user_path()) or os.path.exists(first_release_path())  # noqa: PTH110


def fit_bundled_index(path: Path, *, parse: "Parser") -> None:
    """Leaves alone a file that would come out the same, as after most edits to the parser."""
    from jtriage.similar.corpus import load_corpus
    from jtriage.similar.entries import digest, entries_of

    entries = entries_of(load_corpus(), parse)
    corpus_digest = digest(entries)
    with suppress(*DAMAGE):
        if Index(path.read_bytes()).corpus_digest == corpus_digest:
            return
    from jtriage.similar.fitting import fit_index

    fitted = fit_index(entries, corpus_digest=corpus_digest)
    _patiently(path, lambda: replace_file(path, fitted))


@cache
def refresh_checkout_index(parse: "Parser") -> None:
    """Once in a process, refits a checkout's index if it is missing, damaged or stale. Never a wheel's."""
    checkout = paths.bundled("corpus").parent
    if not (checkout / "pyproject.toml").is_file():
        return
    marks = [
        (name, status.st_mtime_ns, status.st_size)
        for source in _SOURCES
        for parent, _, names in os.walk(checkout / source)
        for name in names
        if name.endswith((".py", ".toml", ".tsv")) and not name.startswith(".")
        for status in [os.stat(f"{parent}/{name}")]  # noqa: PTH116 (a Path for each would double the time)
    ]
    stamp, stamp_file = b"%08x" % zlib.crc32(ascii(sorted(marks)).encode()), bundled_path().with_name("stamp")
    with suppress(*DAMAGE):
        if stamp_file.read_bytes() == stamp and bundled_index():
            return
    fit_bundled_index(bundled_path(), parse=parse)
    bundled_index.cache_clear()
    with suppress(OSError):
        replace_file(stamp_file, stamp)


def cannot_write(path: Path, error: Exception) -> JtriageError:
    return JtriageError(_CANNOT_WRITE.filled(why=getattr(error, "strerror", None) or error)).about(path)


def remove(path: Path) -> None:
    _patiently(path, lambda: path.unlink(missing_ok=True))


def _patiently(path: Path, change: Callable[[], None], tries: int = 10) -> None:
    """Windows refuses to touch a file for the moment that a scan takes to read it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        change()
    except OSError as error:
        if not (isinstance(error, PermissionError) and tries):
            raise cannot_write(path, error) from error
        time.sleep(0.05)
        _patiently(path, change, tries - 1)
