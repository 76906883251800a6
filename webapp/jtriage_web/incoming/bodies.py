"""Reads request bodies within a limit, and without using many times their size in memory."""

from collections.abc import Iterator
from io import BytesIO
from typing import IO, Any
from urllib.parse import unquote_to_bytes

from flask import Request
from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.formparser import FormDataParser

LOG_BYTES = 10 * 1024 * 1024
#: Room for a log of LOG_BYTES in Chinese, which JSON's ASCII escapes double.
BODY_BYTES = 25 * 1024 * 1024
URLENCODED = "application/x-www-form-urlencoded"

_MOST_FIELDS = 1000
_PIECE_BYTES = 64 * 1024


class _FormParser(FormDataParser):
    def parse(
        self,
        stream: IO[bytes],
        mimetype: str,
        content_length: int | None,
        options: dict[str, str] | None = None,
    ) -> tuple[IO[bytes], MultiDict[str, str], MultiDict[str, FileStorage]]:
        if mimetype != URLENCODED:
            return super().parse(stream, mimetype, content_length, options)
        fields = [(name, value.decode(errors="replace")) for name, value in urlencoded_fields(stream.read())]
        return stream, self.cls(fields), self.cls()


class BoundedRequest(Request):
    form_data_parser_class = _FormParser

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.max_content_length = self.max_form_memory_size = BODY_BYTES

    def _get_file_stream(self, *_: object, **__: object) -> IO[bytes]:
        """An upload is small enough for memory, so it does not depend on the temporary folder."""
        return BytesIO()


def urlencoded_fields(body: bytes) -> Iterator[tuple[str, bytes]]:
    for field in filter(None, body.split(b"&", _MOST_FIELDS)):
        name, _, value = field.partition(b"=")
        yield _unquoted(name).decode(errors="replace"), _unquoted(value)


def _unquoted(quoted: bytes) -> bytes:
    """Piece by piece. Werkzeug's parser makes an object of every escape: 2 GB for BODY_BYTES of Chinese."""
    pieces, start = [], 0
    while start < len(quoted):
        end = start + _PIECE_BYTES
        if (cut_escape := quoted.rfind(b"%", end - 2, end)) >= 0:
            end = cut_escape
        pieces.append(unquote_to_bytes(quoted[start:end].replace(b"+", b" ")))
        start = end
    return b"".join(pieces)
