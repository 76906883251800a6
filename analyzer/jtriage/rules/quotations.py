"""Tells source code that holds a message from the output that prints it."""

import re

#: A longer line is a flattened log, which may hold both.
_LONGEST = 300
_QUOTING = (
    r"\bLOG[a-z]{1,5} ?(?:<<|>>) ?\""  # Jittor's C++
    r"|(?:^|: )(?:print|printf|LOG\.[a-z]|(?:logger|logging|warnings)\.[a-z]{1,9})\(f?[\"']"
    r"|^(?:if|elif|assert)\b.{0,200}[\"'] (?:not )?in \w"
    r"|^(?:\$ )?grep .{0,40}[\"']"
)


def quotes_a_message(line: str) -> bool:
    """`raise` is left out: in a traceback that was cut short, it is the best evidence there is."""
    if len(line) > _LONGEST or ('"' not in line and "'" not in line):
        return False
    return re.search(_QUOTING, line) is not None
