"""Recognises a matrix product, a convolution, their gradients and pooling in an op block, fused or not."""

import re
from collections.abc import Iterator
from itertools import permutations, product

from jtriage.model.events import OpBlock
from jtriage.model.ops import Op, Operand
from jtriage.rerun.rebuild.jit_names import JitName, conv2d_key, key_hash, read_jit_name

#: By the sorted ops. Fused, a convolution and its weight gradient have the same ones.
_FAMILIES = {
    "binary.multiply broadcast_to broadcast_to reduce.add": "matmul",
    "binary.multiply broadcast_to reduce.add reindex": "conv",
    "binary.multiply reduce.add reindex reindex": "conv",
    "binary.multiply broadcast_to broadcast_to reindex_reduce.add": "conv_backward_x",
    "reduce.maximum reindex": "max_pool2d",
    "reduce.mean reindex": "avg_pool2d",
    **dict.fromkeys(("cublas_matmul", "cublas_acc_matmul", "cublas_batched_matmul", "mkl_matmul"), "matmul"),
    **{
        f"{library}{part}": f"conv{part}"
        for library in ("cudnn_conv", "cudnn_conv3d", "mkl_conv")
        for part in ("", "_backward_x", "_backward_w")
    },
}
_IDS = {
    "matmul": "matrix-product",
    "linear": "matrix-product",
    "conv": "convolution",
    "conv_backward_x": "convolution-input-gradient",
    "conv_backward_w": "convolution-weight-gradient",
    "max_pool2d": "max-pool",
    "avg_pool2d": "average-pool",
}
#: The weight's BCAST mask tells where the channels are in the output.
_LAYOUT_BY_MASK = {0x19: "nchw", 0x7: "nhwc"}
#: In a weight gradient it is the output's gradient that is broadcast, over the channels and the window.
_GRADIENT_MASK = 0x64
_LARGEST_STRIDE = 32


def family_of(block: OpBlock) -> str | None:
    return _FAMILIES.get(" ".join(sorted(block.ops)))


def contraction(block: OpBlock, name: JitName) -> Op | None:
    """The first reading that gives the logged output. Inputs are listed by first use, not as operands."""
    family = family_of(block)
    if family is None or len(block.outputs) != 1 or len(block.inputs) != (1 if "pool" in family else 2):
        return None
    if "pool" in family:
        return _pooling(block, family)
    if family == "matmul":
        return next(_matmuls(block), None)
    if family != "conv":
        return next(_gradients(block, family.removeprefix("conv")), None)
    gradient = next(_gradients(block, "_backward_w"), None) if len(block.ops) > 1 else None
    if gradient and name.number("broadcast_to", "BCAST") == _GRADIENT_MASK:
        return gradient
    return _confirmed_conv2d(block, name) or next(_convolutions(block, name), gradient)


def contraction_id(block: OpBlock) -> str | None:
    """Its id in rules/facts/op-names.tsv. Fused ops are named only if their shapes fit as well."""
    family = family_of(block)
    if family is None:
        return None
    if len(block.ops) == 1:
        return "batched-matrix-product" if "batched" in block.ops[0] else _IDS[family]
    name = read_jit_name(block.jit_file)
    op = contraction(block, name)
    if op is None:
        shown = family == "conv" and name.number("broadcast_to", "BCAST") in _LAYOUT_BY_MASK
        return _IDS["conv"] if shown and name.number("broadcast_to", "DIM") == 7 else None
    if "transposed operand" in op.assumed:
        return "matrix-product-gradient"
    if op.attrs.get("groups") and "backward" not in op.name:
        return "grouped-convolution"
    return _IDS[re.sub(r"conv\dd", "conv", op.name)]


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
    # A gradient sums over the rows of both operands, with no transpose among its ops.
    for a, b in permutations(block.inputs):
        if min(len(a.shape), len(b.shape)) >= 2 and a.shape[-2] == b.shape[-2]:
            turned = a._replace(shape=(*a.shape[:-2], a.shape[-1], a.shape[-2]))
            if out[-2:] == (a.shape[-1], b.shape[-1]):
                yield Op("matmul", (turned, b), assumed=("transposed operand",), outputs=block.outputs)


def _pooling(block: OpBlock, name: str) -> Op | None:
    shape, out = block.inputs[0].shape, block.outputs[0].shape
    if len(shape) != 4 or len(out) != 4 or shape[:2] != out[:2] or min(out) < 1:
        return None
    if not all(size >= 2 * positions for size, positions in zip(shape[2:], out[2:], strict=True)):
        return None
    window = [size // positions for size, positions in zip(shape[2:], out[2:], strict=True)]
    return Op(name, block.inputs, {"kernel_size": window}, ("window",), block.outputs)


def _gradients(block: OpBlock, part: str) -> Iterator[Op]:
    """The output is the image or the weight of a convolution whose result has the shape of `dy`."""
    result = block.outputs[0]
    rank = len(result.shape)
    if rank not in (4, 5) or any(len(operand.shape) != rank for operand in block.inputs):
        return
    for other, dy in permutations(block.inputs):
        x, weight = (result, other) if part == "_backward_x" else (other, result)
        if attrs := _settings(x, weight, dy.shape, "nchw", "oihw"):
            attrs["input_size" if part == "_backward_x" else "kernel_size"] = list(result.shape[2:])
            yield Op(f"conv{rank - 2}d{part}", (other, dy), attrs, ("stride", "padding"), block.outputs)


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
        attrs = _settings(x, weight, out, layout, weight_layout)
        # A fused group that broadcasts its weight has no groups.
        if attrs and not ("groups" in attrs and "broadcast_to" in block.ops):
            if (layout, weight_layout) != ("nchw", "oihw"):
                attrs |= {"layout": layout, "weight_layout": weight_layout}
            yield Op(f"conv{len(out) - 2}d", (x, weight), attrs, ("stride", "padding"), block.outputs)


def _settings(
    x: Operand, weight: Operand, out: tuple[int, ...], layout: str, weight_layout: str
) -> dict[str, object] | None:
    """The stride, padding and groups, if the channels agree and some give the logged sizes."""
    shape, kernel = x.shape, weight.shape
    if layout == "nhwc":
        shape, out = ((s[0], s[3], s[1], s[2]) for s in (shape, out))
    if weight_layout == "hwio":
        kernel = (kernel[3], kernel[2], kernel[0], kernel[1])
    groups, spare = divmod(shape[1], max(kernel[1], 1))
    if out[:2] != (shape[0], kernel[0]) or spare or groups < 1 or kernel[0] % groups:
        return None
    steps = [_step(*sizes) for sizes in zip(shape[2:], kernel[2:], out[2:], strict=True)]
    if None in steps:
        return None
    strides, paddings = ([step[k] for step in steps if step] for k in (0, 1))
    return {
        "stride": strides[0] if len(set(strides)) == 1 else strides,
        "padding": paddings[0] if len(set(paddings)) == 1 else paddings,
        **({"groups": groups} if groups > 1 else {}),
    }


def _step(size: int, kernel: int, out: int) -> tuple[int, int] | None:
    for padding, stride in product((0, kernel // 2, 1, kernel - 1), range(1, _LARGEST_STRIDE + 1)):
        if padding >= 0 and (size + 2 * padding - kernel) // stride + 1 == out:
            return stride, padding
    return None
