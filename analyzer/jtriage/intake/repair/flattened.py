"""Split a line that holds several: a log whose newlines became spaces, or a progress bar and what follows."""

from collections.abc import Iterator
from itertools import pairwise

from jtriage.catalogue import grammar
from jtriage.model.text import compiled

# No program prints these in the middle of a line.
_SURE = (
    rf"\S(?:(?<!\d\]) |\s\s++)(?:{grammar.FRAME}|{grammar.BLOCK_LABEL}|{grammar.CHAINING}"
    rf"|\[[iwe] \d{{4}} \d\d:|Segfault, exit|Get signal \d\d?, exit|Max absolute difference: )"
)
_HINT = (
    r' (?:File "|\[[A-Ziwe][ a-zA-Z]|The |Types |Failed r|Execute f|Compile |Async |During |Segfault'
    r"|Get signal|Max abs)"
)
_FILE = r"(?:[A-Za-z]:[\\/][^:\"]{1,400}?|[^\s\"]{1,600}?)"
_STARTS = "|".join(
    (
        grammar.OUTPUT,
        rf"{grammar.EXCEPTION}(?=\s\s| \[[iwef] | Traceback| During| The above| [=-]{{10}}| ?$| \"\"\")",
        rf"{_FILE}\.\w{{1,4}}(?:{grammar.DIAGNOSIS}"
        r"|:\d++: \w{1,40}Warning: |: In (?:member )?function)",
        r"/[^\s\"]{1,600}?(?::\d++:\d++: |\(\d++\): |: version `|: symbol lookup)",
        r"(?:self|args?\d?|kwargs|[a-z])(?:\t| {2,6})= |(?:self|args|kwargs) = [\w({]",
        r"[=*-]{10}|=== display|>>> |[~^]{2,}+(?!\S)|\^(?=  | [A-Z])|\"\"\"(?!\S)",
        r"(?<=  )\d++ \| |(?<=     )\| |argument types are|Exception ignored in",
        r"Max (?:absolute|relative) diff|(?:[xy]|ACTUAL|DESIRED): array\(|x and y nan",
        r"\[(?:New |Thread |Current thread|Inferior )|Undefined command: |Killed(?: ?$| \[| Trace)",
        r"Download(?:ing http| File failed)|jt\.Var\(|Process finished with|GPU memory is overflow",
        r"(?:total_cpu_ram|hold_vars|cpu&gpu): "
        r"|name: \w++ is_|free: cpu|swap: total|Error (?:message|String):",
        r"(?:fatal|WARNING|which): |[WEN]: [A-Z][a-z]|Train Epoch|step \d++,? loss"
        r"|Jit compiler error|\[[\w.-]{1,60}:\d++\] \S",
        r"#\d++  ?\w++ \(|warning: File |Using host libthread|\?\? \?\?:0|python-BaseException",
        r"(?<=\)  )(?:VarHolder|void|inline|vector)|(?:Assertion|Memory|NotImplemented)Error(?= )",
    )
)
_ENDS = "|".join(
    (
        rf'{grammar.TRACEBACK}:?|{grammar.FRAME}(?:, in(?: (?!File ")[\w<>.]++)?)?',
        r"(?:inputs|declarations) are:|report this issue\?|(?:exception occurred|following exception):",
        r"during compilation:|flush log\.\.\.|(?:Segfault|signal \d\d?), exit|quick exit|\(core dumped\)",
        r"compilation terminated\.|CUDA enabled\.|for compiling\.|distribution disabled\.",
        r"Found cuda archs: \[[\d,]*+\]|Load (?:cc_path: \S*(?:g\+\+|clang|\.exe)|nvcc_path: (?:/\S++)?)",
        r"cuda key:\S++|cuda_driver_version: \[[\d, ]++\]|\d\) at /\S++|cache_path: \S*[\\/]default",
        r"tests? in [\d.]++s|params, \d++ failed|(?:Assertion|Memory|NotImplemented)Error",
        r"(?<![=*-])[=*-]{10,}+|(?<= )[~^]{2,}+|eta: ++[\d.]++s|\?B/s\]|'std::\w++'",
    )
)
_BARE_RECORD = rf"{grammar.RECORD}[^\]]*+\]$"
_HEADS_A_LIST = r"\.py:\d++: \w++: |^\s*+(?:In file included|argument types|\[Async Backtrace\]: --)"
_PYTHON_STATEMENT = ("raise", "except", "class", "import")
_LEADS_IN = ("from", "at", "of", "in", "by", "Peek", "occurred:", "Signal:", "|", "[bt]")

_BAR = (
    r"\d(?:it|B)/s\]|\?(?:it|B)/s\]|s/it\]|(?:it/s|s/it), [^\]]{1,200}+\]"
    r"|used: ++[\d.]++s eta: ++[\d.]++s++"
)
_NUMBERS = str.maketrans("", "", "0123456789. ")


