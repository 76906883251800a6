"""Runs every check on the machine of one Python."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from jtriage.live import interpreter
from jtriage.live.doctor import cache, compiler, cuda, python, trials, variables
from jtriage.live.doctor.machine import SECONDS, CannotTellError, Machine, MachineCheck, Tools, complaint
from jtriage.model.errors import JtriageError, system_reason
from jtriage.model.language import Text, verbatim
from jtriage.model.observed import Measurement
from jtriage.model.versions import satisfies
from jtriage.processes import capture

#: In the order of the list, each with the subject under which to say that it could not finish.
CHECKS: tuple[tuple[Text, MachineCheck], ...] = (
    (python.PYTHON, python.check_interpreter),
    (python.JITTOR, python.check_packages),
    (python.HEADERS, python.check_headers),
    (compiler.COMPILER, compiler.check_compiler),
    (verbatim("CUDA"), cuda.check_cuda),
    (cache.CACHE, cache.check_cache),
    (cache.PATHS, cache.check_paths),
    (compiler.MEMORY, compiler.check_memory),
    (variables.VARIABLES, variables.check_variables),
)

_NO_PYTHON = Text(
    "there is no `python` on the `PATH`; name one with `--python`",
    "`PATH` 里没有 `python`，请用 `--python` 指定",
)
_CANNOT_RUN = Text("{python}: cannot be run: {why}", "{python}：无法运行：{why}")
_TOO_SLOW = Text("{python}: gave no answer in {seconds} s", "{python}：{seconds} 秒内没有响应")
_NOT_PYTHON = Text("{python}: is not a working Python{said}", "{python}：不是可用的 Python{said}")


def examine(chosen: str | None) -> list[Measurement]:
    """Raises JtriageError if `chosen`, or else the Python on the PATH, is no Python."""
    program = interpreter.default_python() if chosen is None else shutil.which(chosen) or chosen
    if program is None:
        raise JtriageError(_NO_PYTHON)
    try:
        described = interpreter.describe([program], timeout=SECONDS)
        if described is None:
            return [_too_old_to_ask(program)]
    except TimeoutError:
        raise JtriageError(_TOO_SLOW.filled(python=program, seconds=SECONDS)) from None
    except OSError as error:
        raise JtriageError(_CANNOT_RUN.filled(python=program, why=system_reason(error))) from None
    with tempfile.TemporaryDirectory(prefix="jtriage-", ignore_cleanup_errors=True) as scratch:
        return observe(Machine(program, described, Path(scratch)))


def observe(machine: Machine) -> list[Measurement]:
    machine = replace(machine, tools=Tools())
    found = _side_by_side(machine, CHECKS)
    return found + _side_by_side(machine, trials.trials_for(machine))


def _side_by_side(machine: Machine, checks: Iterable[tuple[Text, MachineCheck]]) -> list[Measurement]:
    with ThreadPoolExecutor(len(CHECKS)) as pool:
        results = pool.map(lambda entry: list(_guarded(machine, *entry)), checks)
        return [measurement for result in results for measurement in result]


def _guarded(machine: Machine, subject: Text, check: MachineCheck) -> Iterator[Measurement]:
    """What a check found before it got stuck still counts."""
    try:
        yield from check(machine)
    except CannotTellError as error:
        yield Measurement(subject, error.text, unsure=True)
    except (OSError, ValueError) as error:
        yield Measurement(subject, verbatim(str(error)), unsure=True)


def _too_old_to_ask(program: str) -> Measurement:
    output = capture([program, "-V"], SECONDS).output
    stated = re.match(r"Python (\d+\.\d+\.\d+)", output)
    if not (stated and satisfies(stated[1], "<3.7")):
        said = "" if stated else complaint(output)
        raise JtriageError(_NOT_PYTHON.filled(python=program, said=f" ({said})" if said else ""))
    return Measurement(python.PYTHON, verbatim(f"{stated[1]}, {program}"), {"python": stated[1]})
