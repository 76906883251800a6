"""Looks for wrong results that raise nothing. docs/watch.md lists them."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Callable

from . import finite, indices, learning, loading, losses, misreading, modes
from .watcher import Watcher


def install(jittor: Any, report: Callable[..., None]) -> None:
    watcher = Watcher(jittor, report)
    for part in (indices, misreading, losses, loading, modes, finite, learning):
        with suppress(Exception):
            part.install(watcher)
