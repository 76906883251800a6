"""The real models, on three small pictures in Pillow's own font."""

import json

import pytest
from click.testing import CliRunner
from PIL import ExifTags, Image, ImageDraw, ImageFont

from jtriage import analyze, intake
from jtriage.cli import main
from jtriage.intake.pictures import can_read_pictures
from tests.intake.pictures.samples import saved

pytestmark = pytest.mark.skipif(not can_read_pictures(), reason="the ocr extra is not installed")

FATAL = "[f 1225 05:57:03.700362 92 binary_op.cc:432] Check failed xshape(3) == yshape(5) Shape not match"


def written(text, *, size, ink, paper, at=(8, 8)):
    image = Image.new("RGBA", size, paper)
    ImageDraw.Draw(image).text(at, text, ink, ImageFont.load_default(16))
    return image


def test_scan_reads_a_dark_jpeg_that_is_stored_on_its_side(tmp_path, capfd):
    image = written(FATAL, size=(860, 40), ink="#cccccc", paper="#0c0c0c").convert("RGB")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    (tmp_path / "shot.jpg").write_bytes(saved(image.rotate(90, expand=True), "JPEG", exif=exif))
    result = CliRunner().invoke(main, ["scan", "--format", "json", str(tmp_path / "shot.jpg")])
    report = json.loads(result.stdout)
    assert [(each["cause"], each["confidence"]) for each in report["findings"]] == [
        ("broadcast-mismatch", "likely")
    ]
    assert [notice["id"] for notice in report["notices"]] == ["from-picture"]
    assert (result.exit_code, result.stderr, capfd.readouterr()) == (1, "", ("", ""))


def test_small_white_print_in_a_wide_transparent_picture_is_read():
    text = "Segmentation fault (core dumped)"
    image = written(text, size=(5000, 32), ink="white", paper=(255, 255, 255, 0), at=(4600, 6))
    (segment,) = intake.read(saved(image, "WEBP", lossless=True)).segments
    assert [line.text for line in segment] == [text]


def test_a_blank_picture_is_no_log():
    assert analyze(saved(Image.new("P", (3, 2)))).status == "no-log"
