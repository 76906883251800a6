"""A repository's issues as the bot sees them."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property

from jtriage.bot.sites.protocol import UNPROVEN, Position, Sighting, signed_in
from jtriage.configuration import SettingsError
from jtriage.forums.errors import DeniedError, RejectedError
from jtriage.forums.threads import Post, Thread
from jtriage.forums.tracker import Tracker
from jtriage.forums.uploads import Uploads
from jtriage.kb.ids import digest
from jtriage.kb.renames import Renames
from jtriage.model.language import Text

#: A change can be listed later than others that were made after it.
_OVERLAP = timedelta(hours=1)
#: The bot's reaction to a post that it answered. It outlives the reply, should someone delete that.
_RECEIPT = "eyes"
_NO_ISSUES = Text(
    "the repository is archived, or has its issues turned off", "这个仓库已归档，或者关闭了 issue 功能"
)


class TrackerSite:
    def __init__(self, repository: Tracker, user: str | None, uploads: Uploads) -> None:
        self.url = repository.url.lower()
        self.uploads = uploads
        self.edit = repository.edit
        self._repository = repository
        self._configured_user = user
        self._renames = Renames(repository)

    @cached_property
    def _login(self) -> str | None:
        login = self._repository.account().get("login") if self._repository.has_token else None
        return str(login) if login else None

    @property
    def user(self) -> str | None:
        return self._login or self._configured_user

    def poll(self, position: Position) -> tuple[Sequence[Sighting], Position]:
        if position.start.microsecond and not position.chosen:
            position = position._replace(start=_whole_second_after(position.start))
        since = max(position.start, datetime.fromtimestamp(position.newest, UTC) - _OVERLAP)
        issues = list(self._repository.issues(since=since))
        seen = {str(issue.listing.number): digest(issue.listing.revision) for issue in issues}
        changed = sorted(int(key) for key in seen if position.seen.get(key) != seen[key])
        sightings = [Sighting(number, since=since) for number in changed]
        newest = max([position.newest, *(issue.updated.timestamp() for issue in issues if issue.updated)])
        newest = min(newest, datetime.now(UTC).timestamp())
        return sightings, position._replace(floor=0, newest=newest, seen=seen)

    def thread(self, number: int) -> Thread:
        issue = self._repository.issue(number)
        self._renames.follow(issue.listing.url)
        # The count of comments may lag, and a reply that is overlooked would be sent again.
        return self._repository.thread(issue._replace(has_comments=True))

    def reply(self, thread: int, to: int, text: str) -> int | None:
        return self._repository.comment(thread, text)

    def leave_receipt(self, post: Post) -> None:
        with suppress(DeniedError, RejectedError):  # a server may have reactions turned off
            self._repository.react(post, _RECEIPT)

    def has_receipt(self, post: Post) -> bool:
        return (self.user or "").lower() in map(str.lower, self._repository.reacted(post, _RECEIPT))

    def signs_in(self) -> bool:
        return True  # a tracker answers a bad token with 401, never with 403

    def check(self) -> Iterator[Text]:
        next(self._repository.issues(since=datetime.now(UTC)), None)
        details = self._repository.details()
        if details.get("archived") or details.get("has_issues") is False:
            raise SettingsError(_NO_ISSUES).about(self.url)
        yield signed_in(self._login)
        yield UNPROVEN


def _whole_second_after(moment: datetime) -> datetime:
    """Waits for it. A tracker's times are whole seconds, too coarse to tell old posts from new within one."""
    later = moment.replace(microsecond=0) + timedelta(seconds=1)
    time.sleep(min(max((later - datetime.now(UTC)).total_seconds(), 0), 1))
    return later
