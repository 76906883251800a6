"""The cheap tries behind the cells: for each pair of things that interact, the few files that break first.

The files are compiled with Jittor's own options, but only as far as the compiler's front end.
"""

import gzip
import hashlib
import itertools
import re
import subprocess
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tools.matrix.toolchains import Toolchains

AXES: Mapping[str, tuple[str, ...]] = {
    "jittor": ("1.3.11.0", "1.3.10.0", "1.3.9.14", "1.3.8.5", "1.3.7.16", "1.3.6.15", "1.3.5.44"),
    "python": tuple(f"3.{minor}" for minor in range(7, 15)),
    "numpy": ("1", "2"),
    "compiler": (*(f"g++-{major}" for major in range(9, 17)), "clang-18", "clang-21"),
    "nvcc": (*(f"12.{minor}" for minor in (0, 1, 2, 4, 6, 8, 9)), *(f"13.{minor}" for minor in range(6))),
    "cudnn": ("8", "9"),
    "arch": tuple(map(str, (35, 37, 50, 52, 60, 61, 70, 75, 80, 86, 89, 90, 100, 103, 120, 121))),
}
#: What a probe uses for the axes that it does not vary. Every release passes with these.
BASE = {"compiler": "g++-11", "python": "3.10", "nvcc": "12.2"}
#: What the base nvcc builds for.
BASE_ARCHS = tuple(arch for arch in AXES["arch"] if 50 <= int(arch) <= 90)
OURS = Path(__file__).with_name("sources")
_INCLUDE = re.compile(rb'#\s*include\s*["<]([\w./]+)[">]')

Setup = Mapping[str, str]


