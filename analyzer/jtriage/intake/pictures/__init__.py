"""A screenshot in; the text that the terminal was given, as nearly as it can be told, out."""

from collections.abc import Iterable, Sequence
from importlib.util import find_spec

from msgspec.structs import replace

from jtriage.intake.pictures import admission, process
from jtriage.intake.pictures.layout import lines_of
from jtriage.intake.pictures.process import Box
from jtriage.model.errors import OcrMissingError
from jtriage.model.language import Text
from jtriage.model.observed import Paste, Remark

_EXTRA_MODULES = ("PIL", "onnxruntime", "rapidocr")
_NO_EXTRA = Text(
    "this is a picture; copy the log as text, or add the ocr extra: "
    'run uv tool install ".[ocr]" in a clone of jtriage',
    '这是一张图片；请复制日志的文字，或者在 jtriage 的仓库目录里运行 uv tool install ".[ocr]" 装上图片识别',
)
_FROM_PICTURE = Remark(
    "from-picture",
    Text(
        "This text was read from a picture, so names and numbers may be wrong. "
        "Copy the log as text for a surer answer.",
        "这些文字是从图片里识别出来的，名称和数字可能有误。直接复制日志的文字，结论会更可靠。",
    ),
)


def can_read_pictures() -> bool:
    return all(find_spec(name) for name in _EXTRA_MODULES)


def read_text(blocks: Iterable[bytes]) -> str:
    """Blocks the calling thread for some seconds. Raises InputError."""
    if not can_read_pictures():
        raise OcrMissingError(_NO_EXTRA)
    return text_of(process.find_boxes(admission.admit(blocks)))


def text_of(boxes: Sequence[Box]) -> str:
    return "".join(f"{line}\n" for line in lines_of(boxes))


def mark(paste: Paste) -> Paste:
    """Say that this text came from a picture, such as when it is scanned again from storage."""
    return replace(paste, remarks=(_FROM_PICTURE, *paste.remarks), from_picture=True)
