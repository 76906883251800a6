"""The op behind a layer, or behind the function that does the same.

A layer's attributes and a function's arguments mostly bear the names of the op's own inputs and attrs. So a
form only gives what differs, and the operator table picks the rest.
"""

import ast
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import Any

from jtriage.catalogue import api
from jtriage.catalogue.releases import release_of
from jtriage.catalogue.signatures import Signature
from jtriage.engine import attributes
from jtriage.engine.calls.applied import Applied, Source
from jtriage.engine.operators import OPERATORS
from jtriage.engine.operators.operator import Call
from jtriage.engine.outcome import Outcome, UnsupportedError
from jtriage.engine.tracing import checked, trace
from jtriage.model.ops import Op, Operand

Given = Mapping[str, Any]
#: Gives the op's name, and the inputs and attrs that are not simply as given. The first input is `x`.
Form = Callable[[Given], tuple[str, Given]]
#: What a form or a constructor raises on a value that it cannot read.
UNREADABLE = (ValueError, TypeError, LookupError, ArithmeticError, UnsupportedError)

#: Inputs that Jittor takes under another name, and their places in an LSTM's pair.
_ARGUMENTS = {"indices": ("id", None), "h?": ("hx", 0), "c?": ("hx", 1)}
_POOLS = {"maximum": "max", "max": "max", "mean": "avg"}


@cache
def _signature(path: str) -> tuple[Signature, dict[str, object]]:
    (signature,) = api.signatures(path)
    written = {each.name: each.default for each in signature.positional if each.default}
    # The only default that is no literal is a dtype.
    return signature, {
        name: text.removeprefix("jt.") if text.startswith("jt.") else ast.literal_eval(text)
        for name, text in written.items()
    }


def defaults(path: str) -> Given:
    """Every parameter in order, with None for a required one."""
    signature, known = _signature(path)
    return {each.name: known.get(each.name) for each in signature.positional}


def bound(path: str, args: Sequence[object], kwargs: Given) -> dict[str, Any]:
    """Raises TypeError, as the call would."""
    signature, known = _signature(path)
    if signature.mismatch(len(args), list(kwargs)):
        raise TypeError(path)
    names = [each.name for each in signature.positional]
    given = {**known, **kwargs, **dict(zip(names, args, strict=False))}
    return {name: given[name] for name in names}


def apply(
    form: Form, settings: Given, path: str, args: Sequence[object], kwargs: Given, release: str | None
) -> Applied:
    """Call the function or the method at `path`. Raises one of UNREADABLE."""
    arguments = bound(path, args, kwargs)
    places = {name: at if at < len(args) else name for at, name in enumerate(arguments)}
    given = {**settings, **arguments, "x": next(iter(arguments.values()))}
    name, own = form(given)
    given |= own
    # Elsewhere None leaves an attr at its default; Jittor only tests these for truth.
    given |= {each: False for each in ("affine", "elementwise_affine") if given.get(each, True) is None}
    inputs = [given["x"]]
    sources: list[Source | None] = [Source(next(iter(places.values())))]
    for role in OPERATORS[name].inputs.split()[1:]:
        value = given.get(role.rstrip("?"))
        if not role.endswith("?") or (value is not None and value is not False):
            argument, item = _ARGUMENTS.get(role, (role.rstrip("?"), None))
            inputs.append(value)
            paired = item if name.startswith("lstm") else None
            sources.append(Source(places[argument], paired) if argument in places else None)
    if not all(isinstance(each, Operand) and min(each.shape, default=0) >= 0 for each in inputs):
        raise TypeError(name)
    call = checked(Op(name, tuple(inputs), given))
    attrs = {
        attr: list(value) if isinstance(value, tuple) else value
        for attr, value in call.attrs
        if given.get(attr) is not None
    }
    outcome = _outcome(call, release)
    returned = _returned(name, outcome.outputs) if outcome.state == "ran" else None
    return Applied(Op(name, call.inputs, attrs), outcome, returned, tuple(sources))


