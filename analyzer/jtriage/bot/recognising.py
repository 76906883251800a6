"""Squares the stored replies of a thread with the bot's posts in it.

The thread can hold a reply of which the database knows nothing: the database is new, a moderator moved the
reply here, or the site has a new address. Such a reply is rebuilt from its post, so that it counts.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from jtriage.bot import composing, markers
from jtriage.bot.planning import Person
from jtriage.bot.reading import source_of, sure_causes
from jtriage.forums.threads import Post, Thread
from jtriage.kb.ids import present_id
from jtriage.store import rows
from jtriage.store.rows import ReplyRow


class Recognised(NamedTuple):
    replies: list[ReplyRow]
    own: Mapping[str, Post]  # the post of each reply that the thread shows, by the reply's id
    #: The bot's posts that someone has hidden, rewritten or decided on, where the database does not say how.
    overruled: Sequence[Post]


def recognise(
    site: str, thread: Thread, user: str | None, people: Sequence[Person], stored: Sequence[ReplyRow]
) -> Recognised:
    return _Recogniser(site, thread, people).recognise(user, stored)


class _Recogniser:
    def __init__(self, site: str, thread: Thread, people: Sequence[Person]) -> None:
        self._site = site
        self._thread = thread
        self._person_of = {post.number: person for person in people for post in person.reading.posts}
        self._answered = {
            markers.reply_id(site, thread, post, role): post
            for post in thread.posts
            for role in ("answer", "request")
        }

    def recognise(self, user: str | None, stored: Sequence[ReplyRow]) -> Recognised:
        replies = {reply.id: self._renumbered(reply) for reply in stored}
        posts = {post.id: post for post in self._thread.posts if post.number != 1}
        own = {reply.id: posts[reply.remote] for reply in stored if reply.remote in posts}
        unknown = [post for post in posts.values() if post not in own.values()]
        marked = markers.own_replies(unknown, user)
        by_user = [post for post in unknown if user and post.author.lower() == user.lower()]
        overruled = [post for post in by_user if not markers.id_in(post.text)]
        for name, post in marked.items():
            known = replies.get(name)
            if known and known.remote is not None:
                continue  # a second post with the marker
            if not (name in self._answered or known or (post in by_user if user else post.by_bot)):
                continue  # someone's copy of a reply in another thread
            if known and markers.says(post, known.text):
                reply = known._replace(state="sent", remote=post.id, approved=False, note="")
            elif not post.public or composing.is_decision(post.text):
                overruled.append(post)
                continue
            else:
                reply = self._rebuilt(name, post)
            replies[reply.id], own[reply.id] = reply, post
        replies |= {reply.id: reply for reply in self._held(replies)}
        return Recognised(list(replies.values()), own, overruled)

    def _renumbered(self, reply: ReplyRow) -> ReplyRow:
        """A merge that keeps the order of time gives the thread's own posts new numbers too."""
        post = self._answered.get(reply.id)
        return reply._replace(post=post.number, url=post.url) if post else reply

    def _held(self, replies: Mapping[str, ReplyRow]) -> Iterator[ReplyRow]:
        for text in self._thread.held:
            name = markers.id_in(text) or ""
            if name in replies and replies[name].remote is None:
                yield replies[name]._replace(state="held", approved=False, note="")
            elif name in self._answered and name not in replies:
                post = self._answered[name]._replace(text=text, created=None)
                yield self._rebuilt(name, post)._replace(state="held", remote=None)

    def _rebuilt(self, name: str, post: Post) -> ReplyRow:
        kind, causes = composing.subject_of(post.text)
        gist, source = markers.origin_in(post.text)
        if not (answered := self._answered.get(name)):
            # The marker's id may still stand for a reply in the thread that this one came from.
            name = markers.reply_id(self._site, self._thread, post, "moved")
            answered = self._likely_answered(post, causes, source) or post
        person = self._person_of.get(answered.number)
        if person and (not source or source in self._sources(person)):
            source = person.reading.source
        return ReplyRow(
            id=name,
            site=self._site,
            thread=self._thread.number,
            post=answered.number,
            url=answered.url,
            author=person.author if person else "",
            case_id=person.case if person else "",
            created=rows.timestamp(post.created),
            kind=kind,
            causes=" ".join(causes),
            text=markers.unmarked(post.text),
            gist=gist,
            source=source,
            state="sent",
            attempted=rows.timestamp(post.created),
            remote=post.id,
        )

    def _sources(self, person: Person) -> Iterator[str]:
        """What the person's source was after each of their posts, if they have edited none since."""
        numbers = {post.number for post in person.reading.posts}
        posts = [post for post in self._thread.posts if post.number in numbers]
        return (source_of(self._thread, posts[:count]) for count in range(1, len(posts) + 1))

    def _likely_answered(self, reply: Post, causes: Sequence[str], source: str) -> Post | None:
        """By the marker's source, then by the causes that it shows, then the nearest with a failure."""
        present = set(map(present_id, causes))
        earlier = [post for post in self._thread.posts if post.number < reply.number]

        def fitness(post: Post) -> tuple[bool, int, bool, int]:
            person = self._person_of[post.number]
            reading = person.reading
            shown = sum(
                finding.cause in present
                and post.number in (one.number for one in reading.posts_showing(finding))
                for finding in sure_causes(reading.report)
            )
            has_failure = bool(reading.report.failures or reading.unreadable)
            return source in self._sources(person), shown, has_failure, post.number

        return max((post for post in earlier if post.number in self._person_of), key=fitness, default=None)
