"""The bot's passes over its sites."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from math import ceil

from jtriage import paths
from jtriage.bot import polling
from jtriage.bot.journal import Journal
from jtriage.bot.sending import Sender
from jtriage.bot.settings import Policy
from jtriage.bot.sites.discourse import DiscourseSite
from jtriage.bot.sites.protocol import Site
from jtriage.bot.thread_sync import Visitor
from jtriage.forums.errors import (
    BadAnswerError,
    ForumError,
    NotFoundError,
    RateLimitedError,
    RejectedError,
    UnavailableError,
)
from jtriage.model.language import Text
from jtriage.store import file, rows
from jtriage.store.database import reading
from jtriage.store.file import StoreError
from jtriage.store.rows import ReplyRow, WatchRow

_LEASE_PATIENCE = 5.0  # seconds
_LONGEST_WAIT = 15.0  # seconds that a single pass spends on waiting for a limit or a late reply to pass
_ROUNDS = 4

_BUSY = Text(
    "another bot is at work on this database; this pass is skipped",
    "另一个机器人正在使用这个数据库，跳过本轮",
)
_LATER = Text("{what}; left for a later pass", "{what}；留到之后再试")
_LIMITED = Text(
    "{site}: over the rate limit for another {seconds} s", "{site}：触发了频率限制，还要等 {seconds} 秒"
)
_CAPPED = Text(
    "{site}: the cap of {cap} replies an hour is reached; the rest stay drafts until there is room",
    "{site}：已达到每小时 {cap} 条回复的上限，其余的先留作草稿",
)


class Bot:
    """A wrong key or address raises ForumError. Whatever may pass by itself is told to the journal."""

    def __init__(
        self,
        sites: Sequence[Site],
        policy: Policy,
        journal: Journal,
        *,
        since: datetime | None = None,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._sites = sites
        self._policy = policy
        self._journal = journal
        self._since = since
        self._sleep = sleep
        self._capped: set[str] = set()

    def run_once(self) -> bool:
        """Whether every site could be polled. It retries at once what a running bot would back off from."""
        return self._pass(eager=True)

    def run_forever(self) -> None:
        while True:
            self._pass(eager=False)
            self._sleep(self._policy.poll_seconds)

    def _pass(self, *, eager: bool) -> bool:
        with lease(_LEASE_PATIENCE) as held:
            if not held:
                self._journal(_BUSY)
                return True
            reached = [self._serve(site, eager) for site in self._sites]
        return all(reached)

    def _serve(self, site: Site, eager: bool) -> bool:
        sender = Sender(site, self._policy, self._journal)
        visitor = Visitor(site, self._policy, sender, self._journal)
        polled: bool | None = None
        for attempt in range(_ROUNDS if eager else 1):
            # The second round mostly finds a reply whose answer was lost. After it, only waiting helps.
            if attempt > 1 and _has_unknown_outcome(site):
                self._sleep(min(self._policy.settle_seconds, _LONGEST_WAIT))
            if not self._outwait_limit(site):
                break
            try:
                polled = polled or self._poll(site)
                if self._round(site, visitor, sender, eager=eager, rechecking=polled and not attempt):
                    break
            except RateLimitedError as error:
                polling.pause(site.url, error.wait)
                self._journal(_LATER.filled(what=error.text))
        sender.finish()
        self._tell_cap(site, sender)
        return polled is not False

    def _outwait_limit(self, site: Site) -> bool:
        left = polling.pause_left(site.url)
        if left > _LONGEST_WAIT:
            self._journal(_LIMITED.filled(site=site.url, seconds=ceil(left)))
            return False
        if left:
            self._sleep(left)
        return True

    def _poll(self, site: Site) -> bool:
        if isinstance(site, DiscourseSite):
            polling.drain_inbox(site.url)
        polling.notice_decisions(site.url)
        try:
            polling.poll(site, self._since)
        except (UnavailableError, BadAnswerError, NotFoundError, RejectedError) as error:
            self._journal(_LATER.filled(what=error.text))
            return False
        return True

    def _round(self, site: Site, visitor: Visitor, sender: Sender, *, eager: bool, rechecking: bool) -> bool:
        """Whether nothing is left to try again."""
        urgent = polling.urgent(site.url, sender.unfinished(), eager=eager)
        done = [self._visit(visitor, watch, urgent=True) for watch in urgent]
        if rechecking:
            quiet = polling.quiet(site.url, {watch.thread for watch in urgent}, eager=eager)
            done += [self._visit(visitor, watch, urgent=False) for watch in quiet]
        return all(done) and not _has_unknown_outcome(site)

    def _visit(self, visitor: Visitor, watch: WatchRow, *, urgent: bool) -> bool:
        try:
            polling.visited(visitor.visit(watch, urgent=urgent))
        except Exception as error:  # even a fault of ours in one thread must not block the others
            if _concerns_every_thread(error):
                raise
            polling.failed(watch)
            fault = f"{watch.site} #{watch.thread}: {type(error).__name__}"
            self._journal(_LATER.filled(what=error.text if isinstance(error, ForumError) else fault))
            return False
        return True

    def _tell_cap(self, site: Site, sender: Sender) -> None:
        if not self._policy.post or sender.has_room():
            self._capped.discard(site.url)
        elif site.url not in self._capped:
            self._capped.add(site.url)
            self._journal(_CAPPED.filled(site=site.url, cap=self._policy.per_hour))


def _concerns_every_thread(error: Exception) -> bool:
    is_bad_key = isinstance(error, ForumError) and error.is_bad_key
    return is_bad_key or isinstance(error, RateLimitedError | StoreError | BrokenPipeError)


def _has_unknown_outcome(site: Site) -> bool:
    with reading() as db:
        return rows.find(db, ReplyRow, site=site.url, state="sending") is not None


@contextmanager
def lease(patience: float) -> Iterator[bool]:
    """Whether the sole right to work on the database's replies was obtained within that many seconds.

    It is a lock of the operating system's, and has no time limit. A forum cannot refuse a request from a
    process whose time is up, so a lease that expired under a stalled holder would let both post. A killed
    holder loses it at once. SQLite does the locking, because it does so alike on every platform.
    """
    path = paths.database().resolve().with_name("bot.lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            connection = stack.enter_context(closing(file.connect(path, "mode=rwc", patience)))
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.Error as error:
            if file.result_code(error) != sqlite3.SQLITE_BUSY:
                raise file.refusal(path, file.result_code(error), error) from error
        yield connection.in_transaction
