"""A parser for the C integer expressions that reindex takes. Nothing here is ever handed to `eval`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NoReturn

from msgspec import Struct

from jtriage.engine.outcome import UnsupportedError
from jtriage.model.language import Text

MAX_TOKENS = 200
MAX_DEPTH = 32

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_PREFIXES = ("-", "+", "!", "~")
# `--` and `++` are tokens of their own in C, so `i0--1` must not read as a subtraction.
_TOKEN = r"@?\w+|--|\+\+|<<|>>|[<>=!]=|&&|\|\||\S"
_LEAF = r"(i|xshape|yshape|@e)([0-9])|0|[1-9][0-9]{0,18}"


class Expression(Struct, frozen=True):
    #: An operator, "?" or "number"; or "i", "xshape", "yshape" or "@e", numbered by `number`.
    kind: str
    operands: tuple["Expression", ...] = ()
    number: int = 0

    def walk(self) -> Iterator["Expression"]:
        pending = [self]
        while pending:
            node = pending.pop()
            pending.extend(node.operands)
            yield node

    def __str__(self) -> str:
        """The expression in C, rebuilt from the tree alone."""
        if self.kind == "number":
            return str(self.number)
        if self.kind == "@e":
            return f"@e{self.number}({','.join(map(str, self.operands))})"
        parts = [f"({part})" if part.operands and part.kind != "@e" else str(part) for part in self.operands]
        match parts:
            case []:
                return f"{self.kind}{self.number}"
            case [operand]:
                return self.kind + operand
            case [condition, then, otherwise]:
                return f"{condition}?{then}:{otherwise}"
        return self.kind.join(parts)


@lru_cache(maxsize=1024)
def parse(text: str) -> Expression:
    parser = _Parser(text)
    expression = parser.conditional(0)
    parser.expect("")
    return expression


def _give_up() -> NoReturn:
    raise UnsupportedError(
        Text(
            "an index expression uses a part of C that the reference engine cannot read",
            "下标表达式用到了参考引擎不支持的 C 语法",
        )
    )


class _Parser:
    def __init__(self, text: str) -> None:
        if len(text) > 20 * MAX_TOKENS:
            _give_up()
        self._tokens: list[str] = re.findall(_TOKEN, text)[::-1]
        if len(self._tokens) > MAX_TOKENS:
            _give_up()

    def _peek(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _take(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def expect(self, token: str) -> None:
        if self._take() != token:
            _give_up()

    def conditional(self, depth: int) -> Expression:
        condition = self._binary(0, depth)
        if self._peek() != "?":
            return condition
        self._take()
        then = self.conditional(depth + 1)
        self.expect(":")
        return Expression("?", (condition, then, self.conditional(depth + 1)))

    def _binary(self, level: int, depth: int) -> Expression:
        left = self._operand(depth)
        while _PRECEDENCE.get(self._peek(), -1) >= level:
            symbol = self._take()
            left = Expression(symbol, (left, self._binary(_PRECEDENCE[symbol] + 1, depth + 1)))
        return left

    def _operand(self, depth: int) -> Expression:
        if depth > MAX_DEPTH:
            _give_up()
        token = self._take()
        if token in _PREFIXES:
            return Expression(token, (self._operand(depth + 1),))
        if token == "(":
            inner = self.conditional(depth + 1)
            self.expect(")")
            return inner
        leaf = re.fullmatch(_LEAF, token)
        if leaf and leaf[1]:
            return Expression(leaf[1], self._arguments(depth) if leaf[1] == "@e" else (), int(leaf[2]))
        if not leaf or int(token) >= 2**63:
            _give_up()
        return Expression("number", number=int(token))

    def _arguments(self, depth: int) -> tuple[Expression, ...]:
        self.expect("(")
        arguments = [self.conditional(depth + 1)]
        while self._peek() == ",":
            self._take()
            arguments.append(self.conditional(depth + 1))
        self.expect(")")
        return tuple(arguments)
