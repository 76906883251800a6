"""Tests a diagnosis: rebuilds the failing op, runs it on the engine, judges, and looks for the fix.

Every scan imports this file, so it holds only the answers. `judging` does the work.
"""

from typing import NamedTuple

from msgspec import Struct

from jtriage.model.observed import Environment
from jtriage.model.report import Remedy, Rerun


class Judgement(NamedTuple):
    rerun: Rerun | None  # None when the failure involves no op
    remedies: tuple[Remedy, ...] = ()  # changes that were run

    @property
    def contradicts(self) -> bool:
        return self.rerun is not None and self.rerun.verdict == "contradicted"


class Comparison(Struct, frozen=True):
    """The user's own Jittor against the engine, on the generated script."""

    agrees: bool | None  # None when the script stopped before it had a result
    detail: str


class RerunEntry(Struct, frozen=True):
    """One failure in the answer of `jtriage rerun`."""

    run: int
    line: int
    environment: Environment
    cause: str | None  # None where no rule explains the failure
    rerun: Rerun
    remedies: tuple[Remedy, ...] = ()
    jittor: Comparison | None = None
