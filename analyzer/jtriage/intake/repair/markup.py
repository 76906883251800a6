"""What HTML, Markdown and PowerShell put round a log."""

import re
from collections import Counter

from jtriage.intake.repair.rows import Row
from jtriage.model.text import compiled

_ENTITY = r"&(?:amp;){0,3}(lt|gt|amp|quot|apos|nbsp|hellip|[lr][sd]quo|#\d{2,6}|#[xX][0-9a-fA-F]{2,5});"
_TAG = r"<(/?)(pre|code|p|details|summary|blockquote)(?: (?:class|lang|dir)=\"[^\"\n]{0,80}\")?>"
_FENCE = r"^ {0,3}(?:`{3,}+(?:[\w+-]{0,20}\s*+$)?|~~~[a-z]{0,20}$|\[/?code\]$)|(?<!`)`{3,}+\s*+$"
_BOLD = r"(?<![^\s:])\*\*(?=[^\s*])((?:[^*]|\*(?!\*)){1,2000}+)(?<![\s(,])\*\*(?![\w*])"
_BOLD_DUNDER = r"\*\*(init|main|call|iter|next|getitem|setitem|enter|exit|getattr|del)\*\*"
#: A backslash at the end of a line is a hard break.
_ESCAPED = r"\\(?:([][\\*~`_#>+.<|!()-])|(?=\r?\n))"
_DEEPEST_INDENT = 40

_POWERSHELL_POSITION = r"At (?:line|.{1,260}):\d++ char:\d|所在位置 .{1,260}字符: ?\d"
_POWERSHELL_COMMAND = r"[\w.-]{1,60} : "
_POWERSHELL_BLANK = "System.Management.Automation.RemoteException"
_LONGEST_DRESSING = 12


def strip_html(text: str) -> str:
    if "</" in text:
        text = _strip_tags(text)
    if "<br" in text:
        text = compiled(r"<br ?/?>").sub("\r", text)
    if "&" in text and ";" in text:
        text = compiled(_ENTITY).sub(_entity, text)
    return text


def _strip_tags(text: str) -> str:
    """An error message may quote a tag. Markup begins a line or a block, or closes what markup opened."""
    opened: Counter[str] = Counter()
    markup_end = 0

    def strip(tag: re.Match[str]) -> str:
        nonlocal markup_end
        closes, name, start = bool(tag[1]), tag[2], tag.start()
        before = text[max(markup_end, start - _DEEPEST_INDENT) : start].rstrip(" \t>")
        leads = before.endswith(("\n", "\r")) or not before
        if closes:
            belongs = opened[name] or text.startswith("</code></pre>", start)
        else:
            belongs = name in ("pre", "details") or opened["p"] or opened["summary"]
        if not (leads or belongs):
            return tag[0]
        opened[name] = max(opened[name] + (-1 if closes else 1), 0)
        markup_end = tag.end()
        return ""

    return compiled(_TAG).sub(strip, text)


def _entity(found: re.Match[str]) -> str:
    from html import unescape

    return unescape(f"&{found[1]};").replace("\n", "\r")


def unescape_markdown(text: str) -> str:
    """Discourse's editor puts a backslash before brackets, stars and backslashes outside a code block."""
    if "\\" not in text:
        return text
    parts = compiled(r"(?m)^( {0,3}```.*)$").split(text)
    parts[::4] = map(_unescape, parts[::4])
    return "".join(parts)


def _unescape(text: str) -> str:
    """Only where brackets and backslashes stand escaped as a rule: `D:\\[data]` is a path."""
    escaped = len(compiled(r"\\[][*~`]").findall(text))
    if escaped:
        is_escaped = escaped > 2 * len(compiled(r"(?<![\\\x1b])[][]").findall(text))
    else:
        # A repr doubles its backslashes too, but a frame's path is no repr.
        is_escaped = ":\\\\" in text and not compiled(r"\\").search(text.replace("\\\\", ""))
        is_escaped = is_escaped and "[" not in text and bool(compiled(r"""(?<!['\w])\w:\\\\""").search(text))
    return compiled(_ESCAPED).sub(lambda found: found[1] or "", text) if is_escaped else text


def strip_markdown(rows: list[Row]) -> None:
    """Fences, bold, and backticks round whole lines. Quotation marks go with the other prefixes."""
    in_code = False
    for row in rows:
        text = row.text
        if "```" in text or text.startswith(("~~~", "[code]", "[/code]")):
            text = compiled(_FENCE).sub("", text)
        if "**" in text:
            text = compiled(_BOLD).sub(r"\1", compiled(_BOLD_DUNDER).sub(r"__\1__", text))
        if "`" in text:
            text, in_code = _strip_backticks(text.rstrip(), in_code)
        if ".cache\\jittor" in text:
            # Markdown reads the `\.` of `Name\.cache` as an escaped dot.
            text = compiled(r"(?<=\w)(?=\.cache\\jittor)").sub(r"\\", text)
        row.text = text


def _strip_backticks(text: str, in_code: bool) -> tuple[str, bool]:
    """Jittor and the linker print backticks too, but never first on a line."""
    unpaired = text.count("`") % 2 == 1
    if in_code and unpaired and text.endswith("`"):
        return text[:-1], False
    if text.startswith("`") and unpaired and not compiled(r"`[^`\s]++'").match(text):
        return text[1:], True
    if text.startswith("`") and text.endswith("`") and text.count("`") == 2:
        return text[1:-1], False
    return text, in_code


def strip_powershell(rows: list[Row]) -> None:
    """PowerShell dresses standard error up as an error of its own: a name before it, and lines under it."""
    for index, row in enumerate(rows):
        if row.text.strip() == _POWERSHELL_BLANK:
            row.text = ""
        elif "FullyQualifiedErrorId" in row.text and "NativeCommandError" in row.text:
            _undress_record(rows[max(0, index - 2 * _LONGEST_DRESSING) : index + 1])


def _undress_record(rows: list[Row]) -> None:
    starts = [index for index, row in enumerate(rows) if compiled(_POWERSHELL_POSITION).match(row.text)]
    if not starts or len(rows) - starts[-1] > _LONGEST_DRESSING:
        return
    for row in rows[starts[-1] :]:
        row.text = row.shown = ""
    for row in reversed(rows[: starts[-1]]):
        if command := compiled(_POWERSHELL_COMMAND).match(row.text):
            row.text = row.text[command.end() :]
            return
