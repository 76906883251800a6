"""Reads the name of a JIT file: the first 90 bytes of the op's key, and a hash of all of it."""

import re
from typing import NamedTuple

_DTYPE = r"bool|b?float(?:16|32|64)|u?int(?:8|16|32|64)"


class JitName(NamedTuple):
    #: The first ops of the key, each with its part of the name.
    ops: tuple[tuple[str, str], ...]
    hash: int | None

    def dtypes(self, op: str) -> list[str]:
        """The dtypes of the inputs of every op of that name."""
        pattern = rf"(?<![A-Za-z0-9])T[xy][_:]({_DTYPE})(?=_)"
        return [dtype for name, part in self.ops if name == op for dtype in re.findall(pattern, part)]

    def number(self, op: str, field: str) -> int | None:
        """A hex field of the first op of that name, unless the cut may have fallen inside it."""
        part = next((part for name, part in self.ops if name == op), "")
        found = re.search(rf"(?<![A-Za-z0-9]){field}[_=]([0-9a-f]{{1,4}})_", part)
        return int(found[1], 16) if found else None


def read_jit_name(file: str | None) -> JitName:
    key, _, tail = (file or "")[:300].rpartition("hash")
    digits = re.match(r"[_:]([0-9a-f]{1,16})_op", tail)
    # The cut is marked by three dots or underscores, and must not pass for the end of a field.
    parts = re.split(r"opkey\d+[_:]", key.rstrip("_."))
    ops = []
    for part in parts[1:] or parts:
        if name := re.match(r"[a-z][a-z0-9]*(?:_[a-z][a-z0-9]*)*", part):
            ops.append((name[0], part))
    return JitName(tuple(ops), int(digits[1], 16) if digits else None)
