"""The block in which `jtriage run --save` writes its capture: JSON, cut into short lines between bars.

It stays readable, so that people see what they post. Whatever Markdown, HTML or a shell would alter is
percent-encoded, since an edit that lost a star or an underscore would be a wrong one.
"""

from collections.abc import Sequence

from jtriage.model.observed import Line
from jtriage.model.text import compiled

_MARK = "jtriage|"
_HEADING = "Captured inside the program. Please post these lines too."
_WIDTH = 66
_CHUNK = r"jtriage\|([^|]*+)\|"
#: Characters outside ASCII stay, but for those that repair reads as typography or as a record's brackets.
_FRAGILE = (
    r"[%|\\`'<>&~$]|(?<! )\*|\*(?! )|_(?=_)|(?<=_)_|\.(?=\.)|-(?=-)| (?= )|\](?=\()|[^ -~\u4e00-\u9fff]"
)


def write_block(json: str) -> str:
    from urllib.parse import quote

    def encoded(text: str) -> str:
        return quote(text, safe="") if not text.isascii() else f"%{ord(text):02X}"

    safe = compiled(_FRAGILE).sub(lambda found: encoded(found[0]), json)
    chunks = compiled(rf".{{1,{_WIDTH}}}$|.{{{_WIDTH // 2},{_WIDTH - 1}}}[, ]|.{{{_WIDTH}}}").findall(safe)
    return "".join(f"{_MARK}{chunk}|\n" for chunk in (_HEADING, *chunks))


def take_blocks(lines: Sequence[Line]) -> tuple[tuple[Line, ...], tuple[str, ...]]:
    """The lines without the blocks, and each block's JSON, which may be cut short."""
    if not any(_MARK in line.text for line in lines):
        return tuple(lines), ()
    from urllib.parse import unquote

    others: list[Line] = []
    marked: list[str] = []
    for line in lines:
        before, mark, rest = line.text.partition(_MARK)
        # A narrow terminal leaves the end of a chunk on a line of its own.
        if marked and not marked[-1].endswith("|") and before.rstrip().endswith("|"):
            marked[-1] += before.rstrip()
        elif before.strip() or not mark:
            others.append(line._replace(text=before))
        if mark:
            marked.append(mark + rest)
    whole = "".join(compiled(_CHUNK).findall("".join(marked)))
    return tuple(others), tuple(unquote(block) for block in whole.split(_HEADING) if block)
