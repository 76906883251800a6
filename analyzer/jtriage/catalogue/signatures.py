"""A signature of Jittor's, and whether a call fits it."""

import ast
from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple


class Parameter(NamedTuple):
    name: str
    #: As source text; None where an argument is required.
    default: str | None
    #: Known only for C++: Var, int, float, bool, str, tuple, list, list[Var], dict or object.
    type: str | None


class Mismatch(NamedTuple):
    """Why a call does not fit. `ignored` is a keyword that C++ drops without a word."""

    kind: Literal["keyword", "ignored", "duplicate", "missing", "surplus"]
    name: str = ""


class Signature(NamedTuple):
    """As the caller sees it, so a method's receiver is left out."""

    text: str
    positional: tuple[Parameter, ...]
    keyword_only: tuple[Parameter, ...]
    more_positional: bool
    more_keywords: bool
    native: bool

    @property
    def keywords(self) -> list[str]:
        """C++ takes a Var by position only."""
        return [each.name for each in (*self.positional, *self.keyword_only) if each.type != "Var"]

    def mismatch(self, positional: int, keywords: Sequence[str]) -> Mismatch | None:
        """Counts and names are checked, and types are not."""
        known = self.keywords
        filled = [each.name for each in self.positional[:positional]]
        for keyword in keywords:
            if keyword not in known and not self.more_keywords:
                is_dropped = self.native and not known and positional == len(self.positional)
                return Mismatch("ignored" if is_dropped else "keyword", keyword)
            if keyword in filled:
                return Mismatch("duplicate", keyword)
        if positional > len(self.positional) and not self.more_positional:
            return Mismatch("surplus")
        wanted = (*self.positional[positional:], *self.keyword_only)
        missing = [each.name for each in wanted if each.default is None and each.name not in keywords]
        return Mismatch("missing", missing[0]) if missing else None


@cache
def parse(written: str, *, native: bool, bound: bool) -> Signature:
    definition = ast.parse(f"def f{written}: ...").body[0]
    assert isinstance(definition, ast.FunctionDef)
    taken = definition.args
    taken.args = [*taken.posonlyargs, *taken.args][bound:]
    taken.posonlyargs = []
    taken.defaults = taken.defaults[max(0, len(taken.defaults) - len(taken.args)) :]
    defaults = [None] * (len(taken.args) - len(taken.defaults)) + [*taken.defaults]
    return Signature(
        f"({ast.unparse(taken)})",
        tuple(map(_parameter, taken.args, defaults)),
        tuple(map(_parameter, taken.kwonlyargs, taken.kw_defaults)),
        taken.vararg is not None,
        taken.kwarg is not None,
        native,
    )


def _parameter(argument: ast.arg, default: ast.expr | None) -> Parameter:
    kind = ast.unparse(argument.annotation) if argument.annotation else None
    return Parameter(argument.arg, ast.unparse(default) if default else None, kind)
