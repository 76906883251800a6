"""An edit that might be the one meant, before it is tried."""

from collections.abc import Mapping
from typing import NamedTuple

from jtriage.replay.trace import Step
from jtriage.upstream.code import Change

#: Costs say how unlikely a slip is, and add up. One common slip is about 1.
COMMON, USUAL, RARE, UNLIKELY = 0.7, 1.0, 1.5, 2.0
#: Of what is wrong in Jittor whatever else is.
CERTAIN = 0.2
#: For each step that changes a shape between the edit and the failure.
FURTHER = 0.04


class Proposal(NamedTuple):
    #: The id of its sentence.
    kind: str
    change: Change
    cost: float
    values: Mapping[str, object] = {}
    #: The step that gave the wrong shape, where that is not the failing call's own fault.
    culprit: Step | None = None
    #: It is meant to leave a name unread, or to reshape the data.
    deliberate: bool = False