class Bench:
    """Runs the tools. A file that is the same in two releases, with all that it includes, is tried once."""

    def __init__(self, tools: Toolchains, scratch: Path) -> None:
        self.tools = tools
        self.scratch = scratch
        self._seen: dict[str, str] = {}

    def package(self, setup: Setup) -> Path:
        return self.tools.jittor(setup["jittor"]) / "jittor"

    def host(self, setup: Setup, source: Path, *flags: str) -> str:
        compiler = self.tools.compiler(setup["compiler"])
        flags = ("-std=c++14", *setup.get("cc_flags", "").split(), *flags, "-fsyntax-only")
        return self._compile(setup, [str(compiler), *flags], source)

    def device(self, setup: Setup, source: Path, *flags: str) -> str:
        command = [str(self.tools.nvcc(setup["nvcc"])), "-std=c++14", *flags]
        command += ["-x", "cu", f"-ccbin={self.tools.compiler(setup['compiler'])}", "--use_fast_math"]
        command = ["env", f"NVCC_APPEND_FLAGS={setup.get('NVCC_APPEND_FLAGS', '')}", *command]
        return self._compile(setup, [*command, *self.cuda_flags(setup), "-o", "out"], source)

    def cuda_flags(self, setup: Setup) -> list[str]:
        return ["-DHAS_CUDA", "-DIS_CUDA", f"-I{self.tools.nvcc(setup['nvcc']).parents[1] / 'include'}"]

    def python_flags(self, setup: Setup) -> list[str]:
        headers = (self.tools.python(setup["python"]).parents[1] / "include").glob("python3*")
        return [f"-I{next(headers)}", f"-I{self.tools.crypt_header()}"]

    def run(self, *command: str | Path) -> str:
        """The output of a command that failed, or ""."""
        done = subprocess.run(
            command,
            cwd=self.scratch,
            env={"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        return (done.stdout or f"exit status {done.returncode}") if done.returncode else ""

    def _compile(self, setup: Setup, command: list[str], source: Path) -> str:
        package = self.package(setup) if "jittor" in setup else None
        places = ("src", "extern", "extern/cuda/inc", "extern/cuda/cudnn/inc")
        folders = [package / place for place in places] if package else []
        key = " ".join(command).replace(str(package), "") + _digest(source, folders)
        if key not in self._seen:
            includes = (f"-I{folder}" for folder in folders)
            self._seen[key] = self.run(*command, "-w", *includes, source)
        return self._seen[key]


def _digest(source: Path, folders: list[Path]) -> str:
    reached = [source]
    for file in reached:
        for name in _INCLUDE.findall(_content(file)):
            found = (folder / name.decode() for folder in (file.parent, *folders))
            if (header := next(filter(Path.is_file, found), None)) and header not in reached:
                reached.append(header)
    return hashlib.sha256(b"".join(map(_content, reached))).hexdigest()


@cache
def _content(file: Path) -> bytes:
    return file.read_bytes()


def _core(bench: Bench, setup: Setup) -> Iterator[str]:
    package = bench.package(setup)
    yield bench.host(setup, package / "src/misc/nano_string.cc")
    yield bench.host(setup, package / "src/misc/stack_vector.h", "-x", "c++")
    data = bench.scratch / setup["jittor"] / "data.cc"
    data.parent.mkdir(exist_ok=True)
    data.write_bytes(gzip.decompress((package / "utils/data.gz").read_bytes()))
    yield bench.host(setup, data, "-include", str(package / "src/utils/vdp"))


def _bindings(bench: Bench, setup: Setup) -> Iterator[str]:
    package = bench.package(setup)
    modules = [*package.glob("*.py"), *package.glob("dataset/*.py"), *package.glob("../jittor_utils/*.py")]
    parse = "import ast, sys\nfor name in sys.argv[1:]: ast.parse(open(name, 'rb').read(), name)"
    yield bench.run(bench.tools.python(setup["python"]), "-c", parse, *modules)
    yield bench.host(setup, OURS / "bindings.cc", *bench.python_flags(setup))


def _array_layout(bench: Bench, setup: Setup) -> Iterator[str]:
    headers = next(bench.tools.requirements(setup["python"], setup["numpy"]).glob("numpy/*core/include"))
    yield bench.host(setup, OURS / "array_layout.cc", *bench.python_flags(setup), f"-I{headers}")


def _host_headers(bench: Bench, setup: Setup) -> Iterator[str]:
    source = OURS / "standard_headers.cu"
    yield bench.device(setup, source, "-ptx")
    # The pass through the host compiler is slow, so only a pair that nvcc does not vouch for gets it.
    if "NVCC_APPEND_FLAGS" in setup:
        yield bench.device(setup, source, "-c")


def _toolkit(bench: Bench, setup: Setup) -> Iterator[str]:
    package = bench.package(setup)
    yield bench.host(setup, package / "extern/cuda/src/helper_cuda.cc", *bench.cuda_flags(setup))
    yield bench.device(setup, OURS / "kernel.cu", "-ptx", "-arch=compute_80")


def _cudnn(bench: Bench, setup: Setup) -> Iterator[str]:
    package, cudnn = bench.package(setup), bench.tools.cudnn(setup["cudnn"])
    source = package / "extern/cuda/cudnn/src/cudnn_rnn_descriptor.cc"
    yield bench.host(setup, source, *bench.cuda_flags(setup), f"-I{cudnn / 'include'}")
    names = re.findall(r"libcudnn_\w+\.so(?=\")", (package / "compile_extern.py").read_text())
    yield bench.run("ls", *(cudnn / "lib" / name for name in names))


def _target(bench: Bench, setup: Setup) -> Iterator[str]:
    target = (f"-arch=compute_{setup['arch']}", f"-code=sm_{setup['arch']}")
    yield bench.device(setup, OURS / "standard_headers.cu", "--dryrun", "-c", *target)


def _kernel(bench: Bench, setup: Setup) -> Iterator[str]:
    yield bench.device(setup, OURS / "kernel.cu", "-ptx", f"-arch=compute_{setup['arch']}")


def _with_the_missing_header(setup: Setup) -> Setup:
    # One word, since Jittor takes every word of a command that has no dash for a file to read.
    return {
        "cc_flags": "-std=c++17" if "clang" in setup["compiler"] else "--include=cstdint -Wno-template-body"
    }


def _without_the_version_check(_: Setup) -> Setup:
    # Not nvcc_flags, which Jittor leaves out when it builds its core.
    return {"NVCC_APPEND_FLAGS": "-allow-unsupported-compiler"}


class Pair(NamedTuple):
    axes: tuple[str, str]
    steps: Callable[[Bench, Setup], Iterator[str]]
    #: The label that a failure not seen before gets, until someone has read it.
    cause: str
    #: Variables with which a failing cell is tried again.
    workaround: Callable[[Setup], Setup] = lambda _: {}
    only: Mapping[str, tuple[str, ...]] = {}
    #: False where the output is the probe's own, and no user would see it.
    shows: bool = True

    def cells(self) -> list[dict[str, str]]:
        values = itertools.product(*(self.only.get(axis, AXES[axis]) for axis in self.axes))
        return [dict(zip(self.axes, each, strict=True)) for each in values]

    def failure(self, bench: Bench, setup: Setup) -> str:
        return next(filter(None, self.steps(bench, {**BASE, **setup})), "")


PAIRS = (
    Pair(("jittor", "compiler"), _core, "compiler-too-new-for-jittor", _with_the_missing_header),
    Pair(("jittor", "python"), _bindings, "python-too-new"),
    Pair(("nvcc", "arch"), _target, "toolkit-lacks-gpu-arch"),
    Pair(("jittor", "arch"), _kernel, "half-atomics-below-sm70", only={"arch": BASE_ARCHS}),
    Pair(("jittor", "cudnn"), _cudnn, "cudnn9-unsupported"),
    Pair(("jittor", "numpy"), _array_layout, "numpy2-incompatible", shows=False),
    Pair(("jittor", "nvcc"), _toolkit, "cuda13-unsupported"),
    Pair(
        ("nvcc", "compiler"),
        _host_headers,
        "compiler-too-new-for-nvcc",
        _without_the_version_check,
    ),
)
