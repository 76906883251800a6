"""Writes a file whole or not at all."""

import os
from contextlib import suppress
from pathlib import Path


def replace_file(path: Path, content: bytes, *, mode: int = 0o666) -> None:
    """A reader sees the old content or the new, never a part. Raises OSError, and then leaves no trace."""
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        draft.touch(mode, exist_ok=False)
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
