"""What follows a command's end: the saved copy of its output, and the diagnosis."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from jtriage import intake, parsing, pipeline
from jtriage.captured.records import to_json
from jtriage.intake.encoding import decode
from jtriage.intake.excerpts import Excerpt
from jtriage.intake.redaction import Masker
from jtriage.live import interpreter
from jtriage.live.interpreter import Interpreter
from jtriage.live.running.command import Ending
from jtriage.live.running.mailbox import Mailbox
from jtriage.live.running.snapshots import collect
from jtriage.model.capture import Capture
from jtriage.model.language import Lang, Text, verbatim
from jtriage.model.observed import Measurement
from jtriage.model.report import Notice, Report
from jtriage.model.snapshot import Snapshot

LARGEST_SOURCE = 1 << 20
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\([0-B])")
_HOOK_LOST = Text(
    "jtriage could not look inside the program, so it cannot name the failing layer. If a script sets "
    "`PYTHONPATH`, let it keep the old value, as in `PYTHONPATH=.:$PYTHONPATH`.",
    "jtriage 没能进入程序内部，所以无法指出出错的层。如果启动脚本设置了 `PYTHONPATH`，"
    "请保留它原来的值，例如 `PYTHONPATH=.:$PYTHONPATH`。",
)


class EndedCommand:
    def __init__(self, ending: Ending, arguments: Sequence[str], mailbox: Mailbox) -> None:
        self._status = None if ending.hangs else ending.status
        self._excerpts = ending.transcript.so_far() if ending.hangs else ending.transcript.excerpts()
        self._output = output_text(self._excerpts)
        #: What `--watch` saw, then what explains the failure.
        self.snapshots = collect(mailbox.folder, self._output, self._status) if mailbox.folder else []
        #: What went wrong on our side while they were looked into. The output is diagnosed all the same.
        self.faults: list[Exception] = []
        self._captures = [capture for snapshot in self.snapshots if (capture := self._investigated(snapshot))]
        if mailbox.watch and mailbox.was_used() and self._status == 0:
            self._captures.append(Capture("watched"))  # to the end, and saw no more than this
        self._hook_was_lost = mailbox.folder is not None and not mailbox.was_used()
        python = interpreter_of(arguments, self._output)
        versions = (
            {"python": python.version, "jittor": python.jittor, "numpy": python.numpy} if python else {}
        )
        self._versions = {name: version for name, version in versions.items() if version}

    def save(self, path: Path) -> None:
        """What only the live machine knows is added in words that a scan reads."""
        closing = [] if self._status is None else [parsing.exit_in_words(self._status)]
        closing += [
            f"Python {version}" if name == "python" else f"{name}=={version}"
            for name, version in self._versions.items()
        ]
        mask = Masker()
        log = mask(self._output + "\n".join(closing) + "\n")
        block = parsing.write_block(to_json(mask.within(self._captures))) if self._captures else ""
        path.write_bytes((log + block).encode(errors="replace"))

    def diagnose(self, lang: Lang) -> Report:
        observed = pipeline.observe(intake.read_sieved(self._excerpts), exit_status=self._status)
        measurements = tuple(
            Measurement(verbatim(name), verbatim(version), {name: version})
            for name, version in self._versions.items()
        )
        observed = replace(observed, measurements=measurements, source="jtriage", read_source=read_source)
        if self._captures:
            last = replace(observed.runs[-1], captures=(to_json(self._captures),))
            observed = replace(observed, runs=(*observed.runs[:-1], last))
        report = pipeline.diagnose(observed, pipeline.Options(lang))
        if self._hook_was_lost and report.headline and report.headline.rerun:
            return replace(report, notices=(*report.notices, Notice("not-captured", _HOOK_LOST.say(lang))))
        return report

    def _investigated(self, snapshot: Snapshot) -> Capture | None:
        from jtriage.upstream.investigation import investigate

        try:
            capture = investigate(snapshot, read_source)
        except Exception as fault:
            self.faults.append(fault)
            return None
        return capture if capture.call or capture.trail or capture.cause or capture.replayed else None


def read_source(file: str) -> str | None:
    import tokenize

    from jtriage.replay.settings_files import SUFFIXES

    path = Path(file)
    with suppress(OSError, SyntaxError, ValueError):
        if path.suffix in (".py", *SUFFIXES) and path.is_file() and path.stat().st_size <= LARGEST_SOURCE:
            with tokenize.open(path) as source:
                return source.read()
    return None


def says_something(report: Report) -> bool:
    """More than that the status was not 0."""
    failures = (failure for run in report.runs for failure in run.failures)
    return bool(report.findings) or any(failure.events or not failure.cut for failure in failures)


def output_text(excerpts: Sequence[Excerpt]) -> str:
    """Without colours, which would hide names from redaction, and with a line in place of each gap."""
    parts, end = [], 0
    for excerpt in excerpts:
        if excerpt.offset > end:
            parts.append(f"[... {excerpt.offset - end} bytes skipped ...]\n")
        text = _ESCAPES.sub("", decode(excerpt.data)).replace("\r\n", "\n")
        parts.append(text if text.endswith("\n") or not text else text + "\n")
        end = excerpt.end
    return "".join(parts)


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
