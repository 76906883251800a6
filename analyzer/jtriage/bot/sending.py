"""Getting each reply onto the forum exactly once. The caller holds the lease.

A reply is stored as `sending` before its request leaves. Only two things end that state: the forum's
clear answer, or a later look at the thread, which either finds the reply or has waited long enough.
"""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from http import HTTPStatus

from jtriage.bot import markers, polling
from jtriage.bot.journal import Journal
from jtriage.bot.planning import is_out
from jtriage.bot.polling import WATCHED, Action
from jtriage.bot.settings import Policy
from jtriage.bot.sites.protocol import Site
from jtriage.bot.sites.tracker import TrackerSite
from jtriage.forums.errors import (
    BadAnswerError,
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
_SOONEST_RETRY = timedelta(minutes=10)
_UNDER_WAY = "under way"  # the note of a reply whose request has not ended


def reconsidered(reply: ReplyRow, settled_before: str, *, has_news: bool) -> ReplyRow:
    """An attempt from before that time which left no post has failed."""
    has_failed = reply.state == "sending" and (reply.attempted or "") <= settled_before
    if has_failed or (_may_pass_later(reply) and (has_news or _is_retry_due(reply))):
        return reply._replace(state="draft", note="")
    return reply


def _may_pass_later(reply: ReplyRow) -> bool:
    """Slow mode and the limit on replies in a row give the same 422 as a final refusal, in any language."""
    return reply.state == "refused" and reply.remote is None and reply.attempted is not None


def _is_retry_due(reply: ReplyRow) -> bool:
    """Each wait is as long as all before it."""
    created, attempted = map(datetime.fromisoformat, (reply.created, reply.attempted or reply.created))
    due = attempted + max(_SOONEST_RETRY, attempted - created)
    return due <= min(datetime.now(UTC), created + WATCHED)


class Sender:
    """For one site and one pass."""

    def __init__(self, site: Site, policy: Policy, journal: Journal, *, forgetful: bool) -> None:
        """If `forgetful`, the next run may have no database."""
        self._site = site
        self._receipts = site if forgetful and isinstance(site, TrackerSite) else None
        self._policy = policy
        self._journal = journal
        self._denied: list[tuple[ReplyRow, DeniedError | RedirectedError]] = []
        self._has_posted = False
        self.sent = 0  # new replies and edits
        actions: tuple[Action, ...] = ("reply", "edit")
        self._limits = {action: polling.pause_left(site.url, action) for action in actions}

    def start(self) -> None:
        """A killed bot's request may have left long after it was noted, so the wait for it starts now."""
        with reading() as db:
            cut_off = rows.select(db, ReplyRow, site=self._site.url, state="sending", note=_UNDER_WAY)
        for reply in cut_off:
            _swap(reply, reply._replace(attempted=rows.timestamp(), note=""))

    def limits(self) -> dict[Action, float]:
        """The seconds to wait, for each action that a rate limit stops."""
        return {action: wait for action, wait in self._limits.items() if wait and self._policy.post}

    def outwait_limits(self, longest: float, sleep: Callable[[float], None]) -> None:
        if short := {action: wait for action, wait in self.limits().items() if wait <= longest}:
            sleep(max(short.values()))
            self._limits |= dict.fromkeys(short, 0.0)

    def unfinished(self) -> set[int]:
        """The threads with an unknown outcome, or with a reply that can go now."""
        with reading() as db:
            unknown, drafts, refused = (
                rows.select(db, ReplyRow, site=self._site.url, state=state)
                for state in ("sending", "draft", "refused")
            )
        drafts += [
            one._replace(state="draft") for one in refused if _may_pass_later(one) and _is_retry_due(one)
        ]
        has_room = self.has_room()
        ready = [one for one in drafts if self.is_ready(one) and (has_room or one.remote is not None)]
        return {reply.thread for reply in unknown + ready}

    def is_ready(self, reply: ReplyRow) -> bool:
        allowed = self._policy.post and (reply.approved or not self._policy.require_approval)
        is_denied = any(reply.id == one.id for one, _ in self._denied)
        return reply.state == "draft" and allowed and not is_denied and not self._limits[_action(reply)]

    def has_room(self) -> bool:
        with reading() as db:
            recent = db.table("bot_replies").count_where(
                "site = ? AND attempted > ? AND (remote IS NOT NULL OR state IN ('sending', 'held'))",
                [self._site.url, rows.timestamp(datetime.now(UTC) - _HOUR)],
            )
        return recent < self._policy.per_hour

    def send(self, reply: ReplyRow, own: Mapping[str, Post], unanswered: Post | None) -> None:
        """Raises ForumError if the thread needs another visit.

        `unanswered` is the post that the reply is for, unless the thread shows another reply to it.
        """
        receipts = self._receipts
        try:
            if reply.remote is not None:
                self._edit(reply, own.get(reply.id))
            elif receipts and unanswered and not reply.approved and receipts.has_receipt(unanswered):
                self._change(reply, reply._replace(state="rejected", note="deleted"))
            elif self.has_room() and self._post(reply) and receipts and unanswered:
                receipts.leave_receipt(unanswered)
        except RateLimitedError as error:
            polling.pause(self._site.url, _action(reply), error.wait)
            self._limits[_action(reply)] = error.wait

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
            self._change(reply, reply._replace(state="refused", note=str(error), attempted=None))

    def _post(self, draft: ReplyRow) -> bool:
        """Whether the forum took it."""
        reply = draft._replace(state="sending", attempted=rows.timestamp(), note=_UNDER_WAY)
        if not _swap(draft, reply):
            return False
        try:
            remote = self._site.reply(reply.thread, reply.post, markers.marked(reply))
        except RateLimitedError:
            _swap(reply, draft)
            raise
        except (DeniedError, RedirectedError) as error:
            _swap(reply, draft)
            if error.is_bad_key:
                raise
            self._denied.append((draft, error))
        except (RejectedError, NotFoundError) as error:
            attempted = rows.timestamp() if error.status == HTTPStatus.UNPROCESSABLE_ENTITY else None
            self._change(reply, reply._replace(state="refused", note=str(error), attempted=attempted))
        except (UnavailableError, BadAnswerError):
            _swap(reply, reply._replace(attempted=rows.timestamp(), note=""))  # the wait starts now
            raise
        else:
            self._has_posted = True
            done = reply._replace(state="held" if remote is None else "sent", remote=remote, approved=False)
            self._change(reply, done._replace(note=""))
            return True
        return False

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
                self._site.edit(post, markers.marked(draft))
            except (DeniedError, RejectedError, NotFoundError) as error:
                if error.is_bad_key or error.status == HTTPStatus.CONFLICT:
                    raise
                done = done._replace(state="refused", note=str(error))
        self._change(draft, done)

    def _change(self, old: ReplyRow, new: ReplyRow) -> None:
        if _swap(old, new):
            self.sent += new.state in ("sent", "held")
            self._journal(new)


def _action(reply: ReplyRow) -> Action:
    return "reply" if reply.remote is None else "edit"


def _swap(old: ReplyRow, new: ReplyRow) -> bool:
    """Fails if a maintainer has changed the reply meanwhile."""
    with writing() as db:
        if rows.stored_version(db, old) != old:
            return False
        rows.save(db, new)
    return True
