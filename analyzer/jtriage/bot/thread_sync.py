"""One visit to a thread: read it, put it in the queue, bring its replies up to date, and send them."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from jtriage.bot import typed_text
from jtriage.bot.journal import Journal
from jtriage.bot.planning import Person, Situation, causes_of, orphaned, plan, rulings_of
from jtriage.bot.reading import Reading, read
from jtriage.bot.recognising import recognise
from jtriage.bot.sending import Sender, reconsidered
from jtriage.bot.settings import Policy
from jtriage.bot.sites.discourse import DiscourseSite
from jtriage.bot.sites.protocol import Site
from jtriage.forums.errors import DeniedError, NotFoundError, RedirectedError, UnavailableError
from jtriage.forums.threads import Post, Thread
from jtriage.kb import decisions
from jtriage.kb.cases import case_of_post
from jtriage.kb.ids import digest
from jtriage.kb.saving import save_thread
from jtriage.model.language import Text
from jtriage.store import rows
from jtriage.store.database import writing
from jtriage.store.rows import ReplyRow, WatchRow

#: After this many failed visits, the bot stops waiting for an attachment.
_ATTACHMENT_TRIES = 3
_AT = Text("{place}: {what}", "{place}：{what}")


class Visitor:
    def __init__(self, site: Site, policy: Policy, sender: Sender, journal: Journal) -> None:
        self._site = site
        self._policy = policy
        self._sender = sender
        self._journal = journal
        self.visited: set[int] = set()

    def visit(self, watch: WatchRow, *, urgent: bool, sending: bool = True) -> WatchRow:
        """Unless it is urgent, a thread that has not changed is left alone."""
        # Taken before the thread is read: a reply may land just after that.
        settled = rows.timestamp(datetime.now(UTC) - timedelta(seconds=self._policy.settle_seconds))
        user, thread = self._site.user, self._thread(watch.thread)
        self.visited.add(watch.thread)
        if thread is None:
            self._update(watch, lambda replies: [orphaned(reply) for reply in replies])
            return watch._replace(revision="")
        muted = decisions.muted_causes() | self._policy.mute
        revision = digest(thread, sorted(muted), self._site.uploads.places)
        if revision == watch.revision and not urgent:
            return watch

        ignored = self._policy.ignore_users | {user.lower()} if user else self._policy.ignore_users
        written = [post for post in thread.posts if typed_text.is_by_person(post, ignored)]
        people = self._people(thread, written, patient=watch.failures < _ATTACHMENT_TRIES)
        answerable = _answerable(watch, thread, written, user)
        is_stopped = _is_stopped(thread, written, user)
        has_news = revision != watch.revision and bool(written) and written[-1] == thread.posts[-1]
        own: dict[str, Post] = {}

        def revise(stored: list[ReplyRow]) -> list[ReplyRow]:
            replies, shown, overruled = recognise(self._site.url, thread, user, people, stored)
            own.update(shown)
            situation = Situation(
                site=self._site.url,
                thread=thread,
                people=people,
                answerable=answerable,
                own=own,
                overruled=overruled,
                is_stopped=is_stopped,
                muted=muted,
                per_topic=self._policy.per_topic,
                gives_advice=self._policy.short_answers,
            )
            return plan(situation, [reconsidered(reply, settled, has_news=has_news) for reply in replies])

        replies = self._update(watch, revise)
        _note_failed_fixes(people, replies, own)
        for hindrance in dict.fromkeys(filter(None, (person.reading.hindrance for person in people))):
            self._journal(_AT.filled(place=thread.url, what=hindrance))
        answered = {reply.post for reply in replies if reply.id in own}
        unanswered = {post.number: post for post in written if post.number not in answered}
        for reply in filter(self._sender.is_ready, replies if sending else ()):
            self._sender.send(reply, own, unanswered.pop(reply.post, None))
        if setback := next(filter(None, (person.reading.setback for person in people)), None):
            raise UnavailableError(setback)
        return watch._replace(revision=revision)

    def _thread(self, number: int) -> Thread | None:
        try:
            thread = self._site.thread(number)
        except (NotFoundError, DeniedError, RedirectedError) as error:
            if error.is_bad_key:
                raise
            return None  # deleted, hidden or moved: the poll has just shown that the key works
        return thread if thread.public else None

    def _people(self, thread: Thread, written: Sequence[Post], *, patient: bool) -> list[Person]:
        """Saves the thread for the maintainer's queue, with the text of its attachments."""
        by_author: dict[str, list[Post]] = {}
        for post in written:
            by_author.setdefault(digest(self._site.url, post.author.lower() or post.url), []).append(post)
        readings = {
            name: read(thread, own, self._site.uploads, patient=patient) for name, own in by_author.items()
        }
        kept = sorted((post for one in readings.values() for post in one.posts), key=lambda post: post.number)
        if not (saved := save_thread(thread._replace(posts=tuple(kept)))):
            return []
        decided = decisions.decisions(saved.id)
        people = []
        for author, reading in readings.items():
            first = reading.posts[0].number
            rulings = rulings_of([decision for decision in decided if decision.post == first])
            ruled = self._with_safe_links(reading.corrected(rulings.corrected))
            people.append(Person(author, case_of_post(saved.id, first), ruled, rulings))
        return people

    def _with_safe_links(self, reading: Reading) -> Reading:
        site, report = self._site, reading.report
        own = tuple(one for one in report.similar if (one.url or "").startswith(f"{site.url}/"))
        if own == report.similar or not isinstance(site, DiscourseSite) or site.may_link():
            return reading
        return reading._replace(report=replace(report, similar=own))

    def _update(self, watch: WatchRow, revise: Callable[[list[ReplyRow]], list[ReplyRow]]) -> list[ReplyRow]:
        """In one transaction, so that a maintainer's approval or rejection is never overwritten."""
        with writing() as db:
            stored = rows.select(db, ReplyRow, site=watch.site, thread=watch.thread)
            replies = revise(stored)
            rows.save(db, *(reply for reply in replies if reply not in stored))
        told = {(reply.id, reply.state, reply.text) for reply in stored}
        known = {reply.id for reply in stored}
        for reply in replies:
            is_only_found = reply.id not in known and reply.state in ("sent", "held")
            if (reply.id, reply.state, reply.text) not in told and not is_only_found:
                self._journal(reply)
        return replies


