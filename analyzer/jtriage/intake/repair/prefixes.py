"""What mail, CI, MPI and containers put in front of every line."""

import re
from collections import Counter
from itertools import groupby

from jtriage.catalogue import grammar
from jtriage.intake.repair.printers import as_python_prints
from jtriage.intake.repair.rows import Row
from jtriage.model.text import compiled, contains_any

_MOST_LAYERS = 4
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d| [+-]\d{4}| UTC)?"
_TIME = rf"(?:\d{{2,4}}[-/]\d\d(?:[-/]\d{{2,4}})?[T _]|(?:\w{{3}} )?\w{{3}} [ \d]\d )?{_CLOCK}(?: 20\d\d)?"
_KNOWN = "|".join(
    (
        r"(?P<quote> {0,3}(?:>>?(?: |$)|>(?!>)))",
        rf"(?P<time>(?:[^\t]{{1,60}}\t[^\t]{{1,60}}\t)?(?P<bracket>\[)?{_TIME}(?(bracket)\]):?"
        r"(?: std(?:out|err) [FP]| [\w.-]{1,60} [\w.-]{1,40}\[\d++\]:| \|| -(?= ))?(?:[ \t]|$))",
        r"(?P<mpi>(?:\[\d++,\d++\]|\[[\w.-]{1,60}:\d++\])<std(?:out|err)>:)",
        r"(?P<rank>(?:\[(?:rank|default) ?\d++\]:|\[\d{1,4}\](?= )(?!  [ +-]*+\d++ [a-z])"  # not a zsh job
        r"| {0,3}\d{1,4}:(?= |$)) ?)",
        r"(?P<compose>[a-zA-Z][\w.-]{0,60} {1,30}+\|(?: |$))",
        r"(?P<build>#\d++ \d++\.\d++(?: |$))",
        r"(?P<ray>\(\w{1,60} pid=\d++[^)]{0,40}\) )",
    )
)
_LEVELS = ("DEBUG", "INFO", "WARN", "ERROR", "CRITICAL", "FATAL", "SUCCESS")
_LEVEL = rf"(?:{'|'.join(_LEVELS)})(?:ING)?"
_NAME = r"[\w.<>:/-]{1,80}"
_LEVELLED = "(?:{})(?: |$)|{}".format(
    "|".join(
        (
            rf"{_TIME}(?: [+-]\d\d:\d\d)? \| {_LEVEL} *+\|(?: {_NAME} *+[-|])?",  # loguru
            rf"[IWEF]\d{{4,8}} {_CLOCK} ++\d++ {_NAME}\]",  # glog
            rf"\[?{_TIME}\]?(?: -)?(?: {_NAME}(?: -)?)? {_LEVEL}"
            rf"(?::| ++-(?: {_NAME} -(?= ))?| {_NAME}:(?<=[a-z\d]:))?",
            rf"\[?{_TIME}\]?(?: ?\[{_NAME}\])? ?\[{_LEVEL} *+\](?: ?\[{_NAME}\])?(?::| -)?",
            rf"\[{_TIME}(?: {_NAME})? {_LEVEL}(?: {_NAME})?\]:?|\[{_LEVEL}(?: {_TIME})?(?: {_NAME})?\]:?",
        )
    ),
    rf"{_LEVEL}:[\w.]{{1,80}}:",  # logging's default
)
_SURE_START = rf"\[[iwe] \d{{4}} \d\d:|{grammar.TRACEBACK}|  {grammar.FRAME}"
_LONGEST_PREFIX = 100


def strip_prefixes(rows: list[Row]) -> list[Row]:
    """A prefix goes only where it hides log lines, so a script's own timestamps stay."""
    rows = as_python_prints(rows)  # under each layer, before their margins can pass for a prefix
    for _ in range(_MOST_LAYERS):
        if not (_strip_levelled(rows) or _strip_known(rows) or _strip_learned(rows) or _strip_shared(rows)):
            break
        rows = as_python_prints(rows)
    _dedent(rows)
    return rows


def _strip_levelled(rows: list[Row]) -> bool:
    """A logger's prefix changes with the level and the caller."""
    marked = [
        row for row in rows if contains_any(row.text[:_LONGEST_PREFIX], *_LEVELS) or row.text[1:5].isdigit()
    ]
    if not any(
        row.text[:1] in "IWEF" or contains_any(row.text[:_LONGEST_PREFIX], *_LEVELS) for row in marked
    ):
        return False
    carriers = [
        (row, row.text[found.end() :]) for row in marked if (found := compiled(_LEVELLED).match(row.text))
    ]
    if not any(_hides_output(rest, several=len(carriers) > 1) for _, rest in carriers):
        return False
    for row, rest in carriers:
        row.text = rest
    return True


