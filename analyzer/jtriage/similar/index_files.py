"""Where the two indexes live, and when each is fitted. Only a real fit imports scikit-learn."""

import os
import sqlite3
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import TYPE_CHECKING

from jtriage import paths
from jtriage.atomic import replace_file
from jtriage.model.errors import JtriageError
from jtriage.model.language import Text
from jtriage.similar.index import Index

if TYPE_CHECKING:
    from jtriage.similar.corpus import PastReport
    from jtriage.similar.entries import Parser

#: What reading a missing or damaged index can raise.
DAMAGE = (OSError, ValueError, LookupError, TypeError, sqlite3.Error)
FILE_NAME = "similar-reports.sqlite"
#: In a checkout, the folders whose files decide the bundled index.
_SOURCES = (
    "corpus",
    "rules/facts",
    *(f"analyzer/jtriage/{name}" for name in ("model", "catalogue", "intake", "parsing", "similar")),
)
_DAMAGED = Text("the index is damaged; install jtriage again", "索引已损坏，请重新安装 jtriage")
_CANNOT_WRITE = Text("cannot write the index: {why}", "无法写入索引：{why}")


def bundled_path() -> Path:
    return paths.bundled("index") / FILE_NAME


def user_path() -> Path:
    return paths.caches() / FILE_NAME


def _first_release_path() -> Path:
    return user_path().with_suffix(".tsv")


@cache
def bundled_index() -> Index:
    """Raises one of DAMAGE."""
    with bundled_path().open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as mapped:
        return Index(mapped)


def user_index() -> Index | None:
    """The index of the bundled and the user's reports together, if there is one. Raises one of DAMAGE."""
    try:
        status = user_path().stat()
    except (FileNotFoundError, NotADirectoryError):
        if not _first_release_path().exists():
            return None
    else:
        index = _kept(user_path(), (status.st_ino, status.st_mtime_ns, status.st_size))
        if index.corpus_digest == bundled_index().corpus_digest:
            return index
    raise ValueError("the index was fitted by another release")


@lru_cache(1)
def _kept(path: Path, version: tuple[int, int, int]) -> Index:
    return Index(path.read_bytes())


def user_index_is_current(stamp: str) -> bool:
    """False where the index is missing, damaged, of another stamp or of another release."""
    with suppress(*DAMAGE):
        index = Index(user_path().read_bytes())
        return (index.stamp, index.corpus_digest) == (stamp, bundled_index().corpus_digest)
    return False


def fit_user_index(reports: Sequence["PastReport"], *, parse: "Parser", stamp: str) -> None:
    """Fits an index on the bundled reports and these, for later scans to use. With none, removes it.

    `stamp` is any text that changes when the user's reports do.
    """
    from jtriage.similar.corpus import merged
    from jtriage.similar.entries import entries_of

    fitted = None
    if reports:
        from jtriage.similar.fitting import fit_index

        try:
            corpus_digest = bundled_index().corpus_digest
        except DAMAGE as error:
            raise JtriageError(_DAMAGED).about(bundled_path()) from error
        fitted = fit_index(entries_of(merged(reports), parse), corpus_digest=corpus_digest, stamp=stamp)
    _write(user_path(), fitted, mode=0o600)
    _write(_first_release_path(), None)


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

    _write(path, fit_index(entries, corpus_digest=corpus_digest))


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


def _write(path: Path, content: bytes | None, *, mode: int = 0o666, tries: int = 10) -> None:
    """None removes the file. Windows refuses either for the moment that a scan takes to read it."""
    try:
        if content is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, content, mode=mode)
    except OSError as error:
        if not (isinstance(error, PermissionError) and tries):
            raise JtriageError(_CANNOT_WRITE.filled(why=error.strerror)).about(path) from error
        time.sleep(0.05)
        _write(path, content, mode=mode, tries=tries - 1)
