"""The host compiler, tried on a small library of our own, with OpenMP, the C++ runtime and memory."""

import ctypes
import os
import re
import shlex
import struct
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from jtriage.live.doctor.cache import MB, cache_folder, size_text
from jtriage.live.doctor.machine import NOT_FOUND, Compiler, Machine, complaint, text_of
from jtriage.model.language import Text, verbatim
from jtriage.model.observed import Measurement

COMPILER = Text("C++ compiler", "C++ 编译器")
FLAGS = Text("Compiler flags", "编译选项")
OPENMP, RUNTIME = verbatim("OpenMP"), verbatim("libstdc++")

_TO_DOWNLOAD = Text("none yet; Jittor downloads its own MSVC", "还没有，Jittor 会自己下载 MSVC")
_UNRECOGNISED = Text("{path} has a name that Jittor does not know", "Jittor 不认识 {path} 这个名字")
_CANNOT_BUILD = Text("{found}, cannot build a library: {why}", "{found}，无法编译动态库：{why}")
_WORKS = Text("works", "可用")
_CURRENT = Text("this Python loads what the compiler builds", "这个 Python 能加载该编译器编译的库")
_NEEDS_SHELL = Text(
    "they contain shell substitutions, which were not run", "含有 shell 命令替换，jtriage 没有执行它"
)

#: Jittor goes by the file's name, in this order.
_KINDS = {"clang": "clang", "icc": "icc", "icpc": "icc", "g++": "g++", "cl": "cl"}
_OPENMP_LIBRARIES = {"g++": "gomp", "clang": "omp", "icc": "iomp5"}
_BUNDLED_MSVC = "msvc/VC/_/_/_/_/_/bin/cl.exe"
_HOMEBREW_OPENMP = ("opt/homebrew/opt/libomp", "usr/local/opt/libomp")
#: It uses the parts of the standard library that tie Jittor's core to a recent libstdc++.
_SOURCE = """
#include <condition_variable>
#include <iostream>
#include <sstream>
#include <vector>
extern "C" void trial(std::condition_variable& ready, std::unique_lock<std::mutex>& lock, int count) {
    std::vector<long> values;
    for (int i = 0; i < count; i++) values.push_back(i);
    std::stringstream text;
    #pragma omp parallel
    text << values.size();
    ready.wait(lock);
    std::cout << text.str();
}
"""


def check_compiler(machine: Machine) -> Iterator[Measurement]:
    name = machine.variable("cc_path")
    if machine.is_windows and not name:
        name = str(cache_folder(machine) / _BUNDLED_MSVC)
        if not Path(name).is_file():
            yield Measurement(COMPILER, _TO_DOWNLOAD, {"compiler": "cl"})
            return
    elif name is None:
        name = "clang++" if machine.interpreter.system == "macos" else "g++"
    if not (path := machine.which(name)):
        yield Measurement(COMPILER, NOT_FOUND.filled(name=name or "cc_path"), {"compiler_found": False})
    elif kind := next((kind for sign, kind in _KINDS.items() if sign in Path(name).name), None):
        yield from _examine(machine, path, kind)
    else:
        yield Measurement(COMPILER, _UNRECOGNISED.filled(path=path), {"compiler": "unrecognised"})


def _examine(machine: Machine, path: str, kind: str) -> Iterator[Measurement]:
    status, output = machine.run([path] if kind == "cl" else [path, "--version"])
    if status:
        yield Measurement(COMPILER, verbatim(complaint(output) or path), {"compiler_found": False})
        return
    version = _version(output)
    facts = {"compiler": kind, "compiler_version": version, "compiler_found": True}
    found = f"{kind} {version}, {path}" if version else path
    if machine.is_windows:
        bundle = "" if machine.variable("cc_path") else str(cache_folder(machine) / "msvc")
        machine.tools.compiler = Compiler(path, kind, bundle)
        yield Measurement(COMPILER, verbatim(found), facts)
        return
    openmp_problem = _build(machine, path, _openmp_flags(machine))
    if openmp_problem and (problem := _build(machine, path, [])):
        # One that is too old for C++14 is there all the same, and a full disk is not the compiler's fault.
        lacks_parts = bool(re.search(r"cc1plus|stdc\+\+|condition_variable|crt\w*\.o|'(?:as|ld)'", problem))
        facts["compiler_found"] = False if lacks_parts else None
        why = _CANNOT_BUILD.filled(found=found, why=problem)
        yield Measurement(COMPILER, why, facts, unsure=not lacks_parts)
        return
    yield Measurement(COMPILER, verbatim(found), facts)
    yield _openmp(machine, kind, openmp_problem)
    if machine.interpreter.system == "linux":
        yield _runtime(machine)
    flags = list(_user_flags(machine, path))
    yield from flags
    # Without OpenMP's header, or with flags that it refuses, a trial would only say the same again.
    if not openmp_problem and all(each.facts.get("compiler_flags_work", True) for each in flags):
        machine.tools.compiler = Compiler(path, kind)


