"""`Check failed: condition  text`, and the comparing form `Check failed a(3) == b(5) text`."""

from jtriage.model.events import Check
from jtriage.model.text import compiled

CHECK = "Check failed"

# The plea is often cut short, so everything after its first words is optional.
_PLEA = r"Something wrong ?(?:\.{1,3}|…)?(?: ?Could(?: you please report this issue\?|[a-z ]{0,30}$))?"
_OPERATORS = tuple("=<>&|+-*/%?:,^")


def find_check(message: str, lines: tuple[int, int], file: str | None) -> Check | None:
    _, found, rest = message.partition(CHECK)
    if not found:
        return None
    first, _, more = rest.removeprefix(":").lstrip().partition("\n")
    condition = _condition(first)
    beside = compiled(_PLEA).sub("", first[len(condition) :]).strip()
    # The text says more than the condition, wherever it stands.
    line = lines[0] if beside or not more else min(lines[0] + 1, lines[1])
    text = f"{beside}\n{more}".strip()
    return Check(lines=lines, line=line, condition=condition, message=text, file=file)


def _condition(text: str) -> str:
    """The leading C++ expression. Two spaces end it, but a forum folds those into one."""
    words = text.partition("  ")[0].split(" ")
    depth = 0
    for count, word in enumerate(words, 1):
        depth += word.count("(") - word.count(")")
        following = words[count] if count < len(words) else ""
        if depth <= 0 and not word.endswith(_OPERATORS) and not following.startswith((*_OPERATORS, "!=")):
            return " ".join(words[:count])
    return " ".join(words)
