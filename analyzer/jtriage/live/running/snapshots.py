"""Reads what the hook left in the mailbox, and keeps the snapshots that matter."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from jtriage.live.running.mailbox import HOOK
from jtriage.model.snapshot import LiveFrame, Snapshot

#: Of failures that differ, as those of a script's several programs do.
_MOST_FAILURES = 3
_KILLED_IN_A_SHELL = range(129, 160)
_WINDOWS_CRASH = 0xC0000000
_DUMPED_FRAME = re.compile(r'^  File "(.*)", line (\d+) in (.*)$', re.MULTILINE)
_DUMPED_THREAD = re.compile(r"^(Current thread|Thread) 0x.*\n((?:  .*\n)*)", re.MULTILINE)


class _Entry(msgspec.Struct):
    fate: Literal["ended", "exited", "printed", "left", "watched"]
    time: float
    snapshot: Snapshot


def collect(folder: Path, output: str, status: int | None) -> list[Snapshot]:
    """What `--watch` saw, then what explains the failure, each in the order in which it happened.

    A command that hangs has no status.
    """
    entries = sorted(_entries(folder), key=lambda entry: entry.time)
    watched = _distinct(entry.snapshot for entry in entries if entry.fate == "watched")
    return watched + (_failures(folder, entries, output, status) if status != 0 else [])


def _failures(folder: Path, entries: list[_Entry], output: str, status: int | None) -> list[Snapshot]:
    blank = Snapshot("hang" if status is None else "crash")
    found = _distinct(entry.snapshot for entry in entries if entry.fate in ("ended", "exited"))
    if found := found or _distinct(_crashes(folder, blank)):
        return found[-_MOST_FAILURES:]
    if status is None or status < 0 or status in _KILLED_IN_A_SHELL or status >= _WINDOWS_CRASH:
        # It did not choose to exit, so an exception that it caught is not what ended it.
        latest = sorted(folder.glob("*.calls"), key=os.path.getmtime)[-1:]
        return [_with_calls(blank, file) for file in latest]
    shown = [
        entry.snapshot
        for entry in entries
        if entry.fate == "printed" or (entry.fate == "left" and _is_quoted(entry.snapshot, output))
    ]
    return shown[-1:]


def _is_quoted(snapshot: Snapshot, output: str) -> bool:
    """As `print(error)` or `print(repr(error))` would."""
    first_line = snapshot.message.strip().partition("\n")[0]
    return (first_line[:80] or snapshot.error) in output


def _distinct(snapshots: Iterable[Snapshot]) -> list[Snapshot]:
    """Ranks and workers fail alike."""
    found: dict[object, Snapshot] = {}
    for snapshot in snapshots:
        kind = snapshot.observation.kind if snapshot.observation else snapshot.error
        found.setdefault((kind, *((frame.file, frame.line) for frame in snapshot.frames)), snapshot)
    return list(found.values())


def _entries(folder: Path) -> Iterator[_Entry]:
    for file in folder.glob("*.jsonl"):
        for line in file.read_bytes().splitlines():
            with suppress(ValueError):  # a process may have been killed as it wrote
                yield msgspec.convert(json.loads(line), _Entry, str_keys=True)


def read_snapshot(fields: object) -> Snapshot:
    """From what the `json` module gives, which unlike msgspec reads a setting that is infinite."""
    return msgspec.convert(fields, Snapshot, str_keys=True)


def _crashes(folder: Path, blank: Snapshot) -> Iterator[Snapshot]:
    for file in sorted(folder.glob("*.stack"), key=os.path.getmtime):
        if frames := _dumped_frames(file.read_text("ascii", "replace")):
            in_worker = any(frame.function == "_worker_main" for frame in frames)
            yield replace(_with_calls(blank, file.with_suffix(".calls")), frames=frames, in_worker=in_worker)


def _with_calls(blank: Snapshot, file: Path) -> Snapshot:
    try:
        return replace(read_snapshot(json.loads(file.read_bytes())), occasion=blank.occasion)
    except (OSError, ValueError):
        return blank


def _dumped_frames(dump: str) -> tuple[LiveFrame, ...]:
    """Of the thread that crashed. If that ran no Python, of the main thread, which is listed last."""
    threads = _DUMPED_THREAD.findall(dump)
    stacks = [stack for _, stack in threads] + [stack for title, stack in threads if title != "Thread"]
    return tuple(
        LiveFrame(_unescaped(file), int(line), _unescaped(function), "")
        for file, line, function in reversed(_DUMPED_FRAME.findall(stacks[-1] if stacks else ""))
        if not Path(_unescaped(file)).is_relative_to(HOOK)
    )


def _unescaped(text: str) -> str:
    return re.sub(r"\\(?:x([\da-f]{2})|u([\da-f]{4})|U([\da-f]{8}))", lambda m: chr(int(m[0][2:], 16)), text)
