"""Reads the name of a JIT file: the first 90 bytes of the op's key, and a hash that can confirm the rest."""

import re

from msgspec import Struct

_DTYPE = r"bool|b?float(?:16|32|64)|u?int(?:8|16|32|64)"
_MASK = 2**64 - 1
_MULTIPLIER = 0xC6A4A7935BD1E995
_SEED = 0xC70F6907


class JitName(Struct, frozen=True):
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


def key_hash(key: str) -> int:
    """libstdc++'s `std::hash` of a string (MurmurHash64A). MSVC and libc++ hash differently."""
    data = key.encode()
    state = _SEED ^ (len(data) * _MULTIPLIER & _MASK)
    whole = len(data) - len(data) % 8
    for start in range(0, whole, 8):
        block = int.from_bytes(data[start : start + 8], "little") * _MULTIPLIER & _MASK
        state = (state ^ ((block ^ block >> 47) * _MULTIPLIER & _MASK)) * _MULTIPLIER & _MASK
    if whole < len(data):
        state = (state ^ int.from_bytes(data[whole:], "little")) * _MULTIPLIER & _MASK
    state = (state ^ state >> 47) * _MULTIPLIER & _MASK
    return state ^ state >> 47


def conv2d_key(dtype: str, stride: int, padding: int, dilation: int) -> str:
    """The key of `nn.conv2d` as fused on the CPU from 1.3.4.8, when no tuner has changed it."""
    rows, columns = (f"i{axis}*{stride}-{padding}+i{axis + 2}*{dilation}" for axis in (3, 4))
    dtypes = f"«Tx:{dtype}«Ty:{dtype}«Tz:{dtype}"
    return (
        f"«opkey0:broadcast_to«Tx:{dtype}«DIM=7«BCAST=19"
        f"«opkey1:reindex«Tx:{dtype}«XDIM=4«YDIM=7«OVERFLOW:itof(0x0)"
        f"«INDEX0:i0«INDEX1:i2«INDEX2:{rows}«INDEX3:{columns}«OSIZE=0«ESIZE=0"
        f"«opkey2:binary{dtypes}«OP:multiply«opkey3:reduce{dtypes}«OP:add«DIM=7«REDUCE=64"
        "«JIT:1«JIT_cpu:1«graph:040000,062010,010020,000021,020030,«var_info::041704171724«index_t:int32"
    )
