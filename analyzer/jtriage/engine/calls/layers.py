"""Jittor's layers: what each stores, which op a call of it is, and which setting an input is at odds with.

A `type` is a class's name or its dotted path, under any alias. In attrs a parameter is an `Operand`, a list
may stand for a tuple, and a layer that another one wraps, as MaxPool2d wraps a Pool, is a mapping of its own.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from jtriage.catalogue import api
from jtriage.engine.calls import constructors as stores
from jtriage.engine.calls import layer_ops as forms
from jtriage.engine.calls.applied import Applied
from jtriage.engine.calls.arguments import is_sequence
from jtriage.engine.calls.functions import call_function
from jtriage.engine.calls.layer_ops import UNREADABLE, Form, Given, as_op, bound, shape_of
from jtriage.engine.calls.losses import LOSSES, call_loss
from jtriage.engine.operators.recurrent import GATES
from jtriage.engine.outcome import Refusal, RefusedError
from jtriage.model.ops import Operand


class Misfit(NamedTuple):
    """A constructor's argument that one of the op's inputs is at odds with."""

    argument: str
    value: int | tuple[int, ...]
    #: The value that suits the input.
    fitting: int | tuple[int, ...]
    #: Where they met: a position in `Applied.op.inputs`, and an axis of that input.
    input: int
    axis: int


class _Kind(NamedTuple):
    #: Or the name of the function that the layer hands its inputs and settings to.
    form: Form | str
    store: Callable[[Given], Given] = lambda _: {}
    #: For each argument that an input must match: that input's position, and the axis.
    meets: Mapping[str, tuple[int, int]] = {}
    #: Arguments that the constructor does not keep under their own names; `*` for all.
    drops: str = ""


_CHANNELS = {"in_channels": (0, 1)}
_FEATURES = {"num_features": (0, 1)}
_STEPS = {"input_size": (0, -1), "hidden_size": (1, -1)}
_HOMES = {"MultiheadAttention": "jittor.attention", "CTCLoss": "jittor"}
#: Classes that `jt.make_module` made. Each bears its function's name, and stores `args` and `kw`.
_MADE = {
    "relu": "Relu",
    "leaky_relu": "Leaky_relu",
    "relu6": "ReLU6",
    "gelu": "GELU",
    "silu": "SiLU",
    "softmax": "Softmax",
}


def _by_rank(count: int) -> dict[str, _Kind]:
    suffix = "3d" if count == 3 else ""
    pool = partial(forms.pool, count, None)
    sized = stores.adaptive_pool3d if count == 3 else _Kind._field_defaults["store"]
    return {
        f"ConvTranspose{suffix}": _Kind(
            as_op(f"conv_transpose{count}d"),
            partial(stores.transposed, count),
            _CHANNELS,
            "groups" if count == 3 else "",
        ),
        f"Pool{suffix}": _Kind(pool, partial(stores.pool, count), drops="*"),
        f"MaxPool{count}d": _Kind(pool, partial(stores.max_pool, count), drops="*"),
        f"AvgPool{count}d": _Kind(pool, partial(stores.avg_pool, count), drops="*"),
        f"MaxUnpool{count}d": _Kind(partial(forms.unpool, count), partial(stores.unpool, count)),
        f"AdaptiveAvgPool{count}d": _Kind(partial(forms.adaptive_pool, f"adaptive_avg_pool{count}d"), sized),
        f"AdaptiveMaxPool{count}d": _Kind(partial(forms.adaptive_pool, f"adaptive_max_pool{count}d"), sized),
    }


def _by_gates(mode: str) -> dict[str, _Kind]:
    name = mode.lower()
    return {
        mode: _Kind(partial(forms.recurrent, name), partial(stores.recurrent, mode), _STEPS),
        f"{mode}Cell": _Kind(
            partial(forms.recurrent, f"{name}_cell"), partial(stores.cell, mode), _STEPS, "input_size"
        ),
    }


_KINDS: dict[str, _Kind] = {
    "Linear": _Kind(as_op("linear"), stores.linear, {"in_features": (0, -1)}),
    "Bilinear": _Kind(
        as_op("bilinear"), stores.bilinear, {"in1_features": (0, 1), "in2_features": (1, 1)}, "*"
    ),
    "Embedding": _Kind(as_op("embedding"), stores.embedding, drops="dtype"),
    "Conv1d": _Kind(forms.conv1d, partial(stores.convolution, 1), _CHANNELS),
    "Conv1d_sp": _Kind(forms.pointwise, stores.pointwise, {"inchannels": (0, 1)}, "*"),
    "Conv": _Kind(as_op("conv2d", module=True), partial(stores.convolution, 2), _CHANNELS),
    "Conv3d": _Kind(as_op("conv3d"), partial(stores.convolution, 3), _CHANNELS),
    "DepthwiseConv": _Kind(forms.depthwise, stores.depthwise),
    **_by_rank(2),
    **_by_rank(3),
    "BatchNorm": _Kind(as_op("batch_norm"), stores.batch_norm, _FEATURES),
    "InstanceNorm": _Kind(as_op("instance_norm"), stores.instance_norm, _FEATURES),
    "LayerNorm": _Kind(as_op("layer_norm"), stores.layer_norm, {"normalized_shape": (0, -1)}),
    "GroupNorm": _Kind(
        as_op("group_norm", module=True), stores.group_norm, {"num_channels": (0, 1)}, "is_train"
    ),
    "ZeroPad2d": _Kind(partial(forms.padding, "zero_pad2d"), stores.padding),
    "ConstantPad2d": _Kind(partial(forms.padding, "constant_pad2d"), stores.padding),
    "ReflectionPad2d": _Kind(partial(forms.padding, "reflection_pad2d"), stores.even_padding),
    "ReplicationPad2d": _Kind(partial(forms.padding, "replication_pad2d"), stores.even_padding),
    "Upsample": _Kind(forms.upsample, partial(stores.upsample, None)),
    "UpsamplingBilinear2d": _Kind(forms.upsample, partial(stores.upsample, "bilinear")),
    "UpsamplingNearest2d": _Kind(forms.upsample, partial(stores.upsample, "nearest")),
    "Resize": _Kind(as_op("interpolate"), stores.resize),
    "PixelShuffle": _Kind(as_op("pixel_shuffle"), stores.pixel_shuffle),
    **{name: kind for mode in GATES for name, kind in _by_gates(mode).items()},
    "MultiheadAttention": _Kind(
        forms.attention,
        stores.attention,
        {"embed_dim": (0, -1), "kdim": (1, -1), "vdim": (2, -1)},
        "bias add_bias_kv dtype",
    ),
    "Flatten": _Kind(as_op("flatten")),
    "Identity": _Kind("jittor.nn.identity"),
    "Dropout": _Kind(as_op("dropout"), stores.dropout),
    "Dropout2d": _Kind(as_op("dropout2d"), stores.dropout),
    "DropPath": _Kind(as_op("dropout")),
    "PReLU": _Kind(as_op("prelu"), stores.prelu, {"num_parameters": (0, 1)}, "init_"),
    **{name: _Kind(as_op(name.lower())) for name in ("ELU", "Softplus", "Sigmoid", "Tanh")},
    "Mish": _Kind(as_op("mish"), drops="*"),
    **{name: _Kind(f"jittor.nn.{function}") for function, name in _MADE.items()},
    **{name: _Kind(function) for name, function in LOSSES.items()},
}
#: Arguments that a layer keeps only as a size of a parameter, or did in older releases.
_SIZES = {
    "input_size": ("weight_ih", 1),
    "in1_features": ("weight", 1),
    "in2_features": ("weight", 2),
    "out_features": ("weight", 0),
    "inchannels": ("weight", 1),
    "outchannels": ("weight", 0),
    "num_embeddings": ("weight", 0),
    "embedding_dim": ("weight", 1),
}
#: They change no shape.
_UNNAMED = frozenset(
    (
        *("bias", "eps", "momentum", "affine", "elementwise_affine", "is_train", "sync", "dropout"),
        *("count_include_pad", "align_corners", "weight", "pos_weight", "padding_idx"),
    )
)


@lru_cache(maxsize=512)
def _find(type: str) -> tuple[str, str, _Kind]:
    """The class's own name, its path and its kind. Raises KeyError."""
    last = type.rpartition(".")[2]
    path = f"{_HOMES.get(last, 'jittor.nn')}.{_MADE.get(last, last)}"
    entry = api.lookup(path)
    name = entry.detail.rpartition(".")[2] if entry and entry.kind == "class" else ""
    return name, path, _KINDS[name]


