"""Errors that are the user's to act on. Their text is one line that names the thing and the cause."""

from typing import Self

from jtriage.model.language import Text, verbatim

_ABOUT = Text("{name}: {problem}", "{name}：{problem}")


class JtriageError(Exception):
    """jtriage could not do the job. `str()` gives the English of `text`."""

    def __init__(self, message: str | Text = "") -> None:
        self.text = message if isinstance(message, Text) else verbatim(message)
        super().__init__(self.text.en)

    def about(self, name: object) -> Self:
        """The same error, led by the name of the thing that it concerns."""
        return type(self)(_ABOUT.filled(name=name, problem=self.text))


class InputError(JtriageError):
    """A log could not be read."""


class RuleError(JtriageError):
    """A rule file is not valid."""


class OcrMissingError(InputError):
    """The log is a picture, and the `ocr` extra is not installed."""


class OcrBusyError(InputError):
    """Too many pictures are waiting to be read. The same one may succeed later."""
