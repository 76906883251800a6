"""Errors that are the user's to act on. Their text is one line that names the thing and the cause."""


class JtriageError(Exception):
    """jtriage could not do the job."""


class InputError(JtriageError):
    """A log could not be read."""


class RuleError(JtriageError):
    """A rule file is not valid."""


class OcrMissingError(InputError):
    """The log is a picture, and the `ocr` extra is not installed."""


class OcrBusyError(InputError):
    """Too many pictures are waiting to be read. The same one may succeed later."""
