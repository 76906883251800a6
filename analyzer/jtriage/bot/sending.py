"""Getting each reply onto the forum exactly once. The caller holds the lease.

A reply is stored as `sending` before its request leaves. Only two things end that state: the forum's
clear answer, or a later look at the thread, which either finds the reply or has waited long enough.
"""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from http import HTTPStatus

from jtriage.bot import markers
from jtriage.bot.journal import Journal
from jtriage.bot.planning import is_out
from jtriage.bot.settings import Policy
from jtriage.bot.sites.protocol import Site
from jtriage.forums.errors import (
    DeniedError,
    NotFoundError,
    RateLimitedError,
    RedirectedError,
    RejectedError,
    UnavailableError,
)
from jtriage.forums.threads import Post
from jtriage.store import rows
from jtriage.store.database import reading, writing
from jtriage.store.rows import ReplyRow

_HOUR = timedelta(hours=1)


def observed(reply: ReplyRow, own: Mapping[str, Post], settled_before: str) -> ReplyRow:
    """The reply as the thread shows it. An attempt from before that time which left no post has failed."""
    if reply.remote is None and (post := own.get(reply.id)):
        gist = reply.gist if markers.says(post, reply.text) else ""
        return reply._replace(state="sent", remote=post.id, gist=gist, approved=False, note="")
    if reply.state == "sending" and (reply.attempted or "") <= settled_before:
        return reply._replace(state="draft")
    return reply


class Sender:
    """For one site and one pass."""

    def __init__(self, site: Site, policy: Policy, journal: Journal) -> None:
        self._site = site
        self._policy = policy
        self._journal = journal
        self._denied: list[tuple[ReplyRow, DeniedError | RedirectedError]] = []
        self._has_posted = False

    def unfinished(self) -> set[int]:
        """The threads with an unknown outcome, or with a draft that can go now."""
        with reading() as db:
            unknown = rows.select(db, ReplyRow, site=self._site.url, state="sending")
            drafts = rows.select(db, ReplyRow, site=self._site.url, state="draft")
        has_room = self.has_room()
        ready = [one for one in drafts if self.is_ready(one) and (has_room or one.remote is not None)]
        return {reply.thread for reply in unknown + ready}

    def is_ready(self, reply: ReplyRow) -> bool:
        allowed = reply.approved or not self._policy.require_approval
        is_denied = any(reply.id == one.id for one, _ in self._denied)
        return reply.state == "draft" and self._policy.post and allowed and not is_denied

    def has_room(self) -> bool:
        with reading() as db:
            recent = db.table("bot_replies").count_where(
                "site = ? AND attempted > ? AND (remote IS NOT NULL OR state IN ('sending', 'held'))",
                [self._site.url, rows.timestamp(datetime.now(UTC) - _HOUR)],
            )
        return recent < self._policy.per_hour

    def send(self, reply: ReplyRow, own: Mapping[str, Post]) -> None:
        """Raises ForumError if the thread needs another visit."""
        if reply.remote is not None:
            self._edit(reply, own.get(reply.id))
        elif self.has_room():
            self._post(reply)

    def finish(self) -> None:
        """403 is the answer both to a key that may not post, and in one topic that takes no replies."""
        if not self._denied:
            return
        with reading() as db:
            has_ever_posted = any(map(is_out, rows.select(db, ReplyRow, site=self._site.url)))
        is_lone_topic = len({reply.thread for reply, _ in self._denied}) == 1
        if not (self._has_posted or (has_ever_posted and is_lone_topic and self._site.signs_in())):
            raise self._denied[0][1]
        for reply, error in self._denied:
            self._change(reply, reply._replace(state="refused", note=str(error)))

    def _post(self, draft: ReplyRow) -> None:
        reply = draft._replace(state="sending", attempted=rows.timestamp())
        if not _swap(draft, reply):
            return
        try:
            remote = self._site.reply(reply.thread, reply.post, markers.marked(reply.text, reply.id))
        except RateLimitedError:
            _swap(reply, draft)
            raise
        except (DeniedError, RedirectedError) as error:
            _swap(reply, draft)
            if error.is_bad_key:
                raise
            self._denied.append((draft, error))
        except (RejectedError, NotFoundError) as error:
            self._change(reply, reply._replace(state="refused", note=str(error)))
        except UnavailableError:
            _swap(reply, reply._replace(attempted=rows.timestamp()))  # the wait starts now
            raise
        else:
            self._has_posted = True
            done = reply._replace(state="held" if remote is None else "sent", remote=remote, approved=False)
            self._change(reply, done)

    def _edit(self, draft: ReplyRow, post: Post | None) -> None:
        """Making an edit twice does no harm, so it needs no state of its own."""
        done = draft._replace(state="sent", approved=False)
        if post is None or not post.public:
            done = done._replace(state="refused", note="gone")
        elif markers.says(post, draft.text):
            pass
        elif not (markers.is_untouched(post) or draft.approved):
            done = done._replace(state="refused", note="touched")
        else:
            try:
                self._site.edit(post, markers.marked(draft.text, draft.id))
            except (DeniedError, RejectedError, NotFoundError) as error:
                if error.is_bad_key or error.status == HTTPStatus.CONFLICT:
                    raise
                done = done._replace(state="refused", note=str(error))
        self._change(draft, done)

    def _change(self, old: ReplyRow, new: ReplyRow) -> None:
        if _swap(old, new):
            self._journal(new)


def _swap(old: ReplyRow, new: ReplyRow) -> bool:
    """Fails if a maintainer has changed the reply meanwhile."""
    with writing() as db:
        if rows.stored_version(db, old) != old:
            return False
        rows.save(db, new)
    return True
