"""What the bot needs of a forum or a repository."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, Protocol

from jtriage.forums.threads import Post, Thread
from jtriage.forums.uploads import Uploads
from jtriage.model.language import Text

#: How far the site's clock may be from ours.
CLOCK_DIFFERENCE = timedelta(hours=1)
_SIGNED_IN = Text("signed in as {user}", "已登录为 {user}")
_UNCONFIRMED = Text(
    "this key can read the site, but the server does not tell whose key it is",
    "用这个密钥可以读取；服务器没有告知密钥属于谁",
)
UNPROVEN = Text(
    "whether the bot may post will be known only when it sends its first reply",
    "能否发帖，只有真正回复一次才能确定",
)


class Sighting(NamedTuple):
    """News in a thread. A new post meets each bound that is given. With no bound, none is new."""

    thread: int
    first: int | None = None  # its number is this or higher
    since: datetime | None = None  # it was written at this time or later


class Position(NamedTuple):
    """How far polling has got."""

    start: datetime  # what was posted earlier is left alone
    chosen: bool = False  # the start was asked for, and is not just the time of the first run
    floor: int | None = None  # the highest post id from before the start; None until the first poll
    newest: float = 0  # the highest id, or the latest time, that a poll has listed
    seen: Mapping[str, str] = {}  # digests of what the next poll will list again
    written: float = 0  # the latest time at which a listed post was written, where `newest` is an id


class Site(Protocol):
    url: str
    uploads: Uploads

    @property
    def user(self) -> str | None:
        """The bot's own name there, if it is known."""

    def poll(self, position: Position) -> tuple[Sequence[Sighting], Position]: ...

    def thread(self, number: int) -> Thread: ...

    def reply(self, thread: int, to: int, text: str, /) -> int | None:
        """The new post's id, or None if it is held for review."""

    def edit(self, post: Post, text: str, /) -> None: ...

    def signs_in(self) -> bool:
        """Whether the server confirms the key."""

    def check(self) -> Iterator[Text]:
        """What was verified. Raises ForumError if the bot could not work here."""


def signed_in(user: object) -> Text:
    return _SIGNED_IN.filled(user=user) if user else _UNCONFIRMED
