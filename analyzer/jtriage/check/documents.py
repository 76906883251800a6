"""A file as Python text, and back to the bytes that it was."""

import io
import re
import stat
import tokenize
from pathlib import Path
from typing import NamedTuple

from jtriage.atomic import replace_file
from jtriage.model.errors import InputError
from jtriage.model.language import Text

_CHANGED = Text(
    "It changed while it was being checked, so it was not fixed.", "检查期间文件被改动了，所以没有写入。"
)
_READ_ONLY = Text("It is read-only, so it was not fixed.", "文件是只读的，所以没有写入。")
_ENCODING = Text(
    "Writing it would change its encoding, so it was not changed.", "写回会改变文件的编码，所以没有写入。"
)


class Place(NamedTuple):
    line: int
    #: Counted from 1 over all the cells of a notebook, as ruff counts them.
    cell: int | None = None


def lines_of(text: str) -> list[str]:
    """With their ends. Python, unlike `str.splitlines`, ends no line at a form feed."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


class Document:
    def __init__(self, path: Path) -> None:
        """Raises OSError, or SyntaxError or ValueError for what is not text."""
        self.path = path
        self._content = path.read_bytes()
        try:
            self._encoding = tokenize.detect_encoding(io.BytesIO(self._content).readline)[0]
            self._decoded = self._content.decode(self._encoding)
        except (SyntaxError, UnicodeError, LookupError):
            # What editors on Chinese Windows save.
            self._encoding = "gb18030"
            self._decoded = self._content.decode(self._encoding)
        self.original = self.text = self._code(self._decoded)

    def _code(self, decoded: str) -> str:
        return decoded

    def _whole(self) -> str:
        return self.text

    def place(self, line: int) -> Place:
        return Place(line)

    def parts(self, text: str) -> dict[int | None, str]:
        """The code as its author sees it, by cell."""
        return {None: text}

    def save(self) -> None:
        target = self.path.resolve()
        mode = stat.S_IMODE(target.stat().st_mode)
        if not mode & 0o222:
            raise InputError(_READ_ONLY)
        if target.read_bytes() != self._content:
            raise InputError(_CHANGED)
        if self._decoded.encode(self._encoding, "replace") != self._content:
            raise InputError(_ENCODING)
        replace_file(target, self._whole().encode(self._encoding), mode=mode)
        target.chmod(mode)
