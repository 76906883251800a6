"""A column against a row. Only the source tells a slip from a table of all pairs."""

import ast
import re
from itertools import zip_longest

from jtriage.model.capture import Capture
from jtriage.upstream.silent.sighting import Explainers, Sighting, name_of, only

_OPERATORS = {"-": ast.Sub, "+": ast.Add, "*": ast.Mult, "==": ast.Eq, "!=": ast.NotEq}
_ELEMENTWISE = (
    *("abs", "sqr", "square", "pow", "sqrt", "float", "float32", "int", "int32", "cast", "astype"),
    *("numpy", "data", "detach", "stop_grad"),
)
_LOSS = re.compile(r"loss|criterion|mse|bce", re.IGNORECASE)
_ADDS_AXIS = re.compile(r"(?:unsqueeze\(.*\)|\[.*(?:None|newaxis).*\])(?:\.\w+\(\))*$")
_RESHAPES = re.compile(r"(?:view|reshape)\(.*(?<!-)\b1\b.*\)(?:\.\w+\(\))*$|\.(?:t\(\)|T)$")
_MOST_HOPS = 4


def _operands(node: ast.expr, operator: str) -> tuple[ast.expr, ast.expr] | None:
    match node:
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            is_between_values = not any(isinstance(each, ast.Constant) for each in (left, right))
            return (left, right) if type(op) is _OPERATORS.get(operator) and is_between_values else None
        case ast.Call(ast.Attribute(left, "equal"), [right]) | ast.Call(
            ast.Attribute(_, "equal"), [left, right]
        ):
            return (left, right) if operator == "equal" else None
    return None


def _is_widened(seen: Sighting, operand: ast.expr, other: ast.expr) -> bool:
    """Whether its axis of size 1 was put there to meet the other."""
    text = ast.unparse(operand)
    if _ADDS_AXIS.search(text) or _RESHAPES.search(text):
        return True
    value = seen.value_of(operand, seen.at) if isinstance(operand, ast.Name) else None
    if value is None:
        return False
    shares_source = any(name_of(each) == name_of(other) != "" for each in ast.walk(value))
    text = ast.unparse(value)
    return bool(_ADDS_AXIS.search(text) or (shares_source and _RESHAPES.search(text)))


def _is_summed_up(seen: Sighting, node: ast.AST, hops: int = _MOST_HOPS) -> bool:
    """Whether it goes, value by value, into one number. A table of pairs is used by its rows."""
    for outer in seen.file.ancestors(node):
        match outer:
            case ast.Call(args=args, keywords=keywords) if name_of(outer) in ("mean", "sum"):
                # Outer sums and products are usual, and count only inside a loss.
                is_error = seen["operator"] != "+" and (seen["operator"] != "*" or hops == _MOST_HOPS)
                return is_error and not keywords and len(args) == (node in args)
            case ast.Call() if _LOSS.search(name_of(outer)):
                return True
            case ast.Attribute(attr=name) if name in _ELEMENTWISE or name in ("mean", "sum"):
                pass
            case ast.Call() if name_of(outer) in _ELEMENTWISE:
                pass
            case ast.BinOp() | ast.UnaryOp() if not re.search("@|matmul", ast.unparse(outer)):
                pass
            case ast.Assign(targets=[ast.Name(id=name)]) if hops:
                uses = (each for each in ast.walk(seen.scope(seen.at)) if isinstance(each, ast.Name))
                later = [each for each in uses if each.id == name and each.lineno > outer.lineno]
                reads = [each for each in later if isinstance(each.ctx, ast.Load)]
                return bool(reads) and _is_summed_up(seen, min(reads, key=lambda each: each.lineno), hops - 1)
            case ast.Return():
                return seen["operator"] != "+" and bool(
                    _LOSS.search(getattr(seen.scope(seen.at), "name", ""))
                )
            case _:
                return False
        node = outer
    return False


def _is_running(seen: Sighting, node: ast.expr) -> bool:
    """Before Python 3.11 a frame tells only its line."""
    spans = [each.span for each in seen.snapshot.frames if (each.file, each.line) == seen.at and each.span]
    return not spans or spans[-1][2:] == (node.end_lineno, node.end_col_offset)


def _captured(seen: Sighting, saying: str, operands: tuple[ast.expr, ast.expr] | None) -> Capture:
    left, right = seen["left"], seen["right"]
    result = [max(sizes) for sizes in zip_longest(left[::-1], right[::-1], fillvalue=1)][::-1]
    short, long = sorted((left, right), key=len)
    axis = next((axis for axis in range(len(long)) if long[:axis] + long[axis + 1 :] == short), None)
    repairs = [seen.repair("reshape-either")]
    if axis is not None:
        narrowed = seen.file.follow(operands[long is right], f".squeeze({axis})") if operands else ()
        widened = seen.file.follow(operands[long is left], f".unsqueeze({axis})") if operands else ()
        repairs = [seen.repair("squeeze-column", narrowed, shape=long, axis=axis)]
        # These build a target, which has then to fit predictions whose shape is not known here.
        if seen["operator"] in ("+", "*"):
            repairs = [
                seen.repair("squeeze-target", narrowed, shape=short, axis=axis),
                seen.repair("unsqueeze-target", widened, shape=long, axis=axis),
            ]
    return seen.capture("unintended-broadcast", [seen.say(saying, result=result)], *repairs)


def _in_loss(seen: Sighting) -> Capture:
    calls = [each for each in seen.nodes(ast.Call, seen.at) if len(each.args) > 1 and _is_running(seen, each)]
    call = only(calls) or only(each for each in calls if _LOSS.search(ast.unparse(each.func)))
    return _captured(seen, "loss-broadcast", (call.args[0], call.args[1]) if call else None)


def _in_operator(seen: Sighting) -> Capture | None:
    found = [
        (node, operands)
        for node in seen.nodes(ast.expr, seen.at)
        if (operands := _operands(node, seen["operator"])) and _is_running(seen, node)
    ]
    is_right = len(seen["right"]) > len(seen["left"])
    for node, operands in found:
        if _is_widened(seen, operands[is_right], operands[not is_right]) or not _is_summed_up(seen, node):
            return None
    return _captured(seen, "operator-broadcast", found[0][1] if len(found) == 1 else None) if found else None


EXPLAINERS: Explainers = {"loss-broadcast": _in_loss, "broadcast": _in_operator}
