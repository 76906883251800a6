"""The `{name}` fields and `[? optional ?]` parts of a rule's texts and commands."""

import re
from collections.abc import Mapping

_FIELD = re.compile(r"\{([a-z_][a-z0-9_]*)\}")
_OPTIONAL = re.compile(r"\[\?(.*?)\?\]", re.DOTALL)
_SAFE_IN_COMMAND = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}")
LONGEST_VALUE = 120


def names(template: str) -> set[str]:
    return set(_FIELD.findall(template))


def required_names(template: str) -> set[str]:
    return names(_OPTIONAL.sub("", template))


def _without_unknown_parts(template: str, values: Mapping[str, str]) -> str:
    return _OPTIONAL.sub(lambda part: part[1] if names(part[1]) <= values.keys() else "", template)


def _short(value: str) -> str:
    return value if len(value) <= LONGEST_VALUE else value[: LONGEST_VALUE - 3] + "..."


def fill(template: str, values: Mapping[str, str]) -> str:
    """A required name is unknown only when no match supplied the cause, as in a catalogue."""
    kept = _without_unknown_parts(template, values)
    return _FIELD.sub(lambda field: _short(values.get(field[1], "...")), kept).strip()


def fill_command(template: str, values: Mapping[str, str]) -> str | None:
    """None unless every value is plain enough to be harmless in any shell."""
    safe = {name: value for name, value in values.items() if _SAFE_IN_COMMAND.fullmatch(value)}
    return fill(template, safe) if required_names(template) <= safe.keys() else None
