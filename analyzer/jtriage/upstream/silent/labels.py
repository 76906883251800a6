"""Follows the labels of a loss back to the line that made them."""

import ast
from typing import NamedTuple

from jtriage.model.report import SourceLine
from jtriage.upstream.code import Change
from jtriage.upstream.silent.sighting import Sighting, name_of, only

_ARRAYS = ("array", "asarray")
_MOST_HOPS = 6


class Origin(NamedTuple):
    at: SourceLine | None = None
    less_one: Change = ()


def origin_of_labels(seen: Sighting) -> Origin:
    """`made` is the line that made their Var, or the first of a Dataset's `__getitem__`."""
    at = SourceLine(*seen["made"]) if seen["made"] else seen.at
    method = only(each for each in seen.nodes(ast.FunctionDef, at) if each.lineno == at.line)
    if method:
        return _of_item(seen, method, at)
    calls = list(seen.nodes(ast.Call, at))
    found: ast.expr | None
    if seen["made"]:
        found = only(each for each in calls if ast.unparse(each.func) in ("jt.array", "jittor.array"))
    else:
        found = only(each.args[1] for each in calls if len(each.args) > 1 and seen["function"] != "one_hot")
    array = found and _first_array(seen, found, at)
    if not array:
        return Origin(at if seen["made"] else None)
    return Origin(SourceLine(at.file, array.lineno), _less_one(seen, array, at))


def _first_array(seen: Sighting, node: ast.expr, at: SourceLine) -> ast.expr | None:
    """The earliest array that the labels are, or are a part of."""
    first = None
    for _ in range(_MOST_HOPS):
        match node:
            case ast.Call(args=[given, *_]) if name_of(node) in _ARRAYS:
                first, node = node, given
            case ast.Subscript(whole, ast.Slice()):
                node = whole
            case ast.Name() if value := seen.value_of(node, at):
                node = value
            case _:
                break
    return first


def _of_item(seen: Sighting, method: ast.FunctionDef, at: SourceLine) -> Origin:
    returned = only(each for each in ast.walk(method) if isinstance(each, ast.Return))
    match returned:
        case ast.Return(ast.Tuple([_, label])):
            value = (seen.value_of(label, at) if isinstance(label, ast.Name) else None) or label
            return Origin(SourceLine(at.file, value.lineno), _less_one(seen, value, at))
    return Origin(SourceLine(at.file, (returned or method).lineno))


def _less_one(seen: Sighting, node: ast.expr, at: SourceLine) -> Change:
    file = seen.code[at.file]
    if not isinstance(file.parent(node), ast.Assign | ast.Call | ast.Tuple):
        return ()
    is_sum = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)
    return file.wrap(node, "", " - 1") if is_sum else file.follow(node, " - 1")
