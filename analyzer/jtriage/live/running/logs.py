"""The log of a finished command. What only the live machine knows is added in words that `scan` reads."""

import re
import signal
from collections.abc import Iterator, Sequence

from jtriage.intake.encoding import decode
from jtriage.intake.windows import Window
from jtriage.live.probe import Interpreter

EXITED = "Process finished with exit code"
#: As a shell reports them. Their numbers differ from one system to another.
_DEATHS = {
    "SIGABRT": "Aborted",
    "SIGBUS": "Bus error",
    "SIGFPE": "Floating point exception",
    "SIGILL": "Illegal instruction",
    "SIGKILL": "Killed",
    "SIGSEGV": "Segmentation fault",
    "SIGTERM": "Terminated",
}
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\([0-B])")


def output_text(windows: Sequence[Window]) -> str:
    """Without colours, which would hide names from redaction, and with a line in place of each gap."""
    parts, end = [], 0
    for window in windows:
        if window.offset > end:
            parts.append(f"[... {window.offset - end} bytes skipped ...]\n")
        text = _ESCAPES.sub("", decode(window.data)).replace("\r\n", "\n")
        parts.append(text if text.endswith("\n") or not text else text + "\n")
        end = window.end
    return "".join(parts)


def closing_lines(status: int, interpreter: Interpreter | None) -> Iterator[str]:
    deaths = {-getattr(signal, name): words for name, words in _DEATHS.items() if hasattr(signal, name)}
    yield deaths.get(status) or f"{EXITED} {status if status >= 0 else 128 - status}"
    if interpreter:
        yield f"Python {interpreter.version}"
        for package, version in (("jittor", interpreter.jittor), ("numpy", interpreter.numpy)):
            if version:
                yield f"{package}=={version}"