def _version(output: str) -> str | None:
    """A distribution's own numbers stand in brackets: `g++ (Ubuntu 9.4.0-1ubuntu1~20.04.2) 9.4.0`."""
    found = re.search(r"(?<![\w.-])\d+\.\d+(?:\.\d+)?", re.sub(r"\([^()]*\)", "", output))
    return found[0] if found else None


def _build(machine: Machine, compiler: str, flags: Sequence[str]) -> str | None:
    """What went wrong, if anything."""
    source = machine.scratch / "trial.cc"
    source.write_text(_SOURCE, "utf-8")
    command = [compiler, str(source), "-std=c++14", "-fPIC", "-shared", *flags, "-lstdc++"]
    status, output = machine.run([*command, "-o", machine.scratch / "trial.so"])
    return (complaint(output).replace(f"{machine.scratch}/", "") or str(status)) if status else None


def _openmp_flags(machine: Machine) -> list[str]:
    if machine.interpreter.system != "macos":
        return ["-fopenmp"]
    prefixes = [machine.variable("CONDA_PREFIX"), *(machine.root / each for each in _HOMEBREW_OPENMP)]
    return ["-Xpreprocessor", "-fopenmp", "-lomp", *(f"-L{prefix}/lib" for prefix in prefixes if prefix)]


def _openmp(machine: Machine, kind: str, problem: str | None) -> Measurement:
    if problem:
        return Measurement(OPENMP, verbatim(problem), {"openmp": False})
    library = _OPENMP_LIBRARIES.get(kind)
    if library and machine.interpreter.system == "linux" and not machine.ask("find", library)["name"]:
        return Measurement(OPENMP, NOT_FOUND.filled(name=f"lib{library}"), {"openmp": False})
    return Measurement(OPENMP, _WORKS, {"openmp": True})


def _runtime(machine: Machine) -> Measurement:
    """A conda Python brings its own libstdc++, so only loading the library there can tell."""
    error = machine.ask("load", str(machine.scratch / "trial.so"))["error"]
    if not error:
        return Measurement(RUNTIME, _CURRENT, {"libstdcxx_current": True})
    why = verbatim(error.partition(" (required by")[0].replace(f"{machine.scratch}/", ""))
    if re.search("GLIBCXX_|CXXABI_", error):
        return Measurement(RUNTIME, why, {"libstdcxx_current": False})
    return Measurement(RUNTIME, why, unsure=True)


def _user_flags(machine: Machine, compiler: str) -> Iterator[Measurement]:
    """Jittor hands them to a shell. We split them as a shell would, and run none."""
    given = " ".join(machine.variable(name) or "" for name in ("cc_flags", "kernel_flags")).strip()
    if "$" in given or "`" in given:
        yield Measurement(FLAGS, _NEEDS_SHELL, unsure=True)
    elif given:
        try:
            problem = _build(machine, compiler, shlex.split(given))
        except ValueError as error:
            problem = f"{given}: {error}"
        yield Measurement(FLAGS, verbatim(problem or given), {"compiler_flags_work": not problem})


MEMORY = Text("Memory", "内存")
_FOUND = Text(
    "{usable} usable of {total}; compile processes: {count}", "共 {total}，可用 {usable}；编译进程 {count} 个"
)

#: Jittor starts one compiler for each 3 GB of the machine's memory, even in a container that may use less.
_MEMORY_PER_PROCESS, _MOST_PROCESSES = 3072 * MB, 16
#: A low estimate of what one of them takes.
_COMPILER_BYTES = 400 * MB
_CONTAINER_LIMITS = ("sys/fs/cgroup/memory.max", "sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_memory(machine: Machine) -> Iterator[Measurement]:
    total, usable = _linux_memory(machine) or _own_memory()
    count = max(1, min(_MOST_PROCESSES, total // _MEMORY_PER_PROCESS))
    found = _FOUND.filled(usable=size_text(min(usable, total)), total=size_text(total), count=count)
    yield Measurement(MEMORY, found, {"enough_memory": usable >= count * _COMPILER_BYTES})


def _linux_memory(machine: Machine) -> tuple[int, int] | None:
    listed = re.findall(r"(\w+): +(\d+) kB", text_of(machine.root / "proc/meminfo"))
    sizes = {name: int(size) * 1024 for name, size in listed}
    if "MemTotal" not in sizes:
        return None
    limits = [text_of(machine.root / file).strip() for file in _CONTAINER_LIMITS]
    free = sizes.get("MemAvailable", sizes["MemTotal"]) + sizes.get("SwapFree", 0)
    return sizes["MemTotal"], min([free, *(int(limit) for limit in limits if limit.isdigit())])


def _own_memory() -> tuple[int, int]:
    if sys.platform == "win32":
        status = ctypes.create_string_buffer(struct.pack("<I", 64), 64)  # MEMORYSTATUSEX
        if not ctypes.windll.kernel32.GlobalMemoryStatusEx(status):
            raise ctypes.WinError()
        total, uncommitted = struct.unpack_from("<8xQ16xQ", status.raw)
        return total, uncommitted
    # macOS swaps on demand, so all of it counts.
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return total, total
