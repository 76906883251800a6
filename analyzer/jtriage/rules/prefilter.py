"""Finds the plain phrases that a pattern needs, so that most patterns are never compiled or run."""

import re
import warnings
from importlib import import_module
from typing import Any

SHORTEST = 3
# POSIX classes and fuzzy matching: `re` parses these too, but reads them otherwise than `regex`.
_REGEX_ONLY = re.compile(r"\[:\^?[a-z]+:\]|\{[\d<= ]*[eids]")


def required_phrases(pattern: str) -> list[str] | None:
    """Lower-case phrases, one of which is in any text that the pattern matches.

    Empty if there is none to rely on; None if the standard parser cannot read the pattern.
    """
    if _REGEX_ONLY.search(pattern):
        return None
    try:
        with warnings.catch_warnings(action="error"):
            return sorted(set(_of_sequence(import_module("re._parser").parse(pattern))))
    except (re.error, Warning, ImportError, RecursionError, OverflowError):
        return None


def _of_sequence(items: Any) -> list[str]:
    choices: list[list[str]] = []
    phrase = ""
    for opcode, argument in items:
        if opcode.name == "LITERAL" and chr(argument).isprintable():
            phrase += chr(argument).lower()
        else:
            choices += [[phrase], _of_item(opcode.name, argument)]
            phrase = ""
    usable = [choice for choice in [*choices, [phrase]] if selectivity(choice) >= SHORTEST]
    return max(usable, key=selectivity, default=[])


def _of_item(opcode: str, argument: Any) -> list[str]:
    if opcode == "SUBPATTERN":
        return _of_sequence(argument[-1])
    if opcode.endswith("_REPEAT") and argument[0] > 0:
        return _of_sequence(argument[-1])
    if opcode == "BRANCH":
        branches = [_of_sequence(branch) for branch in argument[1]]
        return [phrase for branch in branches for phrase in branch] if all(branches) else []
    return []


def selectivity(phrases: list[str]) -> int:
    """The length in bytes of the shortest phrase, so that one Chinese word counts."""
    return min((len(phrase.encode()) for phrase in phrases), default=0)
