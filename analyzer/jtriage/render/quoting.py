"""Keeps text from a log harmless and short wherever it is written."""

import re

from jtriage.catalogue import grammar
from jtriage.model.text import compiled

_CONTROLS = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_RECORD_PREFIX = re.compile(rf"{grammar.RECORD}[^\]]{{0,300}}\] ?")
_FOLDERS = re.compile(
    r"(?:(?<![^\s\"'(=])|(?<=location:))(?:[A-Za-z]:|~)?(?:[\\/][^\s\\/\"']{0,200}){3,40}[\\/]"
)
_LONG_NAME = re.compile(r"(\w{24})\w{20,}(\w{6})")
_MARKDOWN = r"[\\`*_\[\]<>|~#&!$]"
_CODE_SPAN = r"(`[^`\n]+`)"
_LINK_OR_MENTION = r"(?<=@)(?=\w)|(?<=:)(?=//)|(?<=www)(?=\.)"
_WEB_ADDRESS = r"(?a)https?://[\w.:@%/?=&#+~-]+"


def plain(text: str) -> str:
    """One line with no control codes and no reordering marks."""
    return text if text.isprintable() else compiled(_CONTROLS).sub(" ", text)


def gist(line: str, longest: int = 200) -> str:
    """A log line without its time stamps and folders, cut to its first and last words."""
    line = " ".join(plain(line if len(line) < 4000 else f"{line[:3000]} ... {line[-500:]}").split())
    line = next(filter(None, reversed(_RECORD_PREFIX.split(line))), line).strip()
    line = _LONG_NAME.sub(r"\1...\2", _FOLDERS.sub(".../", line))
    if len(line) <= longest:
        return line
    head, tail = line[: longest * 3 // 4], line[-(longest // 4 - 5) :]
    return f"{head.rpartition(' ')[0] or head} ... {tail.partition(' ')[2] or tail}"


def fenced(text: str, language: str = "text") -> str:
    """A Markdown code block that its contents cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{chr(10).join(map(plain, text.split(chr(10))))}\n{fence}"


def escaped(text: str) -> str:
    """Markdown prose that keeps its code spans, and cannot format, link or mention anyone otherwise."""
    parts = compiled(_CODE_SPAN).split(plain(text))
    parts[::2] = [
        compiled(_LINK_OR_MENTION).sub("\u2060", compiled(_MARKDOWN).sub(r"\\\g<0>", part))
        for part in parts[::2]
    ]
    return "".join(parts)


def link(label: str, url: str | None) -> str:
    return f"[{escaped(label)}]({url})" if url and compiled(_WEB_ADDRESS).fullmatch(url) else escaped(label)
