"""A loss that is given the wrong thing, and a result that is read as PyTorch's would be."""

import ast
from functools import partial

from jtriage.model.capture import Capture
from jtriage.upstream.code import Change
from jtriage.upstream.silent.sighting import Explainers, Sighting, name_of, only

_INPUT, _HABIT = "wrong-loss-input", "pytorch-habit"
_SOFTMAXES = ("softmax", "log_softmax", "Softmax")


def _in_words(cause: str, repair: str, seen: Sighting) -> Capture:
    return seen.capture(cause, [seen.say(seen.kind)], seen.repair(repair))


def _operand(call: ast.Call) -> ast.expr | None:
    """Of `x.f(...)` or `jt.f(x, ...)`."""
    match call:
        case ast.Call(ast.Attribute(owner), [first, *_]) if name_of(owner) in ("jt", "jittor", "nn", "F"):
            return first
        case ast.Call(ast.Attribute(owner)):
            return owner
    return next(iter(call.args), None)


def _squashed(seen: Sighting) -> Capture:
    at = seen.built or seen.at
    file, call = seen.code[at.file], seen.call_of("softmax", "Softmax", "sigmoid", "Sigmoid", at=at)
    change: Change = ()
    if seen["loss"] == "nll_loss":
        if call and name_of(call) == "softmax" and isinstance(call.func, ast.Attribute):
            change = file.replace(call.func, f"{file.text(call.func.value)}.log_softmax")
        return seen.capture(
            _INPUT, [seen.say("softmax-to-nll")], seen.repair("use-log-softmax", change), edit_at=at
        )
    if call and seen.layer and isinstance(call.func, ast.Attribute):
        change = file.replace(call, f"{file.text(call.func.value)}.Identity()")
    elif call and not seen.layer and (operand := _operand(call)):
        change = file.replace(call, file.text(operand))
    return seen.capture(_INPUT, [seen.say("squashed-twice")], seen.repair("give-scores", change), edit_at=at)


def _softmax_axis(seen: Sighting) -> Capture:
    at = seen.built or seen.at
    file, call = seen.code[at.file], seen.call_of(*_SOFTMAXES, at=at)
    change: Change = ()
    if call and seen.kind == "softmax-of-batch":
        given = (*call.args, *(each.value for each in call.keywords))
        zero = only(each for each in given if isinstance(each, ast.Constant) and each.value == 0)
        change = file.replace(zero, "1") if zero else ()
    elif call and len(seen["shape"]) == 2 and not call.keywords:
        change = file.add_argument(call, "dim=1")
    cause = _INPUT if seen.kind == "softmax-of-batch" else _HABIT
    return seen.capture(cause, [seen.say(seen.kind)], seen.repair("name-class-axis", change), edit_at=at)


def _time_first(seen: Sighting) -> Capture:
    if not seen["batch_first"]:
        return seen.capture(_HABIT, [seen.say("time-first-input")], seen.repair("feed-time-first"))
    if seen["how"] == "last":
        taken = (each for each in seen.nodes(ast.Subscript, seen.at) if ":, -1" in ast.unparse(each.slice))
        found = only(each.value for each in taken)
    else:
        call = seen.call_of(seen["how"])
        found = call and _operand(call)
    change = seen.file.follow(found, ".transpose(0, 1)") if found else ()
    return seen.capture(_HABIT, [seen.say("time-first")], seen.repair("batch-to-front", change))


def _values_as_indices(seen: Sighting) -> Capture:
    change: Change = ()
    for node in (*seen.nodes(ast.Assign, seen.at), *seen.nodes(ast.Subscript, seen.at)):
        match node:
            case ast.Assign([ast.Tuple([first, second])], call) if name_of(call) == seen["function"]:
                change = seen.file.swap(first, second)
            case ast.Subscript(call, ast.Constant(1) as place) if name_of(call) == seen["function"]:
                change = seen.file.replace(place, "0")
    return seen.capture(_HABIT, [seen.say("values-as-indices")], seen.repair("take-first", change))


def _cast_first(function: str, dtype: str, seen: Sighting) -> Capture:
    call = seen.call_of(function)
    operand = call and _operand(call)
    change: Change = ()
    if operand:
        is_bracketed = f"({seen.file.text(operand)}).{function}" in seen.file.lines[operand.lineno - 1]
        change = seen.file.follow(operand, f".{dtype}()")
        if is_bracketed and call and isinstance(call.func, ast.Attribute):
            change = seen.file.replace(call.func, f"({seen.file.text(operand)}).{dtype}().{function}")
    return seen.capture(_HABIT, [seen.say(seen.kind)], seen.repair("cast-first", change, dtype=dtype))


EXPLAINERS: Explainers = {
    "squashed": _squashed,
    "softmax-of-batch": _softmax_axis,
    "softmax-of-all": _softmax_axis,
    "softmax-of-one": partial(_in_words, _INPUT, "use-sigmoid"),
    "one-class": partial(_in_words, _INPUT, "two-outputs"),
    "not-probabilities": partial(_in_words, _INPUT, "use-logits-loss"),
    "not-log-probabilities": partial(_in_words, _INPUT, "use-cross-entropy"),
    "target-range": partial(_in_words, _INPUT, "scale-targets"),
    "time-first": _time_first,
    "values-as-indices": _values_as_indices,
    "mean-of-bool": partial(_cast_first, "mean", "float32"),
    "byte-sum": partial(_cast_first, "sum", "int32"),
    "byte-input": partial(_in_words, _HABIT, "scale-pixels"),
}
