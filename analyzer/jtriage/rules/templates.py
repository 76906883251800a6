"""The `{name}` fields and `[? optional ?]` parts of a rule's texts and commands."""

import re
from collections.abc import Mapping

from jtriage.model.language import Text

_FIELD = re.compile(r"\{([a-z_][a-z0-9_]*)(:size)?\}")
_OPTIONAL = re.compile(r"\[\?(.*?)\?\]", re.DOTALL)
_SAFE_IN_COMMAND = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}")
_UNITS = ((1024**3, "GiB"), (1024**2, "MiB"), (1024, "KiB"), (1, "B"))
LONGEST_VALUE = 120


def names(template: str) -> set[str]:
    return {name for name, _ in _FIELD.findall(template)}


def required_names(template: str) -> set[str]:
    return names(_OPTIONAL.sub("", template))


def _without_unknown_parts(template: str, values: Mapping[str, str]) -> str:
    return _OPTIONAL.sub(lambda part: part[1] if names(part[1]) <= values.keys() else "", template)


def _short(value: str) -> str:
    return value if len(value) <= LONGEST_VALUE else value[: LONGEST_VALUE - 3] + "..."


def _size(value: str) -> str:
    """A count of bytes in the largest unit that it fills. Any other value has its unit already."""
    if not (value.isdecimal() and len(value) <= 30):
        return value
    size = int(value)
    unit, name = next((each for each in _UNITS if size >= each[0]), _UNITS[-1])
    return f"{size / unit:,.1f}".removesuffix(".0") + f" {name}"


def _contained(value: str, *, in_span: bool) -> str:
    """A value neither ends the code span that it stands in, nor leaves one open."""
    if in_span:
        return " ".join(value.replace("`", "'").splitlines()) or " "
    if "`" in value and "`" in re.sub(r"`[^`\n]+`(?!`)", "", value):
        return value.replace("`", "'")
    return value


def fill(template: str, values: Mapping[str, str]) -> str:
    """A required name is unknown only when no match supplied the cause, as in a catalogue."""
    kept = _without_unknown_parts(template, values)

    def shown(field: re.Match[str]) -> str:
        value = values.get(field[1], "...")
        in_span = kept.count("`", 0, field.start()) % 2 == 1
        return _contained(_short(_size(value) if field[2] else value), in_span=in_span)

    return _FIELD.sub(shown, kept).strip()


def without_log(text: Text) -> Text:
    """Without the parts that only a log can fill in."""
    return Text(*(fill(words, {}) for words in text))


def fill_command(template: str, values: Mapping[str, str]) -> str | None:
    """None unless every value is plain enough to be harmless in any shell."""
    safe = {name: value for name, value in values.items() if _SAFE_IN_COMMAND.fullmatch(value)}
    return fill(template, safe) if required_names(template) <= safe.keys() else None
