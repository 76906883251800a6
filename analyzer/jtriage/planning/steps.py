"""The steps that lead from a machine to a target, in its user's shell."""

from collections.abc import Iterator, Mapping

from jtriage.catalogue.compatibility import numpy_for
from jtriage.model.language import Lang, Text, paragraph
from jtriage.model.report import Step
from jtriage.model.versions import satisfies
from jtriage.planning import book
from jtriage.planning.machine import Machine, series
from jtriage.planning.solver import Target

#: Apart, since creating a folder again empties it.
COMPILER, TOOLKIT = "$HOME/jittor-gcc", "$HOME/jittor-tools"
#: A plan adds to these, since the user may have set them already.
_ADDED_TO = {"cc_flags": " ", "LD_LIBRARY_PATH": ":"}


class Writer:
    def __init__(self, machine: Machine, target: Target, lang: Lang) -> None:
        self.machine, self.target, self.lang = machine, target, lang
        self.shell = machine.usual_shell
        self.is_windows = machine.system == "windows"

    def changes(self) -> list[Step]:
        steps = [*self._system(), *self._python(), *self._tools(), *self._packages()]
        # The download needs a compiler that Jittor can find.
        steps += [*self._settings(), *self._download()]
        if steps and self.shell == "notebook":
            steps.append(self._step("restart"))
        return steps

    def check(self) -> Step:
        on_card = self.machine.gpu and self.target.setup.cuda
        before = "import os; os.environ['nvcc_path']=''; " if self._hides_nvcc_in_code() else ""
        return self._step("check-gpu" if on_card else "check", before=before)

    def numpy(self) -> str | None:
        """The release that the plan installs, if it names one."""
        setup, own = self.target.setup, self.machine.has.numpy
        is_new = self.target.python == "conda" or (self._is_bare() and not own)
        return numpy_for(setup.python) if setup.python and (is_new or self._swaps_numpy()) else None

    def _is_bare(self) -> bool:
        return "jittor" in self.machine.broken and self.machine.has.jittor is None

    def _swaps_numpy(self) -> bool:
        return self.machine.has.numpy not in (None, self.target.setup.numpy)

    def _hides_nvcc_in_code(self) -> bool:
        """On Windows a variable cannot be empty."""
        return self.target.toolkit == "off" and self.is_windows and self.shell != "notebook"

    def _system(self) -> Iterator[Step]:
        machine, target = self.machine, self.target
        if target.new_driver:
            yield self._step("driver-wsl" if machine.wsl else "driver", cuda=series(target.setup.nvcc or ""))
        if target.compiler == "apt":
            sudo = "" if machine.is_root else "sudo "
            yield self._step("apt-compiler", sudo=sudo, version=self._compiler_version())
        if target.compiler == "system":
            yield self._step(f"compiler-{machine.system}")
        if machine.system == "macos" and machine.described:
            yield self._step("libomp")
        if target.needs_conda and not machine.has_conda:
            yield self._step("conda-windows" if self.is_windows else "conda", shell=self.shell)

    def _python(self) -> Iterator[Step]:
        machine = self.machine
        if self.target.python == "conda":
            python = self.target.setup.python
            yield self._step("environment", python=python)
            yield self._step("kernel" if self.shell == "notebook" else "activate", python=python)
        elif (
            self._is_bare() and machine.venv is False and not machine.conda and self.shell in ("bash", "zsh")
        ):
            yield self._step("venv")

    def _tools(self) -> Iterator[Step]:
        """In folders of their own, so that the user's environment and PyTorch's CUDA stay as they are."""
        setup, target = self.target.setup, self.target
        if target.compiler == "conda":
            extra = " libxcrypt" if self._lacks_crypt_header() else ""
            yield self._step("conda-compiler", version=self._compiler_version(), extra=extra)
        if target.toolkit == "conda":
            step = self._step("conda-toolkit", cuda=setup.nvcc, cudnn=setup.cudnn)
            yield self._beside_pytorch(step)
            yield self._step("toolkit-layout")

    def _lacks_crypt_header(self) -> bool:
        return self.target.compiler == "conda" and not satisfies(self.target.setup.python, ">=3.9")

    def _packages(self) -> Iterator[Step]:
        pinned = self.numpy()
        numpy = f"numpy=={pinned}" if pinned else '"numpy<2"'
        if self.target.jittor == "pip":
            jittor = self.target.setup.jittor
            again = self.target.python == "kept" and jittor == self.machine.has.jittor
            yield self._step(
                "jittor", jittor=jittor, numpy=numpy, force="--force-reinstall " if again else ""
            )
        elif self._swaps_numpy():
            yield self._step("numpy", numpy=numpy)

    def _download(self) -> Iterator[Step]:
        if self.target.toolkit == "download":
            setup = self.target.setup
            name = "download-notebook" if self.shell == "notebook" else "download"
            yield self._beside_pytorch(self._step(name, cuda=setup.nvcc, cudnn=setup.cudnn))

    def _beside_pytorch(self, step: Step) -> Step:
        if not satisfies(self.machine.has.cudnn, ">=9"):
            return step
        return step._replace(text=paragraph([step.text, self._say("pytorch")], self.lang))

    def _settings(self) -> Iterator[Step]:
        if self._hides_nvcc_in_code():
            yield self._step("cpu-in-code")
        if variables := self._variables():
            reasons = [self._say(name) for name in self._reasons()]
            kind = "notebook" if self.shell == "notebook" else "windows" if self.is_windows else "posix"
            step = self._step(f"variables-{kind}", rc=f"~/.{self.shell}rc")
            command = "\n".join(self._assignments(variables))
            yield self._with_basis(Step(paragraph([*reasons, step.text], self.lang), command, "untested"))

    def _variables(self) -> dict[str, str]:
        target, variables = self.target, dict(self.target.variables)
        flags = [variables.pop("cc_flags", "")]
        if target.compiler == "apt":
            variables["cc_path"] = f"g++-{self._compiler_version()}"
        elif target.compiler == "conda":
            variables["cc_path"] = f"{COMPILER}/bin/x86_64-conda-linux-gnu-g++"
        if self._lacks_crypt_header():
            flags.append(f"-I{COMPILER}/include")
        if self._needs_libomp_flags():
            flags += [
                f"-{flag}$(brew --prefix libomp)/{place}" for flag, place in (("I", "include"), ("L", "lib"))
            ]
        if target.toolkit == "conda":
            variables["nvcc_path"] = f"{TOOLKIT}/bin/nvcc"
        elif target.toolkit == "off" and not self._hides_nvcc_in_code():
            variables["nvcc_path"] = ""
        if self._needs_wsl_library():
            variables["LD_LIBRARY_PATH"] = "/usr/lib/wsl/lib"
        return variables | ({"cc_flags": " ".join(flags).strip()} if any(flags) else {})

    def _needs_libomp_flags(self) -> bool:
        """Releases before 1.3.9 do not know where Homebrew keeps it."""
        is_old = satisfies(self.target.setup.jittor, "<1.3.9")
        return bool(self.machine.system == "macos" and self.target.jittor == "pip" and is_old)

    def _needs_wsl_library(self) -> bool:
        return self.machine.wsl and self.target.toolkit in ("download", "conda")

    def _reasons(self) -> Iterator[str]:
        target = self.target
        if target.compiler in ("apt", "conda") or target.toolkit == "conda":
            yield "point"
        if target.toolkit == "off":
            yield "off"
        if self._needs_libomp_flags():
            yield "libomp"
        if self._needs_wsl_library():
            yield "wsl"
        yield from target.variables

    def _assignments(self, variables: Mapping[str, str]) -> Iterator[str]:
        if self.shell == "notebook":
            yield "import os"
        for name, value in variables.items():
            joint = _ADDED_TO.get(name)
            if self.shell == "notebook":
                given = value.replace("$(brew --prefix libomp)", "/opt/homebrew/opt/libomp")
                given = f'os.path.expandvars("{given}")' if "$" in given else f'"{given}"'
                before = f'os.environ.get("{name}", "") + "{joint}" + ' if joint else ""
                yield f'os.environ["{name}"] = {before}{given}'
            elif self.is_windows:
                yield f'set "{name}={value}"' if self.shell == "cmd" else f'$env:{name}="{value}"'
                yield f'setx {name} "{value}"'
            else:
                before = {" ": f"${name} ", ":": f"${{{name}:+${name}:}}"}.get(joint or "", "")
                export = f'export {name}="{before}{value}"'
                yield export
                yield f"echo '{export}' >> ~/.{self.shell}rc"

    def _compiler_version(self) -> str:
        return (self.target.setup.compiler or "").partition(" ")[2]

    def _say(self, name: str) -> str:
        return book.phrases("reason")[name].say(self.lang)

    def _step(self, name: str, **values: object) -> Step:
        return self._with_basis(written(name, self.machine, self.lang, **values))

    def _with_basis(self, step: Step) -> Step:
        trial = book.followed().get(step.command or "") if self.machine.system == "linux" else None
        return step._replace(basis="verified", trial=trial) if trial else step


def written(name: str, machine: Machine, lang: Lang, **values: object) -> Step:
    step, shell = book.steps()[name], machine.usual_shell
    family = "windows" if machine.system == "windows" else "posix"
    command = step.command.get(shell)
    if (
        command is None
        and (command := step.command.get(family) or step.command.get("any"))
        and shell == "notebook"
    ):
        command = "\n".join(f"!{line}" for line in command.split("\n"))
    return Step(Text(step.en, step.zh).say(lang, **values), command and command.format(**values), step.basis)
