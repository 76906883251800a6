"""Writes a file whole or not at all."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def replace_file(path: Path, content: bytes | Iterable[bytes], *, mode: int = 0o666) -> None:
    """A reader sees the old content or the new, never a part. Raises OSError, and then leaves no trace."""
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        draft.touch(mode, exist_ok=False)
        with draft.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
