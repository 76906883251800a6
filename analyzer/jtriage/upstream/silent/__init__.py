"""From what `--watch` saw to its cause, its words and its edit."""

from collections.abc import Callable

from jtriage.model.capture import Capture
from jtriage.model.snapshot import Snapshot
from jtriage.upstream.silent import broadcasts, misuse, ranges, training
from jtriage.upstream.silent.sighting import Sighting

_EXPLAINERS = ranges.EXPLAINERS | broadcasts.EXPLAINERS | misuse.EXPLAINERS | training.EXPLAINERS


def explain(snapshot: Snapshot, read_source: Callable[[str], str | None]) -> Capture:
    """It has no cause where the source shows that the program meant what it did."""
    seen = snapshot.observation
    explainer = seen and _EXPLAINERS.get(seen.kind)
    capture = explainer(Sighting(snapshot, seen, read_source)) if seen and explainer else None
    return capture or Capture("watched")
