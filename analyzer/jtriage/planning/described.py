"""A machine from what its user says of it, on the command line or in the form."""

import re

from jtriage.catalogue.cards import arch_of_card
from jtriage.catalogue.compatibility import Setup
from jtriage.model.errors import JtriageError
from jtriage.model.language import Text
from jtriage.planning.machine import Machine

_UNKNOWN_CARD = Text(
    "the card `{said}` is not known; give its model, such as 4090, or its architecture, such as sm_89, "
    "or `none`",
    "不认识显卡 `{said}`；请填型号（如 4090）或算力（如 sm_89），没有显卡则填 `none`",
)
_BAD_PYTHON = Text(
    "`{said}` is not a version of Python, such as 3.10", "`{said}` 不是 Python 版本号（如 3.10）"
)
_BAD_DRIVER = Text(
    "`{said}` is not the CUDA version that `nvidia-smi` shows, such as 12.4",
    "`{said}` 不是 `nvidia-smi` 显示的 CUDA 版本（如 12.4）",
)
_BAD_COMPILER = Text(
    "`{said}` is not a compiler with its version, such as `g++-13`, `clang-18` or `msvc-19.29`",
    "`{said}` 不是带版本号的编译器（如 `g++-13`、`clang-18`、`msvc-19.29`）",
)
_NO_CUDA_ON_MACOS = Text(
    "macOS has no CUDA, so the card must be `none`", "macOS 不支持 CUDA，显卡请填 `none`"
)
_COMPILERS = {"gcc": "g++", "clang++": "clang", "msvc": "cl"}


def described(
    system: str,
    *,
    gpu: str | None = None,
    python: str | None = None,
    driver_cuda: str | None = None,
    compiler: str | None = None,
    root: bool | None = None,
) -> Machine:
    """Raises JtriageError for a senseless value. With no word of a card or a driver, there is no card."""
    wants_card = gpu.strip().lower() != "none" if gpu else bool(driver_cuda)
    if wants_card and system == "macos":
        raise JtriageError(_NO_CUDA_ON_MACOS)
    has = Setup(
        os=system,
        python=_read(python, r"[23]\.\d{1,2}(?:\.\d{1,2})?", _BAD_PYTHON)[0] if python else None,
        compiler=_compiler(compiler) if compiler else None,
        arch=_arch(gpu) if gpu and wants_card else None,
        driver_cuda=_read(driver_cuda, r"\d{1,2}\.\d", _BAD_DRIVER)[0] if driver_cuda else None,
    )
    return Machine(has, wants_card, described=True, root=root)


def _read(said: str, pattern: str, complaint: Text) -> re.Match[str]:
    if not (found := re.fullmatch(pattern, said.strip().lower(), re.ASCII)):
        raise JtriageError(complaint.filled(said=said[:40]))
    return found


def _compiler(said: str) -> str:
    pattern = r"(g\+\+|gcc|clang\+\+|clang|msvc|cl)[- ]?(\d{1,2}(?:\.\d{1,6}){0,2})"
    name, version = _read(said, pattern, _BAD_COMPILER).groups()
    return f"{_COMPILERS.get(name, name)} {version}"


def _arch(said: str) -> int:
    return arch_of_card(said[:80]) or int(_read(said, r"sm_?([1-9]\d{1,2})", _UNKNOWN_CARD)[1])
