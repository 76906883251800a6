"""A log file or a post as it is kept."""

from collections.abc import Sequence

from jtriage import intake
from jtriage.intake.redaction import redact
from jtriage.model.errors import InputError
from jtriage.model.observed import Run


def kept_text(runs: Sequence[Run]) -> str:
    """The repaired lines, redacted. Of a huge log or a picture, these are the ones that a scan saw."""
    return redact("\n".join(line.text for run in runs for line in run.text)).strip("\n")


def kept_post(text: str) -> str:
    """Redacted as it was typed, unless a wrap, a colour code or an entity hides a name until repair."""
    typed = redact(text)
    try:
        repaired = redact(_repaired(text))
        return typed if _repaired(typed) == repaired else repaired
    except InputError:  # it begins like a file of another kind
        return typed


def _repaired(text: str) -> str:
    return "\n".join(line.text for lines in intake.read(text).segments for line in lines)
