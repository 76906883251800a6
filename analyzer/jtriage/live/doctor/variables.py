"""The environment variables that Jittor reads. The installed release's source says which are flags."""

import re
from collections.abc import Iterator
from pathlib import Path

from jtriage.live.doctor.machine import Machine, text_of
from jtriage.model.language import Text, verbatim
from jtriage.model.observed import Measurement

VARIABLES = Text("Variables", "环境变量")
_NONE_SET = Text("none of Jittor's variables is set", "没有设置 Jittor 的环境变量")
_NOT_NUMBERS = Text("not a number: {settings}", "不是数字：{settings}")

#: Read by Jittor's Python code or by CUDA, and so not declared as flags.
_OTHERS = (
    *("JITTOR_HOME", "JTCUDA_VERSION", "JT_SYNC", "CUDA_VISIBLE_DEVICES", "DISABLE_MULTIPROCESSING"),
    *("cache_name", "cc_flags", "cc_path", "conv_opt", "debug", "enable_lto", "kernel_flags", "nvcc_flags"),
    *("nvcc_path", "python_config_path", "use_cutlass", "use_cutt", "use_mkl", "use_mpi", "use_nccl"),
)
_FLAG = re.compile(r"(?m)^DEFINE_FLAG(?:_WITH_SETTER)?\(([\w:<>]+), *(\w+)")
_NUMERIC_TYPES = ("int", "int64", "size_t", "bool")
#: As a C++ stream reads it: space may come before the number, but nothing after it.
_NUMBER = re.compile(r"\s*[+-]?[0-9]+")


def check_variables(machine: Machine) -> Iterator[Measurement]:
    types = {"use_cuda": "int", "trace_py_var": "int"} | _declared_flags(machine)
    names = sorted({*_OTHERS, *types})
    values = {name: value for name in names if (value := machine.variable(name)) is not None}
    bad = {
        name: value
        for name, value in values.items()
        if types.get(name) in _NUMERIC_TYPES and not _NUMBER.fullmatch(value)
    }
    facts = {"flags_parse": not bad, "trace_py_var": is_on(machine, "trace_py_var")}
    if bad:
        yield Measurement(VARIABLES, _NOT_NUMBERS.filled(settings=_listed(bad)), facts)
    else:
        yield Measurement(VARIABLES, verbatim(_listed(values)) if values else _NONE_SET, facts)


def is_on(machine: Machine, flag: str) -> bool:
    value = machine.variable(flag) or ""
    return bool(_NUMBER.fullmatch(value) and value.strip().lstrip("+-0"))


def _declared_flags(machine: Machine) -> dict[str, str]:
    folder = machine.interpreter.packages.get("jittor")
    sources = (
        [file for file in Path(folder, "src").rglob("*.cc") if file.parent.name != "test"] if folder else []
    )
    return {name: kind for file in sources for kind, name in _FLAG.findall(text_of(file))}


def _listed(values: dict[str, str]) -> str:
    return " ".join(
        f"{name}={value}" if value and " " not in value else f'{name}="{value}"'
        for name, value in values.items()
    )
