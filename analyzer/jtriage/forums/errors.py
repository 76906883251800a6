"""The ways in which a request to a forum fails. No message holds a key."""

from jtriage.model.errors import JtriageError
from jtriage.model.language import Text


class ForumError(JtriageError):
    """A forum could not be read or written."""


class DeniedError(ForumError):
    """401 or 403: the key is wrong, or lacks the right."""

    def __init__(self, message: Text, status: int) -> None:
        super().__init__(message)
        self.status = status


class NotFoundError(ForumError):
    """404 or 410. Both forums also say this of what the caller may not see."""


class RejectedError(ForumError):
    """Any other 4xx: the forum understood the request and did not carry it out."""

    def __init__(self, message: Text, status: int) -> None:
        super().__init__(message)
        self.status = status


class RateLimitedError(ForumError):
    """The forum asks for a longer wait than the client may make. The request was not carried out."""

    def __init__(self, message: Text, wait: float) -> None:
        super().__init__(message)
        self.wait = wait


class UnavailableError(ForumError):
    """A 5xx, a timeout or a broken connection. A write may or may not have been carried out."""


class RedirectedError(ForumError):
    """The forum pointed elsewhere, and the request was not sent there."""


class BadAnswerError(ForumError):
    """The answer is not what this kind of forum gives."""
