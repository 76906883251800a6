"""Builds the two index files. scikit-learn is imported only when one is really fitted."""

from collections.abc import Iterable
from pathlib import Path

from jtriage.atomic import replace_file
from jtriage.model.errors import JtriageError
from jtriage.similar.corpus import load_corpus, merged
from jtriage.similar.entries import Parser, digest, entries_of
from jtriage.similar.index_files import DAMAGE, bundled_index, checked_index, user_path
from jtriage.similar.past_report import PastReport


def fit_bundled_index(path: Path, *, parse: Parser) -> None:
    from jtriage.similar.fitting import fit_index

    entries = entries_of(load_corpus(), parse)
    path.write_bytes(fit_index(entries, corpus_digest=digest(entries)))


def fit_user_index(reports: Iterable[PastReport], *, parse: Parser, stamp: str) -> None:
    """Fits an index on the bundled reports and these, for later scans to use. With none, removes it.

    `stamp` is any text that changes when the user's reports do.
    """
    reports = list(reports)
    try:
        if not reports:
            user_path().unlink(missing_ok=True)
            return
        from jtriage.similar.fitting import fit_index

        entries = entries_of(merged(reports), parse)
        fitted = fit_index(entries, corpus_digest=bundled_index().corpus_digest, stamp=stamp)
        user_path().parent.mkdir(parents=True, exist_ok=True)
        replace_file(user_path(), fitted, mode=0o600)
    except OSError as error:
        raise JtriageError(f"{user_path()}: cannot write the index: {error.strerror}") from error


def user_index_is_current(stamp: str) -> bool:
    """False where the index is missing, damaged, of another stamp or of another release."""
    try:
        index = checked_index(user_path())
    except DAMAGE:
        return False
    return index.stamp == stamp and index.corpus_digest == bundled_index().corpus_digest
