"""The reading process: a picture on standard input, its boxes as one line of JSON on standard output.

Nothing imports this, so RapidOCR is never loaded into jtriage itself.
"""

import json
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import rapidocr
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageStat

from jtriage.intake.pictures.admission import open_header
from jtriage.intake.pictures.process import UNDECODABLE, Box
from jtriage.intake.pictures.stretches import Outline, Stretch, respace, tidy

_MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
}
# Only a picture that is both wider and larger than these is shrunk, and only to find its rows.
_SEARCH_WIDTH = 2560
_SEARCH_PIXELS = 4_000_000
# The detector's memory grows with its input, so it is given overlapping bands.
_BAND_PIXELS = 1_200_000
_BAND_OVERLAP = 64
_DETECTOR_STEP = 32
_STRIP_HEIGHT = 48
_LEAST_SCORE = 0.5
# Shares of a stretch's height: a strip stays clear of the row above, and takes in its underscores.
_CUT_ABOVE, _CUT_BELOW = 0.4, 0.55
_BORDER = 5

_NICENESS = 5


class Recogniser:
    def __init__(self) -> None:
        onnxruntime.disable_telemetry_events()
        # A model that is named by its path is never downloaded.
        folder = Path(rapidocr.__file__).parent / "models"
        self._engine: Any = rapidocr.RapidOCR(
            params={
                **{f"{stage}.model_path": str(folder / name) for stage, name in _MODELS.items()},
                "Global.log_level": "critical",
                "Global.use_cls": False,
                "Global.use_preprocess_img": False,
                "Global.use_vertical_padding": False,
                "Det.limit_side_len": _DETECTOR_STEP,
                "EngineConfig.onnxruntime.intra_op_num_threads": max(1, min(4, (os.cpu_count() or 1) // 2)),
            }
        )

    def read(self, picture: Image.Image) -> list[Box]:
        stretches, slope = tidy(list(self._find(picture)))
        return [box for stretch in stretches if (box := self._read_stretch(picture, stretch, slope))]

    def _find(self, picture: Image.Image) -> Iterator[Outline]:
        width, height = picture.size
        scale = min(1, max(_SEARCH_WIDTH / width, math.sqrt(_SEARCH_PIXELS / (width * height))))
        small = picture.resize((math.ceil(width * scale), math.ceil(height * scale)))
        step = max(4 * _BAND_OVERLAP, _BAND_PIXELS // small.width)
        for start in range(0, small.height, step):
            top = max(0, start - _BAND_OVERLAP)
            band = small.crop((0, top, small.width, min(small.height, start + step + _BAND_OVERLAP)))
            found = self._engine(_padded(band), use_det=True, use_rec=False).boxes
            for corners in () if found is None else found:
                outline = np.asarray(corners, dtype=np.float64) + np.array([0, top])
                if start <= outline[:, 1].mean() < start + step:
                    yield (outline / scale).tolist()

    def _read_stretch(self, picture: Image.Image, stretch: Stretch, slope: float) -> Box | None:
        # An outline may stop short of a thin bracket or a full stop.
        reach = stretch.height / 3
        left, right = max(0, stretch.left - reach), min(picture.width, stretch.right + reach)
        strip = _cut(picture, stretch._replace(left=left, right=right))
        paper = tuple(int(level) for level in np.median(np.asarray(strip), axis=(0, 1)))
        framed = ImageOps.expand(strip, _BORDER, paper)
        found = self._engine(framed, use_det=False, use_rec=True, return_word_box=True)
        if not found.txts or not found.txts[0].strip() or found.scores[0] < _LEAST_SCORE:
            return None
        words = found.word_results[0]
        step = framed.width / words.line_txt_len
        centres = [(column + 0.5) * step - _BORDER for word in words.word_cols for column in word]
        inked = _inked(strip)
        scale = (right - left) / strip.width
        first, last = inked.index(True), strip.width - inked[::-1].index(True)
        place = (left + first * scale, left + last * scale, stretch.level(slope), stretch.height)
        return Box(respace(found.txts[0], centres, inked), *(round(value, 1) for value in place))


def _padded(band: Image.Image) -> NDArray[np.uint8]:
    """Sides that the detector takes as they are, so that it does not resample small print."""
    extra = [(0, -side % _DETECTOR_STEP) for side in (band.height, band.width)]
    return np.pad(np.asarray(band)[:, :, ::-1], [*extra, (0, 0)], mode="median")


def _cut(picture: Image.Image, stretch: Stretch) -> Image.Image:
    left, left_y, right, right_y, height = stretch
    up, down = height * _CUT_ABOVE, height * _CUT_BELOW
    corners = (left, left_y - up, left, left_y + down, right, right_y + down, right, right_y - up)
    size = (math.ceil(stretch.width * _STRIP_HEIGHT / (up + down)), _STRIP_HEIGHT)
    paper = picture.getpixel((min(picture.width - 1, int(left)), min(picture.height - 1, int(left_y))))
    return picture.transform(size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC, fillcolor=paper)


def _inked(strip: Image.Image) -> list[bool]:
    """For each x, whether it has ink. The strip's top and bottom may hold parts of other rows."""
    pixels = np.asarray(strip.convert("L"), dtype=np.float32)[_STRIP_HEIGHT // 8 : -_STRIP_HEIGHT // 12]
    contrast = np.abs(pixels - np.median(pixels)).max(axis=0)
    return [bool(has_ink) for has_ink in contrast >= 0.35 * contrast.max()]


def main() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)  # text scans come first
    try:
        picture = decode(sys.stdin.buffer.read())
    except (OSError, SyntaxError, ValueError, EOFError):
        sys.exit(UNDECODABLE)
    print(f"\n{json.dumps(Recogniser().read(picture))}")


def decode(data: bytes) -> Image.Image:
    """The picture as a viewer shows it: upright, opaque, in 8-bit RGB."""
    picture = ImageOps.exif_transpose(open_header(data))
    if picture.mode.startswith("I"):
        picture = picture.point(lambda level: level / 256)
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    picture = picture.convert("RGBA")
    # Where the text alone is opaque, it must not vanish into the backdrop.
    brightness = ImageStat.Stat(picture.convert("L"), picture.getchannel("A"))
    is_light = brightness.sum[0] > 128 * brightness.count[0]
    backdrop = Image.new("RGBA", picture.size, "black" if is_light else "white")
    return Image.alpha_composite(backdrop, picture).convert("RGB")


if __name__ == "__main__":
    main()
