"""A failure that somebody met before: one of the bundled corpus, or one that the user imported."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from jtriage.model.language import Text

#: Who established the cause. `source`: read in Jittor's code. `induced`: the failure was made on
#: purpose. `label`: a person said so with `jtriage kb label`.
CauseBasis = Literal["maintainer", "reporter", "source", "inferred", "induced", "label"]
RemedyOutcome = Literal["worked", "failed", "untested"]


class TriedRemedy(NamedTuple):
    what: Text
    outcome: RemedyOutcome


@dataclass(frozen=True, kw_only=True)
class PastReport:
    id: str
    url: str | None = None
    date: str | None = None  # 2024-01-17
    state: str | None = None  # open, closed
    summary: Text  # an imported report has its title in both languages
    #: By the field names of `Environment`: jittor, os, python, compiler, nvcc, archs.
    environment: Mapping[str, str | tuple[int, ...]] = field(default_factory=dict)
    cause: str | None = None
    cause_basis: CauseBasis | None = None
    remedies: tuple[TriedRemedy, ...] = ()
    log: str = ""  # redacted; an imported report may have prose round it
    #: False where the cause is known from the discussion, and `log` alone would not prove it.
    log_shows_cause: bool = True

    @property
    def is_reproduction(self) -> bool:
        """Nobody reported this failure: it was induced in real Jittor."""
        return self.cause_basis == "induced"
