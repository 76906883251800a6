"""What a failed GPU compile was for, and what the compiler said: the inputs of a compile probe."""

import re
from typing import NamedTuple

from jtriage.model.events import Command, Diagnostic
from jtriage.model.observed import Failure, Run

_C_NAMES = {"__half": "float16", "half": "float16", "__nv_bfloat16": "bfloat16", "double": "float64"}


class FailedCompile(NamedTuple):
    arch: int | None  # Jittor compiles for the oldest card
    errors: tuple[str, ...]
    atomic_dtype: str | None  # of the first argument of a rejected atomicAdd


def failed_compile(failure: Failure, run: Run) -> FailedCompile:
    archs = [arch for event in failure.events if isinstance(event, Command) for arch in event.archs]
    errors = [e for e in failure.events if isinstance(e, Diagnostic) and e.severity == "error"]
    pattern = r"argument types are: \((?:jittor::)?(\w{1,16}) ?\*"
    found = (re.search(pattern, f"{e.message} {e.detail}") for e in errors if "atomicAdd" in e.message)
    dtype = next((_C_NAMES.get(match[1], match[1]) for match in found if match), None)
    arch = min(archs or run.environment.archs, default=None)
    return FailedCompile(arch, tuple(error.message for error in errors), dtype)
