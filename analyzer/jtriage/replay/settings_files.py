"""JSON and YAML files as syntax trees, so that a number in one has a place, and can be edited there."""

import ast
import json
import re
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

SUFFIXES = (".json", ".yaml", ".yml")
#: A longer file holds data, and no settings.
_LONGEST = 20_000
_WORDS = {"true": True, "false": False, "null": None}
_ENTRY = re.compile(r"( *)(\w+): *(.*?)\s*(?:(?<=\s)#.*)?")
_BLANK = re.compile(r"\s*(#.*|---\s*)?")
_BARE_TEXT = re.compile(r"(?!(?i:yes|no|on|off|true|false|null)$)(?:[A-Za-z_/]|\.+/)[\w./-]*")
_NUMBER = r"-?(?:0|[1-9]\d*)(?:\.\d+)?"
_LITERAL = re.compile(
    rf"""{_NUMBER}|\[(?:[\[\], ]|{_NUMBER}\b)*\]|'[^'\\]*'|"[^"\\]*"|[Tt]rue|[Ff]alse|null"""
)


class _Line(NamedTuple):
    number: int
    text: str

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip(" "))


class _Words(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.copy_location(ast.Constant(_WORDS[node.id]), node) if node.id in _WORDS else node


def holds_settings(file: str) -> bool:
    return file.endswith(SUFFIXES)


def parse(file: str, text: str) -> ast.Module | None:
    """Its one statement is the file's value. What is not understood is a name, and so is unknown."""
    if len(text) <= _LONGEST:
        with suppress(SyntaxError, ValueError, RecursionError):
            value = _json(text) if file.endswith(".json") else _yaml(text)
            return ast.Module([ast.copy_location(ast.Expr(_Words().visit(value)), value)], [])
    return None


def _json(text: str) -> ast.expr:
    json.loads(text)
    return ast.parse(text.replace("\\/", "//"), mode="eval").body


def _yaml(text: str) -> ast.expr:
    lines = [_Line(*each) for each in enumerate(text.split("\n"), 1) if not _BLANK.fullmatch(each[1])]
    return _mapping(lines) if lines else _placed(ast.Name("?", ast.Load()), 1)


def _mapping(lines: list[_Line]) -> ast.expr:
    keys: list[ast.expr | None] = []
    values, at = [], 0
    while at < len(lines):
        line, entry = lines[at], _ENTRY.fullmatch(lines[at].text)
        if not entry:
            return _placed(ast.Name("?", ast.Load()), line.number)
        below = _below(line, lines[at + 1 :])
        keys.append(_placed(ast.Constant(entry[2]), line.number))
        values.append(_mapping(below) if below and not entry[3] else _scalar(line, entry))
        at += 1 + len(below)
    return _placed(ast.Dict(keys, values), lines[0].number)


def _below(key: _Line, rest: list[_Line]) -> list[_Line]:
    """A list's items may stand as far left as its key."""
    return list(takewhile(lambda line: line.indent > key.indent or line.text[key.indent :][:1] == "-", rest))


def _scalar(line: _Line, entry: re.Match[str]) -> ast.expr:
    text, column = entry[3], entry.start(3)
    if not _LITERAL.fullmatch(text):
        return _placed(
            ast.Constant(text) if _BARE_TEXT.fullmatch(text) else ast.Name("?", ast.Load()), line.number
        )
    # Python's parser counts the columns, in bytes, where the value stands as far in as it does in the file.
    padding = " " * (len(line.text[:column].encode()) - 1)
    return ast.increment_lineno(ast.parse(f"({padding}{text})", mode="eval").body, line.number - 1)


def _placed(node: ast.expr, line: int) -> ast.expr:
    node.lineno = node.end_lineno = line
    node.col_offset = node.end_col_offset = 0
    return node


def key_of(tree: ast.AST, node: ast.AST) -> str | None:
    """The name of the setting that this node is, or is an item of."""
    for mapping in (each for each in ast.walk(tree) if isinstance(each, ast.Dict)):
        for key, value in zip(mapping.keys, mapping.values, strict=True):
            if isinstance(key, ast.Constant) and (value is node or node in getattr(value, "elts", ())):
                return str(key.value)
    return None
