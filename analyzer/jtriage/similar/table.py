"""A file of JSON records sorted by key, so that reading one record is a binary search and nothing more.

The first line holds a checksum and the length of the records, each of which is a line `key<TAB>record`.
Packed lists follow in Base64, and their records only point to them: long lines would slow the search.
"""

import binascii
import json
import mmap
import struct
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

#: A packed number, as NumPy names it.
NUMBER_TYPE = "<u4"
_CHECKSUM_END = len("00000000 ")
_RECORDS_START = len("00000000 000000000000\n")


def pack(numbers: Sequence[int]) -> bytes:
    """A long list is read far quicker this way than as JSON."""
    return struct.pack(f"<{len(numbers)}I", *numbers)


def unpack(packed: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f"<{len(packed) // 4}I", packed)


def encode(records: Iterable[tuple[str, Any]]) -> bytes:
    """A record is JSON data or packed bytes. Keys must hold no control characters."""
    dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode
    lines, tail = [], bytearray()
    for key, record in sorted(records, key=lambda pair: pair[0]):
        if isinstance(record, bytes):
            start = len(tail)
            tail += binascii.b2a_base64(record)
            record = (start, len(tail))
        lines.append(f"{key}\t{dump(record)}\n".encode(errors="replace"))
    body = b"%012x\n%b%b" % (sum(map(len, lines)), b"".join(lines), bytes(tail))
    return b"%08x %b" % (zlib.crc32(body), body)


class Table:
    """Reading raises ValueError where it meets damage; only `is_intact` looks at the whole file."""

    def __init__(self, data: bytes | mmap.mmap) -> None:
        self._data = data

    def is_intact(self) -> bool:
        with memoryview(self._data) as whole:
            return whole[:_CHECKSUM_END] == b"%08x " % zlib.crc32(whole[_CHECKSUM_END:])

    def get(self, key: str) -> Any:
        """The record, or None."""
        data, wanted = self._data, key.encode(errors="replace") + b"\t"
        low, high = _RECORDS_START, self._tail_start()
        while low < high:
            middle = (low + high) // 2
            start = max(low, data.rfind(b"\n", low, middle) + 1)
            end = data.find(b"\n", middle)
            if end < 0:
                raise ValueError("the records are cut short")
            found = data[start : start + len(wanted)]
            if found == wanted:
                return json.loads(data[start + len(wanted) : end].decode())
            if found < wanted:
                low = end + 1
            else:
                high = start
        return None

    def packed(self, key: str) -> bytes:
        """Empty where there is no such record."""
        start, end = (self._tail_start() + offset for offset in self.get(key) or (0, 0))
        if end > len(self._data):
            raise ValueError("the packed lists are cut short")
        return binascii.a2b_base64(self._data[start:end])

    def _tail_start(self) -> int:
        return _RECORDS_START + int(self._data[_CHECKSUM_END:_RECORDS_START], 16)
