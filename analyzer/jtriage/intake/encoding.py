"""Bytes to text. Windows writes UTF-16, and its compiler writes GBK into a log that is UTF-8."""

import codecs
import re

_SAMPLE_BYTES = 4096
# The UTF-32 marks come first: one of them begins with a UTF-16 mark.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CHINESE_BYTES = rb"[\x81-\xfe](?:[\x80-\xfe]|[0-9][\x81-\xfe][0-9])"


class Narrower:
    """Turns a stream of UTF-16 or UTF-32 into UTF-8, and passes any other stream through."""

    def __init__(self) -> None:
        self._sample: bytes | None = b""
        self._decoder: codecs.IncrementalDecoder | None = None

    def feed(self, block: bytes, *, final: bool = False) -> bytes:
        if self._sample is not None:
            block = self._sample = self._sample + block
            if len(block) < _SAMPLE_BYTES and not final:
                return b""
            self._sample = None
            if encoding := _wide_encoding(block[:_SAMPLE_BYTES]):
                self._decoder = codecs.getincrementaldecoder(encoding)("replace")
        return self._decoder.decode(block, final).encode() if self._decoder else block


def _wide_encoding(sample: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if sample.startswith(mark):
            return encoding
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(len(sample) // 10, 4 * min(even, odd), 1):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def encode(text: str) -> bytes:
    """UTF-8, with the bytes that Python smuggles as lone surrogates given back."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def decode(data: bytes) -> str:
    """Each line as UTF-8 if it is that, else as GB18030, or as Windows-1252 where nothing is Chinese."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        pass
    lines = data.split(b"\n")
    foreign = {line for line in lines if not _is_utf8(line)}
    chinese = any(re.search(_CHINESE_BYTES, line) for line in foreign)
    legacy = "gb18030" if chinese else "cp1252"
    return "\n".join(
        _decode_foreign(line, legacy)
        if line in foreign or (chinese and _only_looks_like_utf8(line))
        else line.decode(errors="replace")
        for line in lines
    )


def _is_utf8(line: bytes) -> bool:
    """A character cut short at the end of the line does not count against it."""
    try:
        text, used = codecs.utf_8_decode(line, "strict", False)
    except UnicodeDecodeError:
        return False
    return used == len(line) or not text.isascii()


def _only_looks_like_utf8(line: bytes) -> bool:
    """Some short GBK words, such as 学习, are also UTF-8 for a jumble of Greek and Cyrillic."""
    if line.isascii():
        return False
    return all("\u0180" <= c <= "\u07ff" for c in line.decode(errors="replace") if not c.isascii())


def _decode_foreign(line: bytes, legacy: str) -> str:
    readings = (line.decode(legacy, "replace"), line.decode(errors="replace"))
    return min(readings, key=lambda text: text.count("\ufffd"))
