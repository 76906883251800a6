"""Refuse a picture that is too large or plainly broken, without decoding a pixel."""

import io
from collections.abc import Iterable
from typing import TYPE_CHECKING

from jtriage.intake import limits
from jtriage.model.errors import InputError
from jtriage.model.language import Text

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

BROKEN = Text("this picture is broken or cut short", "这张图片已损坏或不完整")
CROP_IT = Text("crop it to the error, or copy the log as text", "请只截取报错的部分，或者复制日志的文字")
_TOO_MANY_BYTES = Text("this picture is over {most} MB; {advice}", "这张图片超过了 {most} MB；{advice}")
_TOO_MANY_PIXELS = Text(
    "this picture is {width} x {height} pixels, and the most is "
    "{most:,} in all and {side:,} a side; {advice}",
    "这张图片有 {width} x {height} 像素，上限是总共 {most:,}、单边 {side:,}；{advice}",
)


def admit(blocks: Iterable[bytes]) -> bytes:
    """The picture's bytes. Raises InputError."""
    data = _gather(blocks)
    try:
        picture = open_header(data)
        _check_size(*picture.size)
        picture.verify()
    except InputError:
        raise
    except Exception as error:  # Pillow's readers raise many kinds, SyntaxError among them
        raise InputError(BROKEN) from error
    if picture.format == "JPEG" and data.rfind(b"\xff\xd9") < data.find(b"\xff\xda"):
        raise InputError(BROKEN)
    return data


def open_header(data: bytes) -> "ImageFile":
    """Unlike `Image.open`, this tries no other format, and prints no warning about a large size."""
    from PIL.JpegImagePlugin import JpegImageFile
    from PIL.PngImagePlugin import PngImageFile
    from PIL.WebPImagePlugin import WebPImageFile

    file = io.BytesIO(data)
    if data.startswith(b"RIFF"):
        return WebPImageFile(file)
    return JpegImageFile(file) if data.startswith(b"\xff") else PngImageFile(file)


def _gather(blocks: Iterable[bytes]) -> bytes:
    data = bytearray()
    for block in blocks:
        data += block
        if len(data) > limits.PICTURE_BYTES:
            raise InputError(_TOO_MANY_BYTES.filled(most=limits.PICTURE_BYTES // limits.MB, advice=CROP_IT))
    return bytes(data)


def _check_size(width: int, height: int) -> None:
    if width * height > limits.PICTURE_PIXELS or max(width, height) > limits.PICTURE_SIDE:
        most, side = limits.PICTURE_PIXELS, limits.PICTURE_SIDE
        raise InputError(
            _TOO_MANY_PIXELS.filled(width=width, height=height, most=most, side=side, advice=CROP_IT)
        )
