"""Tell from a file's first bytes that it is not a log, and say what to do instead."""

import re

from jtriage.model.errors import InputError
from jtriage.model.language import Text

_SAMPLE_BYTES = 64 * 1024
_PICTURES = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff")
_OTHER_PICTURES = (b"GIF87a", b"GIF89a", b"II*\0", b"MM\0*")
_OTHER_PICTURE_BRANDS = (b"ftypheic", b"ftypheix", b"ftypmif1", b"ftypavif")
_BITMAP = re.compile(rb"(?s)BM.{12}[\x0c(48@l|]\0{3}")  # by the size of its header
_ARCHIVES = (b"PK\x03\x04", b"PK\x05\x06", b"Rar!\x1a", b"7z\xbc\xaf", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_BINARIES = (b"\x7fELF", b"%PDF-", b"\x93NUMPY", b"SQLite format 3\0", b"\xd0\xcf\x11\xe0")
_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
# Terminals use the bell, backspace, white space and escape. A crash can leave NULs in a log.
_NEVER_IN_TEXT = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
_OTHER_PICTURE = Text(
    "only PNG, JPEG and WebP pictures are read; convert it, or copy the log as text",
    "只能识别 PNG、JPEG 和 WebP 图片；请转换格式，或者复制日志的文字",
)
_ARCHIVE = Text(
    "this is an archive or an Office document; take the log out of it first",
    "这是压缩包或 Office 文档；请先把里面的日志取出来",
)
_WEB_PAGE = Text(
    "this is an HTML page, not a log; open it in a browser and copy the log as text",
    "这是 HTML 网页，不是日志；请用浏览器打开，再复制其中日志的文字",
)
_RICH_TEXT = Text(
    "this is an RTF document, not a log; save it as plain text first",
    "这是 RTF 文档，不是日志；请先另存为纯文本",
)
_BINARY = Text("this is a binary file, not a log", "这是二进制文件，不是日志")


def is_gzip(start: bytes) -> bool:
    return start.startswith(b"\x1f\x8b")


def is_picture(start: bytes) -> bool:
    return start.startswith(_PICTURES) or (start.startswith(b"RIFF") and start[8:12] == b"WEBP")


def refuse_known(start: bytes) -> None:
    """Raise InputError if `start` is the signature of a format that holds no log."""
    if start.startswith(_OTHER_PICTURES) or start[4:12] in _OTHER_PICTURE_BRANDS or _BITMAP.match(start):
        raise InputError(_OTHER_PICTURE)
    if _is_archive(start):
        raise InputError(_ARCHIVE)
    if start.startswith(_BINARIES + _PICKLES):
        raise InputError(_BINARY)


def require_text(start: bytes) -> None:
    """Raise InputError unless `start`, which is not in UTF-16, begins a text file."""
    sample = start[:_SAMPLE_BYTES]
    opening = sample[:200].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if opening.startswith(b"{\\rtf"):
        raise InputError(_RICH_TEXT)
    if opening.startswith((b"<!doctype html", b"<html")) or (
        opening.startswith(b"<?xml") and b"html" in opening
    ):
        raise InputError(_WEB_PAGE)
    filled = sample.replace(b"\0", b"")
    mostly_empty = len(filled) < len(sample) / 2 and not re.search(rb"[ -~]{16}", filled)
    # Random bytes have 9% of these.
    controls = len(filled) - len(filled.translate(None, _NEVER_IN_TEXT))
    if mostly_empty or controls > max(2, len(filled) * 0.03):
        raise InputError(_BINARY)


def _is_archive(start: bytes) -> bool:
    is_tar = start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]
    is_bzip2 = start.startswith(b"BZh") and start[4:10] == b"1AY&SY"
    return start.startswith(_ARCHIVES) or is_tar or is_bzip2
