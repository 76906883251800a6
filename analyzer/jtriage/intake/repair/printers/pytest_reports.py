"""What pytest prints of a failed test, in each of its `--tb` styles."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from jtriage.catalogue import grammar
from jtriage.intake.repair.printers.frames import frame_row, retold, statement_rows
from jtriage.intake.repair.rows import Row
from jtriage.model.text import compiled

_FILE = r"(?P<file>(?:[A-Za-z]:)?[^\s:][^:]{0,600}?\.pyx?|<[^>]{1,80}>):(?P<line>\d{1,9}):"
#: The short style names a frame above its source, and the long style below.
_ABOVE = rf"{_FILE} in(?: (?P<function>[\w<>.]++))?\s*+$"
_BELOW = rf"{_FILE}(?: [A-Za-z_]\w*+)?\s*+$"
_ONE_LINE = rf"{_FILE} (?P<said>(?:{grammar.EXCEPTION}(?::|$)|assert ).*)"
_RULE = r"(?:_ ){5}|_{2,}+ .* _{2,}+\s*+$|={3,}+ .* ={3,}+\s*+$|-{3,}+ Captured "
_RAISED = r"E(?: {3}| *+$)"
_MARKED = r">\s++\S"
_SUMMARY = r"((?:FAILED|ERROR) \S{1,600}?(?:\.py\b|::).{0,600}?) - (\S.*)"
_LONGEST_ENTRY = 2000


def from_pytest(rows: list[Row]) -> list[Row]:
    told: list[Row] = []
    entry: list[Row] = []  # the rows since the last frame or rule
    for row in rows:
        text = row.text
        below = compiled(_BELOW).match(text)
        if below and any(compiled(rf"{_MARKED}|{_RAISED}").match(each.text) for each in entry):
            told += _long_entry(entry, below["file"], below["line"], ruled=_ends_in_rule(told))
            entry = []
        elif compiled(rf"{_RULE}|{grammar.CHAINING}").match(text):
            told += [*_other_entry(entry, ruled=_ends_in_rule(told)), retold(row, text)]
            entry = []
        elif compiled(_ABOVE).match(text):
            told += _other_entry(entry, ruled=False)
            entry = [row]
        else:
            entry.append(row)
    told += _other_entry(entry, ruled=_ends_in_rule(told))
    return _with_summaries([row for row in told if not row.text.startswith("_ _ _ _ _")])


def _ends_in_rule(told: list[Row]) -> bool:
    return bool(told) and compiled(rf"_|{grammar.CHAINING}").match(told[-1].text) is not None


def _long_entry(entry: list[Row], file: str, line: str, *, ruled: bool) -> Iterator[Row]:
    """Arguments, the function down to the marked line, the exception, and locals."""
    raised = next((at for at, row in enumerate(entry) if compiled(_RAISED).match(row.text)), len(entry))
    marks = [at for at in range(raised) if compiled(_MARKED).match(entry[at].text)]
    marked = start = marks[-1] if marks else raised
    while start and marked - start < _LONGEST_ENTRY and (ruled or not entry[start - 1].text[:1].strip()):
        start -= 1
    yield from entry[:start]
    if file:
        yield frame_row(entry[start], file, line, _function(entry[start : marked + 1]))
    if marks:
        yield from statement_rows(
            [retold(entry[marked], entry[marked].text[1:]), *entry[marked + 1 : raised]]
        )
    said = list(takewhile(lambda row: compiled(_RAISED).match(row.text), entry[raised:]))
    yield from _exception(said)
    if not file:
        yield from entry[raised + len(said) :]


def _function(source: Sequence[Row]) -> str:
    """pytest shows a function from its first line, and a module from the top of the file."""
    for row in source:
        if found := compiled(r"[> ]\s{3}(?:async )?def (\w++)|def (\w++)").match(row.text):
            return found[1] or found[2]
        if compiled(r"[> ]\s{3}[^\s@#]").match(row.text):
            break
    return "<module>"


def _other_entry(entry: list[Row], *, ruled: bool) -> Iterator[Row]:
    """A frame in the short style, one whose last line was not copied, or rows that are no frame."""
    raised = next((at for at, row in enumerate(entry) if compiled(_RAISED).match(row.text)), len(entry))
    said = list(takewhile(lambda row: compiled(_RAISED).match(row.text), entry[raised:]))
    rest = entry[raised + len(said) :]
    if entry and (above := compiled(_ABOVE).match(entry[0].text)):
        yield frame_row(entry[0], above["file"], above["line"], above["function"] or "<module>")
        yield from statement_rows(entry[1:raised]) if entry[1:2] and "???" not in entry[1].text else ()
        yield from _exception(said)
        # What stays at the margin is no local.
        yield from (row for row in (rest if said else entry[2:]) if row.text[:1].strip())
    elif said and any(compiled(_MARKED).match(row.text) for row in entry[:raised]):
        yield from _long_entry(entry, "", "", ruled=ruled)
    elif any(row.text.strip("E ") for row in said):
        yield from (*entry[:raised], *_exception(said), *rest)
    else:
        yield from entry


def _exception(said: Sequence[Row]) -> Iterator[Row]:
    """pytest's account of an assertion is not its message."""
    margin = min((len(r.text) - len(r.text[1:].lstrip()) for r in said if r.text[1:].strip()), default=0)
    for at, row in enumerate(said):
        text = row.text[margin:]
        if at == 0 and text.startswith(("assert ", "AssertionError: assert ")):
            yield retold(row, "AssertionError")
            text = text.removeprefix("AssertionError: ")
        elif text.startswith("assert "):
            yield retold(row, "")
        yield Row(row.number, row.last, text, row.shown)


def _with_summaries(rows: list[Row]) -> list[Row]:
    """`--tb=line` and the short summary repeat an exception's first line. Alone, they are all there is."""
    told: list[Row] = []
    raised: int | None = None
    for row in rows:
        if found := compiled(_ONE_LINE).match(row.text):
            said = found["said"].strip()
            said = "AssertionError" if said.removeprefix("AssertionError: ").startswith("assert ") else said
            if raised is None or told[raised].text.strip() != said:
                raised = len(told)
                told.append(retold(row, said))
            told.insert(raised, frame_row(told[raised], found["file"], found["line"], None))
        elif found := compiled(_SUMMARY).match(row.text):
            told += [retold(row, text) for text in found.groups()[: 2 if raised is None else 1]]
        else:
            raised = len(told) if compiled(rf"{grammar.EXCEPTION}(?::|\s*+$)").match(row.text) else raised
            told.append(row)
    return told
