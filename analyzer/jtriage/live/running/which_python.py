"""Finds the Python that a command ran, to learn the versions that its output does not show."""

import re
import shutil
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from jtriage.live import interpreter
from jtriage.live.interpreter import Interpreter

SECONDS = 10
_PYTHON = re.compile(r"(?i)(?:.*[\\/])?(?:python[\d.]*[mtw]?|py)(?:\.exe)?")
#: The options that change which packages Python sees, and those of the `py` launcher.
_SELECTING = re.compile(r"-[BbdOquv]*[EISs][BbdOquvEISs]*|-3[-.\d]*|-V:\S+")


def interpreter_of(arguments: Sequence[str], output: str) -> Interpreter | None:
    """None where it cannot be told: the versions of some other Python would mislead.

    A launcher or a shell script may switch environments. So the Python that it names, or else the one on
    the PATH, is believed only if the output mentions that Python's own copy of Jittor.
    """
    certain = _python_at_head(arguments) or _python_at_head(_shebang(arguments[0]))
    named = next(([word] for word in arguments if _PYTHON.fullmatch(word)), None)
    program, *options = certain or named or [interpreter.default_python() or "python"]
    try:
        found = interpreter.describe([shutil.which(program) or program, *options], timeout=SECONDS)
    except OSError:
        return None
    if found is None or certain:
        return found
    folder = found.packages.get("jittor")
    return found if folder and folder.lower() in output.lower() else None


def _python_at_head(words: Sequence[str]) -> list[str] | None:
    if not words or not _PYTHON.fullmatch(words[0]):
        return None
    options = takewhile(lambda word: word.startswith("-") and word[:2] not in ("-c", "-m"), words[1:])
    return [words[0], *filter(_SELECTING.fullmatch, options)]


def _shebang(program: str) -> list[str]:
    try:
        with Path(shutil.which(program) or program).open("rb") as file:
            line = file.readline(512).decode(errors="replace")
    except OSError:
        return []
    words = line[2:].split() if line.startswith("#!") else []
    return words[1:] if words and words[0].endswith("/env") else words
