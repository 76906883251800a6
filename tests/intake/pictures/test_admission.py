import gzip
import struct
import zlib

import pytest

from jtriage import analyze, intake
from jtriage.intake import limits
from jtriage.model.errors import InputError, OcrMissingError
from tests.intake.pictures.samples import any_picture

FORMATS = ["PNG", "JPEG", "WEBP"]


def png_claiming(width, height):
    png, header = any_picture(), b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize("format", FORMATS)
def test_a_picture_is_known_by_its_bytes_and_marked(reader, tmp_path, format):
    path = tmp_path / "error.log"
    path.write_bytes(any_picture(format))
    paste = intake.read(path)
    assert paste.from_picture
    assert [remark.id for remark in paste.remarks] == ["from-picture"]


def test_a_packed_picture_is_read(reader):
    assert intake.read(gzip.compress(any_picture())).from_picture


def test_a_str_is_never_a_picture(reader):
    assert not intake.read("RIFF1234WEBP is a file type").from_picture


def test_a_picture_without_text_is_no_log(reader):
    reader.boxes = []
    assert analyze(any_picture()).status == "no-log"


def test_without_the_extra_one_line_says_how_to_get_it(without_extra):
    with pytest.raises(OcrMissingError, match=r'^[^\n]*uv tool install "\.\[ocr\]"[^\n]*$'):
        analyze(any_picture())


@pytest.mark.parametrize("size", [(6000, 5000), (100_000, 100_000), (10, limits.PICTURE_SIDE + 1)])
def test_too_many_pixels_are_refused_from_the_header(reader, recwarn, size):
    with pytest.raises(InputError, match=f"is {size[0]} x {size[1]} pixels"):
        intake.read(png_claiming(*size))
    assert (reader.reads, len(recwarn)) == (0, 0)


def test_too_many_bytes_are_refused(reader):
    with pytest.raises(InputError, match="over 10 MB"):
        intake.read(any_picture() + bytes(limits.PICTURE_BYTES))
    assert reader.reads == 0


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("kept", [14, 40, -100])
def test_a_picture_that_is_cut_short_is_refused_unread(reader, format, kept):
    with pytest.raises(InputError, match="broken or cut short"):
        intake.read(any_picture(format)[:kept])
    assert reader.reads == 0


def test_a_png_with_a_changed_byte_is_refused_unread(reader):
    png = bytearray(any_picture())
    png[100] ^= 1
    with pytest.raises(InputError, match="broken"):
        intake.read(bytes(png))
    assert reader.reads == 0


@pytest.mark.parametrize(
    "data",
    [any_picture("GIF"), any_picture("TIFF"), b"\0\0\0\x18ftypheic" + bytes(40)],
    ids=["gif", "tiff", "heic"],
)
def test_other_kinds_of_picture_are_told_which_kinds_work(data):
    with pytest.raises(InputError, match="only PNG, JPEG and WebP"):
        intake.read(data)
