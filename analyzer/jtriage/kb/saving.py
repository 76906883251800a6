"""Putting a report into the database: repaired, redacted, and once however often it arrives."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from sqlite_utils import Database

from jtriage import intake
from jtriage.forums.threads import Post, Thread
from jtriage.intake.redaction import Masker, redact
from jtriage.kb.derived.catching_up import derive_now
from jtriage.kb.ids import bundled_by_id, bundled_by_key, digest, link_key, spare_id
from jtriage.model.errors import InputError
from jtriage.model.observed import Run
from jtriage.store import rows
from jtriage.store.database import writing
from jtriage.store.rows import PostRow, ReportRow

#: `bundled`: jtriage came with this report, so it is not a new one.
Change = Literal["added", "updated", "unchanged", "bundled", "skipped"]

_MENTION = re.compile(r"(?<![A-Za-z0-9_])@(\w(?:[\w.-]{0,58}\w)?)")


class Saved(NamedTuple):
    id: str
    change: Change


def save_thread(thread: Thread, revision: str = "") -> Saved | None:
    """Stores a thread's public posts by people, or returns None if it has none.

    `revision` is that of its `Listing`. Without one, the next import reads the thread again.
    """
    posts = [post for post in thread.posts if post.counts] if thread.public else []
    if not posts:
        return None
    people = {post.author.lower() for post in thread.posts}
    key, mask = link_key(thread.url), Masker(*(post.unquoted for post in posts))
    report = ReportRow(
        id="",
        key=key,
        origin=thread.forum,
        url=thread.url,
        title=_masked(thread.title, people, mask),
        state=thread.state,
        created=rows.timestamp(posts[0].created) if posts[0].created else None,
        revision=digest(revision) if revision else "",
    )
    post_rows = [_post_row(post, key, people, mask) for post in posts]
    with writing() as db:
        known = rows.find(db, ReportRow, key=key)
        report = report._replace(facts=known.facts) if known else report
        saved = save_report(db, report, post_rows, _ids_for(thread))
    if saved.change != "unchanged":
        derive_now([saved.id])
    return saved


def save_report(db: Database, report: ReportRow, posts: Sequence[PostRow], ids: Sequence[str]) -> Saved:
    """Stores redacted rows in place of the report with the same key, or else under the first free id."""
    known = rows.find(db, ReportRow, key=report.key)
    bundled = bundled_by_key().get(report.key)
    twin = known or bundled
    report = report._replace(id=twin.id if twin else _free_id(db, ids, report.key))
    posts = [post._replace(report=report.id) for post in posts]
    rows.save(db, report)
    same_posts = rows.select(db, PostRow, report=report.id) == posts
    if not same_posts:
        rows.delete(db, PostRow, report=report.id)
        rows.save(db, *posts)
    if not known:
        return Saved(report.id, "bundled" if bundled else "added")
    same = same_posts and known._replace(revision=report.revision) == report
    return Saved(report.id, "unchanged" if same else "updated")


def _free_id(db: Database, ids: Sequence[str], key: str) -> str:
    free = (one for one in ids if one not in bundled_by_id() and not rows.find(db, ReportRow, id=one))
    return next(free, spare_id(ids[0], key))


def _ids_for(thread: Thread) -> list[str]:
    """Short like the bundled ids, and longer for a second source of the same name."""
    url = urlsplit(thread.url.lower())
    if thread.forum != "discourse":
        repository = url.path.strip("/").split("/")[:-2]
        names = ["-".join(repository[-1:]), "-".join(repository[-2:])]
    else:
        names = ["forum", url.netloc]
    return [re.sub(r"[^\w.-]", "-", f"{name}-{thread.number}").lstrip(".-") for name in names]


def _post_row(post: Post, key: str, people: set[str], mask: Masker) -> PostRow:
    site = key.partition("/")[0]
    return PostRow(
        report="",
        number=post.number,
        author=digest(site, post.author.lower() or post.url),
        text=_masked(post.unquoted, people, mask),
        digest=digest(post.text),
        url=post.url,
        created=rows.timestamp(post.created) if post.created else None,
        accepted=post.accepted,
    )


def _masked(text: str, people: set[str], mask: Masker) -> str:
    """Only a participant's name is taken for a mention: `@jt.no_grad` and `@for` are code."""
    return _MENTION.sub(
        lambda found: "@user" if found[1].lower() in people else found[0], kept_post(text, mask)
    )


def kept_text(runs: Sequence[Run]) -> str:
    """The repaired lines, redacted. Of a huge log or a picture, these are the ones that a scan saw."""
    return redact("\n".join(line.text for run in runs for line in run.text)).strip("\n")


def kept_post(text: str, mask: Callable[[str], str] = redact) -> str:
    """Redacted as it was typed, unless a wrap, a colour code or an entity hides a name until repair."""
    typed = mask(text)
    try:
        if _filled_lines(repaired := _repaired(text)) == _filled_lines(text):
            return typed
        repaired = mask(repaired)
        return typed if _repaired(typed) == repaired else repaired
    except InputError:  # it begins like a file of another kind
        return typed


def _repaired(text: str) -> str:
    return "\n".join(line.text for lines in intake.read(text).segments for line in lines)


def _filled_lines(text: str) -> list[str]:
    return [filled for line in text.split("\n") if (filled := line.rstrip())]
