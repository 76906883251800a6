"""Appends the text of each attached file or picture to its post."""

from collections.abc import Sequence
from functools import lru_cache

from jtriage import intake, parsing
from jtriage.bot.typed_text import links
from jtriage.forums.errors import UnavailableError
from jtriage.forums.threads import Post
from jtriage.forums.uploads import UploadError, Uploads
from jtriage.kb.logs import kept_text
from jtriage.model.errors import InputError, OcrBusyError

_MOST_ATTACHMENTS = 4  # of each kind, the person's latest


class Attachments:
    def __init__(self, posts: Sequence[Post], uploads: Uploads, patient: bool) -> None:
        self.posts = list(posts)
        self.unreadable: set[int] = set()
        self.setback: str | None = None
        self.from_picture = False
        self._uploads = uploads
        self._patient = patient
        self._links = [
            (index, url, link.is_picture)
            for index, post in enumerate(posts)
            for link in links(post.text)
            if (url := uploads.locate(link.url))
        ]

    def add(self, *, pictures: bool) -> bool:
        """Whether there were any."""
        wanted = [(index, url) for index, url, is_picture in self._links if is_picture == pictures]
        for index, url in wanted[-_MOST_ATTACHMENTS:]:
            post = self.posts[index]
            try:
                text, from_picture = _text_of(self._uploads.fetch(url))
            except (UnavailableError, OcrBusyError) as error:
                if self._patient:
                    self.setback = str(error)
                self.unreadable.add(post.number)
            except (UploadError, InputError):
                self.unreadable.add(post.number)
            else:
                self.from_picture |= from_picture
                self.posts[index] = post._replace(text=f"{post.text}\n\n{text}")
        return bool(wanted)


@lru_cache(maxsize=8)
def _text_of(content: bytes) -> tuple[str, bool]:
    """Kept, because a picture takes seconds to read and its thread is visited after every post."""
    paste = intake.read(content)
    return kept_text(parsing.parse(paste)), paste.from_picture
