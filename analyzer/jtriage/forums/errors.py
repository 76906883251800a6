"""The ways in which a request to a forum fails. No message holds a key."""

from copy import copy
from http import HTTPStatus
from typing import Self

from jtriage.model.errors import JtriageError
from jtriage.model.language import Text


class ForumError(JtriageError):
    """A forum could not be read or written."""

    def __init__(self, message: str | Text, status: int = 0, wait: float = 0.0) -> None:
        super().__init__(message)
        self.status, self.wait = status, wait

    @property
    def is_bad_key(self) -> bool:
        return self.status == HTTPStatus.UNAUTHORIZED

    def about(self, name: object) -> Self:
        named = copy(self)
        JtriageError.__init__(named, super().about(name).text)
        return named


class DeniedError(ForumError):
    """401 or 403: the key is wrong, or lacks the right."""


class NotFoundError(ForumError):
    """404 or 410. The forums also say this of what the caller may not see."""


class RejectedError(ForumError):
    """Any other 4xx: the forum understood the request and did not carry it out."""


class RateLimitedError(ForumError):
    """The forum asks for a longer wait than the client may make. The request was not carried out."""


class UnavailableError(ForumError):
    """A 5xx, a timeout or a broken connection. A write may or may not have been carried out."""


class RedirectedError(ForumError):
    """The forum pointed elsewhere, and the request was not sent there."""

    route: str | None = None  # where it pointed, if that is a route of the same site


class BadAnswerError(ForumError):
    """The answer is not what this kind of forum gives."""
