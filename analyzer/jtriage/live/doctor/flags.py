"""The options that the installed Jittor would give its compilers, as its own compiler.py works them out.

They differ between releases, and people patch that file, so it is followed and not imitated. Its statements
run one by one among stand-ins that cannot import, write a file or start a program. One that needs to is
skipped, which leaves the statements that put strings together.
"""

import ast
import builtins
import os
import shlex
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from jtriage.live.doctor.machine import CannotTellError, Compiler, Machine, Toolkit, text_of
from jtriage.model.language import Text

_NOT_FOLLOWED = Text("the compiler options in {file} could not be read", "无法识别 {file} 里的编译选项")

_BUILTINS = ("all", "any", "int", "len", "list", "map", "max", "min", "reversed", "sorted", "str", "tuple")
_FOR_THE_LINKER = ("-l", "-L", "-Wl,", "-shared")


class Flags(NamedTuple):
    """Without the linker's options. Those for nvcc are empty in a build for the CPU."""

    host: list[str]
    kernels: list[str]
    #: For the core's own CUDA files, from which Jittor leaves out the user's nvcc_flags.
    core_kernels: list[str]
    #: What the kernels are compiled for.
    archs: Sequence[int]


def flags_of(
    machine: Machine, package: Path, compiler: Compiler, toolkit: Toolkit | None, archs: Sequence[int] = ()
) -> Flags:
    file = package / "compiler.py"
    given = _given(machine, package, compiler, toolkit, archs)
    names = dict(given)
    with suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
        _follow(ast.parse(text_of(file)).body, names, given)
    host, kernels = names.get("cc_flags", ""), names.get("nvcc_flags", "") if toolkit else ""
    if str(package / "src") not in host or (toolkit and "-ccbin" not in kernels):
        raise CannotTellError(_NOT_FOLLOWED.filled(file=file))
    core_kernels = names.get("convert_nvcc_flags", str)(host) if toolkit else ""
    host += names.get("opt_flags", "")
    if compiler.kind == "cl":
        host = names.get("fix_cl_flags", str)(host).partition(" -link ")[0]
    words = (_words(each, machine) for each in (host, kernels, core_kernels))
    return Flags(next(words), next(words), next(words), given["flags"].cuda_archs)


def _follow(statements: Iterable[ast.stmt], names: dict[str, Any], given: dict[str, Any]) -> None:
    for statement in statements:
        with suppress(Exception):
            if isinstance(statement, ast.If):
                holds = eval(compile(ast.Expression(statement.test), "compiler.py", "eval"), names)
                _follow(statement.body if holds else statement.orelse, names, given)
            else:
                exec(compile(ast.Module([statement], []), "compiler.py", "exec"), names)
        names.update(given)


def _given(
    machine: Machine, package: Path, compiler: Compiler, toolkit: Toolkit | None, archs: Sequence[int]
) -> dict[str, Any]:
    """What compiler.py would import, or find out about the machine."""
    python, variables = machine.interpreter, dict(machine.variables)
    if machine.is_windows:
        variables |= {name.lower(): value for name, value in variables.items()}
    version = [int(part) for part in toolkit.version.split(".")] if toolkit else []
    system = {"macos": "Darwin"}.get(python.system, python.system.title())
    utilities = SimpleNamespace(msvc_path=compiler.bundle, get_int_version=lambda _: tuple(version))
    headers = machine.tools.python_headers
    return {
        "__builtins__": {name: getattr(builtins, name) for name in _BUILTINS},
        "os": SimpleNamespace(
            name="nt" if machine.is_windows else "posix",
            path=os.path,
            environ={"PATH": "", **variables},
            getenv=variables.get,
            add_dll_directory=_nothing,
        ),
        "platform": SimpleNamespace(system=lambda: system, machine=lambda: python.processor),
        "LOG": SimpleNamespace(**dict.fromkeys(("i", "w", "v", "vv"), _nothing)),
        "jit_utils": utilities,
        "jittor_utils": utilities,
        "flags": SimpleNamespace(cuda_archs=list(archs)),
        "jittor_path": str(package),
        "cache_path": str(machine.scratch),
        "py_include": f' -I"{headers}" ' if headers else "",
        "cc_path": compiler.path,
        "cc_type": compiler.kind,
        "nvcc_path": toolkit.nvcc if toolkit else "",
        "nvcc_version": version,
        "cuda_dir": str(toolkit.home / "bin") if toolkit else "",
        "get_full_path_of_executable": lambda _: toolkit and str(toolkit.home / "bin/nvcc"),
        "has_cuda": bool(toolkit),
        "is_cuda": bool(toolkit),
    }


def _nothing(*_: object) -> None:
    return None


def _words(flags: str, machine: Machine) -> list[str]:
    """Split as the shell would to which Jittor hands them."""
    reader = shlex.shlex(flags, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    if machine.is_windows:
        reader.escape, reader.quotes = "", '"'
    return [word for word in reader if not word.startswith(_FOR_THE_LINKER)]
