"""Bytes to text. charset-normalizer says which encoding they are in."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

_NARROW = ["utf_8", "gb18030"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_SAMPLE_BYTES = 4096
# The most noise that a reading may have. Logs are noisy text, so among narrow encodings any will do. But
# nearly all bytes are valid UTF-16, so that must read well.
_ANY_NOISE, _LITTLE_NOISE = float("inf"), 0.1


def decode(data: bytes) -> str:
    """Of a log, or an excerpt of one, that has been through `narrowed`."""
    return data.decode(_encoding(data, _NARROW, _ANY_NOISE), "replace")


def narrowed(first: bytes, rest: Iterable[bytes]) -> Iterator[bytes]:
    """UTF-16 and UTF-32 as UTF-8, so that the sieve can search the bytes.

    Any other log stays as it is: its first Chinese, in UTF-8 or GBK, may come megabytes later.
    """
    encoding = _encoding(first[:_SAMPLE_BYTES], _NARROW + _WIDE, _LITTLE_NOISE)
    blocks = chain([first], rest)
    return map(str.encode, codecs.iterdecode(blocks, encoding, "replace")) if encoding in _WIDE else blocks


def _encoding(data: bytes, candidates: list[str], noise: float) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=candidates, threshold=noise, preemptive_behaviour=False).best()
    return best.encoding if best else "utf_8"
