"""Works out which replies a thread should have, from what was written and what was replied so far.

It reads no database and sends nothing.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from jtriage.bot import composing
from jtriage.bot.composing import Message
from jtriage.bot.markers import reply_id
from jtriage.bot.reading import Reading, sure_causes
from jtriage.bot.typed_text import (
    asks_for_help,
    language_of,
    quoted_verdict,
    speaks_of_trouble,
    tells_or_proposes,
)
from jtriage.forums.threads import Post, Thread
from jtriage.kb.ids import present_id
from jtriage.model.report import Finding
from jtriage.store import rows
from jtriage.store.rows import DecisionRow, ReplyRow


class Rulings(NamedTuple):
    wrong: Collection[str]
    corrected: Mapping[str, str]  # a wrong cause to the right one


def rulings_of(decisions: Sequence[DecisionRow]) -> Rulings:
    """`decisions` are oldest first, and a later one overrules."""
    wrong: set[str] = set()
    corrected: dict[str, str] = {}
    for decision in decisions:
        cause = present_id(decision.cause)
        if decision.action == "confirm":
            continue
        right = decision.corrected_to and present_id(decision.corrected_to)
        wrong = (wrong | {cause}) - {right}
        judged = [cause, *(earlier for earlier, later in corrected.items() if later == cause)]
        corrected = {one: later for one, later in corrected.items() if one not in (*judged, right)}
        corrected |= {one: right for one in judged if right and one != right}
    return Rulings(wrong, corrected)


class Person(NamedTuple):
    author: str  # a pseudonym
    case: str
    reading: Reading
    rulings: Rulings


class Situation(NamedTuple):
    site: str
    thread: Thread
    people: Sequence[Person]
    answerable: Collection[int]  # the numbers of the posts that may get a new reply
    own: Mapping[str, Post]  # the bot's posts, by reply id
    overruled: Sequence[Post]  # those of its posts that are in a person's hands, with all before them
    is_stopped: bool  # someone asked the bot to keep out
    muted: Collection[str]
    per_topic: int
    gives_advice: bool


def causes_of(reply: ReplyRow) -> list[str]:
    return [present_id(cause) for cause in reply.causes.split()]


def is_out(reply: ReplyRow) -> bool:
    """Whether the forum has it, or may have."""
    return reply.remote is not None or reply.state in ("sending", "held")


def plan(situation: Situation, replies: Iterable[ReplyRow]) -> list[ReplyRow]:
    """Every reply of the thread, as it should now be stored."""
    planner = _Planner(situation, replies)
    for person in situation.people:
        planner.attend(person)
    planner.close()
    return list(planner.replies.values())


class _Planner:
    def __init__(self, situation: Situation, replies: Iterable[ReplyRow]) -> None:
        self.replies = {reply.id: reply for reply in sorted(replies, key=lambda reply: reply.created)}
        self._now = situation
        self._is_open = situation.thread.state == "open" and not situation.is_stopped
        left_alone = max((post.number for post in situation.overruled), default=0)
        offered = {*situation.answerable, *(reply.post for reply in self.replies.values())}
        self._answerable = {number for number in offered if number > left_alone}
        #: No ruling on a cause stands behind these, so the stored retraction is itself the decision.
        self._withdrawn = {
            one.id for one in self.replies.values() if composing.is_retraction_of_advice(one.text)
        }
        self._wanted = set(self._withdrawn)
        self._failures_met: set[str] = set()
        self._barred = set(situation.muted)
        for person in situation.people:
            self._barred.update(person.rulings.wrong, _causes_before(left_alone, person.reading))

    def attend(self, person: Person) -> None:
        report = person.reading.report
        if person.reading.setback and (self._of(person) or not sure_causes(report)):
            self._wanted.update(reply.id for reply in self._of(person))
            return
        wrong, corrected = person.rulings
        findings = [
            finding
            for finding in sure_causes(report)
            if finding.cause not in wrong and (_helps(finding) or finding.cause in corrected.values())
        ]
        placed = self._place(person, findings)
        shown = {finding.cause for finding in findings}
        for reply in self._of(person):
            # After a merge, a person can have two replies with one cause.
            holds = reply.id in placed or (reply.causes and shown.issuperset(causes_of(reply)))
            names_no_cause = reply.kind == "request" or reply.id in self._withdrawn
            if not (holds or names_no_cause) and reply.remote is not None:
                self._retract(reply, person)
        for reply, of_reply in placed.values():
            self._answer(reply, of_reply, person)
        if not (findings or sure_causes(report)):
            self._ask(person)
        self._failures_met.update(failure.fingerprint for failure in report.failures)

    def close(self) -> None:
        """Retracts the answers to posts that are gone, and drops the drafts that nothing called for."""
        present = {person.author for person in self._now.people}
        for reply in list(self.replies.values()):
            is_live_answer = reply.kind == "answer" and reply.id in self._now.own
            is_retracted = reply.kind == "retraction" and reply.id not in self._withdrawn
            if reply.author not in present and self._is_open and (is_live_answer or is_retracted):
                lang = language_of(reply.text) or "en"
                self._want(reply, composing.retraction(lang, by_maintainer=False), reply.causes, "")
            elif reply.state == "draft" and reply.id not in self._wanted:
                self.replies[reply.id] = dropped(reply, self._why_not(reply))

    def _why_not(self, reply: ReplyRow) -> str:
        if not self._is_open:
            return "stopped" if self._now.is_stopped else self._now.thread.state
        return "muted" if set(causes_of(reply)) & set(self._now.muted) else "outdated"

    def _of(self, person: Person) -> list[ReplyRow]:
        return [reply for reply in self.replies.values() if reply.author == person.author]

    def _stands(self, reply: ReplyRow) -> bool:
        """A draft from an earlier pass counts only once this one has wanted it again."""
        return is_out(reply) or reply.state in ("rejected", "refused") or reply.id in self._wanted

    def _place(
        self, person: Person, findings: Sequence[Finding]
    ) -> dict[str, tuple[ReplyRow, list[Finding]]]:
        """Gives each finding its reply: the one that has its cause already, or else one for its post."""
        placed: dict[str, tuple[ReplyRow, list[Finding]]] = {}
        standing = [reply for reply in self._of(person) if self._stands(reply)]
        homeless = []
        for finding in findings:
            names = {finding.cause, *(a for a, b in person.rulings.corrected.items() if b == finding.cause)}
            if reply := next((one for one in standing if names.intersection(causes_of(one))), None):
                placed.setdefault(reply.id, (reply, []))[1].append(finding)
            elif finding.cause not in self._barred and not self._is_told(finding.cause):
                homeless.append(finding)
        for finding in homeless:
            shown = [
                post for post in person.reading.posts_showing(finding) if post.number in self._answerable
            ]
            if shown:
                reply = self._reply_for(person, shown[0], taken=placed)
                placed.setdefault(reply.id, (reply, []))[1].append(finding)
        return placed

    def _is_told(self, cause: str) -> bool:
        told = (reply for reply in self.replies.values() if reply.kind == "answer" and self._stands(reply))
        return any(cause in causes_of(reply) for reply in told)

    def _reply_for(self, person: Person, post: Post, taken: Collection[str]) -> ReplyRow:
        """An edit is better than a second reply, unless the person waits for a new one."""
        for reply in filter(is_out, self._of(person)):
            if reply.kind == "request":
                asked = self._now.own.get(reply.id)
                fits = asked is not None and asked.number > person.reading.posts[-1].number
            else:
                is_overtaken = reply.id not in taken and not set(causes_of(reply)) & set(person.rulings.wrong)
                fits = reply.post == post.number or (reply.kind == "answer" and is_overtaken)
            if fits:
                return reply
        return self._stored_or_new(person, post, "answer")

    def _stored_or_new(self, person: Person, post: Post, role: str) -> ReplyRow:
        name = reply_id(self._now.site, self._now.thread, post, role)
        place = (self._now.site, post.thread, post.number, post.url)
        return self.replies.get(name) or ReplyRow(name, *place, person.author, person.case, rows.timestamp())

    def _answer(self, reply: ReplyRow, findings: Sequence[Finding], person: Person) -> None:
        causes = [finding.cause for finding in findings]
        corrected = bool(set(causes) & set(person.rulings.corrected.values()))
        decided = bool(set(causes_of(reply)) & set(person.rulings.wrong)) or (
            corrected and (reply.kind != "answer" or causes != causes_of(reply))
        )
        if not (decided or corrected) and set(causes) & set(self._now.muted):
            return
        if self._may_change(reply, decided):
            message = composing.answer(findings, person.reading, self._now.thread.url, corrected=corrected)
            self._want(reply, message, " ".join(causes), person.reading.source, approved=decided)

    def _retract(self, reply: ReplyRow, person: Person) -> None:
        """A maintainer or a change of the posts takes an answer back; new rules or a lost file do not."""
        decided = bool(set(causes_of(reply)) & set(person.rulings.wrong))
        has_changed = reply.source != person.reading.source and reply.post not in person.reading.unreadable
        outdated = reply.kind == "retraction" or has_changed
        if (decided or outdated) and self._may_change(reply, decided):
            message = composing.retraction(person.reading.report.lang, by_maintainer=decided)
            self._want(reply, message, reply.causes, person.reading.source, approved=decided)

    def _may_change(self, reply: ReplyRow, decided: bool) -> bool:
        """In a solved or closed thread, only a maintainer's edit is made."""
        return self._is_open or (reply.remote is not None and (decided or reply.approved))

    def _ask(self, person: Person) -> None:
        if not self._is_open or person.reading.hindrance or any(map(self._stands, self._of(person))):
            return
        if asked := self._request(person.reading):
            post, message = asked
            self._want(self._stored_or_new(person, post, "request"), message, "", person.reading.source)

    def _request(self, reading: Reading) -> tuple[Post, Message] | None:
        report, answerable = reading.report, self._answerable
        for post, words in zip(reading.posts, reading.words, strict=True):
            has_trouble = report.failures or speaks_of_trouble(words) or (post.number == 1 and not words)
            if post.number in reading.unreadable and post.number in answerable and has_trouble:
                return post, composing.request_for_text(report.lang)
        for failure in report.failures if report.ask else ():
            post = reading.post_at(failure.line)
            if post.number in answerable and failure.fingerprint not in self._failures_met:
                return post, composing.request(report.ask[0], failure.text, report.lang)
        opening = reading.posts[0]
        if opening.number != 1 or 1 not in answerable:
            return None
        if report.ask and (line := quoted_verdict(opening.text)):
            return opening, composing.request(report.ask[0], line, report.lang)
        advice = self._advice(reading)
        return (opening, advice) if advice else None

    def _advice(self, reading: Reading) -> Message | None:
        """With no log to go by, it gives way to people, and to whatever may not be a plea for help."""
        report = reading.report
        is_wanted = self._now.gives_advice and len(self._now.people) == 1 and not reading.posts[0].by_staff
        if not is_wanted or any(map(tells_or_proposes, reading.words)):
            return None
        if report.names:
            return composing.names_in_jittor(report.names, report.lang)
        if report.answers and asks_for_help(reading.words[0]):
            return composing.general_advice(report.answers[0], report.lang)
        return None

    def _want(
        self, reply: ReplyRow, message: Message, causes: str, source: str, approved: bool = False
    ) -> None:
        others = [one for one in self.replies.values() if one.id != reply.id]
        count = sum(is_out(one) or (one.state == "draft" and one.id in self._wanted) for one in others)
        count += len(self._now.overruled)
        reply = _revised(reply, message, causes, source, approved)
        if reply.state == "draft" and reply.remote is None and count >= self._now.per_topic:
            reply = dropped(reply, "capped")
        self.replies[reply.id] = reply
        self._wanted.add(reply.id)


