"""How a process died: in the words of the C library, a shell, MPI or an IDE."""

from jtriage.model.events import Signal
from jtriage.model.text import compiled, contains_any
from jtriage.parsing.blocks import Block, Reason
from jtriage.parsing.limits import MAX_MESSAGE
from jtriage.parsing.pieces import Pieces, span, text_at

# Linux's numbers, whatever the system that wrote the log or reads it.
SIGINT, SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGKILL, SIGSEGV, SIGTERM, SIGCHLD = 2, 4, 6, 7, 8, 9, 11, 15, 17

_NAMES = {
    **dict.fromkeys(("segmentation fault", "段错误", "access violation"), SIGSEGV),
    **dict.fromkeys(("aborted", "abort trap", "abort", "iot instruction", "已放弃", "已中止"), SIGABRT),
    **dict.fromkeys(("killed", "已杀死", "被杀死"), SIGKILL),
    **dict.fromkeys(("illegal instruction", "illegal hardware instruction", "非法指令"), SIGILL),
    **dict.fromkeys(("floating point exception", "浮点数例外", "浮点异常"), SIGFPE),
    **dict.fromkeys(("bus error", "总线错误"), SIGBUS),
    **dict.fromkeys(("terminated", "已终止"), SIGTERM),
}
_WINDOWS_STATUS = {0xC0000005: SIGSEGV, 0xC000001D: SIGILL, 0xC0000094: SIGFPE, 0xC0000409: SIGABRT}
_REPORTER = (
    r"\[\d{1,3}\](?: *[+-])? +(?:\d{1,8} )?|zsh: |.{0,200}?(?:line |行 ?|第 ?)\d{1,6}(?: 行)?[:：] *\d{1,8} "
    r"|fatal python error: |windows fatal exception: |\[\S{1,100}\] signal: "
)
_SHELL = rf"({_REPORTER})?({'|'.join(_NAMES)})(?:: \d+)? *(?:[(（](?:core dumped|核心已转储)[)）])?(.*)"
_ABORTS = (
    *("free(): ", "malloc(): ", "realloc(): "),
    *("munmap_chunk(): ", "malloc_consolidate(): ", "*** Error in `"),
    *("double free or corruption", "corrupted size vs.", "corrupted double-linked", "*** stack smashing"),
    *("terminate called ", "libc++abi: terminating", "libc++abi.dylib: terminating", "*** buffer overflow"),
)
_EXIT_CODE = r"(?:finished with exit code |exited with code[= ]|退出代码为? ?)(-?\d{1,10})"
_BY_NUMBER = r"(?:exited on signal|Caught SIGNAL) (\d{1,2})"
_KERNEL_DEATHS = ("The kernel appears to have died", "The Kernel crashed while", "内核似乎挂掉了")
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
    if contains_any(text, "on signal", "SIGNAL") and (found := compiled(_BY_NUMBER).search(text)):
        return _death(pieces, at, int(found[1]))
    if contains_any(text, " code", "退出代码") and (found := compiled(_EXIT_CODE).search(text)):
        return _exit(pieces, at, int(found[1]))
    if text.startswith(_KERNEL_DEATHS):
        return _death(pieces, at, None, cut=True)
    number = _named_by_shell(text)
    return _death(pieces, at, number) if number else None


def _named_by_shell(text: str) -> int | None:
    # The shell writes straight after a progress bar, which ends in no newline.
    text = text.rpartition("/s]")[2].rpartition("/it]")[2].strip().lower()
    if not contains_any(text, *_NAMES) or not (found := compiled(_SHELL).match(text)):
        return None
    return _NAMES[found[2]] if found[1] or not found[3] else None


def _exit(pieces: Pieces, at: int, code: int) -> Block:
    status = code & 0xFFFFFFFF
    if status >> 28 == 0xC:
        return _death(pieces, at, _WINDOWS_STATUS.get(status))
    if 128 < code < 160:
        return _death(pieces, at, code - 128)
    if code == 0:
        return Block("aside", at, at + 1)
    return Block("ending", at, at + 1, reason=Reason(at, pieces[at].text, "message", cut=True))


def _death(pieces: Pieces, at: int, number: int | None, *, cut: bool = False) -> Block:
    message = pieces[at].text[:MAX_MESSAGE]
    event = Signal(
        lines=span(pieces, at, at + 1), line=pieces[at].line.number, number=number, message=message
    )
    return Block("ending", at, at + 1, (event,), Reason(at, message, "signal", cut))
