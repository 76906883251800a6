"""Run by the user's own Python, 3.7 or later: `python -B script.py QUESTION [ARGUMENT]`.

It uses the standard library alone, imports neither Jittor nor NumPy, and writes no file.
The answer is one marked line of JSON, since a `sitecustomize` may print too.
"""

from __future__ import annotations

import json
import os
import platform
import re
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path
from typing import Any

MARK = "jtriage-probe: "
PACKAGES = ("jittor", "jittor_utils", "numpy", "tqdm", "PIL", "win32file")
VERSION_FILES = {"jittor": ["__init__.py"], "numpy": ["version.py", "_version.py"]}
VERSION = r"""(?m)^ ?(?:__version__|version|"version")(?:: str)? ?[=:] ?['"](\d+(?:\.\d+)+)"""
COMPUTE_CAPABILITY_MAJOR, COMPUTE_CAPABILITY_MINOR = 75, 76


def describe() -> dict[str, Any]:
    folders = {name: package_folder(name) for name in PACKAGES}
    return {
        "executable": sys.executable,
        "version": ".".join(map(str, sys.version_info[:3])),
        "system": {"darwin": "macos"}.get(platform.system().lower(), platform.system().lower()),
        "processor": platform.machine().lower(),
        "bits": 64 if sys.maxsize > 2**32 else 32,
        "conda": (Path(sys.base_prefix) / "conda-meta").is_dir(),
        "home": os.path.expanduser("~"),  # noqa: PTH111 (Path.home raises where there is none)
        "encoding": sys.getfilesystemencoding(),
        "search_path": sys.path[1:],
        "extension_suffixes": EXTENSION_SUFFIXES,
        "packages": {name: folder for name, folder in folders.items() if folder},
        "jittor": package_version("jittor", folders["jittor"]),
        "numpy": package_version("numpy", folders["numpy"]),
        "variables": dict(os.environ),
    }


def package_folder(name: str) -> str | None:
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return None
    return str(Path(spec.origin).parent) if spec and spec.origin and spec.has_location else None


def package_version(name: str, folder: str | None) -> str | None:
    """From the files that would be imported: metadata can be that of another copy."""
    for file in VERSION_FILES[name] if folder else []:
        try:
            found = re.search(VERSION, Path(folder or "", file).read_text("utf-8", "replace"))
        except OSError:
            continue
        if found:
            return found.group(1)
    return None


def load(library: str) -> dict[str, Any]:
    """Whether this interpreter, with the runtime libraries that it brings along, can load a library."""
    import ctypes

    try:
        ctypes.CDLL(library)
    except OSError as error:
        return {"error": str(error)}
    return {"error": None}


def find(library: str) -> dict[str, Any]:
    from ctypes.util import find_library

    return {"name": find_library(library)}


def gpus() -> dict[str, Any]:
    """What the driver offers to this process, so CUDA_VISIBLE_DEVICES counts."""
    import ctypes

    try:
        driver = ctypes.CDLL("nvcuda" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return {"driver": None, "cards": []}

    def number(function: Any, *arguments: int) -> int:
        result = ctypes.c_int()
        return 0 if function(ctypes.byref(result), *arguments) else result.value

    version = number(driver.cuDriverGetVersion)
    cards = []
    for index in range(0 if driver.cuInit(0) else number(driver.cuDeviceGetCount)):
        device, name = number(driver.cuDeviceGet, index), ctypes.create_string_buffer(100)
        driver.cuDeviceGetName(name, len(name), device)
        major = number(driver.cuDeviceGetAttribute, COMPUTE_CAPABILITY_MAJOR, device)
        minor = number(driver.cuDeviceGetAttribute, COMPUTE_CAPABILITY_MINOR, device)
        bus = ctypes.create_string_buffer(32)
        driver.cuDeviceGetPCIBusId(bus, len(bus), device)
        cards.append([name.value.decode(errors="replace"), major * 10 + minor, bus.value.decode()])
    return {"driver": f"{version // 1000}.{version % 1000 // 10}" if version else None, "cards": cards}


if __name__ == "__main__":
    questions: dict[str, Any] = {"describe": describe, "load": load, "find": find, "gpus": gpus}
    print("\n" + MARK + json.dumps(questions[sys.argv[1]](*sys.argv[2:])))
