"""The command of `Run cmd failed: ...`. It is split into words, never run."""

from collections.abc import Iterable
from itertools import islice, pairwise

from jtriage.model.events import Command
from jtriage.model.text import base_name, compiled
from jtriage.parsing.limits import MAX_COMMAND_WORDS

COMPILERS = ("nvcc", "cl", "g++", "clang", "hipcc")

_INTRODUCTION = r"Run cmd failed: ?| cmd: "
_WORD = r'(?:"[^"]*+"|\S)++'
_STATUS = r"\bret\((-?\d{1,10})\)|\breturn (-?\d{1,10})\. This might"
_TOOL = r"(?:[\w.-]{1,60}-)?(nvcc|hipcc|cl|clang|[gc]\+\+|gcc)(?:\+\+)?(?:-[\d.]{1,8})?(?:\.exe)?"
_ARCH = r"(?:compute|sm)_(\d{2,3})"
_SOURCES = (".cc", ".cu", ".cpp", ".c", ".s")
_PRODUCTS = (".so", ".o", ".s", ".dll", ".pyd", ".obj", ".exe", ".dylib")
_WRAPPED_COMPILER = "--cc_path="
_SHELL_SIGNAL_BASE = 128


def find_command(message: str, lines: tuple[int, int]) -> Command | None:
    if "cmd" not in message or not (introduction := compiled(_INTRODUCTION).search(message)):
        return None
    # Line breaks here are hard wraps that could not be rejoined.
    text = message[introduction.end() :].partition("\nreturn ")[0].replace("\n", "")
    found = islice(compiled(_WORD).finditer(text), MAX_COMMAND_WORDS)
    words = [word[0].replace('"', "") for word in found]
    flags = [word for word in words if word.startswith("-")]
    printed = compiled(_STATUS).search(message)
    status = int(printed[1] or printed[2]) if printed else None
    exit_code, signal = decode_status(status, windows=":\\" in text or ".exe" in text)
    return Command(
        lines=lines,
        line=lines[0],
        tool=_tool(words),
        sources=tuple(
            word
            for before, word in pairwise(words)
            if word.endswith(_SOURCES) and not word.startswith("-") and before != "-o"
        ),
        flags=tuple(flags),
        defines=_unique(flag[2:] for flag in flags if flag.startswith("-D")),
        archs=_archs(words),
        libraries=_unique(filter(None, map(_library, words))),
        status=status,
        exit_code=exit_code,
        signal=signal,
        whole=_is_whole(words),
    )


def decode_status(status: int | None, *, windows: bool) -> tuple[int | None, int | None]:
    """The exit code and the signal. POSIX prints a raw wait status, Windows the exit code itself."""
    if status is None or status == -1:  # Jittor's own value for "failed, and printed next to nothing"
        return None, None
    if windows or not 0 <= status <= 0xFFFF:
        return status, None
    if status & 0x7F:
        return None, status & 0x7F
    code = status >> 8
    return code, code - _SHELL_SIGNAL_BASE if _SHELL_SIGNAL_BASE < code < _SHELL_SIGNAL_BASE + 32 else None


def compiler_named(path: str) -> str | None:
    """The compiler's family, from a path such as `/usr/bin/x86_64-linux-gnu-g++-9`."""
    if found := compiled(_TOOL).fullmatch(base_name(path).lower()):
        return found[1] if found[1] in COMPILERS else "g++"
    return None


def _tool(words: list[str]) -> str:
    """The compiler may stand behind Python and asm_tuner.py, or at the end of a path with spaces."""
    for word in words[:8]:
        if name := compiler_named(word.removeprefix(_WRAPPED_COMPILER)):
            return name
    return base_name(words[0])[:60].lower().removesuffix(".exe") if words else ""


def _archs(words: list[str]) -> tuple[int, ...]:
    options = " ".join(
        word for word in words if word.startswith(("-arch", "-code", "-gencode", "--g", "arch=", "sm_"))
    )
    return tuple(sorted({int(arch) for arch in compiled(_ARCH).findall(options)}))


def _library(word: str) -> str | None:
    if word.startswith("-l:"):
        return word[3:].partition(".")[0].removeprefix("lib")
    if word.startswith("-l") and not word.startswith(("-link", "-lineinfo")):
        return word[2:].partition(".cp")[0]
    if word.endswith(".lib") and not word.startswith("-"):
        return base_name(word).partition(".")[0]
    return None


def _is_whole(words: list[str]) -> bool:
    """Jittor names the output after all other options, and always passes an include path."""
    if not any(word.startswith("-I") for word in words) or {"...", "…", "[...]"} & set(words):
        return False
    return any(
        word.endswith(_PRODUCTS) and (before in ("-o", "-Fe:", "-Fo:") or word.startswith(("-Fe", "-Fo")))
        for before, word in pairwise(words)
    )


def _unique(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
