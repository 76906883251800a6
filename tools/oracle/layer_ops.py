"""Random programs of the ops behind layers.

Most of them are recorded without values, which takes no kernel. So the seed draws their attrs too.
"""

from typing import Any, TypeVar

from jtriage.model.ops import Op
from tools.oracle.programs import FLOATS, Dice, Maker

T = TypeVar("T")


def _any(dice: Dice, *choices: T) -> T:
    return dice.free.choice(choices)


def _rarely(dice: Dice, usual: T, *others: T) -> T:
    return dice.free.choice(others) if dice.free.random() < 0.1 else usual


def _input(dice: Dice, *shape: int) -> tuple[str, list[int]]:
    """Now and then with an axis too few or too many."""
    return dice.dtype(FLOATS), _rarely(dice, list(shape), list(shape[1:] or shape), [2, *shape])


def _image(dice: Dice, count: int = 2, low: int = 3, high: int = 7) -> tuple[str, list[int]]:
    return _input(dice, 2, dice.size(1, 3), *(dice.size(low, high) for _ in range(count)))


def _each(dice: Dice, count: int, low: int, high: int) -> int | list[int]:
    return _any(dice, dice.size(low, high), [dice.size(low, high) for _ in range(count)])


def activation(dice: Dice) -> Op:
    attrs = {
        "leaky_relu": {"scale": 0.25},
        "elu": {"alpha": 0.5},
        "softplus": {"beta": 2.0, "threshold": 3.0},
        "hardtanh": {"min_val": _rarely(dice, -0.5, 3.0), "max_val": 2.0},
    }.get(dice.name, {})
    shape = _image(dice)[1] if dice.name == "dropout2d" else dice.shape()
    return dice.op((dice.dtype((*FLOATS, "int32")), shape), **attrs if dice.template else {})


def prelu(dice: Dice) -> Op:
    dtype, shape = _image(dice, _rarely(dice, 2, 0, 1))
    return dice.op((dtype, shape), ("float32", [_any(dice, 1, shape[1 % len(shape)])]))


def pool3d(dice: Dice) -> Op:
    attrs: dict[str, Any] = {"stride": _any(dice, None, 1, 2), "padding": _any(dice, 0, 1)}
    if dice.name == "avg_pool3d":
        attrs["count_include_pad"] = _any(dice, False, True)
    kernel = _each(dice, 3, 2, 3)
    return dice.op(_image(dice, 3, 3, 8), kernel_size=kernel, ceil_mode=dice.template == 1, **attrs)


def adaptive_pool(dice: Dice) -> Op:
    count = int(dice.name[-2])
    attrs = {"return_indices": True} if dice.name == "adaptive_max_pool2d" and dice.template == 1 else {}
    return dice.op(_image(dice, count), output_size=_each(dice, count, 1 + len(attrs), 4), **attrs)


def unpool(dice: Dice) -> Op:
    count = int(dice.name[-2])
    dtype, shape = _image(dice, count, 2, 3)
    size = _any(dice, None, [dice.size(4, 6) for _ in range(count)])
    stride = (None, 1, 2)[dice.template]
    return dice.op((dtype, shape), ("int32", shape), kernel_size=2, stride=stride, output_size=size)


def normalisation(dice: Dice) -> Op:
    groups = dice.size(1, 3)
    channels = groups * dice.size(1, 3)
    dtype, shape = _input(
        dice, dice.size(2, 3), channels, *(dice.size(3, 4) for _ in range(2 - dice.template % 2))
    )
    named, affine = _rarely(dice, channels, 1, channels + 1, channels * 2), dice.template != 2
    if dice.name == "instance_norm":
        return dice.op((dtype, shape), num_features=named, affine=affine)
    if dice.name == "layer_norm":
        last = shape[-dice.size(1, 2) :]
        sizes = _rarely(dice, last, [*last[:-1], 1], shape[1:2], [2, *shape])
        return dice.op((dtype, shape), normalized_shape=_rarely(dice, sizes, [7]), elementwise_affine=affine)
    groups = _rarely(dice, groups, groups + 1)
    return dice.op(
        (dtype, shape), num_groups=groups, num_channels=named, affine=affine, module=_any(dice, False, True)
    )


