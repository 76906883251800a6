"""Bytes in; repaired lines, grouped into process runs, out."""

import re
from pathlib import Path
from typing import BinaryIO

from jtriage.model.errors import InputError
from jtriage.model.paste import Line, Paste


def read(log: str | bytes | Path | BinaryIO) -> Paste:
    """Read a log. A str is the text itself, never a path."""
    try:
        data = log.read_bytes() if isinstance(log, Path) else log if isinstance(log, str | bytes) else log.read()
    except OSError as error:
        raise InputError(error.strerror or str(error)) from error
    text = data if isinstance(data, str) else data.decode(errors="replace")
    text = re.sub(r"(?:\x1b|e(?=\[(?:38;5;\d)?m))\[[0-9;]*[mK]", "", text)
    text = text.translate({0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"'})
    segments: list[list[Line]] = [[]]
    seen_banner = False
    for number, line in enumerate(text.split("\n"), 1):
        if "] Jittor(" in line:
            if seen_banner:
                segments.append([])
            seen_banner = True
        segments[-1].append(Line(number, line.rstrip().rpartition("\r")[2], number))
    return Paste(tuple(map(tuple, segments)))