def _built(type: str, args: Sequence[object], kwargs: Given) -> dict[str, Any]:
    name, path, kind = _find(type)
    if name in _MADE.values():
        return {"args": tuple(args), "kw": dict(kwargs)}
    given = bound(path, args, kwargs)
    dropped = given if kind.drops == "*" else kind.drops.split()
    return {**{each: value for each, value in given.items() if each not in dropped}, **kind.store(given)}


def build_layer(type: str, args: Sequence[object], kwargs: Given) -> dict[str, Any] | None:
    """The attributes that the constructor stores. None too where it would raise: see `refusal_to_build`."""
    try:
        return _built(type, args, kwargs)
    except (RefusedError, *UNREADABLE):
        return None


def refusal_to_build(type: str, args: Sequence[object], kwargs: Given) -> Refusal | None:
    """Why the constructor would raise, as for channels that its groups do not divide."""
    try:
        _built(type, args, kwargs)
    except RefusedError as error:
        return error.refusal
    except UNREADABLE:
        pass
    return None


def _unwrapped(name: str, path: str, attrs: Given) -> Given:
    """Every setting under the name of its constructor's argument."""
    if name in _MADE.values():
        return bound(path, attrs["args"], attrs["kw"])
    if name.startswith(("MaxPool", "AvgPool")):
        return dict(attrs["_layer" if "_layer" in attrs else "layer"])
    sizes = {
        argument: shape_of(attrs[_SIZES[argument][0]])[_SIZES[argument][1]]
        for argument in forms.defaults(path)
        if argument in _SIZES and argument not in attrs
    }
    return {**attrs, **sizes}


