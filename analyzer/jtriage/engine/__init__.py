"""A reference engine with Jittor's semantics. It says what an op does, and knows no cause of failure."""

from jtriage.catalogue.releases import release_of
from jtriage.engine.outcome import Outcome, UnsupportedError
from jtriage.engine.tracing import checked, trace
from jtriage.model.ops import Op

__all__ = ["compute", "infer"]


def infer(op: Op, release: str | None = None) -> Outcome:
    """Check the op's shapes and dtypes as that release of Jittor would. Plain Python, and cached."""
    try:
        return trace(checked(op), release_of(release)).outcome()
    except UnsupportedError as error:
        return Outcome("unsupported", note=error.note)


def compute(op: Op, release: str | None = None) -> Outcome:
    """As `infer`, and compute values on seeded inputs: on a smaller case where the op is too large."""
    outcome = infer(op, release)
    if outcome.state != "ran":
        return outcome
    from jtriage.engine.values import with_values

    return with_values(outcome, op, release_of(release))
