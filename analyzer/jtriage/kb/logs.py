"""A log file as it is kept."""

from collections.abc import Sequence

from jtriage.intake.redaction import redact
from jtriage.model.run import Run


def kept_text(runs: Sequence[Run]) -> str:
    """The repaired lines, redacted. Of a huge log or a picture, these are the ones that a scan saw."""
    return redact("\n".join(line.text for run in runs for line in run.text)).strip("\n")
