"""Importing many reports: workers redact and scan them, and each batch is stored in one transaction."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Generic, NamedTuple, TypeVar

from sqlite_utils import Database

from jtriage.kb import parallel
from jtriage.kb.derived import storing
from jtriage.kb.saving import Change, Saved
from jtriage.kb.writings import writings
from jtriage.model.errors import InputError
from jtriage.store import rows
from jtriage.store.database import writing
from jtriage.store.rows import PostRow, ReportRow

#: A batch ends early once its sources are this large, so that memory stays flat on large logs too.
_MOST_BYTES = 2**20

Source = TypeVar("Source")
#: What became of a source, or why it was refused.
Settled = Change | InputError


class Prepared(NamedTuple):
    """Redacted, and not stored yet."""

    report: ReportRow
    posts: Sequence[PostRow]


class Importer(NamedTuple, Generic[Source]):
    #: Runs in a worker, so it is a function of a module. It may instead say what became of the source.
    prepare: Callable[[Source], Prepared | Settled]
    save: Callable[[Database, Prepared], Saved]
    size: Callable[[Source], int]


def imported(importer: Importer[Source], sources: Iterable[Source], workers: int) -> Iterator[Settled]:
    """What became of each source, once that is on the disk."""
    batches = _batches(sources, importer.size)
    first = list(islice(batches, parallel.WORTHWHILE // parallel.BATCH + 1))
    is_large = len(first) > parallel.WORTHWHILE // parallel.BATCH
    work, pairs = partial(_prepared, importer.prepare), ((None, one) for one in chain(first, batches))
    for _, (prepared, scanned) in parallel.each(work, pairs, workers if is_large else 0):
        saved = []
        if reports := [one for one in prepared if isinstance(one, Prepared)]:
            with writing() as db:
                saved = [importer.save(db, one) for one in reports]
                storing.store(db, [one.id for one in saved], scanned)
        yield from (one.change for one in saved)
        yield from (one for one in prepared if not isinstance(one, Prepared))


def _batches(sources: Iterable[Source], size: Callable[[Source], int]) -> Iterator[list[Source]]:
    batch, held = [], 0
    for source in sources:
        batch.append(source)
        held += size(source)
        if len(batch) == parallel.BATCH or held >= _MOST_BYTES:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def _prepared(
    prepare: Callable[[Source], Prepared | Settled], batch: Sequence[Source]
) -> tuple[list[Prepared | Settled], storing.Scanned]:
    prepared = list(map(prepare, batch))
    texts = (each.text for one in prepared if isinstance(one, Prepared) for each in writings(*one))
    return prepared, storing.scanned(map(rows.storable, texts))
