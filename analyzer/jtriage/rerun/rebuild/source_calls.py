"""Reads literal arguments from a source line that a traceback quotes. The line is parsed, never run."""

import ast
import re
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from jtriage.model.ops import Operand

_LONGEST_LINE = 400
_MODULES = frozenset({"jt", "jittor", "nn", "F", "ops", "misc", "contrib"})
_CONSTRUCTORS = frozenset({"ones", "zeros", "empty", "rand", "randn", "random"})
#: Backslashes and `1if` make Python's parser print warnings.
_NOISY = r"\\|\d\.?(?:and|else|for|i[fns]|not|or)"

#: None is whatever is not a literal.
Value = int | str | Operand | tuple["Value", ...] | None


class Call(Struct, frozen=True):
    """A call or a subscript. A method's receiver is its first argument."""

    name: str
    args: tuple[Value, ...]
    keywords: Mapping[str, Value]
    #: For `nn.Conv2d(3, 8, 3)(x)`: x.
    applied_to: Value = None

    def argument(self, position: int, name: str, default: Value = None) -> Value:
        return self.args[position] if position < len(self.args) else self.keywords.get(name, default)

    @property
    def operand(self) -> Operand | None:
        first = self.args[0] if self.args else None
        return first if isinstance(first, Operand) else None


def integers(*values: Value) -> tuple[int, ...] | None:
    """The numbers of `f(2, 3)` or `f((2, 3))`; None if any is not a literal."""
    if len(values) == 1 and isinstance(values[0], tuple):
        values = tuple(values[0])
    numbers = tuple(value for value in values if isinstance(value, int))
    return numbers if numbers and len(numbers) == len(values) else None


def read_calls(code: str) -> tuple[Call, ...]:
    if len(code) > _LONGEST_LINE or re.search(_NOISY, code):
        return ()
    code = code.strip()
    try:
        tree = ast.parse(f"{code} pass" if code.endswith(":") else code)
        return tuple(call for node in ast.walk(tree) if (call := _call(node)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ()


def _call(node: ast.AST) -> Call | None:
    match node:
        case ast.Subscript(value=target, slice=index) if _is_plain_index(index):
            parts = index.elts if isinstance(index, ast.Tuple) else [index]
            return Call("getitem", (_value(target), ", ".join(map(ast.unparse, parts))), {})
        case ast.Call(func=ast.Call() as layer, args=[operand]):
            made = _call(layer)
            return replace(made, applied_to=_value(operand)) if made else None
        case ast.Call(func=ast.Attribute(value=owner, attr=name)):
            receiver = () if _is_module(owner) else (_value(owner),)
            return Call(name, (*receiver, *map(_value, node.args)), _keywords(node))
        case ast.Call(func=ast.Name(id=name)):
            return Call(name, tuple(map(_value, node.args)), _keywords(node))
    return None


def _keywords(node: ast.Call) -> dict[str, Value]:
    return {keyword.arg or "**": _value(keyword.value) for keyword in node.keywords}


def _value(node: ast.AST) -> Value:
    match node:
        case ast.Constant(value=int() | str() as constant):
            return constant
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() as number)):
            return -number
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return tuple(map(_value, items))
        case ast.Call(func=ast.Attribute(value=ast.Name(id="jt" | "jittor"), attr=name)):
            return _new_var(node) if name in _CONSTRUCTORS else None
    return None


def _new_var(node: ast.Call) -> Operand | None:
    shape = integers(*map(_value, node.args))
    dtype = _keywords(node).get("dtype", "float32")
    named = isinstance(dtype, str) and re.fullmatch(r"bool|(?:b?float|u?int)\d\d?", dtype)
    return Operand(str(dtype), shape) if shape and named and min(shape) >= 0 else None


def _is_module(node: ast.AST) -> bool:
    while isinstance(node, ast.Attribute) and node.attr in _MODULES:
        node = node.value
    return isinstance(node, ast.Name) and node.id in _MODULES


def _is_plain_index(node: ast.AST) -> bool:
    parts = node.elts if isinstance(node, ast.Tuple) else [node]
    bounds = [
        bound
        for part in parts
        for bound in ((part.lower, part.upper, part.step) if isinstance(part, ast.Slice) else (part,))
    ]
    return bool(bounds) and all(bound is None or type(_value(bound)) is int for bound in bounds)