@lru_cache(maxsize=4096)
def _outcome(call: Call, release: str | None) -> Outcome:
    return trace(call, release_of(release)).outcome()


def _returned(name: str, outputs: tuple[Operand, ...]) -> object:
    if name == "lstm":
        return outputs[0], outputs[1:]
    if name == "multi_head_attention":
        return (*outputs, None)[:2]
    return outputs[0] if len(outputs) == 1 else outputs


def as_op(name: str, **fixed: object) -> Form:
    return lambda _: (name, fixed)


def shape_of(var: object) -> tuple[int, ...]:
    if not isinstance(var, Operand):
        raise TypeError("not a Var")
    return var.shape


def conv1d(given: Given) -> tuple[str, Given]:
    return "conv1d", {name: given[name][0] for name in ("stride", "padding", "dilation")}


def pointwise(given: Given) -> tuple[str, Given]:
    return "conv1d", {"weight": Operand(given["weight"][0], (*shape_of(given["weight"]), 1))}


def depthwise(given: Given) -> tuple[str, Given]:
    return "conv2d", {"groups": shape_of(given["x"])[1]}


def pool(count: int, op: str | None, given: Given) -> tuple[str, Given]:
    if given.get("dilation") is not None:
        raise ValueError("Jittor pools without dilation")
    counted = given.get("count_include_pad", True) or not any(attributes.integers(given["padding"]))
    return f"{_POOLS[op or given['op']]}_pool{count}d", {"count_include_pad": counted}


def adaptive_pool(name: str, given: Given) -> tuple[str, Given]:
    wanted = given["output_size"]
    if isinstance(wanted, tuple | list):
        shape = shape_of(given["x"])
        wanted = [shape[axis] if size is None else size for axis, size in enumerate(wanted, 2)]
        wanted = wanted[: int(name[-2])]
    return name, {"output_size": wanted}


def unpool(count: int, given: Given) -> tuple[str, Given]:
    size = given["output_size"]
    return f"max_unpool{count}d", {"indices": given["id"], "output_size": size[-count:] if size else None}


def padding(name: str, given: Given) -> tuple[str, Given]:
    return name, {"padding": [given[side] for side in ("pl", "pr", "pt", "pb")]}


def upsample(given: Given) -> tuple[str, Given]:
    """Older releases stored no `align_corners`, and took a pair of factors. Later ones fail on a pair."""
    scale = given["scale_factor"]
    if "align_corners" in given or not isinstance(scale, tuple | list):
        return "interpolate", {}
    if scale[0] == scale[1]:
        return "interpolate", {"scale_factor": scale[0]}
    image = shape_of(given["x"])[2:]
    size = [int(image[axis] * attributes.number(scale[axis])) for axis in (0, 1)]
    return "interpolate", {"size": size, "scale_factor": None}


def _interpolate(given: Given) -> tuple[str, Given]:
    size = given["size"]
    return "interpolate", {"size": (size, size) if isinstance(size, int) else size}


def _affine_shape(given: Given, *names: str) -> tuple[int, ...] | None:
    """The one shape of those arguments that are Vars."""
    shapes: set[tuple[int, ...] | None] = set()
    for name in names:
        if isinstance(given[name], Operand):
            shapes.add(given[name].shape)
        else:
            attributes.number(given[name])
    (shape,) = shapes or {None}
    return shape


def _batch_norm(given: Given) -> tuple[str, Given]:
    (features,) = _affine_shape(given, "running_mean", "running_var", "weight", "bias") or ()
    if given["training"]:
        raise ValueError("Jittor's function does not train")
    return "batch_norm", {"num_features": features, "is_train": False}


def _instance_norm(given: Given) -> tuple[str, Given]:
    shape = _affine_shape(given, "weight", "bias")
    (features,) = shape or (1,)
    return "instance_norm", {"num_features": features, "affine": bool(shape)}