def looks_flattened(text: str) -> bool:
    if text.count(": error") > 1 and len(compiled(r"\d\)?: error").findall(text)) > 1:
        return True
    return bool(compiled(_HINT).search(text) and compiled(_SURE).search(text))


def split_flattened(text: str) -> list[str]:
    ends = {found.end() for found in compiled(rf"(?:{_ENDS})(?= |$)").finditer(text)}
    starts = {found.end() for found in compiled(rf" (?=\S)(?={_STARTS})").finditer(text)}
    cuts = [0]
    for cut in sorted(starts | ends):
        if cut in ends or _can_start_line(text, cuts[-1], cut):
            cuts.append(cut)
    if len(cuts) == 1:
        return [text]
    return [line for piece in _pieces(text, cuts) for line in _split_echo(piece)]


def _pieces(text: str, cuts: list[int]) -> Iterator[str]:
    """One space stands for the newline. More are indentation, or the blank lines before a mark."""
    spaces = 0
    for start, end in pairwise([*cuts, len(text)]):
        raw = text[start:end]
        spaces += len(raw) - len(raw.lstrip())
        if piece := raw.strip():
            yield piece if grammar.is_output(piece) or piece[0] in "=*->" else " " * (spaces - 1) + piece
            spaces = len(raw) - len(raw.rstrip())


def _split_echo(piece: str) -> list[str]:
    """Compilers and warnings print the source, indented, under their message."""
    if grammar.is_diagnostic(piece) or compiled(_HEADS_A_LIST).search(piece):
        return compiled(r"(?<=\S)(?<!note:) (?=  ++\S|\d++ \| )").split(piece)
    return [piece]


def _can_start_line(text: str, line_start: int, cut: int) -> bool:
    """A mark may also be quoted by the line that it stands in."""
    before = text[max(line_start, cut - 200) : cut].rstrip()
    following = text[cut : cut + 40]
    if following.startswith(("[i ", "[w ", "[e ", 'File "')):
        return True
    if following.startswith("Traceback"):
        # IPython puts the exception's name first, and no colon last.
        return following.startswith("Traceback (most recent call last):")
    if text[cut - 2] == "]" and compiled(_BARE_RECORD).search(before):
        return compiled(r"Execute fused operator\S++ failed\.|===|\*\*\*").match(following) is not None
    if following.startswith("[f "):
        return not before.endswith(grammar.NESTING)
    if compiled(grammar.BLOCK_LABEL).match(following):
        return True
    last_word = before.rpartition(" ")[2]
    if last_word in _PYTHON_STATEMENT or last_word in _LEADS_IN:
        return last_word == "|" and following[0] not in "~^|"
    if text[cut - 2 : cut] == "  " and not before.endswith("what():"):
        return True
    if following.startswith("/") and before.endswith(":"):
        return compiled(r"[\d')]:$|function:$").search(before) is not None
    in_path = compiled(r"^[A-Za-z]:[\\/][^:]*+$").search(before)
    return not (in_path or before.endswith((*grammar.NESTING, "failed:", "error:")))


def split_glued(text: str) -> list[str]:
    """A progress bar or unittest's dots leave the line open, and the next output lands on it."""
    cuts = [0]
    for found in compiled(rf"{grammar.RECORD}|{grammar.TRACEBACK}:|Caught segfault at").finditer(text, 1):
        before = text[max(cuts[-1], found.start() - 200) : found.start()].rstrip()
        is_nested = found[0].startswith("[f") and not compiled(r"^[.EFs]++$|/s\]$|s/it\]$|\ds$").search(
            before
        )
        if before and not is_nested and not before.endswith(grammar.NESTING[:2]):
            cuts.append(found.start())
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]


def split_after_bar(text: str) -> list[str]:
    """The bar, and whatever was printed after it on the same line."""
    if "/s" not in text and "s/it" not in text and "eta:" not in text:
        return [text]
    ends = [found.end() for found in compiled(_BAR).finditer(text)]
    if not ends or (compiled(grammar.OUTPUT).match(text) and not text.startswith("Compiling")):
        return [text]
    bar, rest = text[: ends[-1]], text[ends[-1] :].strip()
    return [bar, rest] if len(rest) > 3 else [text]


def is_redrawn(text: str, following: str) -> bool:
    """Whether `text`, which a carriage return followed, was only an earlier state of a bar."""
    if not text.strip() or (text.lstrip().startswith("Compiling ") and "eta:" in text):
        return True
    is_counter = text.translate(_NUMBERS) == following.translate(_NUMBERS)
    return bool(is_counter or compiled(grammar.PROGRESS).search(text)) and not grammar.is_output(text)
