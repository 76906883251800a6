"""What follows a command's end: the saved copy of its output, and the diagnosis."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from jtriage import intake, parsing, pipeline
from jtriage.intake.encoding import decode
from jtriage.intake.excerpts import Window
from jtriage.intake.redaction import redact
from jtriage.live.running.command import Ending
from jtriage.live.running.which_python import interpreter_of
from jtriage.model.language import Lang, verbatim
from jtriage.model.observed import Measurement
from jtriage.model.report import Report

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\([0-B])")


class EndedCommand:
    def __init__(self, ending: Ending, arguments: Sequence[str]) -> None:
        self._status = ending.status
        self._windows = ending.transcript.windows()
        self._output = output_text(self._windows)
        python = interpreter_of(arguments, self._output)
        versions = (
            {"python": python.version, "jittor": python.jittor, "numpy": python.numpy} if python else {}
        )
        self._versions = {name: version for name, version in versions.items() if version}

    def save(self, path: Path) -> None:
        """What only the live machine knows is added in words that a scan reads."""
        closing = [parsing.exit_in_words(self._status)] + [
            f"Python {version}" if name == "python" else f"{name}=={version}"
            for name, version in self._versions.items()
        ]
        path.write_bytes(redact(self._output + "\n".join(closing) + "\n").encode(errors="replace"))

    def diagnose(self, lang: Lang) -> Report | None:
        """None if there is nothing to say but that the status was not 0."""
        observed = pipeline.observe(intake.read_sieved(self._windows), exit_status=self._status)
        measurements = tuple(
            Measurement(verbatim(name), verbatim(version), {name: version})
            for name, version in self._versions.items()
        )
        observed = replace(observed, measurements=measurements, source="jtriage")
        report = pipeline.diagnose(observed, pipeline.Options(lang))
        failures = (failure for run in report.runs for failure in run.failures)
        return (
            report
            if report.findings or any(failure.events or not failure.cut for failure in failures)
            else None
        )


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
