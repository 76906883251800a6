"""What a rerun is asked to find, and what it answers."""

from typing import Literal, NamedTuple

from jtriage.model.report import Remedy, Rerun


class Expectation(NamedTuple):
    """What a rerun finds if a diagnosis is right. A named probe is expected to fail."""

    op: Literal["fails", "runs", "rounding", "memory"] | None = None
    probe: str | None = None


class Judgement(NamedTuple):
    rerun: Rerun | None  # None when the failure involves no op
    remedies: tuple[Remedy, ...] = ()  # changes that were run
