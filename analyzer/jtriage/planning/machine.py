"""The machine that a plan is for: what it has, what is broken, and how its user gives commands."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from jtriage.catalogue.compatibility import Setup
from jtriage.model.observed import Environment
from jtriage.model.versions import satisfies

Shell = Literal["bash", "zsh", "cmd", "powershell", "notebook"]
SHELLS: Mapping[str, tuple[Shell, ...]] = {
    "linux": ("bash", "zsh", "notebook"),
    "windows": ("cmd", "powershell", "notebook"),
    "macos": ("zsh", "bash", "notebook"),
}
#: The facts which, when false, say that a part cannot be kept whatever its version.
_PART_OF_FACT = {
    "jittor_installed": "jittor",
    "compiler_found": "compiler",
    "cudnn_found": "toolkit",
    "nvcc_in_toolkit": "toolkit",
}


class Machine(NamedTuple):
    """None is unknown."""

    has: Setup
    #: Whether the plan is for a card. None leaves CUDA as it is.
    gpu: bool | None = None
    #: It was only described, so nothing but its compiler and its driver is counted on.
    described: bool = False
    #: Of "jittor", "python", "compiler" and "toolkit", those that must be replaced.
    broken: frozenset[str] = frozenset()
    #: The causes that the tables expect of what it has, and that a try on the machine did not show.
    excused: frozenset[str] = frozenset()
    #: The releases that will do for the user's program.
    releases: str = ">=0"
    #: Those that have the bug which it met.
    avoided: str | None = None
    shell: Shell | None = None
    root: bool | None = None  # may install for the whole machine
    is_root: bool = False  # and needs no sudo for it
    apt: bool | None = None
    conda: bool | None = None  # the Python is conda's
    conda_found: bool | None = None  # the command is there
    venv: bool | None = None
    wsl: bool = False

    @classmethod
    def of(cls, environment: Environment) -> "Machine":
        facts: Mapping[str, Any] = environment.facts
        has = Setup.of(environment)
        if has.cuda is False:
            has = has._replace(nvcc=None, cudnn=None)
        elif has.nvcc:
            has = has._replace(cuda=True)
        gpu = has.cuda
        if "gpu_visible" in facts:
            gpu = bool(facts["gpu_visible"] or has.driver_cuda)
        named = ("shell", "root", "is_root", "apt", "conda", "conda_found", "venv", "wsl")
        return cls(
            has,
            gpu,
            broken=frozenset(part for fact, part in _PART_OF_FACT.items() if facts.get(fact) is False),
            **{name: facts[name] for name in named if name in facts},
        )

    def accepts(self, jittor: str | None) -> bool:
        return bool(satisfies(jittor, self.releases)) and not satisfies(jittor, self.avoided or "")

    @property
    def system(self) -> str:
        """Most logs that do not show their OS come from Linux."""
        return self.has.os or "linux"

    @property
    def usual_shell(self) -> Shell:
        shells = SHELLS[self.system]
        return self.shell if self.shell in shells else shells[0]

    @property
    def has_conda(self) -> bool:
        return bool(self.conda if self.conda_found is None else self.conda_found)


def series(version: str) -> str:
    """3.11 of 3.11.7."""
    return ".".join(version.split(".")[:2])
