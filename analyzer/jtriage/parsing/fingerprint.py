"""What identifies a failure across machines, paths, sizes and paste damage.

People's labels are stored against the fingerprint for ever, so a change here orphans them.
tests/parsing/test_fingerprint.py pins a fingerprint of each kind: keep those as they are.
"""

import hashlib
import re
from collections.abc import Sequence
from typing import TypeVar

from jtriage.catalogue.grammar import FAILED_COMMAND
from jtriage.model.events import (
    Check,
    Command,
    Diagnostic,
    Event,
    GpuError,
    Mismatch,
    OpBlock,
    Signal,
    Traceback,
)
from jtriage.model.text import base_name, compiled, contains_any
from jtriage.parsing.blocks import Reason

_LONGEST = 240
_PATH = (
    r"(?:\b[A-Za-z]:[\\/](?:[^\\/:\n'\"]{1,60}[\\/]){0,30}|(?<![^\s'\"(\[=,`])[\w.~+-]{0,80}[\\/])"
    r"[^\s'\",)\]]*"
)
_QUOTED = r"""((?:directory|denied|system): )?(?<!\w)(['"])([^'"\n]{1,300})\2"""
_DATA_FILE = r"(?<![\w.>-])[\w.-]{1,100}(\.(?:pkl|pth|pt|bin|ckpt|npy|npz|json|zip|tgz|png|jpg|txt))\b"
_SYSTEM_FILE = r"([a-zA-Z][\w+-]{0,30}\.(?:h|hpp|cuh|so|dll|dylib))[.\d]*:?$|(g\+\+|nvcc|cl\.exe):?$"
_MASKS = (
    (".", _DATA_FILE, r"<path>\1"),
    ("Var(", r"Var\(\w+:\S*", "<var>"),
    ("main", r"\b_{0,2}main_{0,2}\.\w+", "<name>"),
    ("0x", r"\b0x[0-9a-fA-F]+", "<n>"),
    ("", r"\b(?:b?float|u?int)(?:8|16|32|64)\b", "<dtype>"),
    ("", r"\bop\d+_\w+", "<name>"),
    ("", r"[0-9a-f]{12,}|-?\d+(?:\.\d+)*(?:e[-+]?\d+)?(?: ?[KMG]i?B)?", "<n>"),
    ("<n>", r"[(\[](?:<n>[, ]*+)++[)\]]", "<n>"),
)
#: Suggestions and echoes, which depend on the compiler's or Python's version, or on the machine.
_TAILS = (
    *("; did you mean", ". Did you mean", " cmd: ", " (required by", " [-", " referenced in ", " in ["),
    *(" (previous definition", ': function "', ", operable program", "! Total:", "，"),
)
#: These say next to nothing without the line that raised them.
_VAGUE_TYPES = ("ZeroDivisionError", "IndexError", "KeyError", "KeyboardInterrupt")
_VAGUE_WORDS = ("NoneType", "values to unpack", "math domain error", "Expecting value")
#: Libraries that raise on behalf of their caller.
_MESSENGERS = ("/numpy/testing", "/contextlib.py", "/unittest/", "/json/")
_HANDLER_FRAMES = ("segfault_sigaction", "print_trace", "signal handler", "_sigtramp")

E = TypeVar("E", bound=Event)


def fingerprint(template: str) -> str:
    """Only letters and digits count: pasting changes spaces, quotes and underscores."""
    letters = "".join(filter(str.isalnum, template.lower()))
    return hashlib.sha256(letters.encode("utf-8", "replace")).hexdigest()[:16]


def template(reason: Reason, events: Sequence[Event]) -> str:
    """`events` are those of the block that gave the reason."""
    return " ".join(_describe(reason, events).split())[:_LONGEST]


def _describe(reason: Reason, events: Sequence[Event]) -> str:
    traceback = _first(events, Traceback)
    if diagnostic := _first(events, Diagnostic):
        # MSVC words its messages in the user's language, but the code and the quoted names stay.
        if diagnostic.tool in ("cl", "link") and diagnostic.code:
            return f"{diagnostic.code} {_masked(_first_name(diagnostic.message))}"
        return _masked(diagnostic.message)
    if signal := _first(events, Signal):
        return _describe_signal(signal)
    if error := _first(events, GpuError):
        return f"{error.library} error {error.name} {error.call or ''}"
    if mismatch := _first(events, Mismatch):
        what = next(
            (word for word in ("nan location", "inf location", "shapes") if word in mismatch.message),
            "values",
        )
        return f"mismatch of {what} in {mismatch.test or _site(traceback)}"
    if reason.cut or FAILED_COMMAND in reason.message:
        return _describe_wrappers(reason, events)
    if check := _first(events, Check):
        return f"Check failed: {_masked(check.condition)} {_masked(check.message)}"
    return _describe_exception(reason.message, traceback)