def pad(dice: Dice) -> Op:
    widths = [dice.size(0, 2) for _ in range(_rarely(dice, _any(dice, 2, 4), 3, 10))]
    widths[1] = _rarely(dice, widths[1], -1, -20)
    mode = (_any(dice, "constant", "replicate"), "reflect", "circular")[dice.template]
    return dice.op(_image(dice), padding=widths, mode=mode, value=_any(dice, 0, 1.5))


def pad_layer(dice: Dice) -> Op:
    uneven = [dice.size(0, 2) for _ in range(4)]
    attrs = {"value": 1.5} if dice.name == "constant_pad2d" else {}
    return dice.op(_image(dice), padding=_rarely(dice, _any(dice, uneven, dice.size(1, 3)), -1, 5), **attrs)


def interpolate(dice: Dice) -> Op:
    mode = (_any(dice, "nearest", "bilinear"), "bicubic", "area")[dice.template]
    size = [dice.size(2, 4 if mode == "area" else 9) for _ in range(_rarely(dice, 2, 2, 1, 3))]
    factor = _rarely(dice, 0.75 if mode == "area" else _any(dice, 2, 1.5, 0.5), 0.1, [2, 2])
    return dice.op(
        _image(dice, 2, 4),
        **_any(dice, {"size": size}, {"scale_factor": factor}),
        mode=_rarely(dice, mode, mode, "linear", "trilinear"),
        align_corners=mode != "area" and _any(dice, False, True),
        tf_mode=_rarely(dice, False, True),
    )


def grid_sample(dice: Dice) -> Op:
    count = 3 if dice.template == 2 else 2
    dtype, shape = _image(dice, count, 3, 5)
    return dice.op(
        (dtype, shape),
        (dtype, [2, *(dice.size() for _ in range(count)), count]),
        mode="nearest" if dice.template == 2 else "bilinear",
        padding_mode=("zeros", "reflection", "border")[dice.template],
        align_corners=_any(dice, False, True),
    )


def affine_grid(dice: Dice) -> Op:
    count, batch = 3 if dice.template == 2 else 2, dice.size()
    theta = [_rarely(dice, batch, 1, batch + 1), _rarely(dice, count, count + 1), count + 1]
    size = [batch, 3, *(dice.size() for _ in range(count - 1)), _rarely(dice, dice.size(), 1, 0)]
    return dice.op(("float32", theta), size=size, align_corners=dice.template == 1)


def pixel_shuffle(dice: Dice) -> Op:
    side = dice.size(2, 3)
    channels = side * _rarely(dice, side, 1, 5) * dice.size(1, 2)
    return dice.op(_input(dice, 2, channels, dice.size(), dice.size()), upscale_factor=_rarely(dice, side, 0))


def blocks(dice: Dice) -> Op:
    window = {
        "kernel_size": _each(dice, 2, 1, 3),
        "dilation": _any(dice, 1, 1, 2),
        "padding": _each(dice, 2, 0, 1),
        "stride": _rarely(dice, _each(dice, 2, 1, 2), 0),
    }
    if dice.name == "unfold":
        return dice.op(_image(dice), **window)
    return dice.op(
        _input(dice, 2, _any(dice, 12, 18), dice.size(4, 9)), output_size=_each(dice, 2, 5, 6), **window
    )


def recurrent(dice: Dice) -> Op:
    mode, _, is_cell = dice.name.partition("_")
    batch, inward, hidden, steps = dice.size(2, 3), dice.size(), dice.size(), dice.size(2, 3)
    attrs: dict[str, Any] = {"input_size": _rarely(dice, inward, inward + 1), "hidden_size": hidden}
    shape, state = [batch, inward], [_rarely(dice, batch, 1, batch + 1)]
    if mode == "rnn":
        attrs["nonlinearity"] = "relu" if dice.template == 1 else "tanh"
    if not is_cell:
        layers, both, batch_first = dice.size(1, 2), _any(dice, False, True), _any(dice, False, True)
        attrs |= {"num_layers": layers, "bidirectional": both, "batch_first": batch_first}
        shape.insert(batch_first, steps)
        state.insert(0, _rarely(dice, layers * (1 + both), 1, 5))
    sizes = [hidden] * (1 + (mode == "lstm"))
    if dice.name == "lstm" and dice.template == 2:
        sizes[0] = attrs["proj_size"] = hidden - 1
    states = [("float32", [*state, size]) for size in sizes] if dice.template else []
    return dice.op(_input(dice, *shape), *states, **attrs)


