"""One shell in a throwaway copy of this machine. It needs Linux and root."""

import os
import re
import select
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tools.matrix.toolchains import NO_DOWNLOADS

SECONDS = 900
#: What pip, apt and micromamba may need to reach their packages.
_INHERITED = re.compile(r"(?i)cert|_ca_|proxy|^pip_")
#: As in Miniforge: conda-forge is the only channel.
_CONDA = 'eval "$(micromamba shell hook -s bash)"; conda() { micromamba "$@"; }'


class Lab(NamedTuple):
    venv: Path  # holds the newest Jittor
    home: Path  # where that Jittor has built its cache, for the CPU and with downloads off
    toolchains: Path

    @property
    def base_python(self) -> Path:
        return (self.venv / "bin" / "python").resolve().parents[1]

    def environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if _INHERITED.search(name)}
        return {
            **inherited,
            **NO_DOWNLOADS,
            "nvcc_path": "",
            "python_config_path": f"{self.base_python}/bin/python3-config",
            "HOME": str(self.home),
            "USER": "root",
            "LANG": "C.UTF-8",
            "PATH": f"{self.venv}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
            "VIRTUAL_ENV": str(self.venv),
            "PYTHONUNBUFFERED": "1",
            "PIP_NO_COMPILE": "0",  # pip reads this as the value of `compile`
            "PIP_CACHE_DIR": str(Path.home() / ".cache" / "pip"),
            "DEBIAN_FRONTEND": "noninteractive",
            "MAMBA_ROOT_PREFIX": "/opt/conda",
            "CONDA_PKGS_DIRS": _package_cache(),
            "CONDA_CHANNELS": "conda-forge",
            "CONDA_LOCAL_REPODATA_TTL": "86400",
            "MAMBA_ALWAYS_YES": "true",
        }

    def public(self, text: str) -> str:
        """With an ordinary machine's folders in place of this one's."""
        places = {
            self.venv: "/opt/venv",
            self.home: "/home/user",
            self.toolchains: "/opt",
            self.base_python: "/usr/local",
        }
        for place in sorted(places, key=lambda each: -len(str(each))):
            text = text.replace(str(place), places[place])
        return text


def _package_cache() -> str:
    root = os.environ.get("MAMBA_ROOT_PREFIX") or Path.home() / ".local" / "share" / "mamba"
    return f"{root}/pkgs"


class Step(NamedTuple):
    status: int | None  # None if it was stopped
    output: str


class Shell:
    """Variables, limits and the working folder last from step to step, as in a terminal."""

    def __init__(self, process: "subprocess.Popen[str]", output: Path, *, verbose: bool) -> None:
        self._process, self._output, self._verbose = process, output, verbose
        self._steps = 0

    def do(self, script: str, until: str | None = None) -> Step:
        """A step that shows `until`, or takes too long, is left running: it must be the last."""
        self._steps += 1
        log = self._output / str(self._steps)
        log.touch()
        line = f"eval {shlex.quote(script)} >>/tmp/output/{log.name} 2>&1 </dev/null; echo $?"
        print(line, file=self._process.stdin, flush=True)
        deadline, status = time.monotonic() + SECONDS, None
        while status is None and time.monotonic() < deadline:
            if select.select([self._process.stdout], [], [], 0.2)[0]:
                status = int(self._process.stdout.readline() or -1)
            elif until and re.search(until, log.read_text(errors="replace")):
                break
        step = Step(status, log.read_text(errors="replace"))
        if self._verbose:
            print(f"$ {script}\n{step.output}[{status}]", file=sys.stderr)
        return step


@contextmanager
def sandbox(environment: Mapping[str, str], *, verbose: bool = False) -> Iterator[Shell]:
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("layers", "output"):
            Path(scratch, name).mkdir()
        namespaces = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
        command = [*namespaces, "bash", Path(__file__).with_name("enter.sh"), scratch]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True) as process:
            try:
                print(_CONDA, file=process.stdin)
                yield Shell(process, Path(scratch, "output"), verbose=verbose)
            finally:
                process.kill()
