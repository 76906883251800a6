"""What happens to a log on its way to a forum, for `jtriage eval --damage`."""

import html
import re
from collections.abc import Callable, Mapping

Damage = Callable[[str], str | bytes]


def _line_by_line(change: Callable[[str], str]) -> Damage:
    """As copied from a terminal, which shows no colour codes."""
    return lambda log: "\n".join(map(change, re.sub(r"\x1b\[[\d;]*[mK]", "", log).split("\n")))


def _rendered_as_markdown(line: str) -> str:
    for pattern, rendered in (
        (r"^\s+|<module>|\\(?=\.)", ""),
        (r"\b__([a-z]+)__\b", r"\1"),
        (r"'([^']*)'", r"‘\1’"),
        (r'"([^"]*)"', r"“\1”"),
        (r"\.\.\.", "…"),
    ):
        line = re.sub(pattern, rendered, line)
    return line


DAMAGE: Mapping[str, Damage] = {
    "crlf": lambda log: log.replace("\n", "\r\n"),
    "utf-16": lambda log: log.encode("utf-16"),
    "gbk": lambda log: f"下面是报错信息，应该怎么改？\n{log}".encode("gb18030"),
    "escape-lost": lambda log: log.replace("\x1b", "e"),
    "forum-cooked": _line_by_line(_rendered_as_markdown),
    "editor-escaped": _line_by_line(lambda line: re.sub(r"([][\\*~`])", r"\\\1", line)),
    "mail-quoted": _line_by_line(lambda line: f"> {html.escape(line, quote=False)}"),
    "timestamped": _line_by_line("2025-06-30T21:04:57.7654321Z {}".format),
    "mpi-tagged": _line_by_line("[1,3]<stderr>:{}".format),
    "wrapped": _line_by_line(lambda line: re.sub(r"(.{120})(?=.)", "\\1\n", line)),
    "flattened": lambda log: str(_line_by_line(str)(log)).replace("\n", " "),
}
