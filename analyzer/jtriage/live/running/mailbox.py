"""The private folder in which the hook leaves its files, and the variables that place the hook."""

import os
from contextlib import suppress
from pathlib import Path

HOOK = Path(__file__).parents[1] / "capture"


class Mailbox:
    """Until it is opened, it places no hook and holds nothing."""

    def __init__(self, watch: bool = False) -> None:
        self.watch = watch
        self.folder: Path | None = None
        #: Why it could not be opened, which is worth saying only if it proves to be needed.
        self.fault: OSError | None = None

    def open(self) -> None:
        # Importing `tempfile` would add 6 ms to every run.
        for parent in filter(None, (os.environ.get("TMPDIR"), os.environ.get("TEMP"), "/tmp")):
            folder = Path(parent, f"jtriage-{os.urandom(8).hex()}").absolute()
            try:
                folder.mkdir(0o700)
            except OSError as fault:
                self.fault = fault
            else:
                self.folder, self.fault = folder, None
                return

    def variables(self) -> dict[str, str]:
        if not self.folder:
            return {}
        return {
            "PYTHONPATH": os.pathsep.join(
                filter(None, (str(HOOK / "startup"), os.environ.get("PYTHONPATH")))
            ),
            "JTRIAGE_CAPTURE": str(self.folder),
            "JTRIAGE_WATCH": str(int(self.watch)),
        }

    def was_used(self) -> bool:
        return bool(self._files(""))

    def has_snapshots(self) -> bool:
        return bool(self._files(".jsonl"))

    def processes(self) -> list[int]:
        """Those that have the hook, oldest first."""
        return [int(file.stem) for file in sorted(self._files(".stack"), key=os.path.getmtime)]

    def failed_processes(self) -> list[int]:
        crashed = [file for file in self._files(".stack") if file.stat().st_size]
        return [int(file.stem) for file in crashed + self._files(".failed")]

    def remove(self) -> None:
        if self.folder:
            with suppress(OSError):
                for file in self._files(""):
                    with suppress(OSError):
                        file.unlink()
                self.folder.rmdir()

    def _files(self, suffix: str) -> list[Path]:
        return list(self.folder.glob(f"*{suffix}")) if self.folder else []
