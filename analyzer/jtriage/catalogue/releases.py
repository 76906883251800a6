"""How Jittor's releases differ, from rules/facts/."""

from typing import NamedTuple

from msgspec import Struct

from jtriage.catalogue.support import reads_driver
from jtriage.catalogue.tables import row, table
from jtriage.model.versions import satisfies


class Release(NamedTuple):
    """Each field is true for the latest release."""

    #: A one-element operand does not widen the result.
    narrow_scalars: bool = True
    #: GroupNorm keeps the shape of any input; before, it flattened all but an image to two axes.
    keeps_group_norm_shape: bool = True
    #: Pooling refuses an input that is not larger than its window.
    checks_pool_window: bool = True
    #: concat compares its inputs; before, it assigned each to a slice, which broadcasts.
    checks_concat: bool = True
    #: binary_cross_entropy_with_logits demands equal shapes.
    checks_logits_shape: bool = True
    #: getitem counts a negative entry of a list or a Var from the end. setitem never does.
    wraps_listed_reads: bool = True


class Download(Struct, frozen=True):
    """A CUDA toolkit that Jittor downloads."""

    system: str
    driver: str
    cuda: str
    cudnn: str
    basis: str
    releases: str = ">=0"


LATEST = Release()


def since(change: str) -> str:
    return row("changes", change)


def has_change(version: str | None, change: str) -> bool | None:
    """None where a range of versions holds both kinds of release, or the version is unknown."""
    return satisfies(version, f">={since(change)}")


def release_of(version: str | None) -> Release:
    """The behaviour of a version or a range. A change counts as made unless the version is surely older."""
    return Release(*(has_change(version, change) is not False for change in Release._fields))


def download_for(
    system: str, driver: str | None, jittor: str | None, *, is_read: bool = False
) -> Download | None:
    """With no Jittor, the answer is that of the release which pip would install.

    `is_read` says that Jittor was seen to read this driver's version.
    """
    if not is_read and reads_driver(system, driver, {"toolkits": table("toolkits")}) is False:
        return None
    for download in (Download(**each) for each in table("toolkits")["download"]):
        in_release = satisfies(jittor or "99", download.releases)
        if download.system == system and in_release and satisfies(driver, f">={download.driver}"):
            return download
    return None