def _layer_norm(given: Given) -> tuple[str, Given]:
    """The function uses no more of `normalized_shape` than its length."""
    shape, named = _affine_shape(given, "weight", "bias"), given["normalized_shape"]
    if len(shape or named) != len(named):
        raise ValueError("the weight has another rank")
    return "layer_norm", {"normalized_shape": shape or named, "elementwise_affine": bool(shape)}


def _group_norm(given: Given) -> tuple[str, Given]:
    shape = _affine_shape(given, "weight", "bias")
    (channels,) = shape or shape_of(given["x"])[1:2]
    return "group_norm", {"num_channels": channels, "affine": bool(shape)}


def recurrent(name: str, given: Given) -> tuple[str, Given]:
    state = given["hx"]
    if state is None or not name.startswith("lstm"):
        return name, {"h": state}
    if isinstance(state, Operand):
        raise TypeError("an LSTM's state is a pair")
    h, c = state
    return name, {"h": h, "c": c}


def _is_plain_attention(given: Given) -> bool:
    """Where the class of older releases does what the later one does."""
    options = ("self_attention", "encoder_decoder_attention", "key_padding_mask", "attn_mask")
    query, key, value = (shape_of(given[name]) for name in ("query", "key", "value"))
    batched = len(query) == len(key) == len(value) == 3 and query[1] == key[1] == value[1]
    return batched and not any(given[name] for name in options)


def attention(given: Given) -> tuple[str, Given]:
    if "q_proj" in given and not _is_plain_attention(given):
        raise ValueError("older releases have another class of this name")
    if given["bias_k"] or given["add_zero_attn"]:
        raise ValueError("added keys are not modelled")
    if given["is_causal"] and given["attn_mask"] is None:
        raise ValueError("Jittor wants a mask with is_causal")
    return "multi_head_attention", {"padded": given["key_padding_mask"] is not None}


_SAME_NAME = (
    *("conv3d", "conv_transpose3d", "linear", "bilinear", "embedding", "pad", "unfold", "fold"),
    *("relu", "leaky_relu", "relu6", "elu", "gelu", "silu", "mish", "softplus", "hardtanh", "log_sigmoid"),
    *("dropout", "dropout2d", "grid_sample", "affine_grid"),
)
_POOLING: dict[str, Form] = {
    **dict.fromkeys(("pool", "pool2d"), partial(pool, 2, None)),
    "pool3d": partial(pool, 3, None),
    "max_pool2d": partial(pool, 2, "maximum"),
    "max_pool3d": partial(pool, 3, "maximum"),
    "avg_pool2d": partial(pool, 2, "mean"),
}
_IN_NN: dict[str, Form] = {
    **{name: as_op(name) for name in _SAME_NAME},
    **_POOLING,
    **dict.fromkeys(("conv", "conv2d"), as_op("conv2d")),
    **dict.fromkeys(("conv_transpose", "conv_transpose2d"), as_op("conv_transpose2d")),
    **dict.fromkeys(("resize", "upsample"), as_op("interpolate")),
    "interpolate": _interpolate,
    "droppath": as_op("dropout"),
    "batch_norm": _batch_norm,
    "instance_norm": _instance_norm,
    "layer_norm": _layer_norm,
    "group_norm": _group_norm,
}
_METHODS = {"jittor.Var.log_sigmoid": "jittor.nn.log_sigmoid"}
LAYER_FUNCTIONS: dict[str, Form] = {
    "jittor.Var.log_sigmoid": as_op("log_sigmoid"),
    **{f"jittor.nn.{name}": form for name, form in _IN_NN.items()},
    **{f"jittor.pool.{name}": form for name, form in _POOLING.items()},
    "jittor.attention.scaled_dot_product_attention": as_op("scaled_dot_product_attention"),
}


def call_layer_function(
    name: str, args: Sequence[object], kwargs: Given, release: str | None = None
) -> Applied | None:
    """As `call_function`, for the functional forms of layers."""
    try:
        if api.has(name, release) is False:
            return None
        return apply(LAYER_FUNCTIONS[name], {}, _METHODS.get(name, name), args, kwargs, release)
    except UNREADABLE:
        return None
