"""What past reports and people's labels contribute to a scan."""

from typing import NamedTuple


class Neighbour(NamedTuple):
    """A past report like the log at hand, described in the scan's language."""

    id: str
    url: str | None
    cause: str | None
    score: float  # calibrated, 0 to 1
    why: str
    worked: str | None = None
    failed: str | None = None
    summary: str = ""


class Label(NamedTuple):
    """A person's word on the failure with this fingerprint."""

    fingerprint: str
    cause: str
    note: str = ""
