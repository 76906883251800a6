"""Compiles the few files of the installed Jittor that break first, and a kernel on its headers.

A trial that passes sets the facts that the tables would otherwise be asked for. One that fails sets none of
them: its output is diagnosed as a log.
"""

import gzip
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from jtriage.live.doctor.flags import Flags, flags_of
from jtriage.live.doctor.machine import CannotTellError, Compiler, Machine, MachineCheck, Toolkit, complaint
from jtriage.model.language import Text, verbatim
from jtriage.model.observed import Measurement
from jtriage.render.quoting import gist

TRIALS = Text("Trial build", "试编译")
CORE, BINDINGS = Text("Trial: core", "试编译：核心"), Text("Trial: bindings", "试编译：Python 绑定")
HELPER, CUDNN = Text("Trial: CUDA", "试编译：CUDA"), Text("Trial: cuDNN", "试编译：cuDNN")
KERNEL = Text("Trial: kernel", "试编译：kernel")

_COMPILES = Text("{file} compiles", "{file} 编译通过")
_KERNEL_COMPILES = Text("a kernel on Jittor's headers compiles", "用 Jittor 头文件写的 kernel 编译通过")
_COMPILES_FOR = Text("a kernel compiles for {archs}", "kernel 能为 {archs} 编译")
_NEEDS_SHELL = Text(
    "{name} contains shell substitutions, which were not run",
    "{name} 含有 shell 命令替换，jtriage 没有执行它",
)

OUTCOMES = frozenset(
    {"core_compiles", "bindings_compile", "cuda_helper_compiles", "cudnn_compiles", "kernel_compiles"}
)
#: For each compiler. An idle machine needs a tenth of it.
SECONDS = 90
_LONGEST_ROW = 160
#: The headers of a float32 reduction, and CUB's check of the C++ standard, which sorting and argmax meet.
_KERNEL = """\
#include "var.h"
#include "misc/cuda_atomic.h"
#include "helper_cuda.h"
#if __CUDACC_VER_MAJOR__ >= 13
#include <cub/config.cuh>
#endif
__global__ void largest(float* x, float* y) { jittor::cuda_atomic_max(y, x[threadIdx.x]); }
"""
#: A patch for cuDNN 9 deletes the first.
_CUDNN_FILES = ("src/cudnn_rnn_descriptor.cc", "src/cudnn_wrapper.cc")
#: New compilers refuse it, and data.cc does not include it.
_UNUSED_TEMPLATE = "misc/stack_vector.h"
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_FOLDERS = re.compile(r"^.*?[\\/](?=[\w.+-]+(?::\d|\(\d))")
_ABOUT_THE_SOURCE = re.compile(r"\(\d+\) ?: (?:fatal |catastrophic )?error|nvcc fatal")


class Trial(NamedTuple):
    subject: Text
    commands: Sequence[Sequence[str]]
    passed: Text
    #: The fact that says how it went, and the others that hold if it passes.
    outcome: str
    proves: Mapping[str, bool]

    def run(self, machine: Machine) -> Iterator[Measurement]:
        for command in self.commands:
            status, output = machine.run(command, SECONDS)
            if status:
                yield self._failure(machine, command, _COLOUR.sub("", output))
                return
        yield Measurement(self.subject, self.passed, {self.outcome: True, **self.proves})

    def _failure(self, machine: Machine, command: Sequence[str], output: str) -> Measurement:
        output = output.replace(str(machine.scratch / "_")[:-1], "")
        why = verbatim(gist(_FOLDERS.sub("", complaint(output, most=1000)), _LONGEST_ROW) or command[0])
        if machine.is_windows and not _ABOUT_THE_SOURCE.search(output):
            # These command lines have never met a real cl, so one that it refuses may be our fault.
            raise CannotTellError(why)
        # Jittor closes a compiler's output with these words, and rules go by them.
        log = f'{output.rstrip()}\nException: Run cmd failed: "{command[0]}" {" ".join(command[1:])}\n'
        return Measurement(self.subject, why, {self.outcome: False}, log=log)


def trials_for(machine: Machine) -> Iterator[tuple[Text, MachineCheck]]:
    """Those for which the checks found all that is needed."""
    try:
        for trial in _possible(machine):
            yield trial.subject, trial.run
    except (CannotTellError, OSError, ValueError) as error:
        why = error.text if isinstance(error, CannotTellError) else verbatim(str(error))
        yield TRIALS, lambda _: iter([Measurement(TRIALS, why, unsure=True)])


def _possible(machine: Machine) -> Iterator[Trial]:
    tools = machine.tools
    if tools.jittor and tools.compiler:
        _refuse_substitutions(machine, "cc_flags")
        yield from _core(machine, tools.jittor, tools.compiler)
        if tools.toolkit:
            yield from _cuda(machine, tools.jittor, tools.compiler, tools.toolkit)


