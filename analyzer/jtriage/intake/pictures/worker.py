"""The reading process: a picture on standard input, its boxes as one line of JSON on standard output."""

import json
import os
import sys

from PIL import Image, ImageOps, ImageStat

from jtriage.intake.pictures.admission import open_header
from jtriage.intake.pictures.process import UNDECODABLE
from jtriage.intake.pictures.recognition import Recogniser

_NICENESS = 5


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
