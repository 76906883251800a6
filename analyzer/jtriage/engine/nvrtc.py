"""Compiles with NVRTC, which needs neither a GPU nor a driver. Run as a script, in a child process.

Reads `{"libraries", "includes", "jobs"}` on standard input and writes `{"version", "results"}`.
"""

import ctypes
import json
import sys


def compile_source(nvrtc: ctypes.CDLL, source: str, options: list[str]) -> tuple[int, str]:
    """NVRTC's status and what it printed."""
    program = ctypes.c_void_p()
    if status := nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"probe.cu", 0, None, None):
        return status, ""
    flags = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
    status = nvrtc.nvrtcCompileProgram(program, len(options), flags)
    size = ctypes.c_size_t()
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    printed = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, printed)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return status, printed.value.decode(errors="replace")


def main() -> None:
    request = json.load(sys.stdin)
    *_builtins, nvrtc = [ctypes.CDLL(path) for path in request["libraries"]]
    major, minor = ctypes.c_int(), ctypes.c_int()
    nvrtc.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
    includes = [f"--include-path={folder}" for folder in request["includes"]]
    results = [
        compile_source(nvrtc, source, [f"--gpu-architecture=compute_{arch}", f"--std=c++{std}", *includes])
        for source, arch, std in request["jobs"]
    ]
    json.dump({"version": f"{major.value}.{minor.value}", "results": results}, sys.stdout)


if __name__ == "__main__":
    main()
