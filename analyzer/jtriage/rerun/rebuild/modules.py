"""Rebuilds a convolution, a pooling or a batch norm. Their checks print few numbers, or none."""

from typing import Any

from jtriage.model.language import Text
from jtriage.model.ops import Flaw, Op, Operand
from jtriage.rerun.rebuild.source_calls import Call, integers
from jtriage.rerun.rebuild.traces import NUMBER, SHAPE, Lack, Rebuilt, Traces, floats, sizes

_NO_CONV_NUMBERS = Text(
    "This error of a convolution prints no numbers, so the input's shape and the layer's sizes are unknown",
    "卷积的这条报错不带任何数字，所以不知道输入的形状和这一层的参数",
)
_NO_POOL_NUMBERS = Text(
    "This error of a pooling layer prints no numbers, so the input's shape and the window's size are unknown",
    "池化的这条报错不带任何数字，所以不知道输入的形状和窗口大小",
)
_CONV_LAYERS = {"Conv": 2, "Conv1d": 1, "Conv2d": 2, "Conv3d": 3}
_POOL_LAYERS = {"MaxPool2d": "max_pool2d", "AvgPool2d": "avg_pool2d"}
_CONV_CHECKS: dict[str, Flaw] = {
    "assertC==self.in_channels": Flaw.CHANNELS,
    "assertoh>0": Flaw.OUTPUT_SIZE,
    "N,C,H,W=x.shape": Flaw.RANK,
    "N,C,D,H,W=x.shape": Flaw.RANK,
    "N,C,D=x.shape": Flaw.RANK,
}
#: The axes over which conv2d and conv3d broadcast their weight: the batch and the output's positions.
_WEIGHT_MASKS = f"{0b11001}|{0b111001}"


def _settings(call: Call, first: int, names: tuple[str, ...]) -> dict[str, Any] | None:
    """The arguments from position `first` on that the call gives; None if one is not a literal."""
    given = dict(zip(names, call.args[first:], strict=False))
    given |= {name: call.keywords[name] for name in names if name in call.keywords}
    settings = {name: integers(value) for name, value in given.items()}
    if None in settings.values() or "**" in call.keywords:
        return None
    return {name: value[0] if len(value) == 1 else list(value) for name, value in settings.items() if value}


def _conv_layer(call: Call | None) -> Op | None:
    if not call or not isinstance(call.applied_to, Operand):
        return None
    rank = _CONV_LAYERS[call.name]
    channels = integers(call.argument(0, "in_channels"), call.argument(1, "out_channels"))
    kernel = integers(call.argument(2, "kernel_size"))
    attrs = _settings(call, 3, ("stride", "padding", "dilation", "groups"))
    if not channels or not kernel or attrs is None or attrs.get("groups", 1) != 1:
        return None
    weight = floats(channels[1], channels[0], *(kernel * rank if len(kernel) == 1 else kernel))
    return Op(f"conv{rank}d", (call.applied_to, weight), {**attrs, "module": True})


def conv_module(traces: Traces) -> Rebuilt | Lack | None:
    flaw = next((flaw for code, flaw in _CONV_CHECKS.items() if traces.last_code.startswith(code)), None)
    if not flaw or not traces.frames[-1].file.endswith("nn.py"):
        return None
    if op := _conv_layer(traces.call(*_CONV_LAYERS)):
        return Rebuilt(op, (flaw,))
    return None if flaw == Flaw.RANK else Lack(_NO_CONV_NUMBERS)  # other layers unpack their input too


def conv_function(traces: Traces) -> Rebuilt | None:
    """`nn.conv2d` checks nothing itself. Its meta-operators fail, and print (N, Cout, Cin, *out, *kernel)."""
    weight: tuple[int, ...] = ()
    flaws: tuple[Flaw, ...]
    reindexes = traces.last_code.startswith("xx=x.reindex([N,") or traces.passed_through("conv2d")
    if found := traces.find("Shape not match", rf"Shape not match {SHAPE} {SHAPE} (?:{_WEIGHT_MASKS})\b"):
        weight, spread, flaws = sizes(found[1]), sizes(found[2]), (Flaw.CHANNELS, Flaw.BROADCAST)
    elif reindexes and (found := traces.find("shape is error", rf"\){SHAPE} ?'s shape is error")):
        spread, flaws = sizes(found[1]), (Flaw.OUTPUT_SIZE, Flaw.NEGATIVE_SIZE)
    else:
        return None
    rank = {7: 2, 9: 3}.get(len(spread))
    if rank is None or len(weight) not in (0, rank + 2):
        return None
    (batch, out_channels, channels), out, kernel = spread[:3], spread[3:-rank], spread[-rank:]
    image = [size + reach - 1 for size, reach in zip(out, kernel, strict=True)]
    if min(image) < 1:
        return None  # no input gives this output at stride 1
    inputs = (floats(batch, channels, *image), floats(*(weight or (out_channels, channels, *kernel))))
    assumed = ("image size", "stride", "padding", "dtype")
    return Rebuilt(Op(f"conv{rank}d", inputs, {"stride": 1, "padding": 0}, assumed), flaws)


def cudnn_conv(traces: Traces) -> Rebuilt | None:
    """On a GPU, Conv3d is checked in C++, which prints the two numbers compared."""
    if found := traces.find("wci", rf"wci \* groups\({NUMBER}\) == xc\({NUMBER}\)"):
        inputs, flaw = (floats(1, int(found[2]), 1, 1, 1), floats(1, int(found[1]), 1, 1, 1)), Flaw.CHANNELS
    elif traces.binding == "cudnn_conv3d" and (
        found := traces.find("x->shape", r"\bx->shape\.size\(\)\((\d)\) == 5")
    ):
        inputs, flaw = (floats(*[1] * int(found[1])), floats(1, 1, 1, 1, 1)), Flaw.RANK
    else:
        return None
    return Rebuilt(Op("conv3d", inputs, {"module": True}, ("other sizes", "dtype")), (flaw,), stand_in=True)


def pool(traces: Traces) -> Rebuilt | Lack | None:
    if "should be larger than kernel_size" not in traces.said:
        return None
    call = traces.call(*_POOL_LAYERS)
    if call and isinstance(call.applied_to, Operand):
        attrs = _settings(call, 0, ("kernel_size", "stride", "padding"))
        if attrs and "kernel_size" in attrs:
            return Rebuilt(Op(_POOL_LAYERS[call.name], (call.applied_to,), attrs), (Flaw.WINDOW,))
    return Lack(_NO_POOL_NUMBERS)


def batch_norm(traces: Traces) -> Rebuilt | None:
    if not traces.last_code.startswith("w=self.weight/jt.sqrt(xvar"):
        return None
    found = traces.find("not match", rf"x: ?\w*\[{NUMBER},?\] ?y: ?\w*\[{NUMBER},?\]")
    if not found:
        return None
    attrs, channels = {"num_features": int(found[1]), "is_train": True}, int(found[2])
    call = traces.call("BatchNorm", "BatchNorm1d", "BatchNorm2d", "BatchNorm3d")
    x = call.applied_to if call else None
    if isinstance(x, Operand) and x.shape[1:2] == (channels,):
        return Rebuilt(Op("batch_norm", (x,), attrs), (Flaw.CHANNELS, Flaw.BROADCAST), firm=True)
    op = Op("batch_norm", (floats(1, channels),), attrs, assumed=("other sizes",))
    return Rebuilt(op, (Flaw.CHANNELS, Flaw.BROADCAST), firm=True, stand_in=True)
