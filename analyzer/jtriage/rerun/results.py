"""What a rerun is asked to find, and what it answers."""

from typing import NamedTuple

from jtriage.model.language import Text
from jtriage.model.observed import Environment
from jtriage.model.ops import Op
from jtriage.model.outcome import Check
from jtriage.model.report import Remedy, Rerun


class Judgement(NamedTuple):
    rerun: Rerun | None  # None when the failure involves no op
    remedies: tuple[Remedy, ...] = ()  # changes that were run

    @property
    def contradicts(self) -> bool:
        return self.rerun is not None and self.rerun.verdict == "contradicted"


class Rebuilt(NamedTuple):
    """The failing op, as far as a log gives it."""

    op: Op
    #: The engine's names for the check that the log shows failing; empty if it shows none.
    checks: tuple[Check, ...] = ()
    #: The log gives, whole, all that decides the check. Only then can a rerun contradict a diagnosis.
    firm: bool = False
    #: The operands stand in for the user's own Vars, so no fix can be read from them.
    stand_in: bool = False


class Lack(NamedTuple):
    """The failure involves an op, but the log does not give enough to rebuild it."""

    text: Text


class Trial(NamedTuple):
    """A small change to a refused op, and the op that it leads to."""

    advice: Text
    op: Op


class Comparison(NamedTuple):
    """The user's own Jittor against the engine, on the generated script."""

    agrees: bool | None  # None when the script stopped before it had a result
    detail: str


class RerunEntry(NamedTuple):
    """One failure in the answer of `jtriage rerun`."""

    run: int
    line: int
    environment: Environment
    cause: str | None  # None where no rule explains the failure
    rerun: Rerun
    remedies: tuple[Remedy, ...] = ()
    jittor: Comparison | None = None
