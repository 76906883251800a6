"""Whose native code is: the library that a crash is in, and the kernel that a compiler quotes."""

from collections.abc import Sequence
from zlib import crc32

from jtriage.catalogue.tables import row, rows
from jtriage.model.events import Frame
from jtriage.model.text import compiled, contains_any

_HANDLER = ("segfault_sigaction", "<signal handler called>", "_sigtramp")
#: A crash in memcpy or abort belongs to the caller.
_RUNTIME = r"(?:^|/)(?:lib(?:c|m|pthread|stdc\+\+|gcc_s|c\+\+\w*|system_\w+)[-.][^/]*$|sysdeps/|nptl/)"
#: Shorter lines are what any kernel might hold.
_SHORTEST_STATEMENT = 18


def crashed_library(frames: Sequence[Frame]) -> str:
    """The first library below the signal handler, or "" where the frames do not show it."""
    handlers = [at for at, frame in enumerate(frames) if contains_any(frame.function, *_HANDLER)]
    for frame in frames[handlers[-1] + 1 if handlers else 0 :]:
        path = frame.file.replace("\\", "/")
        if not compiled(_RUNTIME).search(path):
            named = (name for name, pattern in rows("libraries") if compiled(pattern).search(path))
            return "Jittor" if "jittor::" in frame.function else next(named, "")
    return ""


def statement_key(line: str) -> str | None:
    """The same for a line of a kernel's template, and for that line with its sizes filled in."""
    plain = compiled(r"\s+").sub("", compiled(r"\{[\w.\[\]]+\}|\b\d+\b").sub("0", line)).strip("{}")
    return f"{crc32(plain.encode()):08x}" if len(plain) >= _SHORTEST_STATEMENT else None


def shipped_kernel(quoted: str) -> str:
    """The module of Jittor whose `jt.code` source has one of these lines, or ""."""
    keys = (statement_key(compiled(r"^\s*\d+ \|").sub("", line)) for line in quoted.splitlines())
    return next(filter(None, (row("kernels", key) for key in keys if key)), "")
