"""Logs that a collector wrote as JSON or logfmt, a record to a line, and output printed as a string."""

from collections.abc import Iterator

from jtriage.model.text import compiled, contains_any

#: In the order in which a formatter would print them.
_MESSAGE_KEYS = ("log", "message", "msg", "event", "text", "textpayload", "line", "body", "@message", "data")
_TRACEBACK_KEYS = (
    *("exc_info", "exc_text", "exception", "exc", "traceback", "stack", "stack_info"),
    *("stack_trace", "stacktrace", "error", "error.stack_trace", "exception.stacktrace"),
)
_KEY = r'"[@\w.]{1,40}": ?'
_CUT_RECORD = r'\{.*?"(?:log|message|msg)": ?"((?:[^"\\]|\\.)*+)'
#: What a quotation, a clock or a launcher puts before a record. Other words are the program's own.
_TAG = r"[> ]++|[\d\[][^ ]*+(?: [\d:.,]++\]?)? ?|\S++ ++\| "
_STRING = r"""(?:"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)')"""
#: A logfmt record, and a line of a subprocess's output that was printed without being decoded.
_QUOTED_LINE = rf"(?:(?:[\w.]++=(?:\"[^\"]*+\"|\S*+) )+?(?:msg|message)=|b){_STRING}(?: [\w.]++=.*)?\r?"
_SIGNS = ('{"', "\\n  File ", ' msg="', ' message="', "\nb'", "#012  File ", "\\n', '  File ")
_LONGEST_PREFIX = 100
_DEEPEST = 3
_STRING_ESCAPES = {"n": "\r", "r": "\r", "t": "\t", '"': '"', "'": "'", "\\": "\\", "/": "/"}


def unquote_strings(text: str) -> str:
    """The lines within a string end in carriage returns, so that they share its number."""
    if not contains_any(text, *_SIGNS):
        return text
    return "\n".join(map(_unquote, text.split("\n")))


def _unquote(line: str) -> str:
    start = line.find('{"', 0, _LONGEST_PREFIX)
    is_record = start == 0 or (
        start > 0 and line.rstrip().endswith("}") and compiled(_TAG).fullmatch(line, 0, start)
    )
    if is_record and compiled(_KEY).match(line, start + 1):
        from msgspec import DecodeError, json

        try:
            said = [text.removesuffix("\n") for text in _said(json.decode(line[start:]), _DEEPEST)]
        except (DecodeError, RecursionError, UnicodeError):
            cut = compiled(_CUT_RECORD).match(line, start)
            said = [_unescaped(cut[1])] if cut else []
        if said:
            return _as_one_line("\n".join(dict.fromkeys(said)).split("\n"))
    if quoted := compiled(_QUOTED_LINE).fullmatch(line):
        string = quoted[1] or quoted[2] or ""
        return _as_one_line(_unescaped(_decoded(string)).rstrip("\r").split("\r"))
    if "#012  File " in line:  # syslog writes a control character in octal
        return _as_one_line(line.replace("#033", "\x1b").replace("#011", "\t").split("#012"))
    if "\\n', '  File " in line:  # the list that `traceback.format_exception` returns
        line = compiled(r"""\\n['"](?:, ['"]|\]$)|^\[['"]""").sub(r"\\n", line)
    return _unescaped(_decoded(line)) if "\\n  File " in line else line


def _as_one_line(parts: list[str]) -> str:
    """A space keeps an empty line, which ends a message."""
    return "\r".join(part or " " for part in parts)


def _said(record: object, depth: int) -> Iterator[str]:
    if isinstance(record, str):
        yield record
    elif isinstance(record, list) and depth:
        yield "\n".join(text.removesuffix("\n") for item in record for text in _said(item, depth - 1))
    elif isinstance(record, dict) and depth:
        values = {key.lower(): value for key, value in record.items()}
        keys = [key for key in _MESSAGE_KEYS if isinstance(values.get(key), str)][:1]
        for key in (*keys, *_TRACEBACK_KEYS, "jsonpayload"):
            yield from _said(values.get(key), depth - 1)


def _decoded(text: str) -> str:
    """The `repr` of bytes spells out each byte of a UTF-8 character."""
    return compiled(r"(?<!\\)(?:\\x[89a-f][0-9a-f]){2,}+").sub(
        lambda found: bytes.fromhex(found[0].replace("\\x", "")).decode(errors="replace"), text
    )


def _unescaped(text: str) -> str:
    return compiled(r"\\(u(?!000a|d[89a-f])[0-9a-f]{4}|.)").sub(
        lambda found: chr(int(found[1][1:], 16)) if found[1][1:] else _STRING_ESCAPES.get(found[1], found[0]),
        text,
    )
