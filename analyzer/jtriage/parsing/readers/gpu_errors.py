"""Errors of CUDA and its libraries."""

from jtriage.model.events import GpuError
from jtriage.model.text import compiled, contains_any

_CODED = r'code ?= ?(\d{1,6}) ?\( ?([^()\n]{1,80}?) ?(?:\)|$) ?"?(\w{3,80}(?=[(<]))?'
_NAMED = r"\b(cudaError[A-Z]\w{1,60}|CU(?:DNN|BLAS|RAND|SPARSE)_STATUS_\w{1,60}|CUDA_ERROR_\w{1,60})"
# cuTT and PyTorch print CUDA's description of an error, not its name.
_DESCRIBED = r"(?:Error (?:String|message)|CUDA error): ([a-z][^\n]{3,80})"
_LIBRARIES = ("cudnn", "cublas", "curand", "cufft", "cusparse", "nccl", "cutt")


def announces_gpu_error(text: str) -> bool:
    """Whether a line is a GPU error as a program prints it, as against a mention of one."""
    if "CUDA error at " in text or text.startswith("Error String: "):
        return True
    found = compiled(_CODED).search(text) if "code=" in text else None
    return found is not None and contains_any(found[0].lower(), "cuda", *_LIBRARIES)


def find_gpu_error(message: str, lines: tuple[int, int]) -> GpuError | None:
    if not contains_any(message, "cuda", "CU", "code=", "Error String"):
        return None
    code = call = None
    if announces_gpu_error(message) and (found := compiled(_CODED).search(message)):
        code, name, call = int(found[1]), found[2], found[3]
    elif found := compiled(_NAMED).search(message) or compiled(_DESCRIBED).search(message):
        name = found[1].strip()
    else:
        return None
    hints = message if "cutt" in message and code is None else f"{name} {call}".lower()
    library = next((library for library in _LIBRARIES if library in hints), "cuda")
    line = min(lines[0] + message.count("\n", 0, found.start()), lines[1])
    return GpuError(lines=lines, line=line, library=library, code=code, name=name, call=call)
