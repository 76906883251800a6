"""Compiles patterns, or takes them as they were compiled when the wheel was built.

That file is part of the package, like its code; nothing of the user's is ever unpickled. Compiled patterns
suit only the release of `regex` that made them, so any other release compiles its own.
"""

import pickle
from collections.abc import Iterable
from functools import cache

import regex

from jtriage import paths

PRECOMPILED = f"patterns-regex-{regex.__version__}.pickle"
_PROTOCOL = 5


def precompile(patterns: Iterable[str]) -> bytes:
    """Each is pickled apart, so that a scan restores only those that it needs."""
    each = {pattern: pickle.dumps(regex.compile(pattern), _PROTOCOL) for pattern in patterns}
    return pickle.dumps(each, _PROTOCOL)


def compile_pattern(pattern: str) -> "regex.Pattern[str]":
    if stored := _precompiled().get(pattern):
        restored: regex.Pattern[str] = pickle.loads(stored)
        return restored
    return regex.compile(pattern, cache_pattern=False)


@cache
def _precompiled() -> dict[str, bytes]:
    path = paths.bundled("rules") / PRECOMPILED
    return pickle.loads(path.read_bytes()) if path.is_file() else {}
