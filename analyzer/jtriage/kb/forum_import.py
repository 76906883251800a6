"""Importing a forum or a repository. Each thread is saved as it is read, so a rerun resumes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from jtriage.forums.discourse import Discourse
from jtriage.forums.errors import NotFoundError
from jtriage.forums.github import GitHub
from jtriage.forums.threads import Listing, Thread
from jtriage.kb.ids import digest, link_key
from jtriage.kb.saving import Change, save_thread
from jtriage.store import rows
from jtriage.store.database import reading, writing
from jtriage.store.rows import CursorRow, PostRow, ReportRow

#: The next import starts this much before this one did, in case the two clocks differ.
_OVERLAP = timedelta(hours=1)


def import_discourse(forum: Discourse, *, full: bool = False) -> Iterator[Change]:
    """What became of each topic. With `full`, topics that seem unchanged are read as well."""
    revisions = {} if full else _revisions()
    edited = _edited_topics(forum) if revisions else set()
    for listing in forum.listings():
        if _is_stored(listing, revisions) and listing.number not in edited:
            yield "unchanged"
        else:
            yield _save(partial(forum.thread, listing.number), listing)


def import_github(repository: GitHub, *, full: bool = False) -> Iterator[Change]:
    """What became of each issue that changed since the last complete import."""
    source = f"import {repository.url.lower()}"
    revisions = {} if full else _revisions()
    with reading() as db:
        cursor = None if full else rows.find(db, CursorRow, source=source)
    started = datetime.now(UTC)
    times = []
    for issue in repository.issues(since=datetime.fromisoformat(cursor.position) if cursor else None):
        times.append(issue.updated)
        if _is_stored(issue.listing, revisions):
            yield "unchanged"
        else:
            yield _save(partial(repository.thread, issue), issue.listing)
    if newest := max(filter(None, times), default=None):
        with writing() as db:
            rows.save(db, CursorRow(source, rows.timestamp(min(newest, started - _OVERLAP))))


def _revisions() -> dict[str, str]:
    with reading() as db:
        return {report.key: report.revision for report in rows.select(db, ReportRow)}


def _is_stored(listing: Listing, revisions: dict[str, str]) -> bool:
    return revisions.get(link_key(listing.url)) == digest(listing.revision)


def _save(read: Callable[[], Thread], listing: Listing) -> Change:
    try:
        saved = save_thread(read(), listing.revision)
    except NotFoundError:
        return "skipped"  # deleted since it was listed
    return saved.change if saved else "skipped"


def _edited_topics(forum: Discourse) -> set[int]:
    """A topic list does not show edits. The list of all posts does, at 50 posts a request."""
    with reading() as db:
        digests = {
            post.url: post.digest
            for report in rows.select(db, ReportRow, origin="discourse")
            if (report.url or "").startswith(f"{forum.url}/")
            for post in rows.select(db, PostRow, report=report.id)
        }
    edited = set()
    with suppress(NotFoundError):
        for post in forum.recent_posts() if digests else ():
            if post.url in digests and digests[post.url] != digest(post.text):
                edited.add(post.thread)
    return edited