def call_layer(
    type: str, attrs: Given, args: Sequence[object], kwargs: Given, release: str | None = None
) -> Applied | None:
    try:
        name, path, kind = _find(type)
        if name in LOSSES:
            return call_loss(name, attrs, args, kwargs, release)
        if isinstance(kind.form, str):
            stored = (attrs["args"], attrs["kw"]) if name in _MADE.values() else ((), {})
            return call_function(kind.form, (*args, *stored[0]), {**kwargs, **stored[1]}, release)
        return forms.apply(kind.form, _unwrapped(name, path, attrs), f"{path}.execute", args, kwargs, release)
    except UNREADABLE:
        return None


def _plain(value: Any) -> object:
    """As a user writes it: 3 for (3, 3), and 2 for 2.0."""
    if is_sequence(value):
        items = tuple(map(_plain, value))
        return items[0] if items and all(each == items[0] for each in items) else items
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _is_literal(value: object) -> bool:
    if isinstance(value, tuple) and not isinstance(value, Operand):
        return all(each is None or _is_literal(each) for each in value)
    return isinstance(value, int | float | str)


def settings(type: str, attrs: Given) -> dict[str, object]:
    """The constructor's arguments that bear on shapes, in its order, less those left at their defaults."""
    try:
        name, path, _ = _find(type)
        held = _unwrapped(name, path, attrs)
    except UNREADABLE:
        return {}
    implied = {"kdim": held.get("embed_dim"), "vdim": held.get("embed_dim")}
    if "Pool" in name or "Unpool" in name:
        implied["stride"] = _plain(held.get("kernel_size"))
    named = {}
    for argument, default in forms.defaults(path).items():
        value: Any = held.get(argument)
        if is_sequence(value):
            value = tuple(value[:1] if name == "Conv1d" else value)
        if argument != "normalized_shape" or (isinstance(value, tuple) and len(value) == 1):
            value = _plain(value)
        if argument not in _UNNAMED and _is_literal(value) and value != implied.get(argument, default):
            named[argument] = value
    return named


def misfit(type: str, attrs: Given, applied: Applied) -> Misfit | None:
    """The setting to change, if it is the layer that is wrong and not the input which it refused."""
    refusal, inputs = applied.outcome.refusal, applied.op.inputs
    try:
        name, path, kind = _find(type)
        held = _unwrapped(name, path, attrs)
        for position, axis in refusal.clash if refusal else ():
            shape = inputs[position].shape
            for argument, (met, met_axis) in kind.meets.items():
                value = held[argument]
                count = len(value) if isinstance(value, tuple | list) else 1
                if count > 1 and (fitting := shape[-count:]) != tuple(value):
                    return Misfit(argument, tuple(value), fitting, position, axis)
                size = value[0] if isinstance(value, tuple | list) else value
                if (met, met_axis % len(shape)) == (position, axis) and size != shape[axis]:
                    return Misfit(argument, size, shape[axis], position, axis)
    except UNREADABLE:
        pass
    return None
