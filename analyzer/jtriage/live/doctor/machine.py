"""The machine that is being examined, and the form of what a check finds there."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from jtriage.live import interpreter
from jtriage.live.interpreter import Interpreter
from jtriage.model.errors import JtriageError
from jtriage.model.language import Text
from jtriage.model.observed import Measurement
from jtriage.processes import Finished, capture

#: For each program that a check starts.
SECONDS = 20

NONE_FOUND = Text("none found", "没有找到")
NOT_FOUND = Text("{name} was not found", "找不到 {name}")
_TOO_SLOW = Text("{program} gave no answer in {seconds} s", "{program} 在 {seconds} 秒内没有响应")
_NO_ANSWER = Text("Python ended without an answer", "Python 没有给出结果就退出了")
#: The surest first: the name of a file or a function may have the word in it too.
_SIGNS = (r"\b(?:error(?: C\d+)?|fatal) *:|错误 *[：:]", r"(?i)error|错误")


class CannotTellError(JtriageError):
    """A check could not finish."""


class Compiler(NamedTuple):
    path: str
    kind: str  # g++, clang, icc, cl
    #: The folder of the MSVC that Jittor downloaded, if this is that one.
    bundle: str = ""


class Toolkit(NamedTuple):
    nvcc: str
    version: str
    home: Path


@dataclass
class Tools:
    """What the checks found fit to use, for the trials that follow them."""

    jittor: Path | None = None
    python_headers: Path | None = None
    compiler: Compiler | None = None
    toolkit: Toolkit | None = None
    archs: Sequence[int] = ()
    #: It is loadable if every library that Jittor asks for by name is there.
    cudnn: Literal["present", "loadable"] | None = None


@dataclass(frozen=True)
class Machine:
    python: str  # as the user starts it, which may be through a wrapper
    interpreter: Interpreter
    scratch: Path
    #: Where /usr, /proc and the like are.
    root: Path = Path("/")
    tools: Tools = field(default_factory=Tools)

    @property
    def variables(self) -> Mapping[str, str]:
        return self.interpreter.variables

    @property
    def is_windows(self) -> bool:
        return self.interpreter.system == "windows"

    def variable(self, name: str) -> str | None:
        """Python on Windows reports every name in capitals."""
        return self.variables.get(name.upper() if self.is_windows else name)

    def which(self, program: str | Path) -> str | None:
        return shutil.which(program, path=self.variables.get("PATH", os.defpath))

    def run(self, command: Sequence[str | Path], seconds: int = 0) -> Finished:
        """A program that cannot be started gives the status that a shell would."""
        scratch = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.scratch))
        variables = {**self.variables, **scratch, "CCACHE_DISABLE": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        seconds = max(seconds, SECONDS)
        try:
            finished = capture([str(word) for word in command], seconds, variables=variables)
        except OSError as error:
            return Finished(127, f"{command[0]}: {error.strerror}")
        if finished.status is None:
            raise _too_slow(command[0], seconds)
        return finished

    def ask(self, *question: str) -> dict[str, Any]:
        try:
            answer = interpreter.ask([self.python], *question, timeout=SECONDS)
        except TimeoutError:
            raise _too_slow(self.python, SECONDS) from None
        if answer is None:
            raise CannotTellError(_NO_ANSWER)
        return answer


MachineCheck = Callable[[Machine], Iterator[Measurement]]


def _too_slow(program: str | Path, seconds: int) -> CannotTellError:
    return CannotTellError(_TOO_SLOW.filled(program=Path(program).name, seconds=seconds))


def text_of(path: Path) -> str:
    """Empty if it cannot be read."""
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""


def complaint(output: str, most: int = 200) -> str:
    """The line of a program's output that best says what went wrong."""
    lines = [line.strip() for line in output.split("\n") if line.strip()] or [""]
    return next((line for sign in _SIGNS for line in lines if re.search(sign, line)), lines[0])[:most]
