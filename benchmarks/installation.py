"""The wheel, built from the checkout and installed as a user would have it."""

import os
import subprocess
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from benchmarks.processes import Timing, timed

CHECKOUT = Path(__file__).resolve().parent.parent
PEERS = ("buildlog-consultant==0.0.39", "drain3==0.9.11")


class Bench:
    """A folder with environments, a data folder and generated logs, each made when first needed."""

    def __init__(self, folder: Path, reports: int) -> None:
        self.folder, self.reports = folder, reports
        self.home = folder / "home"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self.env = inherited | {"JTRIAGE_HOME": str(self.home), "LC_ALL": "C.UTF-8"}

    @cached_property
    def installed(self) -> Path:
        """With the peers, and with bytecode compiled at install time, as pip does."""
        return self._install("installed", "--compile-bytecode", *PEERS)

    @cached_property
    def uncompiled(self) -> Path:
        """As uv leaves it unless told otherwise."""
        return self._install("uncompiled")

    def run(self, program: str, *arguments: str | Path, kill_after: float = 900) -> Timing:
        return timed([self.installed / "bin" / program, *arguments], self.env, kill_after=kill_after)

    def log(self, name: str, chunks: Iterable[bytes]) -> Path:
        path = self.folder / "logs" / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with (partial := path.with_name("partial")).open("wb") as file:
                file.writelines(chunks)
            partial.rename(path)
        return path

    @cached_property
    def _wheel(self) -> Path:
        _uv("build", "--wheel", "--out-dir", self.folder / "dist", CHECKOUT)
        return max((self.folder / "dist").glob("*.whl"), key=lambda wheel: wheel.stat().st_mtime)

    def _install(self, name: str, *arguments: str) -> Path:
        environment = self.folder / name
        _uv("venv", "--allow-existing", environment)
        options = ("--python", environment, "--reinstall-package", "jtriage")
        _uv("pip", "install", *options, self._wheel, *arguments)
        return environment


def _uv(*arguments: str | Path) -> None:
    subprocess.run(["uv", "--quiet", *arguments], check=True, cwd=CHECKOUT)