def _refuse_substitutions(machine: Machine, name: str) -> None:
    if {"$", "`"}.intersection(machine.variable(name) or ""):
        raise CannotTellError(_NEEDS_SHELL.filled(name=name))


def _core(machine: Machine, package: Path, compiler: Compiler) -> Iterator[Trial]:
    flags = flags_of(machine, package, compiler, None).host
    source, own_flags = package / "src/misc/nano_string.cc", flags
    if (packed := package / "utils/data.gz").is_file():
        source = machine.scratch / "data.cc"
        try:
            source.write_bytes(gzip.decompress(packed.read_bytes()))
        except (EOFError, zlib.error) as error:
            raise CannotTellError(verbatim(f"{packed}: {error}")) from None
        own_flags = [flag for flag in flags if flag not in ("-Wall", "-Werror")]
        own_flags += ["-FI" if compiler.kind == "cl" else "-include", str(package / "src/utils/vdp")]
    core = _file(CORE, compiler, source, own_flags, "core_compiles", compiler_builds_jittor=True)
    if (package / "src" / _UNUSED_TEMPLATE).is_file():
        small = machine.scratch / "templates.cc"
        small.write_text(f'#include "{_UNUSED_TEMPLATE}"\n', "utf-8")
        core = core._replace(commands=[_front_end(compiler, small, flags), *core.commands])
    yield core
    if machine.tools.python_headers:
        source = package / "src/pybind/py_var_tracer.cc"
        yield _file(BINDINGS, compiler, source, flags, "bindings_compile", python_supported=True)


def _cuda(machine: Machine, package: Path, compiler: Compiler, toolkit: Toolkit) -> Iterator[Trial]:
    asked_for = [int(arch) for arch in re.findall(r"\d+", machine.variable("cuda_archs") or "")]
    flags = flags_of(machine, package, compiler, toolkit, asked_for or machine.tools.archs)
    source = package / "extern/cuda/src/helper_cuda.cc"
    yield _file(HELPER, compiler, source, flags.host, "cuda_helper_compiles")
    folder = package / "extern/cuda/cudnn"
    sources = [folder / name for name in _CUDNN_FILES if (folder / name).is_file()]
    if machine.tools.cudnn and sources:
        own_flags = [*flags.host, f"-I{folder / 'inc'}"]
        proves = {"cudnn_supported": True} if machine.tools.cudnn == "loadable" else {}
        yield _file(CUDNN, compiler, sources[0], own_flags, "cudnn_compiles", **proves)
    _refuse_substitutions(machine, "nvcc_flags")
    yield _kernel(machine, package, toolkit, flags)


def _file(
    subject: Text, compiler: Compiler, source: Path, flags: Sequence[str], outcome: str, **proves: bool
) -> Trial:
    command = _front_end(compiler, source, flags)
    return Trial(subject, [command], _COMPILES.filled(file=source.name), outcome, proves)


def _front_end(compiler: Compiler, source: Path, flags: Sequence[str]) -> list[str]:
    brief = {"cl": ["-Zs"], "g++": ["-fsyntax-only", "-fmax-errors=10"]}.get(compiler.kind, ["-fsyntax-only"])
    return [compiler.path, str(source), *flags, *brief]


def _kernel(machine: Machine, package: Path, toolkit: Toolkit, flags: Flags) -> Trial:
    """To an object file, since some pairs of nvcc and g++ fail only in the host compiler's pass."""
    source, result = machine.scratch / "kernel.cu", str(machine.scratch / "kernel.o")
    source.write_text(_KERNEL, "utf-8")
    commands = [[toolkit.nvcc, str(source), *flags.kernels, "-c", "-o", result]]
    if machine.variable("nvcc_flags") and (own := min(package.glob("src/**/*.cu"), default=None)):
        commands.append([toolkit.nvcc, str(own), *flags.core_kernels, "-E", "-o", result])
    proves, passed, cards = {"compiler_supported": True}, _KERNEL_COMPILES, machine.tools.archs
    if flags.archs:
        passed = _COMPILES_FOR.filled(archs=", ".join(f"sm_{arch}" for arch in dict.fromkeys(flags.archs)))
    # Jittor embeds no PTX, so code runs only on cards of its own generation that are no older.
    if cards and all(any(card // 10 * 10 <= arch <= card for arch in flags.archs) for card in cards):
        proves |= {"arch_supported": True, "arch_targeted": True}
    elif cards and machine.variable("cuda_archs"):
        proves |= {"arch_targeted": False}
    return Trial(KERNEL, commands, passed, "kernel_compiles", proves)
