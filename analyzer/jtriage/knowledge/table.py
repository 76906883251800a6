"""A file of JSON records sorted by key, so that reading one record is a binary search and nothing more.

The first line is a checksum of the rest. Each later line is `key<TAB>record`.
"""

import binascii
import json
import mmap
import struct
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

_CHECKSUM_LINE = len("00000000\n")
#: A packed number, as NumPy names it.
NUMBER_TYPE = "<u4"


def pack(numbers: Sequence[int]) -> str:
    """A record for `Table.packed`. A long list is read far quicker this way than as JSON."""
    return binascii.b2a_base64(struct.pack(f"<{len(numbers)}I", *numbers), newline=False).decode()


def unpack(packed: bytes) -> tuple[int, ...]:
    count = len(packed) // 4
    return struct.unpack_from(f"<{count}I", packed)


def encode(records: Iterable[tuple[str, Any]]) -> bytes:
    """Keys must hold no control characters."""
    dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode
    body = b"".join(sorted(f"{key}\t{dump(record)}\n".encode(errors="replace") for key, record in records))
    return b"%08x\n%b" % (zlib.crc32(body), body)


class Table:
    def __init__(self, data: bytes | mmap.mmap) -> None:
        self._data = data

    def is_intact(self) -> bool:
        with memoryview(self._data) as whole:
            return whole[:_CHECKSUM_LINE] == b"%08x\n" % zlib.crc32(whole[_CHECKSUM_LINE:])

    def get(self, key: str) -> Any:
        """The record, or None. Raises ValueError where the file is damaged."""
        record = self._find(key)
        return json.loads(record.decode()) if record else None

    def packed(self, key: str) -> bytes:
        """Empty where there is no such record."""
        return binascii.a2b_base64(self._find(key)[1:-1])

    def _find(self, key: str) -> bytes:
        data, wanted = self._data, key.encode(errors="replace") + b"\t"
        low, high = _CHECKSUM_LINE, len(data)
        while low < high:
            middle = (low + high) // 2
            start = max(low, data.rfind(b"\n", low, middle) + 1)
            end = data.find(b"\n", middle)
            if end < 0:
                raise ValueError("the last record is cut short")
            found = data[start : start + len(wanted)]
            if found == wanted:
                return data[start + len(wanted) : end]
            if found < wanted:
                low = end + 1
            else:
                high = start
        return b""
