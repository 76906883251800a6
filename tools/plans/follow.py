"""One trial: break a set-up, ask for its plan, type the commands, and run the self-test in a new terminal."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import msgspec

HERE = Path(__file__).parent
#: Nothing but conda-forge and PyPI is reached. These turn Jittor's own downloads off, and shorten its build.
VARIABLES = dict.fromkeys(("use_mkl", "use_cutt", "use_nccl", "use_mpi", "use_cutlass"), "0") | {
    "cc_flags": " -O0 "
}
SELF_TEST = "python -m jittor.test.test_example"
BUILT_WITH_CUDNN = 'python -c "import jittor as jt; assert jt.compiler.is_cuda and jt.compile_extern.cudnn"'
_PASSED_ON = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT")
_STATUS = "status of the step: "


class Broken(msgspec.Struct, frozen=True):
    build: str
    options: tuple[str, ...] = ()
    fakes: str | None = None
    with_nvcc: bool = False


class Bench:
    """`folder` keeps conda, its packages and the compiler cache between trials. HOME is always new."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.home = folder.resolve(), folder.resolve() / "home"
        for name in ("conda", "ccache"):
            if not (self.folder / name).exists():
                create = [
                    "micromamba",
                    "create",
                    "-q",
                    "-y",
                    "-c",
                    "conda-forge",
                    name,
                    "-p",
                    str(self.folder / name),
                ]
                subprocess.run(create, check=True)
        compiler = self.folder / "bin" / "g++"
        compiler.parent.mkdir(exist_ok=True)
        compiler.unlink(missing_ok=True)
        shutil.copy(HERE / "cached-compiler.sh", compiler)

    def follow(self, name: str, broken: Broken) -> dict[str, Any]:
        shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir()
        hook = self.folder / "conda/etc/profile.d/conda.sh"
        (self.home / ".bashrc").write_text(f". {hook}\n")
        self._terminal(f"{name}-build", f"set -e\n{broken.build}").check_returncode()
        jtriage = f"{sys.executable} -m jtriage plan --lang en --format json {' '.join(broken.options)}"
        asked = self._terminal(f"{name}-plan", f"{jtriage}\n{sys.executable} {HERE / 'facts.py'}")
        report, facts = (json.loads(line) for line in asked.stdout.splitlines() if line.startswith("{"))
        commands = [step["command"] for step in report["plan"]["steps"]]
        typed = self._terminal(f"{name}-steps", "\n".join(map(_reporting, commands)))
        statuses = [int(status) for status in re.findall(rf"{_STATUS}(\d+)", typed.stdout)]
        test = f"{BUILT_WITH_CUDNN} && {SELF_TEST}" if broken.with_nvcc else SELF_TEST
        activations = [each for each in commands if each.startswith("conda activate")]
        tested = self._terminal(f"{name}-test", " && ".join([*activations, test]))
        steps = [{"command": c, "status": s} for c, s in zip(commands, statuses, strict=True)]
        checked = statuses[-1] != 0 if broken.with_nvcc else "Jittor works" in typed.stdout
        return {
            "id": name,
            "passed": not any(statuses[:-1])
            and checked
            and tested.returncode == 0
            and "\nOK" in tested.stdout,
            "causes": [each["cause"] for each in report["findings"] if each["severity"] == "error"],
            "options": broken.options,
            "steps": steps,
            "self_test": {"command": test, "status": tested.returncode},
            "variables": VARIABLES,
            "compiler_cache": "The system's g++ ran through ccache.",
            "fakes": broken.fakes,
            **facts,
        }

    def _terminal(self, log: str, script: str) -> subprocess.CompletedProcess[str]:
        """Interactive, so that it reads ~/.bashrc as a new terminal does."""
        variables = VARIABLES | {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        variables |= {
            "HOME": str(self.home),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "PATH": f"{self.folder / 'bin'}:/usr/bin:/bin",
            "CONDA_ENVS_PATH": str(self.home / "envs"),
            "CONDA_PKGS_DIRS": str(self.folder / "packages"),
            "PIP_CACHE_DIR": str(self.folder / "wheels"),
            "CCACHE_DIR": str(self.folder / "compiler-cache"),
            "PLANS_CCACHE": str(self.folder / "ccache/bin/ccache"),
            "JTRIAGE_HOME": str(self.folder / "jtriage"),
        }
        file = self.folder / f"{log}.log"
        with file.open("w") as output:
            command = ["bash", "-i", "-c", script]
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            done = subprocess.run(
                command, cwd=self.home, env=variables, check=False, start_new_session=True, **streams
            )
        return subprocess.CompletedProcess(command, done.returncode, file.read_text(errors="replace"))


def _reporting(command: str) -> str:
    lines = " && ".join(f"{{ {line}; }}" for line in command.split("\n"))
    return f'{lines}\necho "{_STATUS}$?"'
