"""Whose a file is, and a frame's variables, read without leaving a trace."""

from __future__ import annotations

import os
import sys
from functools import lru_cache
from inspect import CO_OPTIMIZED
from itertools import islice
from types import CodeType, FrameType
from typing import Any

_OURS = os.path.dirname(__file__) + os.sep
_STANDARD = os.path.dirname(os.__file__) + os.sep
_INSTALLED = {"site-packages", "dist-packages"}
_SEE_THEIR_LOCALS = frozenset(("locals", "vars", "exec"))


def is_ours(file: str) -> bool:
    return file.startswith(_OURS)


@lru_cache(maxsize=None)
def is_users(file: str) -> bool:
    jittor = os.path.dirname(sys.modules["jittor"].__file__ or "")
    libraries = (_OURS, _STANDARD, jittor + os.sep, jittor + "_utils" + os.sep, "<frozen ")
    return bool(file) and not file.startswith(libraries) and _INSTALLED.isdisjoint(file.split(os.sep))


def stack(frame: FrameType | None) -> list[FrameType]:
    """Outermost first."""
    frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def variables(frame: FrameType) -> dict[str, Any]:
    """Before 3.13, `f_locals` fills a dict that the frame keeps, and with it every Var that it names."""
    code = frame.f_code
    if not code.co_flags & CO_OPTIMIZED or sys.version_info >= (3, 13):
        return dict(frame.f_locals)
    if not _SEE_THEIR_LOCALS.isdisjoint(code.co_names):
        return {}  # the program may hold that very dict
    kept = frame.f_locals
    found = dict(kept)
    if sys.getrefcount(kept) <= 3 and frame.f_trace is None:  # the frame, `kept` and the argument
        kept.clear()
    return found


def span(code: CodeType, offset: int) -> list[int] | None:
    if not hasattr(code, "co_positions") or offset < 0:
        return None
    line, end_line, column, end_column = next(islice(code.co_positions(), offset // 2, None))
    if line is None or end_line is None or column is None or end_column is None:
        return None
    return [line, column, end_line, end_column]
