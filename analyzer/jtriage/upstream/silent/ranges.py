"""Indices and labels outside their range, and values that are not finite."""

import ast

from jtriage.model.capture import Capture
from jtriage.model.report import SourceLine
from jtriage.upstream.code import Change
from jtriage.upstream.silent.labels import origin_of_labels
from jtriage.upstream.silent.sighting import Explainers, Sighting, name_of, only

_INDEX, _LABEL, _NAN = "index-out-of-range", "label-out-of-range", "nan-or-inf"
_GUARDS = {
    "log": "guard-log",
    "sqrt": "guard-root",
    "**": "guard-root",
    "pow": "guard-root",
    "/": "guard-division",
    "exp": "guard-exp",
    "softmax": "guard-softmax",
    **dict.fromkeys(("acos", "asin", "arccos", "arcsin"), "guard-arc"),
    **dict.fromkeys(("mean", "std", "cross_entropy_loss", "nll_loss"), "guard-empty"),
}
#: More than any vocabulary has, and than any usual set of classes.
_MOST_ROWS, _MOST_CLASSES = 1 << 18, 1 << 15


def _is_far(high: int, size: int, most: int) -> bool:
    """Such numbers are keys, and no table should be as long."""
    return high > max(10 * size, most)


def _embedding(seen: Sighting) -> Capture:
    summary = [seen.say("embedding-index")]
    if seen["low"] < 0:
        return seen.capture(_INDEX, summary, seen.repair("no-negative-ids"), confidence="certain")
    renumber = seen.repair("renumber-ids", last=seen["size"] - 1)
    if _is_far(seen["high"], seen["size"], _MOST_ROWS):
        return seen.capture(_INDEX, summary, renumber, confidence="certain")
    change: Change = ()
    made = seen.call_of("Embedding", at=seen.built) if seen.built else None
    if made and seen.built and made.args and seen["high"] == seen["size"]:
        file, rows = seen.code[seen.built.file], made.args[0]
        more = str(seen["size"] + 1) if isinstance(rows, ast.Constant) else f"{file.text(rows)} + 1"
        change = () if isinstance(rows, ast.IfExp | ast.BoolOp | ast.Starred) else file.replace(rows, more)
    repairs = [seen.repair("more-rows", change, rows=seen["high"] + 1)]
    if seen["low"] >= 1 and seen["high"] == seen["size"]:
        repairs.append(seen.repair("count-from-zero"))
    elif seen["high"] > seen["size"]:
        repairs.append(renumber)
    return seen.capture(_INDEX, summary, *repairs, edit_at=seen.built, confidence="certain")


def _index(seen: Sighting) -> Capture:
    from_one = seen["low"] >= 1 and seen["high"] == seen["size"]
    repair = seen.repair("count-from-zero" if from_one else "keep-in-axis", last=seen["size"] - 1)
    return seen.capture(_INDEX, [seen.say("index-past-axis")], repair, confidence="certain")


def _label(seen: Sighting) -> Capture:
    effect = "label-dropped" if seen["drops"] else "label-read"
    summary = [seen.say("label-past-classes", last=seen["classes"] - 1), seen.say(effect)]
    repairs = [seen.repair("more-classes", classes=seen["high"] + 1), seen.repair("ignore-label")]
    origin = origin_of_labels(seen)
    edit_at: SourceLine | None = None
    if seen["low"] < 0:
        repairs = repairs[1:]
    elif _is_far(seen["high"], seen["classes"], _MOST_CLASSES):
        repairs, edit_at = [seen.repair("renumber-ids", last=seen["classes"] - 1)], origin.at
    elif seen["low"] >= 1 and seen["high"] == seen["classes"]:
        repairs.insert(0, seen.repair("count-from-zero", origin.less_one if seen["low"] == 1 else ()))
        edit_at = origin.at
    return seen.capture(_LABEL, summary, *repairs, edit_at=edit_at)


def _picture(seen: Sighting) -> Capture:
    repair = seen.repair("threshold-mask")
    return seen.capture(_LABEL, [seen.say(seen.kind)], repair, edit_at=origin_of_labels(seen).at)


def _signed(seen: Sighting) -> Capture:
    return seen.capture(_LABEL, [seen.say("signed-labels")], seen.repair("unsign-labels"))


def _floor_of(seen: Sighting) -> Change:
    """Keeps the operand of a log or a root off zero, where it was not below."""
    call = seen.call_of(seen["function"])
    if not call or seen["function"] not in ("log", "sqrt") or (seen["low"] or 0) < 0:
        return ()
    operand = call.args[0] if call.args else getattr(call.func, "value", None)
    return seen.file.follow(operand, ".maximum(1e-8)") if operand else ()


def _divisor(seen: Sighting) -> Change:
    found = only(each for each in seen.nodes(ast.BinOp, seen.at) if isinstance(each.op, ast.Div))
    is_var = found and name_of(found.right) in ("sum", "norm", "std", "max")
    return seen.file.wrap(found.right, "(", " + 1e-8)") if found and is_var and seen["low"] == 0 else ()


def _not_finite(seen: Sighting) -> Capture:
    origin, function = seen["origin"], seen["function"]
    if origin == "made" and function:
        told = "nan-of-division" if function == "/" else "nan-of-function"
        told = told if seen["low"] is not None else "nan-of-nothing"
        change = _divisor(seen) if function == "/" else _floor_of(seen)
        repairs = [seen.repair(_GUARDS[function], change)] if function in _GUARDS else []
    elif origin == "made":
        told, repairs = "nan-of-layer", []
    else:
        told = f"nan-of-{origin}"
        repairs = [seen.repair("clean-data")] if origin == "data" else []
    summary = [seen.say(told, name=function if function and origin != "made" else seen.name)]
    if origin == "made" and function and seen.layer:
        summary.append(seen.say("inside-layer"))
    if seen["step"]:
        summary.append(seen.say("at-step"))
    return seen.capture(_NAN, summary, *repairs, confidence="certain")


def _steep(seen: Sighting) -> Capture:
    repair = seen.repair(_GUARDS[seen["function"]], _floor_of(seen))
    return seen.capture(_NAN, [seen.say("infinite-slope"), seen.say("at-step")], repair)


def _gradient(seen: Sighting) -> Capture:
    summary = [seen.say("nan-gradient-of-layer" if seen.layer else "nan-gradient")]
    return seen.capture(_NAN, summary, confidence="certain")


def _diverged(seen: Sighting) -> Capture:
    return seen.capture(_NAN, [seen.say("diverged")], seen.repair("lower-rate"), confidence="certain")


EXPLAINERS: Explainers = {
    "embedding-index": _embedding,
    "index": _index,
    "label": _label,
    "signed-labels": _signed,
    "picture-labels": _picture,
    "not-finite": _not_finite,
    "steep": _steep,
    "gradient": _gradient,
    "diverged": _diverged,
}
