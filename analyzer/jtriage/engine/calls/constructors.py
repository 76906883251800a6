"""What the constructors of Jittor's layers store, given their bound arguments.

Each gives what it stores beyond those arguments or in their place, and raises RefusedError where Jittor's
constructor raises.
"""

from collections.abc import Mapping
from typing import Any

from jtriage.engine import attributes
from jtriage.engine.attributes import flag, integer, integers
from jtriage.engine.graph import Shape
from jtriage.engine.meta import require_at_least
from jtriage.engine.operators.recurrent import GATES
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw, Operand

Given = Mapping[str, Any]
Stored = dict[str, Any]

_MAX_LAYERS = 256


def _parameter(*sizes: int, dtype: str = "float32") -> Operand:
    if min(shape := integers(sizes)) < 0:
        raise RefusedError(Flaw.NEGATIVE_SIZE, min(shape))
    return Operand(attributes.dtype(dtype), shape)


def _bias(given: Given, size: int) -> Operand | None:
    return _parameter(size) if flag(given["bias"] or False) else None


def _require(holds: bool, given: Given, name: str) -> None:
    if not holds:
        raise RefusedError(Flaw.ARGUMENT, name=name, value=given[name])


def _positive(given: Given, *names: str) -> None:
    require_at_least(1, **{name: integers(given[name]) for name in names})


def _divides(given: Given, divisor: str, *names: str) -> None:
    _positive(given, divisor)
    for name in names:
        if integer(given[name]) % integer(given[divisor]):
            raise RefusedError(Flaw.INDIVISIBLE, given[name], given[divisor], name=divisor)


def _spread(given: Given, count: int, *names: str) -> dict[str, Shape]:
    """One size for each of `count` axes."""
    spread = {}
    for name in names:
        spread[name] = integers(given[name]) * (count if isinstance(given[name], int) else 1)
        if len(spread[name]) != count:
            raise ValueError("not one for each axis")
    return spread


def linear(given: Given) -> Stored:
    _positive(given, "in_features")
    rows = given["out_features"]
    return {"weight": _parameter(rows, given["in_features"]), "bias": _bias(given, rows)}


def pointwise(given: Given) -> Stored:
    _require(given["kernel_size"] == 1, given, "kernel_size")
    sizes = {"in_features": given["inchannels"], "out_features": given["outchannels"]}
    return sizes | linear({**given, **sizes})


def bilinear(given: Given) -> Stored:
    rows, dtype = given["out_features"], given["dtype"]
    return {
        "weight": _parameter(rows, given["in1_features"], given["in2_features"], dtype=dtype),
        "bias": flag(given["bias"]) and _parameter(rows, dtype=dtype),
    }


def convolution(count: int, given: Given) -> Stored:
    _positive(given, "in_channels", "out_channels", "kernel_size", "stride", "dilation")
    require_at_least(0, padding=integers(given["padding"]))
    _divides(given, "groups", "in_channels", "out_channels")
    window = _spread(given, count, "kernel_size", "stride", "padding", "dilation")
    filters, channels = given["out_channels"], given["in_channels"] // given["groups"]
    weight = _parameter(filters, channels, *window["kernel_size"])
    if count == 1:
        window = {name: (*sizes, int(name != "padding")) for name, sizes in window.items()}
    return window | {"weight": weight, "bias": _bias(given, filters)}


