"""The invisible last lines by which the bot knows its own reply, and whether anyone has changed it."""

import re
from collections.abc import Iterable

from jtriage.forums.threads import Post, Thread
from jtriage.kb.ids import digest
from jtriage.store.rows import ReplyRow

_MARKER = re.compile(r"^<!-- jtriage (\w{12}) (\w{8}) -->\s*?$", re.MULTILINE)
#: Above the marker, for a run that has no record of the reply. The first release did not write it.
_ORIGIN = re.compile(r"^<!-- jtriage-from (\w{24}) (\w{24}|-) -->\s*?$", re.MULTILINE)


def reply_id(site: str, thread: Thread, post: Post, role: str) -> str:
    """Made from the answered post alone, so that even a new database recognises an old reply.

    A tracker counts issues and comments apart, so a comment can have the id of its issue.
    """
    is_twin = post.number != 1 and post.id == thread.posts[0].id and thread.posts[0].number == 1
    return digest(site, post.thread, post.id, f"{role} to a comment" if is_twin else role)[:12]


def marked(reply: ReplyRow) -> str:
    text = f"{reply.text}\n\n<!-- jtriage-from {reply.gist} {reply.source or '-'} -->"
    return f"{text}\n<!-- jtriage {reply.id} {_checksum(text)} -->"


def unmarked(text: str) -> str:
    return _ORIGIN.sub("", _MARKER.sub("", text)).strip()


def id_in(text: str) -> str | None:
    marks = _MARKER.findall(text)
    return marks[-1][0] if marks else None


def origin_in(text: str) -> tuple[str, str]:
    """The reply's gist and source. Each is empty if the text does not tell."""
    gist, source = [("", ""), *_ORIGIN.findall(text)][-1]
    return gist, source.strip("-")


def own_replies(posts: Iterable[Post], user: str | None) -> dict[str, Post]:
    """By id. Anybody can copy a marker, so the author counts too, and of two posts the earlier one."""
    found: dict[str, Post] = {}
    for post in posts:
        may_be_ours = user is None or post.by_bot or post.author.lower() == user.lower()
        if may_be_ours and (name := id_in(post.text)):
            found.setdefault(name, post)
    return found


def is_untouched(post: Post) -> bool:
    marks = _MARKER.findall(post.text)
    return bool(marks) and marks[-1][1] == _checksum(_MARKER.sub("", post.text))


def says(post: Post, text: str) -> bool:
    return _checksum(unmarked(post.text)) == _checksum(text)


def _checksum(text: str) -> str:
    """Forums tidy white space."""
    return digest("".join(text.split()))[:8]
