"""Puts questions to another Python. `script.py` has a folder to itself, as that heads its import path."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jtriage.live.interpreter import script
from jtriage.processes import capture


class Interpreter(NamedTuple):
    """A Python and its machine, as it sees them itself."""

    executable: str
    version: str
    system: str  # linux, windows, macos
    processor: str
    bits: int
    conda: bool
    home: str
    encoding: str  # of file names
    search_path: Sequence[str]
    extension_suffixes: Sequence[str]
    packages: Mapping[str, str]  # the folder of each one that is installed, of those that Jittor needs
    jittor: str | None
    numpy: str | None
    variables: Mapping[str, str]

    @property
    def series(self) -> str:
        """Such as `3.9`."""
        return self.version.rpartition(".")[0]


def default_python() -> str | None:
    return shutil.which("python") or shutil.which("python3")


def ask(python: Sequence[str], *question: str, timeout: float) -> dict[str, Any] | None:
    """None if no answer came. Raises TimeoutError, or another OSError if `python` cannot be started."""
    # Without the variable, the NVIDIA driver makes itself a cache folder.
    variables = {**os.environ, "CUDA_CACHE_DISABLE": "1"}
    command = [*python, "-B", str(Path(script.__file__)), *question]
    status, output = capture(command, timeout, variables=variables)
    for line in output.split("\n"):
        if line.startswith(script.MARK):
            answer: dict[str, Any] = json.loads(line.removeprefix(script.MARK))
            return answer
    if status is None:
        raise TimeoutError
    return None


def describe(python: Sequence[str], *, timeout: float) -> Interpreter | None:
    answer = ask(python, "describe", timeout=timeout)
    return Interpreter(**answer) if answer else None
