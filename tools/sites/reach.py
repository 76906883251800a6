"""Runs the sheets' programs in real Jittor, and records those that fail at their own site."""

import json
import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from jtriage import pipeline
from jtriage.catalogue.sites import locate
from jtriage.sites.meanings import Trial, sheet, trials, trials_path

#: Carets, blank lines, the binding's declarations, and the generated source that a macro error quotes.
BULK = re.compile(r"(?m)^[ ~^]*\n|^The function declarations are:\n(?: .*\n)*|^Jit compiler error:\n(?s:.*)")
MOST_LINES, WIDEST = 40, 600


def log_of(trial: Trial) -> str:
    prefix = "[i 0101 00:00:00.000000 00 compiler.py:956]"
    return f"{prefix} Jittor({trial.jittor}) src: /venv/site-packages/jittor\n{trial.printed}"


def sites_of(trial: Trial) -> tuple[str, ...]:
    failures = [failure for run in pipeline.observe(log_of(trial)).runs for failure in run.failures]
    sighting = locate(failures[-1], trial.jittor) if failures else None
    return sighting.ids if sighting else ()


def record(files: Sequence[str], python: str) -> list[str]:
    """Returns what went wrong."""
    programs = [
        program
        for file in files
        for key, meaning in sheet(file).site.items()
        for program in (meaning.reach, meaning.fixed)
        if program and not ((old := trials(file).get(key)) and program in (old.reach, old.fixed))
    ]
    version, printed = _run(list(dict.fromkeys(programs)), python) if programs else ("", {})
    problems: list[str] = []
    for file in files:
        kept = []
        for key, meaning in sheet(file).site.items():
            if not meaning.reach:
                continue
            trial = trials(file).get(key)
            if not trial or trial.reach != meaning.reach:
                trial = Trial(key, version, meaning.reach, _compact(printed.get(meaning.reach, "")))
            if (found := sites_of(trial)) != (f"{file}:{key}",):
                problems.append(f"{file}:{key}: `reach` gave {found}: {trial.printed[-300:] or 'it ran'}")
                continue
            if failed := printed.get(meaning.fixed or ""):
                problems.append(f"{file}:{key}: `fixed` failed: {_compact(failed)[-300:]}")
            kept.append(replace(trial, fixed=None if failed else meaning.fixed))
        trials_path(file).unlink(missing_ok=True)
        if kept:
            trials_path(file).write_bytes(msgspec.json.Encoder().encode_lines(kept))
    trials.cache_clear()
    return problems


def _compact(printed: str) -> str:
    return "".join(f"{line[:WIDEST]}\n" for line in BULK.sub("", printed).splitlines()[:MOST_LINES])


def _run(programs: list[str], python: str) -> tuple[str, dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        given, results = Path(folder, "programs.json"), Path(folder, "results.json")
        given.write_text(json.dumps(programs), "utf-8")
        command = [*shlex.split(python), str(Path(__file__).with_name("inside.py")), str(given), str(results)]
        ended = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if not results.exists():
            raise SystemExit(f"Jittor did not run the programs:\n{ended.stderr[-2000:]}")
        found = json.loads(results.read_text("utf-8"))
    return found["jittor"], found["printed"]
