"""Whether there is memory for the compilers that Jittor starts side by side."""

import ctypes
import os
import re
import struct
import sys
from collections.abc import Iterator

from jtriage.live.doctor.cache import MB, size_text
from jtriage.live.doctor.machine import Machine, text_of
from jtriage.model.language import Text
from jtriage.model.observed import Measurement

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