def _answerable(watch: WatchRow, thread: Thread, written: Sequence[Post], user: str | None) -> set[int]:
    """The new posts. One that mentions the bot opens those before it too."""

    def is_new(post: Post) -> bool:
        is_in_bounds = post.number >= (watch.first or 0) and rows.timestamp(post.created) >= (
            watch.since or ""
        )
        return is_in_bounds and bool(watch.first or watch.since)

    new = [post for post in written if is_new(post)]
    if any(typed_text.mentions(typed_text.without_quotations(post, thread.posts), user) for post in new):
        new = list(written)
    return {post.number for post in new}


def _is_stopped(thread: Thread, written: Sequence[Post], user: str | None) -> bool:
    """From a request to stop until the bot is next mentioned."""
    for post in reversed(written):
        text = typed_text.without_quotations(post, thread.posts)
        if typed_text.says_stop(text) or typed_text.mentions(text, user):
            return typed_text.says_stop(text)
    return False


def _note_failed_fixes(
    people: Sequence[Person], replies: Sequence[ReplyRow], own: Mapping[str, Post]
) -> None:
    for person in people:
        said = zip(person.reading.posts, person.reading.words, strict=True)
        last = max((post.number for post, words in said if typed_text.says_fix_failed(words)), default=0)
        for reply in replies:
            answered = reply.author == person.author and reply.kind == "answer" and own.get(reply.id)
            if answered and answered.number < last:
                decisions.dispute(person.case, causes_of(reply)[0], "fix-failed")