def _causes_before(number: int, reading: Reading) -> list[str]:
    return [one.cause for one in sure_causes(reading.report) if reading.posts_showing(one)[0].number < number]


def _helps(finding: Finding) -> bool:
    """To be told only that a failure is not Jittor's is no help, and may keep people from answering."""
    has_command = any(remedy.command for remedy in finding.remedies)
    return finding.fault != "other" or has_command or finding.basis == "label"


def _revised(reply: ReplyRow, message: Message, causes: str, source: str, approved: bool) -> ReplyRow:
    """A new text needs a new approval. A rejection holds until the diagnosis itself changes."""
    same_diagnosis = (reply.kind, reply.causes) == (message.kind, causes)
    if reply.state in ("sending", "held") or (reply.state == "rejected" and same_diagnosis):
        return reply
    is_same = reply.gist == message.gist if reply.gist else same_diagnosis and reply.state == "sent"
    if is_same and reply.state != "dropped":
        return reply._replace(source=source, gist=message.gist)
    return reply._replace(
        kind=message.kind,
        causes=causes,
        text=message.text,
        gist=message.gist,
        source=source,
        state="draft",
        approved=approved,
        note="",
    )


def dropped(reply: ReplyRow, why: str) -> ReplyRow:
    return reply._replace(state="dropped", approved=False, note=why)


def orphaned(reply: ReplyRow) -> ReplyRow:
    """Should its thread come back, the reply is looked for before it is sent."""
    return dropped(reply, "gone") if reply.state in ("draft", "sending") else reply
