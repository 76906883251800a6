"""What rich prints: boxed tracebacks, the columns of RichHandler, and text wrapped between words."""

from collections.abc import Iterator, Sequence

from jtriage.catalogue import grammar
from jtriage.intake.repair.printers.frames import frame_row, retold, statement_rows
from jtriage.intake.repair.rows import Row
from jtriage.model.text import columns, compiled, has_chinese

_TOP = r"[╭┌+][─-]++ (?:Traceback[ (a-z)]{0,26}|Sub-exception #\d++) ?[─-]++[╮┐+]"
_BOTTOM = r"[╰└+][─-]{10,}+[╯┘+]?\s*+$"
_SIDES = ("│", "|")
_PLACE = (
    r"(?:(?P<file>\S.*?):(?P<line>\d++) ?in(?: ?(?P<function>[\w<>.]++))?|in ?(?P<cell>\S*?):(?P<at>\d++))$"
)
# A console that cannot show the pointer gets `>` or `?`.
_NUMBERED = r"\s*+(?P<pointer>[❱>?] ++)?(?P<number>\d++)(?: (?P<code>.*)|$)"
_LOGGED = r"(?:\[[^\]]{5,30}\] |[\d:/ -]{5,25} | *+)(?:DEBUG    |INFO     |WARNING  |ERROR    |CRITICAL )"
_ENDS_MESSAGE = rf"\[[iwe] \d{{4}} |```|{grammar.TRACEBACK}|{grammar.CHAINING}|[╭┌+][─-]{{3}}"
#: `print_exception` and `install` draw this wide at most, but wrap the message at the console's width.
_DEFAULT_BOX = 100
#: rich leaves out an exception's module, which is part of a failure's fingerprint.
_MODULES = {
    "UnpicklingError": "_pickle.",
    "PicklingError": "_pickle.",
    "BadZipFile": "zipfile.",
    "BadGzipFile": "gzip.",
    "ReadError": "tarfile.",
    "JSONDecodeError": "json.decoder.",
    "URLError": "urllib.error.",
    "HTTPError": "urllib.error.",
    "CalledProcessError": "subprocess.",
    "UnidentifiedImageError": "PIL.",
}
_WIDEST_CONSOLE = 320
_LONGEST_MESSAGE = 400
#: A full row is this much shorter once Jittor's colour codes are gone, or a home folder is rewritten.
_SLACK = 24


def from_rich(rows: list[Row]) -> list[Row]:
    rows = [piece for row in rows for piece in _unflattened(row)]
    return list(_unboxed(list(_without_columns(rows))))


def _unflattened(row: Row) -> list[Row]:
    """A box whose newlines became spaces. The guides within a row are further apart than two sides."""
    if "╮ │" not in row.text or "❱" not in row.text:
        return [row]
    seam = r" (?=╭─++ Traceback)|(?<=[│╮]) (?=│ )|(?<=│)(?<!│ │) (?=╰)|(?<=╯) (?![ │])"
    return [retold(row, text) for text in compiled(seam).split(row.text)]


def _without_columns(rows: list[Row]) -> Iterator[Row]:
    """RichHandler puts a traceback in the column of its message."""
    at = 0
    while at < len(rows):
        row, stop = rows[at], at + 1
        yield row
        if logged := compiled(_LOGGED).match(row.text):
            margin = " " * logged.end()
            while stop < len(rows) and (rows[stop].text.startswith(margin) or not rows[stop].text.strip()):
                stop += 1
            # The last column names the caller, and is blank under it.
            caller = compiled(r" \S{1,200}:\d++ *+$").search(row.text)
            last = len(caller[0]) if caller else 0
            cell = [
                retold(each, each.text[len(margin) :].removesuffix(" " * last))
                for each in rows[at + 1 : stop]
            ]
            width = columns(row.text) - len(margin) - last
            width = max([width, *(columns(each.text.rstrip()) for each in cell[:1])])
            if any(compiled(_TOP).match(each.text) for each in cell):
                yield from _unboxed(cell, width if last else None)
            elif any(each.text.startswith("Traceback (most") for each in cell):
                widest = max(columns(each.text.rstrip()) for each in cell)
                yield from _unwrapped(cell, width if last else max(width, widest))
            else:
                yield from rows[at + 1 : stop]
        at = stop


def _unboxed(rows: Sequence[Row], console: int | None = None) -> Iterator[Row]:
    at = 0
    while at < len(rows):
        text = rows[at].text.strip()
        top = compiled(_TOP).search(text) if "Traceback" in text or "Sub-exception" in text else None
        if not any(row.text.lstrip().startswith(_SIDES) for row in rows[at + 1 : at + 4] if top):
            top = None  # its rows still have a prefix
        if not (top or _lost_its_top(rows, at)):
            yield rows[at]
            at += 1
            continue
        if top and top.start():
            yield retold(rows[at], text[: top.start()])
        inside, stop = _inside(rows, at + bool(top))
        if top and "Sub-exception" in text:
            yield from _unboxed(inside)
            at = stop
            continue
        yield retold(rows[at], f"{grammar.TRACEBACK_HEADER}:")
        yield from _frames(inside)
        width = console or columns(top[0] if top else rows[stop - 1].text.strip())
        at = _message_end(rows, stop, width)
        if width == _DEFAULT_BOX and not console:
            width = max([width, *(columns(row.text.rstrip()) for row in rows[stop:at])])
        for row in _unwrapped(rows[stop:at], width):
            yield retold(row, _MODULES.get(row.text.partition(":")[0], "") + row.text)


