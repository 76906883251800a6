"""One visit to a thread: read it, put it in the queue, bring its replies up to date, and send them."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from jtriage.bot import markers, typed_text
from jtriage.bot.journal import Journal
from jtriage.bot.planning import Person, Situation, causes_of, dropped, plan, rulings_of
from jtriage.bot.reading import read
from jtriage.bot.sending import Sender, observed
from jtriage.bot.settings import Policy
from jtriage.bot.sites.protocol import Site
from jtriage.forums.errors import DeniedError, NotFoundError, UnavailableError
from jtriage.forums.threads import Post, Thread
from jtriage.kb import decisions
from jtriage.kb.cases import case_of_post
from jtriage.kb.ids import digest
from jtriage.kb.saving import save_thread
from jtriage.store import rows
from jtriage.store.database import writing
from jtriage.store.rows import ReplyRow, WatchRow

#: After this many failed visits, the bot stops waiting for an attachment.
_ATTACHMENT_TRIES = 3


class Visitor:
    def __init__(self, site: Site, policy: Policy, sender: Sender, journal: Journal) -> None:
        self._site = site
        self._policy = policy
        self._sender = sender
        self._journal = journal

    def visit(self, watch: WatchRow, *, urgent: bool) -> WatchRow:
        """Unless it is urgent, a thread that has not changed is left alone."""
        # Taken before the thread is read: a reply may land just after that.
        settled = rows.timestamp(datetime.now(UTC) - timedelta(seconds=self._policy.settle_seconds))
        user, thread = self._site.user, self._thread(watch.thread)
        if thread is None:
            self._update(watch, lambda replies: [_orphaned(reply) for reply in replies])
            return watch._replace(revision="")
        muted = decisions.muted_causes()
        revision = digest(thread, sorted(muted))
        if revision == watch.revision and not urgent:
            return watch

        ignored = self._policy.ignore_users | {user.lower()} if user else self._policy.ignore_users
        written = [post for post in thread.posts if typed_text.is_by_person(post, ignored)]
        own = markers.own_replies(thread.posts, user)
        people = self._people(thread, written, patient=watch.failures < _ATTACHMENT_TRIES)
        answerable = _answerable(watch, thread, written, user)
        situation = Situation(self._site.url, thread, people, answerable, own, muted, self._policy.per_topic)

        def revise(replies: list[ReplyRow]) -> list[ReplyRow]:
            planned = plan(situation, [observed(reply, own, settled) for reply in replies])
            return [observed(reply, own, settled) for reply in planned]

        replies = self._update(watch, revise)
        _note_failed_fixes(people, replies, own)
        for reply in filter(self._sender.is_ready, replies):
            self._sender.send(reply, own)
        if setback := next(filter(None, (person.reading.setback for person in people)), None):
            raise UnavailableError(setback)
        return watch._replace(revision=revision)

    def _thread(self, number: int) -> Thread | None:
        try:
            thread = self._site.thread(number)
        except (NotFoundError, DeniedError) as error:
            if error.is_bad_key:
                raise
            return None  # the poll has just shown that the key works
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
            people.append(
                Person(author, case_of_post(saved.id, first), reading.corrected(rulings.corrected), rulings)
            )
        return people

    def _update(self, watch: WatchRow, revise: Callable[[list[ReplyRow]], list[ReplyRow]]) -> list[ReplyRow]:
        """In one transaction, so that a maintainer's approval or rejection is never overwritten."""
        with writing() as db:
            stored = rows.select(db, ReplyRow, site=watch.site, thread=watch.thread)
            replies = revise(stored)
            rows.save(db, *(reply for reply in replies if reply not in stored))
        told = {(reply.id, reply.state, reply.gist) for reply in stored}
        for reply in replies:
            if (reply.id, reply.state, reply.gist) not in told:
                self._journal(reply)
        return replies


def _answerable(watch: WatchRow, thread: Thread, written: Sequence[Post], user: str | None) -> set[int]:
    """The new posts. One that mentions the bot opens those before it too."""

    def is_new(post: Post) -> bool:
        by_number = watch.first is not None and post.number >= watch.first
        return by_number or bool(watch.since and rows.timestamp(post.created) >= watch.since)

    new = [post for post in written if is_new(post)]
    if any(typed_text.mentions(typed_text.without_quotations(post, thread.posts), user) for post in new):
        new = list(written)
    return {post.number for post in new}


def _orphaned(reply: ReplyRow) -> ReplyRow:
    """Should the thread come back, the reply is looked for before it is sent."""
    return dropped(reply, "gone") if reply.state in ("draft", "sending") else reply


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
