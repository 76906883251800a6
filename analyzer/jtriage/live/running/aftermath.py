"""What follows a command's end: its log, the saved copy and the diagnosis."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from jtriage.intake.redaction import redact
from jtriage.live.running import logs
from jtriage.live.running.command import Ending
from jtriage.live.running.interpreters import interpreter_of
from jtriage.model.report import Report

#: These ask for more of the output, and we have seen all of it.
_ANSWERED = ("whole-log", "compiler-output")


def log_of(ending: Ending, arguments: Sequence[str]) -> str:
    output = logs.output_text(ending.transcript.windows())
    closing = logs.closing_lines(ending.status, interpreter_of(arguments, output))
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
    if not report.findings and all(failure.text.startswith(logs.EXITED) for failure in report.failures):
        return None
    return replace(report, ask=tuple(ask for ask in report.ask if ask.id not in _ANSWERED))