def _strip_known(rows: list[Row]) -> bool:
    known = compiled(_KNOWN)
    by_kind: dict[str | None, list[tuple[Row, str]]] = {}
    for row in rows:
        if found := known.match(row.text):
            by_kind.setdefault(found.lastgroup, []).append((row, row.text[found.end() :]))
    if not by_kind:
        return False
    lines = len({row.number for row in rows if row.text.strip()})
    stripped = False
    for kind, carriers in by_kind.items():
        sure = kind == "mpi" or len(carriers) >= lines
        if sure or any(_hides_output(rest, several=len(carriers) > 1) for _, rest in carriers):
            for row, rest in carriers:
                row.text = rest
            stripped = True
    return stripped


def _hides_output(rest: str, *, several: bool) -> bool:
    for _ in range(_MOST_LAYERS):
        if found := compiled(_KNOWN).match(rest):
            rest = rest[found.end() :]
    return grammar.is_output(rest) if several else bool(compiled(grammar.OUTPUT).match(rest))


def _strip_learned(rows: list[Row]) -> bool:
    """Any other prefix shows itself by standing before several records or frames."""
    sure_start = compiled(_SURE_START)
    seen: Counter[str] = Counter()
    for row in rows:
        found = sure_start.search(row.text, 0, _LONGEST_PREFIX + 700)
        if found and 0 < found.start() <= _LONGEST_PREFIX:
            seen[compiled(r"\d+").sub("0", row.text[: found.start()])] += 1
    for sample, count in seen.most_common(3):
        if count >= 2 and _could_be_prefix(sample):
            prefix = re.compile(_generalise(sample))
            for row in rows:
                if found := prefix.match(row.text):
                    row.text = row.text[found.end() :]
            return True
    return False


def _strip_shared(rows: list[Row]) -> bool:
    """Or by standing before most lines, one of which is output of any kind."""
    filled = [row for row in rows if row.text]
    middle = [row.text[:_LONGEST_PREFIX] for row in filled[len(filled) // 2 - 1 :][:2]]
    if len(middle) < 2 or middle[0][0] != middle[1][0] or grammar.is_output(middle[0]):
        return False
    first, second = (compiled(r"\d+").sub("0", text) for text in middle)
    shared = compiled(r"\S.*?(?:[|>]|\]:?)(?: |$)|\S.*?: ").match(first)
    if not shared or not second.startswith(shared[0].rstrip()) or not _could_be_prefix(shared[0]):
        return False
    prefix = re.compile(_generalise(shared[0]))
    carriers = [(row, row.text[found.end() :]) for row in filled if (found := prefix.match(row.text))]
    if 2 * len(carriers) <= len(filled) or not any(
        _hides_output(rest, several=False) for _, rest in carriers
    ):
        return False
    for row, rest in carriers:
        row.text = rest
    return True


def _could_be_prefix(sample: str) -> bool:
    if not sample.strip() or sample[-1] not in " \t:|>]" or grammar.is_output(sample):
        return False
    return not compiled(r"0%\||\[0:0[<,]|/s\]|\.\.\. $").search(sample)


def _generalise(sample: str) -> str:
    """Any number for each number; on a blank line the spaces at the end may be missing."""
    body = sample.rstrip()
    return re.escape(body).replace("0", r"\d++") + rf"(?:{re.escape(sample[len(body) :])}|\s*+$)"


def _dedent(rows: list[Row]) -> None:
    """A log indented as a whole, as in a Markdown code block or pip's output."""
    start = compiled(rf"[ \t]++(?={grammar.RECORD}|{grammar.TRACEBACK})")
    margin = next((found[0] for row in rows if (found := start.match(row.text))), None)
    if margin is None:
        return

    def fits(row: Row) -> bool:
        return row.text.startswith(margin) or not row.text.strip() or row.overwritten or "\r" in row.shown

    for indented, group in groupby(rows, fits):
        block = list(group)
        if indented and any(start.match(row.text) for row in block):
            for row in block:
                row.text = row.text.removeprefix(margin)
