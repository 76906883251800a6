"""Seeded random uses of every layer class, and of the functions that do a layer's work."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

Arguments = tuple[tuple[Any, ...], dict[str, Any]]
TURNS = 8


class Program(NamedTuple):
    name: str
    built: Arguments | None
    called: Arguments


def _given(*args: Any, **kwargs: Any) -> Arguments:
    return args, kwargs


class _Draw(random.Random):
    def one(self, *choices: Any) -> Any:
        return self.choice(choices)

    def n(self, low: int = 2, high: int = 6) -> int:
        return self.randint(low, high)

    def each(self, count: int, low: int, high: int) -> Any:
        return self.one(self.n(low, high), tuple(self.n(low, high) for _ in range(count)))

    def some(self, **options: Any) -> dict[str, Any]:
        return {name: value for name, value in options.items() if self.random() < 0.5}

    def var(self, *shape: int, dtype: str = "float32") -> dict[str, Any]:
        """One in four is spoiled: in a size, in the order of its axes, or in their number."""
        sizes, axis = list(shape), self.randrange(len(shape))
        resized = [*sizes[:axis], self.one(1, sizes[axis] + 1, sizes[axis] * 2), *sizes[axis + 1 :]]
        spoiled = self.one(resized, resized, sizes[1:] or sizes, [2, *sizes], [*sizes[:1], *sizes[:0:-1]])
        return {"dtype": dtype, "shape": tuple(spoiled if self.random() < 0.25 else sizes)}

    def image(self, channels: int = 3, count: int = 2) -> dict[str, Any]:
        return self.var(self.n(1, 3), channels, *(self.n(3, 12) for _ in range(count)))


def _weight(*shape: int) -> dict[str, Any]:
    return {"dtype": "float32", "shape": shape}


_Use = tuple[Arguments | None, Arguments]


def _convolution(count: int, transposed: bool, layer: bool, draw: _Draw) -> _Use:
    groups = draw.one(1, 1, 1, 2) if count < 3 else 1
    inward, outward = groups * draw.n(1, 4), groups * draw.n(1, 4)
    size = partial(draw.each, count) if count > 1 else draw.n
    options = draw.some(stride=size(1, 3), padding=size(0, 2), dilation=size(1, 2)) | {"groups": groups}
    options |= draw.some(output_padding=draw.one(0, 0, 1)) if transposed else {}
    x = draw.image(inward, count)
    if layer:
        return _given(
            inward + (draw.random() < 0.1), outward, size(1, 4), **options, **draw.some(bias=False)
        ), _given(x)
    pair = (inward, outward // groups) if transposed else (outward, inward // groups)
    return None, _given(
        x, _weight(*pair, *[draw.n(1, 3)] * count), **draw.some(bias=_weight(outward)), **options
    )


def _pool(name: str, draw: _Draw) -> _Use:
    count = 3 if "3d" in name else 2
    options = draw.some(stride=draw.each(count, 1, 3), padding=draw.each(count, 0, 1))
    if name.lower().startswith("pool"):
        options["op"] = draw.one("maximum", "mean", "max")
    else:
        options |= draw.some(ceil_mode=True)
    options |= draw.some(return_indices=True) if name in ("MaxPool2d", "max_pool2d") else {}
    options |= draw.some(count_include_pad=False) if name.lower().startswith("avg") else {}
    kernel, x = draw.each(count, 2, 3), draw.image(count=count)
    return (
        (_given(kernel, **options), _given(x)) if name[0].isupper() else (None, _given(x, kernel, **options))
    )


def _unpool(count: int, draw: _Draw) -> _Use:
    x = draw.image(count=count)
    size = draw.some(output_size=[1, 3, *(draw.n(8, 20) for _ in range(count))])
    return _given(draw.n(2, 3), **draw.some(stride=2)), _given(x, x | {"dtype": "int32"}, **size)


def _channelwise(draw: _Draw) -> _Use:
    channels = draw.n()
    return _given(channels, **draw.some(affine=False, is_train=False)), _given(
        draw.image(channels, draw.n(0, 3))
    )


def _layer_norm(layer: bool, draw: _Draw) -> _Use:
    last = [draw.n() for _ in range(draw.one(1, 1, 2, 3))]
    x = draw.var(draw.n(), draw.n(), *last)
    if layer:
        return _given(draw.one(last, tuple(last), last[-1]), **draw.some(elementwise_affine=False)), _given(x)
    return None, _given(x, last, **draw.some(weight=_weight(*last)))


def _group_norm(layer: bool, draw: _Draw) -> _Use:
    groups, channels = draw.one(1, 2, 2, 3, 4), draw.one(6, 12, 12)
    x = draw.image(channels, draw.n(0, 3))
    if layer:
        return _given(groups, channels, **draw.some(affine=False)), _given(x)
    return None, _given(x, groups, **draw.some(weight=_weight(channels)))


def _recurrent(name: str, draw: _Draw) -> _Use:
    batch, inward, hidden, options = draw.n(), draw.n(), draw.n(), draw.some(bias=False)
    shape, state = [batch, inward], [batch, hidden]
    if not name.endswith("Cell"):
        options |= draw.some(num_layers=draw.n(2, 3), batch_first=True, bidirectional=True, dropout=0.1)
        shape.insert("batch_first" in options, draw.n(2, 9))
        state.insert(0, options.get("num_layers", 1) * (1 + ("bidirectional" in options)))
    hx = (draw.var(*state), draw.var(*state)) if "LSTM" in name else draw.var(*state)
    return _given(inward, hidden, **options), _given(draw.var(*shape), **draw.some(hx=hx))


def _attention(draw: _Draw) -> _Use:
    heads, batch, targets = draw.n(1, 3), draw.n(), draw.n()
    size, sources = heads * draw.n() + (draw.random() < 0.1), draw.one(targets, targets, draw.n())
    options = draw.some(batch_first=True, bias=False, dropout=0.1) | draw.one({}, {}, {"kdim": 5, "vdim": 5})
    plain = draw.random() < 0.4
    options = {} if plain else options
    order = 1 if "batch_first" in options else -1
    query = draw.var(*(batch, targets)[::order], size)
    key = draw.var(*(batch, sources)[::order], options.get("kdim", size))
    masks = {
        "key_padding_mask": draw.var(batch, sources, dtype="bool"),
        "attn_mask": draw.var(targets, sources, dtype=draw.one("bool", "float32")),
    }
    return _given(size, heads, **options), _given(
        query, key, key, **draw.some(need_weights=False, **{} if plain else masks)
    )


def _loss(draw: _Draw) -> _Use:
    shape = (draw.n(), draw.n())
    return _given(), _given(draw.var(*shape), draw.var(*shape))


def _on_image(
    arguments: Callable[[_Draw], Arguments], count: int = 2, channels: int = 3
) -> Callable[[_Draw], _Use]:
    return lambda draw: (arguments(draw), _given(draw.image(channels, count)))


def _of_image(arguments: Callable[[_Draw], Arguments]) -> Callable[[_Draw], _Use]:
    def use(draw: _Draw) -> _Use:
        args, kwargs = arguments(draw)
        return None, _given(draw.image(), *args, **kwargs)

    return use


def _mode(draw: _Draw) -> dict[str, Any]:
    return draw.some(mode=draw.one("nearest", "bilinear", "bilinear", "bicubic", "linear"))


def _size(draw: _Draw) -> tuple[int, int]:
    return draw.n(), draw.n(2, 30)


_POOLS = "Pool Pool3d MaxPool2d MaxPool3d AvgPool2d AvgPool3d pool pool3d max_pool2d max_pool3d avg_pool2d"
_PLAIN = "ReLU Relu ReLU6 GELU SiLU Mish ELU Sigmoid Tanh Softplus Identity"
_NORMS = "BatchNorm BatchNorm1d BatchNorm2d BatchNorm3d InstanceNorm InstanceNorm2d"

USES: dict[str, Callable[[_Draw], _Use]] = {
    "Linear": lambda d: (_given(4, d.n(), **d.some(bias=False)), _given(d.var(*[3] * d.n(0, 2), 4))),
    "linear": lambda d: (None, _given(d.var(d.n(), 4), _weight(3, 4), **d.some(bias=_weight(3)))),
    "Bilinear": lambda d: (_given(3, 4, d.n()), _given(d.var(5, 3), d.var(5, 4))),
    "Embedding": lambda d: (_given(d.n(), d.n()), _given(d.var(d.n(), d.n(), dtype="int32"))),
    "embedding": lambda d: (None, _given(d.var(d.n(), dtype="int64"), d.var(d.n(), d.n()))),
    **{f"Conv{count}d": partial(_convolution, count, False, True) for count in (1, 2, 3)},
    **{f"conv{count}d": partial(_convolution, count, False, False) for count in (2, 3)},
    **{f"ConvTranspose{count}d": partial(_convolution, count, True, True) for count in (2, 3)},
    **{f"conv_transpose{count}d": partial(_convolution, count, True, False) for count in (2, 3)},
    "Conv1d_sp": _on_image(lambda d: _given(3, d.n()), count=1),
    "DepthwiseConv": lambda d: (_given(d.n(1, 2), d.n(0, 1)), _given(d.image(), _weight(3, 1, 3, 3))),
    **{name: partial(_pool, name) for name in _POOLS.split()},
    **{f"MaxUnpool{count}d": partial(_unpool, count) for count in (2, 3)},
    "AdaptiveAvgPool2d": _on_image(lambda d: _given(d.one(1, (1, 1), d.each(2, 1, 7), (None, 2)))),
    "AdaptiveMaxPool2d": _on_image(lambda d: _given(d.each(2, 1, 5), **d.some(return_indices=True))),
    **{f"Adaptive{op}Pool3d": _on_image(lambda d: _given(d.each(3, 1, 4)), 3) for op in ("Avg", "Max")},
    **dict.fromkeys(_NORMS.split(), _channelwise),
    "batch_norm": _of_image(lambda d: _given(_weight(3), _weight(3), **d.some(weight=_weight(3)))),
    "instance_norm": _of_image(lambda d: _given(**d.some(weight=_weight(3)))),
    "LayerNorm": partial(_layer_norm, True),
    "layer_norm": partial(_layer_norm, False),
    "GroupNorm": partial(_group_norm, True),
    "group_norm": partial(_group_norm, False),
    **{
        f"{kind}Pad2d": _on_image(lambda d: _given(d.each(4, 0, 4)))
        for kind in ("Zero", "Reflection", "Replication")
    },
    "ConstantPad2d": _on_image(lambda d: _given(d.each(4, 0, 4), 0.5)),
    "pad": _of_image(lambda d: _given([d.n(0, 2)] * d.one(2, 4, 4, 3), **d.some(mode="reflect"))),
    "Upsample": _on_image(lambda d: _given(scale_factor=d.one(2, 2, 1.5, 0.2, (2, 3)), **_mode(d))),
    **{f"Upsampling{mode}2d": _on_image(lambda d: _given(d.n())) for mode in ("Bilinear", "Nearest")},
    "Resize": _on_image(lambda d: _given(d.one(_size(d), _size(d), 4), **_mode(d))),
    **{
        name: _of_image(lambda d: _given(d.one(_size(d), _size(d), 4), **_mode(d)))
        for name in ("resize", "upsample")
    },
    "interpolate": _of_image(
        lambda d: _given(**d.one({"size": d.each(2, 2, 9)}, {"scale_factor": d.n()}), **_mode(d))
    ),
    "grid_sample": lambda d: (None, _given(d.var(2, 3, 5, 6), d.var(2, d.n(), d.n(), 2), **_mode(d))),
    "affine_grid": lambda d: (None, _given(d.var(2, 2, 3), (2, 3, d.n(), d.n()))),
    "PixelShuffle": _on_image(lambda d: _given(d.one(2, 2, 3)), channels=12),
    "unfold": _of_image(lambda d: _given(d.each(2, 1, 3), **d.some(stride=2, padding=1))),
    "fold": lambda d: (None, _given(d.var(2, 12, 9), (d.n(4, 6), 4), 2, **d.some(stride=2, padding=1))),
    **{
        mode + part: partial(_recurrent, mode + part)
        for mode in ("RNN", "GRU", "LSTM")
        for part in ("", "Cell")
    },
    "MultiheadAttention": _attention,
    "scaled_dot_product_attention": lambda d: (
        None,
        _given(d.var(2, 3, 4), d.var(2, 5, 4), d.var(2, 5, d.n())),
    ),
    "Flatten": _on_image(lambda d: _given(**d.some(start_dim=d.n(0, 2), end_dim=d.one(2, -2)))),
    **{
        name: _on_image(lambda d: _given(**d.some(p=d.one(0.2, 0.2, 2), is_train=True)))
        for name in ("Dropout", "Dropout2d", "DropPath")
    },
    **{name: _on_image(lambda _: _given()) for name in _PLAIN.split()},
    **{name: _of_image(lambda _: _given()) for name in ("relu", "gelu", "mish", "hardtanh", "dropout")},
    "LeakyReLU": _on_image(lambda d: d.one(_given(0.2), _given(scale=0.1))),
    "Softmax": _on_image(lambda d: d.one(_given(), _given(d.n(-1, 4)), _given(dim=1))),
    "PReLU": lambda d: (_given(d.one(1, 3, 3)), _given(d.image(count=d.one(0, 1, 2, 2)))),
    **dict.fromkeys(("MSELoss", "L1Loss", "BCELoss", "BCEWithLogitsLoss", "KLDivLoss"), _loss),
    "CrossEntropyLoss": lambda d: (_given(), _given(d.var(4, d.n()), d.var(4, dtype="int32"))),
}


def programs(seed: int) -> Iterator[Program]:
    for name, use in USES.items():
        module = "attention" if "ttention" in name else "nn"
        for turn in range(TURNS):
            yield Program(f"jittor.{module}.{name}", *use(_Draw(f"{name} {seed} {turn}")))