def _lost_its_top(rows: Sequence[Row], at: int) -> bool:
    """The first row of a box whose top was not copied."""
    if not rows[at].text.lstrip().startswith(_SIDES) or (
        at and rows[at - 1].text.lstrip().startswith(_SIDES)
    ):
        return False
    inside, _ = _inside(rows, at)
    return any(
        compiled(r"\s*+❱ ++\d").match(row.text) or compiled(r"\S++\.py:\d++ in ").match(row.text)
        for row in inside
    )


def _inside(rows: Sequence[Row], start: int) -> tuple[list[Row], int]:
    """The rows of a box without its sides, and the index after its bottom."""
    texts: list[tuple[Row, str]] = []
    stop = start
    while stop < len(rows):
        text = rows[stop].text.strip()
        if compiled(_BOTTOM).match(text):
            stop += 1
            while stop < len(rows) and compiled(r"[─-]*+[╯┘+]\s*+$").match(rows[stop].text):
                stop += 1
            break
        was_cut = bool(texts) and not texts[-1][1].endswith(_SIDES) and text.endswith(_SIDES)
        if was_cut and (len(text) == 1 or not text.startswith(_SIDES)):
            texts[-1] = (texts[-1][0], texts[-1][1] + rows[stop].text.rstrip())
        elif text.startswith(_SIDES):
            texts.append((rows[stop], text))
        elif text:
            break
        stop += 1
    return [retold(row, text[2:].removesuffix(text[0]).removesuffix(" ")) for row, text in texts], stop


def _frames(inside: list[Row]) -> Iterator[Row]:
    heading: list[Row] = []
    in_source = False
    for at, row in enumerate(inside):
        text = row.text.rstrip()
        numbered = None if heading else compiled(_NUMBERED).match(text)
        if not text or compiled(r"\s*+(?:[╭┌╰└│|]|\+-|\.\.\. \d++ frames hidden)").match(text):
            heading, in_source = [], False
        elif numbered:
            in_source = True
            if numbered["pointer"]:
                yield from statement_rows(list(_source(inside[at:], numbered.end("number"))))
        elif not text.startswith(" ") and not (in_source and ":" not in text):
            heading.append(row)
            whole = _glued([each.text for each in heading])
            place = compiled(_PLACE).match(whole)
            # The function's name may be on the next row.
            if place and (
                not whole.endswith("in") or not any(r.text.strip() for r in inside[at + 1 : at + 2])
            ):
                function = place["function"] or place["cell"] or "<module>"
                yield frame_row(heading[0], place["file"] or "<cell>", place["line"] or place["at"], function)
                heading = []


def _glued(texts: list[str]) -> str:
    """A path longer than the row is folded; the words after it are wrapped."""
    whole = ""
    for text in texts:
        is_folded = not whole.endswith(" ") and not compiled(r"in(?: |$)").match(text)
        whole = whole + text if is_folded else f"{whole.rstrip()} {text}"
    return whole.strip()


def _source(rows: Sequence[Row], gutter: int) -> Iterator[Row]:
    """The numbered lines that follow, each joined again if it was wrapped."""
    line: Row | None = None
    for row in rows[:_LONGEST_MESSAGE]:
        numbered = compiled(_NUMBERED).match(row.text)
        if numbered and numbered.end("number") <= gutter + 2:
            if line:
                yield line
            line = retold(row, (numbered["code"] or "").lstrip("│| "))
        elif line and row.text.startswith(" " * gutter) and row.text.strip():
            line = retold(line, f"{line.text.rstrip()} {row.text.strip()}", row)
        else:
            break
    if line:
        yield line


def _message_end(rows: Sequence[Row], start: int, box: int) -> int:
    widest = _WIDEST_CONSOLE if box == _DEFAULT_BOX else box + _SLACK
    for at in range(start, min(len(rows), start + _LONGEST_MESSAGE)):
        text = rows[at].text.rstrip()
        if compiled(_ENDS_MESSAGE).match(text) or len(text) > widest or has_chinese(text[:2]):
            return at
    return min(len(rows), start + _LONGEST_MESSAGE)


def _unwrapped(rows: Sequence[Row], width: int) -> Iterator[Row]:
    line: Row | None = None
    for above, row in zip([None, *rows], rows, strict=False):
        glue = _glue(line.text, above.text, row.text, width) if line and above else None
        if line and glue is not None:
            line = retold(line, line.text + glue + row.text.rstrip(), row)
            continue
        if line:
            yield line
        line = retold(row, row.text.rstrip())
    if line:
        yield line


def _glue(line: str, above: str, below: str, width: int) -> str | None:
    """What stood between two rows, or None if the line ended there. `line` ends in the row `above`."""
    text, word = above.rstrip(), below.partition(" ")[0]
    if not text or not word:
        return None
    padding = len(above) - len(text)
    room = width - columns(text)
    if padding > 2:
        room = min(room, padding)
    is_folded = " " not in text.strip() and (room <= 0 or (not padding and "/" in text and room < _SLACK))
    if line.startswith("  File"):
        is_whole = compiled(rf"  {grammar.FRAME}, in \S").match(line)
        return "" if is_folded and (line.count('"') == 1 or is_whole) else None if is_whole else " "
    if line.endswith(grammar.NESTING) and word == "[f":
        return "" if line.endswith("Failed reason:") else " "
    if line.startswith("Traceback (most") and not line.endswith(":"):
        return " "
    if line.endswith(("report this issue?", "during compilation:")) or not text.strip("~^ "):
        return None
    if compiled(rf"{grammar.OUTPUT}|[~^*=]{{3}}|>>> ").match(below):
        return None
    if is_folded and columns(text + word) > width:
        return ""
    if padding in (1, 2):
        room -= _SLACK
    elif "[f " in text:
        room -= len("[38;5;1m") + 1
    return " " if columns(word) + 2 > room else None
