"""Bundled data that is slow to parse. A wheel carries it as JSON; a checkout caches that JSON."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from jtriage import paths
from jtriage.atomic import replace_file

Data = TypeVar("Data")


def load(
    kind: type[Data], *, shipped: Path, cached_as: str, sources: Iterable[Path], build: Callable[[], Data]
) -> Data:
    """A damaged cache, or a read-only or full data folder, only makes it slower."""
    if shipped.is_file():
        return msgspec.json.decode(shipped.read_bytes(), type=kind)
    stamp = [f"{path!a} {path.stat().st_mtime_ns} {path.stat().st_size}" for path in sorted(sources)]
    file = paths.caches() / cached_as
    with suppress(OSError, ValueError, msgspec.DecodeError):
        kept_for, kept = msgspec.json.decode(file.read_bytes(), type=tuple[list[str], msgspec.Raw])
        if kept_for == stamp:
            return msgspec.json.decode(kept, type=kind)
    data = build()
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        replace_file(file, msgspec.json.encode((stamp, data)))
    return data
