"""What Jittor says of itself at import. Backslashes in the text have been turned into slashes."""

from jtriage.parsing.environment.collector import Findings, archs_in, search
from jtriage.parsing.readers.commands import compiler_named

VERSION = r"(\d{1,4}(?:\.\d{1,6}){1,4})"

_CUDA_BUILD = ("cuda key:", "Found cuda archs", "CUDA enabled", "JIT_cuda", "-DHAS_CUDA", "CUDA related path")


def read_banner(text: str, found: Findings) -> None:
    found.look("jittor", text, "Jittor(", rf"Jittor\({VERSION}")
    if compiler := search(text, " at ", rf"\] (g\+\+|clang|cl|icc) at [^\n]{{1,400}}?\({VERSION}\)"):
        found.note("compiler", f"{compiler[1]} {compiler[2]}")
    elif compiler := search(text, "Found ", rf"Found (\S{{0,200}}(?:\+\+|clang)[-\d.]{{0,6}})\({VERSION}\)"):
        found.note("compiler", f"{compiler_named(compiler[1]) or 'g++'} {compiler[2]}")
    found.look("nvcc", text, "cuda key:", rf"cuda key: ?cu{VERSION}")
    found.look("nvcc", text, "nvcc", rf"nvcc(?:\.exe|\.EXE)?\({VERSION}\)")
    if driver := search(text, "cuda_driver_version", r"cuda_driver_version: \[(\d{1,2}), ?(\d{1,2})"):
        found.note("driver_cuda", f"{driver[1]}.{driver[2]}")
    if archs := search(text, "Found cuda archs", r"Found cuda archs: \[([\d, ]{1,80})\]"):
        found.note("archs", archs_in(archs[1]))
    found.look("cudnn", text, "libcudnn", r"found \S{1,300}libcudnn\.so\.(\d{1,2})")
    if any(words in text for words in _CUDA_BUILD):
        found.note("cuda_enabled", True)
    elif "No CUDA found" in text or search(text, "Load nvcc_path:", r"(?m)Load nvcc_path: *$"):
        found.note("cuda_enabled", False)
