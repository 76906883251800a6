"""Errors that are the user's to act on. Their text is one line that names the thing and the cause."""


class JtriageError(Exception):
    """jtriage could not do the job."""


class InputError(JtriageError):
    """A log could not be read."""


class RuleError(JtriageError):
    """A rule file is not valid."""