def transposed(count: int, given: Given) -> Stored:
    _positive(given, "stride")
    _require(count == 2 or given["groups"] == 1, given, "groups")
    _divides(given, "groups", "in_channels", "out_channels")
    window = _spread(given, count, "kernel_size", "stride", "padding", "output_padding", "dilation")
    limits = map(max, window["stride"], window["dilation"])
    _require(all(map(int.__lt__, window["output_padding"], limits)), given, "output_padding")
    filters = given["out_channels"]
    weight = _parameter(given["in_channels"], filters // given["groups"], *window["kernel_size"])
    return window | {"weight": weight, "bias": _bias(given, filters)}


def depthwise(given: Given) -> Stored:
    return _spread(given, 2, "stride", "padding", "dilation")


def _affine(affine: object, *sizes: int) -> Stored:
    return (
        dict.fromkeys(("weight", "bias"), _parameter(*sizes))
        if flag(affine or False)
        else {"weight": 1.0, "bias": 0.0}
    )


def instance_norm(given: Given) -> Stored:
    return _affine(given["affine"], given["num_features"])


def batch_norm(given: Given) -> Stored:
    running = dict.fromkeys(("running_mean", "running_var"), _parameter(given["num_features"]))
    return instance_norm(given) | running


def layer_norm(given: Given) -> Stored:
    shape = integers(given["normalized_shape"])
    return {"normalized_shape": shape} | _affine(given["elementwise_affine"], *shape)


def group_norm(given: Given) -> Stored:
    return _affine(given["affine"], given["num_channels"])


def prelu(given: Given) -> Stored:
    return {"weight": _parameter(given["num_parameters"])}


def dropout(given: Given) -> Stored:
    _require(not isinstance(given["p"], int | float) or 0 <= given["p"] <= 1, given, "p")
    return {}


def _window(count: int, given: Given) -> dict[str, Shape]:
    moving = {**given, "stride": given["stride"] or given["kernel_size"]}
    _positive(moving, "kernel_size", "stride")
    return _spread(moving, count, "kernel_size", "stride")


def pool(count: int, given: Given) -> Stored:
    _require(given.get("dilation") is None, given, "dilation")
    _require(given.get("return_indices") is None or given["op"] == "maximum", given, "return_indices")
    require_at_least(0, padding=integers(given["padding"]))
    return {
        **_window(count, given),
        **_spread(given, count, "padding"),
        **{name: given.get(name) for name in ("op", "return_indices", "ceil_mode")},
        "count_include_pad": given.get("count_include_pad", True) and given["padding"] != 0,
    }


def max_pool(count: int, given: Given) -> Stored:
    return {"_layer": pool(count, {**given, "op": "maximum"})}


def avg_pool(count: int, given: Given) -> Stored:
    return {"layer": pool(count, {**given, "op": "mean"})}


def unpool(count: int, given: Given) -> Stored:
    return _window(count, given)


def adaptive_pool3d(given: Given) -> Stored:
    return _spread(given, 3, "output_size")


def padding(given: Given) -> Stored:
    sides = _spread(given, 4, "padding")
    require_at_least(0, **sides)
    return dict(zip(("pl", "pr", "pt", "pb"), sides["padding"], strict=True))


def even_padding(given: Given) -> Stored:
    """These compare `padding` with 0 before they look whether it is a tuple."""
    _require(not isinstance(given["padding"], tuple | list), given, "padding")
    return padding(given)


def upsample(mode: str | None, given: Given) -> Stored:
    scale = given["scale_factor"]
    if isinstance(scale, tuple | list):
        scale = tuple(map(attributes.number, scale))
    elif scale is not None:
        scale = attributes.number(scale) or None
    return {"scale_factor": scale} | ({"mode": mode, "align_corners": False} if mode else {})


def resize(given: Given) -> Stored:
    _positive(given, "size")
    return {}


def pixel_shuffle(given: Given) -> Stored:
    _positive(given, "upscale_factor")
    return {}


def embedding(given: Given) -> Stored:
    return {"weight": _parameter(given["num_embeddings"], given["embedding_dim"], dtype=given["dtype"])}


def _gate_parameters(given: Given, mode: str, inward: int, suffix: str = "") -> Stored:
    _positive(given, "hidden_size")
    hidden, projected = given["hidden_size"], given.get("proj_size")
    rows = GATES[mode] * hidden
    stored = {"weight_ih": _parameter(rows, inward), "weight_hh": _parameter(rows, projected or hidden)}
    if projected:
        stored["weight_hr"] = _parameter(projected, hidden)
    if bias := _bias(given, rows):
        stored |= {"bias_ih": bias, "bias_hh": bias}
    return {name + suffix: parameter for name, parameter in stored.items()}


def cell(mode: str, given: Given) -> Stored:
    return _gate_parameters(given, mode, given["input_size"])


def recurrent(mode: str, given: Given) -> Stored:
    if integer(given["num_layers"]) > _MAX_LAYERS:
        raise ValueError("too many layers")
    stored = {"mode": mode, "proj_size": given.get("proj_size", 0), "nonlinearity": given.get("nonlinearity")}
    directions = ("", "_reverse")[: 1 + flag(given["bidirectional"])]
    between = len(directions) * integer(stored["proj_size"] or given["hidden_size"])
    for layer in range(given["num_layers"]):
        inward = between if layer else given["input_size"]
        for direction in directions:
            stored |= _gate_parameters(given, mode, inward, f"_l{layer}{direction}")
    return stored


def attention(given: Given) -> Stored:
    _positive(given, "embed_dim")
    _divides(given, "num_heads", "embed_dim")
    size = given["embed_dim"]
    kdim, vdim = (size if given[name] is None else given[name] for name in ("kdim", "vdim"))
    packed = kdim == vdim == size
    apart = {"q_proj_weight": size, "k_proj_weight": kdim, "v_proj_weight": vdim}
    out = {"in_features": size, "out_features": size}
    return {
        "kdim": kdim,
        "vdim": vdim,
        "head_dim": size // given["num_heads"],
        **{name: None if packed else _parameter(size, inward) for name, inward in apart.items()},
        "in_proj_weight": _parameter(3 * size, size) if packed else None,
        "in_proj_bias": _bias(given, 3 * size),
        "out_proj": out | linear({**given, **out}),
        **dict.fromkeys(("bias_k", "bias_v"), _parameter(1, 1, size) if flag(given["add_bias_kv"]) else None),
    }
