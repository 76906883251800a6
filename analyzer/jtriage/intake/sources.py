"""Whatever holds a log, as a stream of blocks."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from jtriage.intake import limits
from jtriage.intake.encoding import narrowed
from jtriage.intake.formats import is_gzip, is_picture, refuse_known, require_text
from jtriage.model.errors import InputError, system_reason
from jtriage.model.language import Text

_GZIP_TOO_LARGE = Text(
    "this gzip file unpacks to over {most} MB; unpack it and scan the result",
    "这个 gzip 文件解压后超过 {most} MB；请先解压，再分析解压出的文件",
)
_GZIP_CUT = Text("this gzip file is cut short", "这个 gzip 文件不完整")
_GZIP_BROKEN = Text("this gzip file is broken ({why})", "这个 gzip 文件已损坏（{why}）")


def blocks(log: str | bytes | Path | BinaryIO) -> Iterator[bytes]:
    """The log's bytes, unpacked, and never in UTF-16. Raises InputError."""
    try:
        if isinstance(log, str):
            for start in range(0, len(log), limits.BLOCK_BYTES):
                yield log[start : start + limits.BLOCK_BYTES].encode(errors="replace")
        elif isinstance(log, Path):
            with log.open("rb") as file:
                yield from _file_blocks(file)
        elif isinstance(log, bytes | bytearray | memoryview):
            yield from _file_blocks(io.BytesIO(log))
        elif isinstance(log, io.TextIOBase) or not hasattr(log, "read"):
            raise TypeError(f"a log is text, bytes, a Path or a binary file, not {type(log).__name__}")
        else:
            yield from _file_blocks(log)
    except OSError as error:
        raise InputError(system_reason(error)) from error
    except ValueError as error:  # a closed file, or a NUL in a path
        raise InputError(str(error)) from error


def _file_blocks(file: BinaryIO | io.BufferedIOBase) -> Iterator[bytes]:
    stream = _read_blocks(file)
    first = next(stream, b"")
    if is_gzip(first):
        stream = _unpack(_Resumed(first, stream))
        first = next(stream, b"")
    if not is_picture(first):
        refuse_known(first)
        stream = narrowed(first, stream)
        first = next(stream, b"")
        require_text(first)
    yield first
    yield from stream


def _read_blocks(file: BinaryIO | io.BufferedIOBase) -> Iterator[bytes]:
    """A pipe may give less than was asked for; a terminal must not be read again after its end."""
    parts: list[bytes] = []
    missing = limits.BLOCK_BYTES
    while part := file.read(missing):
        parts.append(part)
        missing -= len(part)
        if missing <= 0:
            yield b"".join(parts)
            parts, missing = [], limits.BLOCK_BYTES
    if parts:
        yield b"".join(parts)


class _Resumed(io.BytesIO):
    """A stream with its first block put back, since a pipe cannot seek."""

    def __init__(self, first: bytes, rest: Iterator[bytes]) -> None:
        super().__init__(first)
        self._rest = rest

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if size and len(data) < size:
            super().__init__(next(self._rest, b""))
            data += super().read(size - len(data))
        return data


def _unpack(packed: _Resumed) -> Iterator[bytes]:
    import gzip
    import zlib

    size = 0
    try:
        for block in _read_blocks(gzip.GzipFile(fileobj=packed, mode="rb")):
            size += len(block)
            if size > limits.UNPACKED_BYTES:
                most = limits.UNPACKED_BYTES // limits.MB
                raise InputError(_GZIP_TOO_LARGE.filled(most=most))
            yield block
    except EOFError as error:
        raise InputError(_GZIP_CUT) from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(_GZIP_BROKEN.filled(why=error)) from error


def expand(paths: Iterable[Path]) -> Iterator[Path]:
    """Each path in the order given, a folder replaced by the files under it, sorted.

    Hidden files and folders are left out unless they are named. A path that cannot be listed is
    passed on as it is, so that reading it reports the cause and the others are still read.
    """
    for path in paths:
        try:
            entries = sorted(path.iterdir())
        except (OSError, ValueError):
            yield path
        else:
            yield from expand(entry for entry in entries if _is_wanted(entry))


def _is_wanted(entry: Path) -> bool:
    if entry.name.startswith(".") or entry.name == "__pycache__":
        return False
    try:
        # A linked folder may lead in a circle, and a pipe or device may never end.
        return entry.is_file() or (entry.is_dir() and not entry.is_symlink())
    except OSError:
        return True
