"""Confirms a guessed op by the hash in its JIT file's name, which covers the part of the key that was cut."""

_MASK = 2**64 - 1
_MULTIPLIER = 0xC6A4A7935BD1E995
_SEED = 0xC70F6907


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
