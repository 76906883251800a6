"""Keeps the index of the user's reports in step with the database, change by change. A scan only reads it."""

from collections.abc import Callable

from jtriage import pipeline
from jtriage.kb import changes
from jtriage.model.errors import JtriageError
from jtriage.model.language import Text
from jtriage.similar import own_changes, own_files
from jtriage.similar.index import Index
from jtriage.similar.index_files import (
    DAMAGE,
    bundled_index,
    bundled_path,
    cannot_write,
    has_user_index,
    refresh_checkout_index,
    user_path,
)

#: Reports to a transaction. It bounds the memory, and the work that a kill loses.
BATCH = 500
_PATIENCE = 2.0  # seconds to wait for another process's update

_DAMAGED = Text("the index is damaged; install jtriage again", "索引已损坏，请重新安装 jtriage")


def refresh(before_long_work: Callable[[], None] = lambda: None) -> bool:
    """Takes in what changed, or everything if the index is missing, stale or damaged. True if it did."""
    refresh_checkout_index(pipeline.observe)
    updated = False
    try:
        # Whoever finds the lock taken leaves its change to the holder, who looks again after letting go.
        while _is_behind() and _update_if_free(before_long_work):
            updated = True
    except DAMAGE as error:
        raise cannot_write(user_path(), error) from error
    return updated


def _is_behind() -> bool:
    if not has_user_index():
        return bool(changes.since(limit=1).ids)
    pending = changes.since(own_files.followed_mark(_bundled()), limit=1)
    return pending.restart or bool(pending.ids)


def _update_if_free(before_long_work: Callable[[], None]) -> bool:
    from filelock import FileLock, Timeout

    try:
        with FileLock(user_path().with_suffix(".lock"), timeout=_PATIENCE):
            try:
                _follow(own_files.followed_mark(_bundled()), before_long_work)
            except DAMAGE as error:
                if own_files.is_circumstance(error):
                    raise
                _follow("", before_long_work)
    except Timeout:
        return False
    return True


def _follow(mark: str, before_long_work: Callable[[], None]) -> None:
    pending = changes.since(mark, limit=BATCH)
    if len(pending.ids) == BATCH:
        before_long_work()
    while pending.restart or pending.ids:
        if pending.restart and not pending.ids:
            own_files.discard()
            return
        if pending.restart:
            own_files.start_afresh(_bundled())
        entries = changes.entries_of(pending.ids)
        with own_files.changing() as database:
            own_changes.apply(database, {name: entries.get(name) for name in pending.ids}, pending.mark)
        pending = changes.since(pending.mark, limit=BATCH)


def _bundled() -> Index:
    try:
        return bundled_index()
    except DAMAGE as error:
        raise JtriageError(_DAMAGED).about(bundled_path()) from error