def _first_name(message: str) -> str:
    """The first quotation that is a name from the code, and no phrase such as 'type cast'."""
    for quoted in compiled(r"""['"]([^'"]{1,400})['"]""").findall(message):
        if contains_any(quoted, "::", "/", "\\") or (quoted.isascii() and " " not in quoted):
            return f"'{quoted}'"
    return ""


def _describe_exception(message: str, traceback: Traceback | None) -> str:
    text = _masked(message)
    if traceback and traceback.binding and message.startswith("Not a valid call"):
        return f"{text} {traceback.binding}"
    name, _, said = text.partition(":")
    is_wordless = " " not in name and not compiled(r"(?<![<\w])[^\W\d]{2}").search(said)
    if is_wordless or name in _VAGUE_TYPES or contains_any(said, *_VAGUE_WORDS):
        return f"{name if is_wordless else text} at {_site(traceback)}"
    return text


def _describe_wrappers(reason: Reason, events: Sequence[Event]) -> str:
    """With the reason missing, all that is known goes in, so that a label on it reaches few others."""
    traceback, op, command = _first(events, Traceback), _first(events, OpBlock), _first(events, Command)
    if not (traceback or op or command):
        return _masked(reason.message)
    parts = [f"{reason.phase} failed:"]
    if command:
        parts += [command.tool, f"signal {command.signal}" if command.signal else ""]
    if op:
        parts += op.ops
    elif command:
        parts += [_masked(base_name(source).partition("_hash")[0]) for source in command.sources[:1]]
    elif traceback:
        parts += [traceback.binding or "", _site(traceback)]
    return " ".join(parts)


def _describe_signal(signal: Signal) -> str:
    if not (signal.address or signal.frames):
        if contains_any(signal.message, "(): ", "corrupt", "terminat", "SIGCHLD"):
            status = compiled(r"si_status: \d+").search(signal.message)
            return f"SIGCHLD {status[0]}" if status else _masked(signal.message)
        # A scheduler's line holds the job, the node and the time. A notebook's is the same for everyone.
        if signal.why and not signal.number and signal.reporter != "notebook":
            return f"{signal.reporter} {signal.why}"
        return f"signal {signal.number}" if signal.number else signal.message
    names = [frame.function for frame in signal.frames if not contains_any(frame.function, *_HANDLER_FRAMES)]
    place = next((name for name in names if name.startswith("jittor::")), "")
    null = " at null" if signal.address == "0x0" else ""
    return f"signal {signal.number or 'unknown'}{null}" + (f" in {place}" if place else "")


def _site(traceback: Traceback | None) -> str:
    """The line that raised, or else its function. File names and line numbers change between releases."""
    for frame in reversed(traceback.frames if traceback else ()):
        if not contains_any(frame.file.replace("\\", "/"), *_MESSENGERS):
            return compiled(r"\b\d+(?:\.\d+)?").sub("<n>", frame.code) or frame.function.strip("_")
    return "an unknown line"


def _masked(message: str) -> str:
    text = message.partition("\n")[0][: _LONGEST * 8]
    for tail in _TAILS:
        text = text.partition(tail)[0]
    if "://" in text:
        text = compiled(r"https?://\S+").sub("<url>", text)
    if contains_any(text, "'", '"'):
        text = compiled(_QUOTED).sub(_masked_quotation, text)
    if contains_any(text, "/", "\\"):
        text = compiled(_PATH).sub(lambda path: _masked_path(path[0]), text)
    for needed, pattern, mask in _MASKS:
        text = compiled(pattern).sub(mask, text) if needed in text else text
    return text


def _masked_quotation(found: re.Match[str]) -> str:
    """Quoted names of functions and modules stay: they are what tells one cause from another."""
    introduction, quote, text = found.groups("")
    is_path = introduction or contains_any(text, "/", "\\")
    return f"{introduction}{quote}{_masked_path(text) if is_path else text}{quote}"


def _masked_path(path: str) -> str:
    """A missing header or library is known by its name, and a user's file by its type."""
    name = base_name(path)
    if system := compiled(_SYSTEM_FILE).match(name):
        return system[1] or system[2]
    extension = compiled(r"\.[a-z]{1,4}:?$").search(name)
    return "<path>" + (extension[0] if extension else "")


def _first(events: Sequence[Event], kind: type[E]) -> E | None:
    return next((event for event in events if isinstance(event, kind)), None)
