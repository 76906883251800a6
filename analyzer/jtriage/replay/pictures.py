"""PIL's images and `jittor.transform`: what size and how many channels come out."""

from dataclasses import dataclass, replace

from jtriage.replay.arrays import array, operated, stepped
from jtriage.replay.run import Call, Run
from jtriage.replay.trace import Argument
from jtriage.replay.values import SOME_INT, UNKNOWN, Instance, Method, Tensor, Value

_CHANNELS = {"L": 1, "P": 1, "1": 1, "RGB": 3, "RGBA": 4}
_SIZING = frozenset({"Resize", "CenterCrop", "RandomCrop", "RandomCropAndResize", "RandomResizedCrop"})
_KEEPING = frozenset({
    "RandomHorizontalFlip", "RandomVerticalFlip", "ColorJitter", "RandomRotation", "RandomAffine",
    "RandomPerspective", "ToPILImage",
})  # fmt: skip


@dataclass(frozen=True, slots=True)
class Picture:
    height: Value = SOME_INT
    width: Value = SOME_INT
    channels: Value = SOME_INT

    def pixels(self) -> Value:
        """As `np.array` gives them."""
        return array("uint8", (self.height, self.width, *([] if self.channels == 1 else [self.channels])))


def picture(value: Value) -> Picture:
    if isinstance(value, Tensor) and len(value.shape) in (2, 3):
        return Picture(*(*value.sizes(), 1)[:3])
    return value if isinstance(value, Picture) else Picture()


def blank(call: Call) -> Picture:
    """`Image.new`."""
    width, height = call.get(1, "size")
    return Picture(height, width, _CHANNELS.get(call.get(0, "mode"), SOME_INT))


def attribute(image: Picture, name: str) -> Value:
    if name == "size":
        return image.width, image.height
    return getattr(image, name) if name in ("width", "height") else Method(image, name)


def method(image: Picture, name: str, call: Call) -> Value:
    if name == "convert":
        return replace(image, channels=_CHANNELS.get(call.get(0, "mode"), SOME_INT))
    if name == "resize":
        width, height = call.get(0, "size")
        return replace(image, height=height, width=width)
    return image if name == "copy" else Picture(channels=image.channels)


def transformed(run: Run, transform: Instance, call: Call) -> Value:
    assert transform.made is not None
    kind, made, value = transform.type, Call(transform.made, transform.arguments), call.get(0)
    if kind == "Compose":
        for each in made.get(0, "transforms"):
            value = run.call(each, Call.of(call.site, value))
        return value
    if kind == "Lambda":
        return run.call(made.get(0, "lambd"), call)
    if kind in _SIZING:
        size = made.get(0, "size")
        height, width = size if isinstance(size, list | tuple) else (size, size)
        return replace(picture(value), height=height, width=width)
    if kind in _KEEPING:
        return picture(value)
    # The sizes are arguments of the step, so that an axis leads back to the `Resize` that set it.
    sizes = [Argument(size) for size in (value.height, value.width)] if isinstance(value, Picture) else []
    sized = Call(call.site, [*call.arguments, *sizes])
    return stepped(run, f"jittor.transform.{kind}", sized, lambda: _as_array(run, kind, made, value))


def _as_array(run: Run, kind: str, made: Call, value: Value) -> Value:
    image = picture(value)
    if kind == "Gray":
        sizes = (image.height, image.width)
        return array("float32", (1, *sizes) if made.get(0, "num_output_channels", 1) == 1 else (*sizes, 3))
    if kind not in ("ToTensor", "to_tensor", "ImageNormalize"):
        return UNKNOWN
    if isinstance(value, Picture):
        value = array("float32", (image.channels, image.height, image.width))
    if not isinstance(value, Tensor):
        return UNKNOWN
    if kind == "ImageNormalize":
        mean = made.get(0, "mean")
        return operated(
            run, "sub", value, array("float32", (len(mean) if isinstance(mean, list | tuple) else 1, 1, 1))
        )
    # Unlike PyTorch's, it leaves the axes of an array as they are.
    shape = (1, *value.shape) if len(value.shape) == 2 and not value.is_var else value.shape
    return Tensor("float32" if value.dtype == "uint8" else value.dtype, shape, value.is_var)
