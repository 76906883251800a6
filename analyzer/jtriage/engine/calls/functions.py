"""Calls of Jittor's functions, of a Var's methods and of its operators."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from jtriage.catalogue import api
from jtriage.catalogue.releases import has_change
from jtriage.catalogue.signatures import Signature
from jtriage.engine import infer
from jtriage.engine.calls.applied import Applied, Source
from jtriage.engine.calls.arguments import EXTRA, Argument, UnreadableError, attr, bind, operand
from jtriage.engine.calls.forms import Form, Request
from jtriage.engine.calls.layer_ops import LAYER_FUNCTIONS, call_layer_function
from jtriage.engine.calls.spellings import FORMS, OPERATOR_FORMS
from jtriage.engine.operators import OPERATORS
from jtriage.engine.operators.indexing import DEPENDS_ON_VALUES
from jtriage.engine.outcome import Outcome
from jtriage.model.ops import Op, Operand

_VAR = "jittor.Var"
_MODULES = ("nn", "misc", "contrib", "linalg", "ops", "init", "nn.init")
_OWNERS = ("jittor", _VAR, *(f"jittor.{name}" for name in _MODULES))
#: Other functions than their names suggest.
_NOT_IN_PLACE = ("all_", "any_", "array_")
_ASSIGNING = ("__setitem__", "__imatmul__", "assign", "update")
#: How the ops with several outputs return them.
_NESTING: dict[str, Callable[[tuple[Operand, ...]], object]] = {
    **dict.fromkeys(("argmax", "argmin", "argsort", "sort", "topk", "kthvalue", "split"), tuple),
    **dict.fromkeys(("chunk", "unbind", "meshgrid"), list),
    "item": lambda _: None,
}


class _Function(NamedTuple):
    form: Form
    signatures: tuple[Signature, ...]
    method: bool
    in_place: bool


def call_function(
    name: str, args: Sequence[object], kwargs: Mapping[str, object], release: str | None = None
) -> Applied | None:
    """Run a call such as "jittor.concat", "jittor.Var.view" or "jittor.Var.__add__". A receiver is `args[0]`.

    A dtype is its name, and a NumPy array is a `NumpyArray`. None where that release lacks the name, where
    the arguments do not fit its signature, and where the engine does not know the function or an argument.
    """
    if name in LAYER_FUNCTIONS:
        return call_layer_function(name, args, kwargs, release)
    if name == _VAR and len(args) == 1:
        name = "jittor.array"
    owner, _, last = name.rpartition(".")
    try:
        if owner == _VAR and last in OPERATOR_FORMS:
            count, form = OPERATOR_FORMS[last]
            if len(args) != count or kwargs:
                return None
            request = form([Argument(EXTRA, value, Source(at)) for at, value in enumerate(args)])
            return applied(request, release, in_place=last in _ASSIGNING)
        if function := _function(name, release):
            if (
                "keepdim" in kwargs
                and function.signatures[0].native
                and has_change(release, "keepdim") is False
            ):
                return None
            request = function.form(bind(function.signatures, args, kwargs, method=function.method))
            return applied(request, release, in_place=function.in_place)
    except (UnreadableError, OverflowError):
        pass
    return None


def is_loss(op: Op) -> bool:
    return op.name in OPERATORS and OPERATORS[op.name].loss


@lru_cache(maxsize=1024)
def _function(name: str, release: str | None) -> _Function | None:
    owner, _, last = name.rpartition(".")
    form = FORMS.get(last) or FORMS.get(last.removesuffix("_"))
    if form is None or last in _NOT_IN_PLACE or owner not in _OWNERS:
        return None
    signatures = api.signatures(name, release)
    in_place = last.endswith("_") or last in _ASSIGNING
    return _Function(form, signatures, owner == _VAR, in_place) if signatures else None


def applied(request: Request, release: str | None, *, in_place: bool = False) -> Applied:
    """Raises UnreadableError."""
    inputs = tuple(operand(each.value) for each in request.inputs)
    op = Op(request.op, inputs, {name: attr(value) for name, value in request.attrs.items()})
    outcome = Outcome("unsupported", note=DEPENDS_ON_VALUES) if op.name == "nonzero" else infer(op, release)
    value: object = None
    if outcome.state == "ran":
        value = _NESTING[op.name](outcome.outputs) if op.name in _NESTING else outcome.outputs[0]
    elif outcome.state == "unsupported" and op.name == "setitem":
        value = inputs[0]
    return Applied(op, outcome, value, tuple(each.source for each in request.inputs), in_place)
