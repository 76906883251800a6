"""The private folder in which the hook leaves its files, and the variables that place the hook."""

import os
from contextlib import suppress
from pathlib import Path

_STARTUP = Path(__file__).parents[1] / "capture" / "startup"


class Mailbox:
    """Until it is opened, it places no hook and holds nothing."""

    def __init__(self, watch: bool) -> None:
        self.watch = watch
        self.folder: Path | None = None

    def open(self) -> None:
        import tempfile

        self.folder = Path(tempfile.mkdtemp(prefix="jtriage-")).absolute()

    def variables(self) -> dict[str, str]:
        if not self.folder:
            return {}
        return {
            "PYTHONPATH": os.pathsep.join(filter(None, (str(_STARTUP), os.environ.get("PYTHONPATH")))),
            "JTRIAGE_CAPTURE": str(self.folder),
            "JTRIAGE_WATCH": str(int(self.watch)),
        }

    def has_snapshots(self) -> bool:
        return bool(self.folder and any(self.folder.glob("*.jsonl")))

    def remove(self) -> None:
        if self.folder:
            import shutil

            with suppress(KeyboardInterrupt):
                shutil.rmtree(self.folder, ignore_errors=True)
