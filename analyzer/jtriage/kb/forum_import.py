"""Importing a forum or a repository. Each thread is saved as it is read, so a rerun resumes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from jtriage.forums.discourse import Discourse
from jtriage.forums.errors import DeniedError, NotFoundError
from jtriage.forums.threads import Listing, Thread
from jtriage.forums.tracker import Tracker
from jtriage.kb.ids import digest, link_key
from jtriage.kb.renames import Renames
from jtriage.kb.saving import Change, save_thread
from jtriage.store import rows
from jtriage.store.database import reading, writing
from jtriage.store.rows import CursorRow, PostRow, ReportRow

#: The next import starts this much before this one did, in case the two clocks differ.
_OVERLAP = timedelta(hours=1)


def import_discourse(forum: Discourse, *, full: bool = False) -> Iterator[Change]:
    """What became of each topic. With `full`, topics that seem unchanged are read as well."""
    revisions = {} if full else _revisions()
    listed = set()
    posted, edited = _survey_posts(forum)
    for listing in forum.listings():
        listed.add(listing.number)
        yield _import_topic(forum, listing, {} if listing.number in edited else revisions)
    # The list of topics leaves out the categories and tags that are muted.
    for number in sorted(posted.keys() - listed, reverse=True):
        yield _import_topic(forum, Listing(number, forum.topic_url(number), posted[number]), revisions)


def _import_topic(forum: Discourse, listing: Listing, revisions: dict[str, str]) -> Change:
    if _is_stored(listing, revisions):
        return "unchanged"
    try:
        return _save(partial(forum.thread, listing.number), listing)
    except DeniedError as error:
        if error.is_bad_key:
            raise
        return "skipped"  # with `detailed_404`, this is the answer for a topic that has become private


def import_repository(repository: Tracker, *, full: bool = False) -> Iterator[Change]:
    """What became of each issue that changed since the last complete import."""
    source = f"import {repository.url.lower()}"
    revisions = {} if full else _revisions()
    with reading() as db:
        cursor = None if full else rows.find(db, CursorRow, source=source)
    started = datetime.now(UTC)
    times = []
    renames = Renames(repository)
    for issue in repository.issues(since=datetime.fromisoformat(cursor.position) if cursor else None):
        times.append(issue.updated)
        renames.follow(issue.listing.url)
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


def _survey_posts(forum: Discourse) -> tuple[dict[int, str], set[int]]:
    """A digest of each topic's posts, and the topics in which a stored post was edited.

    A topic list does not show edits. The list of all posts does, at 50 posts a request.
    """
    with reading() as db:
        digests = {
            post.url: post.digest
            for report in rows.select(db, ReportRow, origin="discourse")
            if (report.url or "").startswith(f"{forum.url}/")
            for post in rows.select(db, PostRow, report=report.id)
        }
    posted: dict[int, str] = {}
    edited = set()
    with suppress(NotFoundError):
        for post in forum.recent_posts():
            posted[post.thread] = digest(posted.get(post.thread), post.id, post.text, post.accepted)
            if post.url in digests and digests[post.url] != digest(post.text):
                edited.add(post.thread)
    return posted, edited
