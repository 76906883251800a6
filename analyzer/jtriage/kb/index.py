"""Keeps the user's part of the similarity index in step with the database. A scan only reads it."""

from collections.abc import Callable

from jtriage import pipeline
from jtriage.kb.ids import digest
from jtriage.kb.reports import own_reports
from jtriage.similar.index_files import fit_user_index, refresh_checkout_index, user_index_is_current


def refresh(before_fitting: Callable[[], None] = lambda: None) -> bool:
    """Refits the index if it is missing, stale or damaged, which takes seconds. True if it did."""
    refresh_checkout_index(pipeline.observe)
    reports = own_reports()
    stamp = digest(reports)
    if user_index_is_current(stamp):
        return False
    if reports:
        before_fitting()
    fit_user_index(reports, parse=pipeline.observe, stamp=stamp)
    return bool(reports)
