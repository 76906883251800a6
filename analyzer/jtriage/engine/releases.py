"""Where Jittor's releases differ. Each number is the version string at the commit that made the change."""

from typing import NamedTuple

from jtriage.model import versions


class Release(NamedTuple):
    """Each field is true for the latest release."""

    #: A one-element operand does not widen the result.
    narrow_scalars: bool = True
    #: Pooling refuses an input that is not larger than its window.
    checks_pool_window: bool = True
    #: concat compares its inputs; before, it assigned each to a slice, which broadcasts.
    checks_concat: bool = True
    #: binary_cross_entropy_with_logits demands equal shapes.
    checks_logits_shape: bool = True
    #: getitem counts a negative entry of a list or a Var from the end. setitem never does.
    wraps_listed_reads: bool = True


LATEST = Release()
SINCE = {
    "narrow_scalars": "1.3.6.15",
    "checks_pool_window": "1.3.9.8",
    "checks_concat": "1.3.9.8",
    "checks_logits_shape": "1.3.9.8",
    "wraps_listed_reads": "1.3.9.11",
}


def release_of(version: str | None) -> Release:
    """The behaviour of a version or a range. A change counts as made unless the version is surely older."""
    return Release(
        **{change: not versions.satisfies(version, f"<{since}") for change, since in SINCE.items()}
    )
