"""The kernels that probes compile. They are ours: nothing from a log enters their source."""

from typing import NamedTuple

#: The architectures that the NVRTC of the `probe` extra can target.
OLDEST_ARCH, NEWEST_ARCH = 35, 90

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