def embedding(dice: Dice) -> Op:
    return dice.op(
        (dice.dtype(("int64", "uint8"), usual="int32"), dice.shape()), (dice.dtype(FLOATS), dice.shape(2, 2))
    )


def bilinear(dice: Dice) -> Op:
    batch, first, second, rows = (dice.size() for _ in range(4))
    bias = [("float32", [rows])] if dice.template != 1 else []
    return dice.op(
        _input(dice, batch, first), ("float32", [batch, second]), ("float32", [rows, first, second]), *bias
    )


def scaled_attention(dice: Dice) -> Op:
    batch, targets, sources, size = dice.shape(0, 2), dice.size(), dice.size(), dice.size()
    inputs = [
        _input(dice, *batch, *tail) for tail in ((targets, size), (sources, size), (sources, dice.size()))
    ]
    if dice.template == 1:
        inputs.append((_rarely(dice, "float32", "bool"), [targets, sources]))
    causal = _rarely(dice, dice.template == 2, True)
    return dice.op(*inputs, is_causal=causal, scale=_any(dice, None, 0.25))


def multi_head_attention(dice: Dice) -> Op:
    heads, batch, targets, sources = dice.size(1, 3), dice.size(2, 3), dice.size(), dice.size()
    size, batch_first = heads * dice.size(2, 3), _any(dice, False, True)
    kdim, vdim = (dice.size(), dice.size()) if dice.template == 2 else (None, None)
    batches = _rarely(dice, [batch], [])
    inputs = [
        ("float32", [*batches, length, width] if batch_first else [length, *batches, width])
        for length, width in ((targets, size), (sources, kdim or size), (sources, vdim or size))
    ]
    if dice.template == 2:
        inputs.append((_rarely(dice, "float32", "int32"), [*batches, sources]))
    if dice.template:
        inputs.append(("float32", [*_any(dice, [], [batch * heads]), targets, sources]))
    return dice.op(
        *inputs,
        embed_dim=_rarely(dice, size, size + heads, size + 1),
        num_heads=heads,
        kdim=kdim,
        vdim=vdim,
        batch_first=batch_first,
        padded=dice.template == 2,
        need_weights=_any(dice, True, True, False),
        average_attn_weights=_any(dice, False, True),
    )


_ACTIVATIONS = "relu relu6 gelu silu mish log_sigmoid dropout dropout2d leaky_relu elu softplus hardtanh"

LAYER_MAKERS: dict[str, Maker] = {
    **dict.fromkeys(_ACTIVATIONS.split(), activation),
    **dict.fromkeys(("max_pool3d", "avg_pool3d"), pool3d),
    **{f"adaptive_{op}_pool{count}d": adaptive_pool for op in ("max", "avg") for count in (2, 3)},
    **dict.fromkeys(("max_unpool2d", "max_unpool3d"), unpool),
    **dict.fromkeys(("instance_norm", "layer_norm", "group_norm"), normalisation),
    **{f"{kind}_pad2d": pad_layer for kind in ("zero", "constant", "reflection", "replication")},
    **dict.fromkeys(("unfold", "fold"), blocks),
    **{mode + part: recurrent for mode in ("rnn", "gru", "lstm") for part in ("", "_cell")},
    **{maker.__name__: maker for maker in (prelu, pad, interpolate, grid_sample, pixel_shuffle)},
    **{maker.__name__: maker for maker in (affine_grid, embedding, bilinear, multi_head_attention)},
    "scaled_dot_product_attention": scaled_attention,
}
