"""Topics and issues in one shape, as the forum gave them: nothing here is redacted."""

import re
from datetime import datetime
from typing import Literal, NamedTuple

ThreadState = Literal["open", "closed", "solved"]

_QUOTATION = re.compile(r"\[quote=[^\]\n]{0,200}\](?:(?!\[/?quote).)*+\[/quote\]", re.DOTALL)
_OUR_FOOTER = re.compile(r"^<small>[^<\n]{0,200}jtriage", re.MULTILINE)


class Post(NamedTuple):
    id: int  # the forum's own
    thread: int
    number: int  # rises through the thread from 1, with gaps; moving a post to another thread changes it
    author: str  # a user name; empty for a deleted account
    text: str  # as typed, not as rendered
    url: str
    created: datetime | None
    accepted: bool = False
    by_bot: bool = False
    public: bool = True  # False for a whisper, a notice of the forum's, or a hidden or deleted post
    by_staff: bool = False  # by a moderator or a maintainer, where the site tells

    @property
    def unquoted(self) -> str:
        """The text without the `[quote]` blocks, which hold what others wrote."""
        return _QUOTATION.sub("", self.text)

    @property
    def counts(self) -> bool:
        """Public, and a person's. The bot's replies quote the log, but are no further case of it."""
        return self.public and not self.by_bot and not _OUR_FOOTER.search(self.unquoted)


class Listing(NamedTuple):
    """A thread as a list of threads shows it."""

    number: int
    url: str
    revision: str  # changes when the thread gets a reply, a new title or a new state


class Thread(NamedTuple):
    forum: Literal["discourse", "github", "gitea"]
    number: int
    url: str
    title: str
    state: ThreadState
    posts: tuple[Post, ...]
    public: bool = True  # False for a private message
    held: tuple[str, ...] = ()  # what the reader has posted here that still awaits review
