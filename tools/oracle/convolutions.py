"""Random convolutions and their gradients."""

from typing import Any

from jtriage.engine.operators import FAMILIES
from jtriage.model.ops import Op
from tools.oracle.programs import Dice


def _attrs(dice: Dice, count: int, transposed: bool) -> dict[str, Any]:
    stride = [dice.pick(1, 2) for _ in range(count)]
    attrs: dict[str, Any] = {
        "stride": stride,
        "padding": [dice.pick(0, 1) for _ in range(count)],
        "dilation": dice.pick(1, 1, 2),
        "groups": 2 if dice.template == 2 and (not transposed or dice.name == "conv_transpose2d") else 1,
    }
    if transposed:
        attrs["output_padding"] = [dice.pick(0, step - 1) for step in stride]
    if dice.template == 1 and dice.name.startswith("conv2d"):
        attrs |= {"layout": "nhwc", "weight_layout": dice.pick("oihw", "hwio", "ohwi")}
    if dice.template == 0 and dice.name in ("conv2d", "conv3d"):
        attrs["module"] = True
    return attrs


def _arranged(shape: list[int], layout: str, own: str) -> list[int]:
    return shape if layout == own else [shape[own.index(letter)] for letter in layout]


def convolution(dice: Dice) -> Op:
    name, _, wanted = dice.name.partition("_backward_")
    count, transposed = int(name[-2]), "transpose" in name
    attrs = _attrs(dice, count, transposed)
    groups, dilation = attrs["groups"], attrs["dilation"]
    kernel = [dice.size(2, 2 if count == 3 else 3) for _ in range(count)]
    image = [dice.size(2, 3) if transposed else dice.size(3, 5) + dilation for _ in range(count)]
    response = [
        (size - 1) * step - 2 * margin + (extent - 1) * dilation + 1 + attrs["output_padding"][axis]
        if transposed
        else (size + 2 * margin - (extent - 1) * dilation - 1) // step + 1
        for axis, (size, extent, step, margin) in enumerate(
            zip(image, kernel, attrs["stride"], attrs["padding"], strict=True)
        )
    ]
    # With groups, Jittor writes the channel counts into the kernel.
    inward, outward = (4, 4) if groups > 1 else (dice.size(2, 3), dice.size(2, 3))
    if transposed and groups > 1:
        outward = dice.free.choice((4, 6))
    pair = [inward, outward // groups] if transposed else [outward, inward // groups]
    layout, weight_layout = attrs.get("layout", "nchw"), attrs.get("weight_layout", "oihw")
    x, dy = _arranged([2, inward, *image], layout, "nchw"), _arranged([2, outward, *response], layout, "nchw")
    weight = _arranged([*pair, *kernel], weight_layout, "oihw")
    dtype = dice.dtype(("float32", "float32", "float64"))
    if wanted == "x":
        return dice.op((dtype, weight), (dtype, dy), input_size=image, **attrs)
    if wanted == "w":
        return dice.op((dtype, x), (dtype, dy), kernel_size=kernel, **attrs)
    return dice.op((dtype, x), (dtype, weight), *dice.pick([], [(dtype, [outward])]), **attrs)


CONVOLUTION_MAKERS = {operator.name: convolution for operator in FAMILIES["Convolutions"]}
