"""The environment while it is being read."""

import re
from typing import Any

from jtriage.model.text import compiled


class Collector:
    """Values by the name of their `Environment` field. The first value noted for a field stays."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.inferred: list[str] = []
        self.facts: dict[str, str | bool] = {}

    def note(self, field: str, value: object, *, inferred: bool = False) -> None:
        if field not in self.values and value not in (None, "", ()):
            self.values[field] = value
            if inferred:
                self.inferred.append(field)

    def lacks(self, field: str) -> bool:
        return field not in self.values

    def look(self, field: str, text: str, needed: str, pattern: str, *, inferred: bool = False) -> None:
        """Notes the first group of `pattern`."""
        if self.lacks(field) and (found := search(text, needed, pattern)):
            self.note(field, found[1], inferred=inferred)


def search(text: str, needed: str, pattern: str) -> re.Match[str] | None:
    """`needed` is a literal in the pattern; testing for it first saves compiling most patterns."""
    return compiled(pattern).search(text) if needed in text else None


def archs_in(text: str) -> tuple[int, ...]:
    """Other numbers get among them, such as the code page that a Windows shell echoes."""
    return tuple(sorted({int(word) for word in compiled(r"\d+").findall(text) if 20 <= int(word) <= 130}))
