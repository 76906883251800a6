"""Compile probes: does a small kernel compile for a given GPU architecture?

The kernels are ours: nothing from a log enters their source.
"""

import json
import sys
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

#: The architectures that the NVRTC of the `probe` extra can target.
OLDEST_ARCH, NEWEST_ARCH = 35, 90
_COMPILED, _COMPILE_ERROR = 0, 6  # nvrtcResult
_TIME_LIMIT = 10

_C_TYPES = {
    "bool": "bool",
    "int8": "signed char",
    "int16": "short",
    "int32": "int",
    "int64": "long long",
    "uint8": "unsigned char",
    "uint16": "unsigned short",
    "uint32": "unsigned int",
    "uint64": "unsigned long long",
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "float32": "float",
    "float64": "double",
}
_HEADERS = {"float16": "#include <cuda_fp16.h>\n", "bfloat16": "#include <cuda_bf16.h>\n"}


class ProbeResult(NamedTuple):
    status: Literal["compiled", "failed", "not-installed", "unsupported", "broken"]
    subject: str  # what the kernel uses: "atomicCAS(unsigned short)"
    arch: int
    compiler: str = ""
    errors: tuple[str, ...] = ()
    compiles_with: str | None = None  # the change under which it did compile: "sm_70"
    mechanism_only: bool = False  # it says nothing about which toolkits accept the kernel


class Job(NamedTuple):
    source: str
    arch: int
    standard: int = 14  # Jittor compiles as C++14


class Snippet(NamedTuple):
    subject: str
    job: Job
    #: The nearest thing that should compile, which shows what the failure hangs on.
    contrast: Job
    contrast_label: str
    #: True where our compiler draws the line elsewhere than nvcc does.
    mechanism_only: bool = False


def control(arch: int) -> Job:
    return Job("__global__ void probe(float* p) { p[0] = 1.0f; }", arch)


def _atomic_add(dtype: str) -> str:
    header = _HEADERS.get(dtype, "")
    return f"{header}__global__ void probe({_C_TYPES[dtype]}* p) {{ atomicAdd(p, p[1]); }}"


_CAS = "__global__ void probe(unsigned short* p) { atomicCAS(p, p[1], p[2]); }"
_HEX_FLOAT = "__global__ void probe(float* p) { p[0] = 0x0.0000000000000p0; }"

#: Probes of an operation that older cards lack: its name, its source, the first architecture that has it.
_BY_ARCH = {
    "atomic-cas-u16": ("atomicCAS(unsigned short)", _CAS, 70),
    "atomic-add-half": ("atomicAdd(float16)", _atomic_add("float16"), 70),
    "atomic-add-double": ("atomicAdd(float64)", _atomic_add("float64"), 60),
}
NAMES = (*_BY_ARCH, "atomic-add-dtype", "hex-float")


def snippet(name: str, arch: int, dtype: str | None) -> Snippet | None:
    """None for an unknown probe, or for a dtype that is not on our list."""
    if name in _BY_ARCH:
        subject, source, since = _BY_ARCH[name]
        return Snippet(subject, Job(source, arch), Job(source, since), f"sm_{since}")
    if name == "atomic-add-dtype" and dtype in _C_TYPES:
        job, contrast = Job(_atomic_add(dtype), arch), Job(_atomic_add("float32"), arch)
        return Snippet(f"atomicAdd({dtype})", job, contrast, "float32")
    if name == "hex-float":
        job, contrast = Job(_HEX_FLOAT, arch), Job(_HEX_FLOAT, arch, standard=17)
        return Snippet("0x0.0000000000000p0", job, contrast, "C++17", mechanism_only=True)
    return None


class Toolkit(NamedTuple):
    libraries: tuple[str, ...]  # in loading order: NVRTC finds its builtins only if they are loaded
    includes: tuple[str, ...]


def find_toolkit() -> Toolkit | None:
    """The NVRTC of the `probe` extra, if that is installed."""
    spec = find_spec("nvidia")
    roots = [Path(root) for root in spec.submodule_search_locations or ()] if spec else []
    includes = tuple(str(root / "cuda_runtime" / "include") for root in roots)
    for root in roots:
        for builtins, compiler in (
            ("lib/libnvrtc-builtins.so.*", "lib/libnvrtc.so.*"),
            ("bin/nvrtc-builtins64_*.dll", "bin/nvrtc64_*_0.dll"),
        ):
            found = [min((root / "cuda_nvrtc").glob(name), default=None) for name in (builtins, compiler)]
            if all(found):
                return Toolkit(tuple(map(str, found)), includes)
    return None


def probe(name: str, arch: int | None, dtype: str | None = None) -> ProbeResult:
    """Compile the named probe. An unknown or newer `arch` is tried as the newest, which accepts the most."""
    target = min(arch or NEWEST_ARCH, NEWEST_ARCH)
    chosen = snippet(name, target, dtype)
    if chosen is None or target < OLDEST_ARCH:
        return ProbeResult("unsupported", name, target)
    toolkit = find_toolkit()
    if toolkit is None:
        return ProbeResult("not-installed", chosen.subject, target)
    return _compile(toolkit, chosen)


@lru_cache(maxsize=64)
def _compile(toolkit: Toolkit, chosen: Snippet) -> ProbeResult:
    """In a child process, so that a native crash or hang cannot take the scan with it."""
    import subprocess

    arch = chosen.job.arch
    broken = ProbeResult("broken", chosen.subject, arch)
    request = {**toolkit._asdict(), "jobs": [control(arch), chosen.job, chosen.contrast]}
    try:
        child = subprocess.run(
            [sys.executable, "-I", "-S", str(Path(__file__).with_name("nvrtc.py"))],
            input=json.dumps(request).encode(),
            capture_output=True,
            timeout=_TIME_LIMIT,
            check=True,
        )
        answer = json.loads(child.stdout)
    except (OSError, ValueError, subprocess.SubprocessError):
        return broken
    (control_status, _), (status, printed), (contrast_status, _) = answer["results"]
    if control_status != _COMPILED or status not in (_COMPILED, _COMPILE_ERROR):
        return broken
    return ProbeResult(
        "compiled" if status == _COMPILED else "failed",
        chosen.subject,
        arch,
        compiler=f"NVRTC {answer['version']}",
        errors=tuple(line.partition("error: ")[2] for line in printed.splitlines() if "error: " in line),
        compiles_with=chosen.contrast_label if contrast_status == _COMPILED else None,
        mechanism_only=chosen.mechanism_only,
    )
