"""Recognises a matrix product or a convolution in an op block, fused from meta-operators or not."""

from collections.abc import Iterator
from itertools import permutations, product

from jtriage.model.events import OpBlock
from jtriage.model.ops import Op, Operand
from jtriage.rerun.rebuild.jit_names import JitName, conv2d_key, key_hash

_FUSED_MATMUL = ["binary.multiply", "broadcast_to", "broadcast_to", "reduce.add"]
_FUSED_CONV = ["binary.multiply", "broadcast_to", "reduce.add", "reindex"]
_MATMULS = (_FUSED_MATMUL, ["cublas_matmul"], ["cublas_batched_matmul"], ["mkl_matmul"])
_CONVS = (_FUSED_CONV, ["cudnn_conv"], ["cudnn_conv3d"], ["mkl_conv"])
#: The weight's BCAST mask tells where the channels are in the output.
_LAYOUT_BY_MASK = {0x19: "nchw", 0x7: "nhwc"}
_LARGEST_STRIDE = 32


def is_matmul(block: OpBlock) -> bool:
    return sorted(block.ops) in _MATMULS


def is_conv(block: OpBlock) -> bool:
    return sorted(block.ops) in _CONVS


def contraction(block: OpBlock, name: JitName) -> Op | None:
    """The first reading that gives the logged output. Inputs are listed by first use, not as operands."""
    if len(block.inputs) != 2 or len(block.outputs) != 1:
        return None
    if is_matmul(block):
        return next(_matmuls(block), None)
    if not is_conv(block):
        return None
    return _confirmed_conv2d(block, name) or next(_convolutions(block, name), None)


def _confirmed_conv2d(block: OpBlock, name: JitName) -> Op | None:
    """Several strides and paddings give the same output size; the hash tells which it was."""
    weight, x = block.inputs
    out = block.outputs[0].shape
    if name.hash is None or {len(x.shape), len(weight.shape), len(out)} != {4}:
        return None
    for stride, padding, dilation in product(range(1, 5), range(8), range(1, 5)):
        reach = (weight.shape[2] - 1) * dilation + 1
        if (x.shape[2] + 2 * padding - reach) // stride + 1 != out[2]:
            continue
        if key_hash(conv2d_key(x.dtype, stride, padding, dilation)) == name.hash:
            attrs = {"stride": stride, "padding": padding, "dilation": dilation}
            return Op("conv2d", (x, weight), attrs, outputs=block.outputs)
    return None


def _matmuls(block: OpBlock) -> Iterator[Op]:
    out = block.outputs[0].shape
    for name, (a, b) in product(("matmul", "linear"), permutations(block.inputs)):
        if len(a.shape) < 2 or len(b.shape) < 2 or (name == "linear" and len(b.shape) > 2):
            continue
        inner, columns = b.shape[-2:] if name == "matmul" else b.shape[::-1]
        if inner == a.shape[-1] and out[-2:] == (a.shape[-2], columns):
            square = len({a.shape[-2], inner, columns}) < 3
            yield Op(name, (a, b), assumed=("operand order",) if square else (), outputs=block.outputs)


def _convolutions(block: OpBlock, name: JitName) -> Iterator[Op]:
    out = block.outputs[0].shape
    if len(out) not in (4, 5) or any(len(operand.shape) != len(out) for operand in block.inputs):
        return
    shown = _LAYOUT_BY_MASK.get(name.number("broadcast_to", "BCAST") or 0)
    layouts = ["nchw"] if len(out) == 5 else [shown] if shown else ["nchw", "nhwc"]
    orders = list(permutations(block.inputs))
    if block.ops[0] == "broadcast_to":
        orders.reverse()
    for (x, weight), layout, weight_layout in product(orders, layouts, ("oihw", "hwio")):
        if weight_layout == "hwio" and len(out) == 5:
            continue
        steps = _steps(x, weight, out, layout, weight_layout)
        if steps:
            strides, paddings = ([step[k] for step in steps] for k in (0, 1))
            attrs: dict[str, object] = {
                "stride": strides[0] if len(set(strides)) == 1 else strides,
                "padding": paddings[0] if len(set(paddings)) == 1 else paddings,
            }
            if (layout, weight_layout) != ("nchw", "oihw"):
                attrs |= {"layout": layout, "weight_layout": weight_layout}
            yield Op(f"conv{len(out) - 2}d", (x, weight), attrs, ("stride", "padding"), block.outputs)


def _steps(
    x: Operand, weight: Operand, out: tuple[int, ...], layout: str, weight_layout: str
) -> list[tuple[int, int]] | None:
    """A stride and a padding for each spatial axis, if the channels agree and some give the logged sizes."""
    shape, kernel = x.shape, weight.shape
    if layout == "nhwc":
        shape, out = ((s[0], s[3], s[1], s[2]) for s in (shape, out))
    if weight_layout == "hwio":
        kernel = (kernel[3], kernel[2], kernel[0], kernel[1])
    if out[:2] != (shape[0], kernel[0]) or shape[1] != kernel[1]:
        return None
    steps = [_step(*sizes) for sizes in zip(shape[2:], kernel[2:], out[2:], strict=True)]
    return None if None in steps else [step for step in steps if step]


def _step(size: int, kernel: int, out: int) -> tuple[int, int] | None:
    for padding, stride in product((0, kernel // 2, 1, kernel - 1), range(1, _LARGEST_STRIDE + 1)):
        if padding >= 0 and (size + 2 * padding - kernel) // stride + 1 == out:
            return stride, padding
    return None
