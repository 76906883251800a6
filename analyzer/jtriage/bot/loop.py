"""The bot's passes over its sites."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime, timedelta

from jtriage import paths
from jtriage.bot import drafts, polling
from jtriage.bot.journal import Journal, duration
from jtriage.bot.sending import Sender
from jtriage.bot.settings import Policy
from jtriage.bot.sites.discourse import DiscourseSite
from jtriage.bot.sites.protocol import Site
from jtriage.bot.thread_sync import Visitor
from jtriage.forums.errors import DeniedError, ForumError, NotFoundError, RateLimitedError, RedirectedError
from jtriage.model.errors import JtriageError
from jtriage.model.language import Text
from jtriage.store import file, rows
from jtriage.store.database import reading
from jtriage.store.file import StoreError
from jtriage.store.rows import ReplyRow, WatchRow

_LEASE_PATIENCE = 5.0  # seconds
_LONGEST_WAIT = 15.0  # seconds that a single pass spends on waiting for a limit or a late reply to pass
_ROUNDS = 4
_REST = 300.0  # seconds that a running bot leaves a site alone after it refused the key or the address

_BUSY = Text(
    "another bot is at work on this database, so this one does nothing for now",
    "另一个机器人正在使用这个数据库，所以本轮什么也不做",
)
_LATER = Text("{what}; the bot will try again later", "{what}；机器人稍后会再试")
_OUR_FAULT = Text("{place}: jtriage itself failed (`{error}`)", "{place}：jtriage 自身出错（`{error}`）")
_LIMITED = {
    "read": Text(
        "{site}: the rate limit stops all requests for {time} more",
        "{site}：触发了频率限制，{time}内不能发送任何请求",
    ),
    "reply": Text(
        "{site}: the rate limit stops new replies for {time} more; they stay drafts until then",
        "{site}：触发了频率限制，{time}内不能发新回复；这些回复先留作草稿",
    ),
    "edit": Text(
        "{site}: the rate limit stops edits for {time} more; they stay drafts until then",
        "{site}：触发了频率限制，{time}内不能修改回复；这些修改先留作草稿",
    ),
}
_STARTS_NOW = Text(
    "{site}: this database is new to the site, so only posts from now on are answered. "
    "To answer earlier ones, give `--since`. A job that keeps no database needs `--look-back`.",
    "{site}：这个数据库第一次连接该站点，所以只回答从现在起的帖子。"
    "要回答更早的帖子，请加 `--since`。不保留数据库的定时任务需要加 `--look-back`。",
)
_LOOKED_BACK = Text(
    "{site}: the bot looked at the last {time}. "
    "Topics read: {threads}. Replies sent or edited: {sent}. Replies not sent: {waiting}.",
    "{site}：机器人查看了最近 {time}的帖子。"
    "读取了 {threads} 个话题，发送或修改了 {sent} 条回复，还有 {waiting} 条没有发送。",
)
_CAPPED = Text(
    "{site}: the cap of {cap} replies an hour is reached; further replies wait as drafts",
    "{site}：已达到每小时 {cap} 条回复的上限，其余的先留作草稿",
)


class Bot:
    """Problems are told to the journal. Only a key or an address that is wrong on every site from the first
    pass on raises ForumError.
    """

    def __init__(
        self,
        sites: Sequence[Site],
        policy: Policy,
        journal: Journal,
        *,
        since: datetime | None = None,
        look_back: timedelta | None = None,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._sites = sites
        self._policy = policy
        self._journal = journal
        self._since = datetime.now(UTC) - look_back if look_back else since
        self._look_back = look_back
        self._sleep = sleep
        self._standing: dict[str, set[str]] = {}  # by site, the caps and limits that were told of
        self._resting_until: dict[str, float] = {}
        self._has_worked = False

    def run_once(self) -> bool:
        """Whether every site could be polled. It retries at once what a running bot would back off from."""
        return self._pass(eager=True)

    def run_forever(self) -> None:
        while True:
            self._pass(eager=False)
            self._sleep(self._policy.poll_seconds)

    def _pass(self, *, eager: bool) -> bool:
        reached, refusals = [], []
        with lease(_LEASE_PATIENCE) as held:
            if not held:
                self._journal(_BUSY)
                return True
            for site in self._sites:
                if time.monotonic() < self._resting_until.get(site.url, 0):
                    continue
                try:
                    reached.append(self._serve(site, eager))
                except ForumError as error:
                    refusals.append(error)
                    self._resting_until[site.url] = 0 if eager else time.monotonic() + _REST
        self._has_worked |= bool(reached)
        is_hopeless = bool(refusals) and not self._has_worked
        for refusal in refusals[:-1] if is_hopeless else refusals:
            self._journal(_LATER.filled(what=refusal.text))
        if is_hopeless:
            raise refusals[-1]
        return all(reached) and not refusals

    def _serve(self, site: Site, eager: bool) -> bool:
        """Whether the site was polled, and if the run looks back, whether every thread was dealt with."""
        sender = Sender(site, self._policy, self._journal, forgetful=bool(self._look_back))
        sender.start()
        visitor = Visitor(site, self._policy, sender, self._journal)
        is_first, polled, done = not polling.has_polled(site.url), False, False
        for attempt in range(_ROUNDS if eager else 1):
            # The second round mostly finds a reply whose answer was lost. After it, only waiting helps.
            if attempt > 1 and _has_unknown_outcome(site):
                self._sleep(min(self._policy.settle_seconds, _LONGEST_WAIT))
            if not self._outwait_limit(site):
                break
            sender.outwait_limits(_LONGEST_WAIT, self._sleep)
            try:
                polled = polled or self._poll(site)
                if is_first and polled:
                    self._take_stock(site, visitor, eager)
                    is_first = False
                if done := self._round(site, visitor, sender, eager=eager, rechecking=polled and not attempt):
                    break
            except RateLimitedError as error:
                polling.pause(site.url, "read", error.wait)
        sender.finish()
        self._tell_what_stops(site, sender, polled)
        if self._look_back and eager:
            self._tell_totals(site, self._look_back, visitor, sender)
        return polled and (done or not self._look_back)

    def _outwait_limit(self, site: Site) -> bool:
        left = polling.pause_left(site.url, "read")
        if 0 < left <= _LONGEST_WAIT:
            self._sleep(left)
        return left <= _LONGEST_WAIT

    def _poll(self, site: Site) -> bool:
        if isinstance(site, DiscourseSite):
            polling.drain_inbox(site.url)
        polling.notice_decisions(site.url)
        try:
            polling.poll(site, self._since)
        except Exception as error:  # even a fault of ours on one site must not end the others
            is_wrong_setting = isinstance(error, DeniedError | NotFoundError | RedirectedError)
            if is_wrong_setting or _concerns_every_thread(error):
                raise
            self._tell_failure(site.url, error)
            return False
        return True

    def _take_stock(self, site: Site, visitor: Visitor, eager: bool) -> None:
        """A new database learns of the last hour's replies before it adds to them."""
        if self._since is None and eager:
            self._journal(_STARTS_NOW.filled(site=site.url))
        if self._look_back and self._policy.post:
            for watch in polling.urgent(site.url, set(), eager=True):
                self._visit(visitor, watch, urgent=True, sending=False)

    def _round(self, site: Site, visitor: Visitor, sender: Sender, *, eager: bool, rechecking: bool) -> bool:
        """Whether nothing is left to try again."""
        urgent = polling.urgent(site.url, sender.unfinished(), eager=eager)
        done = [self._visit(visitor, watch, urgent=True) for watch in urgent]
        if rechecking:
            quiet = polling.quiet(site.url, {watch.thread for watch in urgent} | visitor.visited, eager=eager)
            done += [self._visit(visitor, watch, urgent=False) for watch in quiet]
        has_short_limit = any(wait <= _LONGEST_WAIT for wait in sender.limits().values())
        return all(done) and not has_short_limit and not _has_unknown_outcome(site)

    def _visit(self, visitor: Visitor, watch: WatchRow, *, urgent: bool, sending: bool = True) -> bool:
        try:
            polling.visited(visitor.visit(watch, urgent=urgent, sending=sending))
        except Exception as error:  # even a fault of ours in one thread must not block the others
            if _concerns_every_thread(error):
                raise
            polling.failed(watch)
            self._tell_failure(f"{watch.site} #{watch.thread}", error)
            return False
        return True

    def _tell_failure(self, place: str, error: Exception) -> None:
        ours = _OUR_FAULT.filled(place=place, error=type(error).__name__)
        self._journal(_LATER.filled(what=error.text if isinstance(error, JtriageError) else ours))

    def _tell_what_stops(self, site: Site, sender: Sender, polled: bool) -> None:
        """Once for as long as each lasts."""
        waits = sender.limits()
        if (left := polling.pause_left(site.url, "read")) and (left > _LONGEST_WAIT or not polled):
            waits["read"] = left
        stops: dict[str, Text] = {
            action: _LIMITED[action].filled(site=site.url, time=duration(wait))
            for action, wait in waits.items()
        }
        if self._policy.post and not sender.has_room():
            stops["cap"] = _CAPPED.filled(site=site.url, cap=self._policy.per_hour)
        for name, text in stops.items():
            if name not in self._standing.get(site.url, ()):
                self._journal(text)
        self._standing[site.url] = set(stops)

    def _tell_totals(self, site: Site, window: timedelta, visitor: Visitor, sender: Sender) -> None:
        counts = {
            "threads": len(visitor.visited),
            "sent": sender.sent,
            "waiting": sum(reply.site == site.url for reply in drafts.waiting()),
        }
        self._journal(_LOOKED_BACK.filled(site=site.url, time=duration(window.total_seconds()), **counts))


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
