"""Whatever holds a log, as a stream of blocks."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Protocol

from jtriage.intake import limits
from jtriage.intake.encoding import encode
from jtriage.intake.formats import is_gzip, is_picture, require_text
from jtriage.model.errors import InputError


class _Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def blocks(log: str | bytes | Path | BinaryIO) -> Iterator[bytes]:
    """The log's bytes, unpacked. Only the last block is short. Raises InputError."""
    try:
        if isinstance(log, str):
            for start in range(0, len(log), limits.BLOCK_BYTES):
                yield encode(log[start : start + limits.BLOCK_BYTES])
        elif isinstance(log, Path):
            with log.open("rb") as file:
                yield from _file_blocks(file)
        else:
            yield from _file_blocks(io.BytesIO(log) if isinstance(log, bytes | bytearray) else log)
    except OSError as error:
        raise InputError(error.strerror or str(error)) from error
    except ValueError as error:  # a closed file, or a NUL in a path
        raise InputError(str(error)) from error


def _file_blocks(file: _Readable) -> Iterator[bytes]:
    stream = _read_blocks(file)
    first = next(stream, b"")
    if is_gzip(first):
        stream = _unpack(_Resumed(first, stream))
        first = next(stream, b"")
    if not is_picture(first):
        require_text(first)
    yield first
    yield from stream


def _read_blocks(file: _Readable) -> Iterator[bytes]:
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
                raise InputError(f"this gzip file unpacks to over {most} MB; unpack it and scan the result")
            yield block
    except EOFError as error:
        raise InputError("this gzip file is cut short") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"this gzip file is broken ({error})") from error
