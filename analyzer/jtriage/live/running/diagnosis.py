"""What follows a command's end: its log, the saved copy and the diagnosis."""

import re
import signal
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from jtriage.intake.encoding import decode
from jtriage.intake.excerpts import Window
from jtriage.intake.redaction import redact
from jtriage.live.interpreter import Interpreter
from jtriage.live.running.command import Ending
from jtriage.live.running.which_python import interpreter_of
from jtriage.model.report import Report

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


#: These ask for more of the output, and we have seen all of it.
_ANSWERED = ("whole-log", "compiler-output")


def log_of(ending: Ending, arguments: Sequence[str]) -> str:
    output = output_text(ending.transcript.windows())
    closing = closing_lines(ending.status, interpreter_of(arguments, output))
    return output + "".join(f"{line}\n" for line in closing)


def save(log: str, path: Path) -> None:
    path.write_bytes(redact(log).encode(errors="replace"))


def diagnosis(log: str, lang: str | None) -> Report | None:
    """None if there is nothing to say but that the status was not 0."""
    from jtriage.pipeline import analyze

    report = analyze(log, lang=lang)
    if not any(run.environment.jittor or run.environment.jittor_range for run in report.runs):
        # With no Jittor in sight, a warning that NumPy or Python does not suit it is noise.
        report = replace(
            report,
            findings=tuple(each for each in report.findings if each.evidence or each.severity == "error"),
        )
    if not report.findings and all(failure.text.startswith(EXITED) for failure in report.failures):
        return None
    return replace(report, ask=tuple(ask for ask in report.ask if ask.id not in _ANSWERED))
