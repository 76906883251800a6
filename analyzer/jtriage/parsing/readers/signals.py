"""How a process died: in the words of the C library, or of whatever started the process."""

import re

from jtriage.catalogue.endings import Wording, wordings, wordings_in
from jtriage.model.events import Signal
from jtriage.model.text import compiled
from jtriage.parsing.blocks import Block, Reason
from jtriage.parsing.limits import MAX_MESSAGE
from jtriage.parsing.pieces import Pieces, span, text_at

#: In the order of Linux's numbers, which are used whatever the system that wrote the log or reads it.
_SIGNALS = (
    *("", "hup", "int", "quit", "ill", "trap", "abrt", "bus", "fpe", "kill", "usr1", "segv", "usr2"),
    *("pipe", "alrm", "term", "stkflt", "chld", "cont", "stop", "tstp", "ttin", "ttou", "urg", "xcpu"),
)
SIGINT, SIGILL, SIGABRT, SIGFPE, SIGKILL, SIGSEGV, SIGCHLD = 2, 4, 6, 8, 9, 11, 17
_WINDOWS_STATUS = {0xC0000005: SIGSEGV, 0xC000001D: SIGILL, 0xC0000094: SIGFPE, 0xC0000409: SIGABRT}
#: What a shell puts before a signal's name, and after it.
_REPORTER = (
    r"(?:\[\d{1,3}\](?: *[+-])? +(?:\d{1,8} )?|zsh: "
    r"|.{0,200}?(?:line |行 ?|第 ?)\d{1,6}(?: 行)?[:：] *\d{1,8} "
    r"|fatal python error: |windows fatal exception: |\[\S{1,100}\] signal: ) *"
)
_CORE = r"(?:: \d+)? *(?:[(（](?:core dumped|核心已转储)[)）])?"
_LONGEST_ANNOUNCEMENT = 1_000
_ABORTS = (
    *("free(): ", "malloc(): ", "realloc(): "),
    *("munmap_chunk(): ", "malloc_consolidate(): ", "*** Error in `"),
    *("double free or corruption", "corrupted size vs.", "corrupted double-linked", "*** stack smashing"),
    *("terminate called ", "libc++abi: terminating", "libc++abi.dylib: terminating", "*** buffer overflow"),
)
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


def exit_in_words(status: int) -> str:
    """How a command on this machine ended, as `read_signal` reads it. A negative status is a signal."""
    import signal

    deaths = {-getattr(signal, name): words for name, words in _DEATHS.items() if hasattr(signal, name)}
    return deaths.get(status) or f"Process finished with exit code {status if status >= 0 else 128 - status}"


def read_signal(pieces: Pieces, at: int) -> Block | None:
    text = pieces[at].text
    if text.startswith(_ABORTS):
        # What was thrown is on the next line, so this one is only a wrapper.
        thrown = text.endswith("'std::runtime_error'") or text_at(pieces, at + 1).startswith("what():")
        return _death(pieces, at, SIGABRT, cut=thrown)
    if text.startswith(("Caught SIGINT", "Caught SIGCHLD")):
        return _death(pieces, at, SIGINT if "SIGINT" in text else SIGCHLD)
    # The shell writes straight after a progress bar, which ends in no newline.
    text = text.rpartition("/s]")[2].rpartition("/it]")[2].strip()[:_LONGEST_ANNOUNCEMENT]
    for wording in wordings_in(text.lower()):
        if block := _announced(pieces, at, text, wording):
            return block
    return None


def _announced(pieces: Pieces, at: int, text: str, wording: Wording) -> Block | None:
    found = compiled(wording.pattern, re.IGNORECASE).search(text)
    if not found or (wording.names_a_signal and not _is_from_shell(text.lower(), wording.phrase)):
        return None
    match wording.meaning:
        case "status":
            return _exit(pieces, at, int(found[1][:12], 16 if "x" in found[1].lower() else 10), wording)
        case "failed":
            return _failed(pieces, at)
        case "signal":
            return _death(pieces, at, _signal_named(found[1].lower()), wording.reporter)
        case number if number.isdigit():
            return _death(pieces, at, int(number), wording.reporter)
    return _death(
        pieces, at, SIGKILL if wording.meaning == "memory" else None, wording.reporter, wording.meaning
    )


def _is_from_shell(text: str, name: str) -> bool:
    before, _, after = text.partition(name)
    return compiled(_REPORTER if before else _CORE).fullmatch(before or after) is not None


def _signal_named(name: str) -> int | None:
    """From `9`, `sigkill` or `killed`."""
    if name.isdecimal():
        return int(name[:3])
    if (short := name.removeprefix("sig")) in _SIGNALS:
        return _SIGNALS.index(short)
    return next(
        (int(each.meaning) for each in wordings() if each.names_a_signal and each.phrase == name), None
    )


def _exit(pieces: Pieces, at: int, code: int, wording: Wording) -> Block:
    status = code & 0xFFFFFFFF
    if status >> 28 == 0xC:
        return _death(pieces, at, _WINDOWS_STATUS.get(status), "windows")
    # Python's subprocess negates a signal's number. To an IDE, -1 is its own stop button.
    if 128 < code < 160 or -32 < code < -1:
        return _death(pieces, at, abs(code) % 128, wording.reporter)
    return _failed(pieces, at) if code else Block("success", at, at + 1)


def _failed(pieces: Pieces, at: int) -> Block:
    return Block("ending", at, at + 1, reason=Reason(at, pieces[at].text, "message", cut=True, closing=True))


def _death(
    pieces: Pieces, at: int, number: int | None, reporter: str = "", why: str = "", *, cut: bool = False
) -> Block:
    message = pieces[at].text[:MAX_MESSAGE]
    event = Signal(
        lines=span(pieces, at, at + 1),
        line=pieces[at].line.number,
        number=number,
        message=message,
        reporter=reporter,
        why=why,
    )
    return Block("ending", at, at + 1, (event,), Reason(at, message, "signal", cut))
