import gzip
import io
import json
import random
import tarfile
import zipfile

import pytest

from jtriage.intake import limits, read
from jtriage.intake.sources import expand
from jtriage.model.errors import InputError
from tests.intake.samples import TRACEBACK, lines, texts
from tests.samples import RUNS

CHINESE = "运行结果如下，请问怎么解决？\n" + TRACEBACK


class Trickle(io.RawIOBase):
    """A pipe that gives three bytes at a time and cannot seek."""

    def __init__(self, data):
        self._data = io.BytesIO(data)

    def read(self, size=-1):
        return self._data.read(3)


def test_every_kind_of_source_gives_the_same_lines(tmp_path):
    data = CHINESE.encode()
    (tmp_path / "run.log").write_bytes(gzip.compress(data))
    for log in (CHINESE, data, io.BytesIO(data), tmp_path / "run.log", Trickle(gzip.compress(data))):
        assert texts(log) == CHINESE.splitlines()


def test_a_str_is_never_a_path(tmp_path):
    (tmp_path / "run.log").write_text(TRACEBACK)
    assert texts(str(tmp_path / "run.log")) == [str(tmp_path / "run.log")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030"])
def test_encodings(encoding):
    assert texts(CHINESE.encode(encoding)) == CHINESE.splitlines()


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16", "utf-16-le", "utf-16-be"])
def test_chinese_that_first_comes_megabytes_into_a_log(encoding):
    steps, message = "step 1 loss 0.5\n" * 150_000, "a.cc(8): error C2065: 未声明的标识符"
    assert (150_001, message) in [line[:2] for line in lines(f"{steps}{message}\n{steps}".encode(encoding))]


@pytest.mark.parametrize(
    "odd", ["第一行\n".encode(), b"C:\\Jos\xe9\n", b"\xff\n"], ids=["mixed", "cp1252", "stray"]
)
@pytest.mark.parametrize("padding", [b"", b" "])
def test_a_log_in_no_one_encoding_loses_its_chinese_and_keeps_the_rest(odd, padding):
    log = padding + odd + "a.cc(8): error C2065: 未声明的标识符\n".encode("gbk") + TRACEBACK.encode()
    _, msvc, *rest = lines(log)
    assert msvc.text.startswith("a.cc(8): error C2065: ")
    assert "\ufffd" in msvc.text
    assert [line[:2] for line in rest] == list(enumerate(TRACEBACK.splitlines(), 3))


def test_utf16_cut_inside_a_character_keeps_its_ascii_lines():
    assert texts(CHINESE.encode("utf-16")[:-1])[1:] == TRACEBACK.splitlines()


def test_a_log_cut_inside_a_character_is_still_utf8():
    assert texts("显存不足".encode()[:-1]) == ["显存不\ufffd"]


def test_lone_surrogates():
    assert texts("a\ud800b") == ["a?b"]


def test_stray_nuls_are_not_a_binary_file():
    assert texts(b"\0" * 3000 + TRACEBACK.encode() + b"\0\0") == TRACEBACK.splitlines()


def test_empty_input():
    assert read(b"").segments == read("").segments == ()


def zipped():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("run.log", TRACEBACK)
    return buffer.getvalue()


def tarred():
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("run.log"))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(random.Random(0).randbytes(5000), "binary", id="random"),
        pytest.param(b"\x7fELF\2\1\1", "binary", id="elf"),
        pytest.param(gzip.compress(bytes(1_000_000)), "binary", id="zeros"),
        pytest.param(gzip.compress(TRACEBACK.encode())[:-12], "cut short", id="cut-gzip"),
        pytest.param(b"\x1f\x8b\x08" + b"\0" * 7 + b"\xff" * 40, "broken", id="broken-gzip"),
        pytest.param(zipped(), "archive", id="zip"),
        pytest.param(tarred(), "archive", id="tar"),
        pytest.param(b'{"cells": [{"outputs": [', "notebook", id="cut-notebook"),
        pytest.param(b'{"cells": ' + b"[" * 100_000, "notebook", id="deep-notebook"),
    ],
)
def test_refusals_are_one_line_with_the_cause(data, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(data)
    assert "\n" not in str(refusal.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read(tmp_path / "absent.log")


def test_the_unpacked_size_is_capped(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MB)
    with pytest.raises(InputError, match="over 1 MB"):
        read(gzip.compress(b"step 1\n" * 200_000))


def test_gzip_larger_than_a_block():
    noise = random.Random(0).randbytes(400_000).hex("\n", 40)
    assert "\n".join(texts(gzip.compress(noise.encode()))) == noise


def test_notebook_outputs_keep_their_lines_in_the_file():
    outputs = [
        {"output_type": "stream", "text": ["step 1\n", "step 2\n"]},
        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": ["<Figure>"]}},
        {"output_type": "error", "ename": "KeyError", "traceback": ["a\nb", "\x1b[0;31mKeyError\x1b[0m: 3"]},
        {"output_type": "error", "ename": "ValueError", "evalue": "bad", "traceback": []},
    ]
    source = json.dumps({"cells": [{"source": ["print('code')"], "outputs": outputs}, 7]}, indent=1)
    assert texts(source) == ["step 1", "step 2", "<Figure>", "a", "b", "KeyError: 3", "ValueError: bad"]
    for line in lines(source):
        assert line.text.split(":")[0] in source.split("\n")[line.number - 1]


def test_folders_expand_in_order_without_hidden_files(tmp_path):
    for name in ("b.log", "a/z.log", "a/.swap", ".git/config", "c.log"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = expand([tmp_path / "absent", tmp_path, tmp_path / "a/.swap"])
    names = [path.relative_to(tmp_path).as_posix() for path in found]
    assert names == ["absent", "a/z.log", "b.log", "c.log", "a/.swap"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_colour_codes_do_not_hide_the_encoding(encoding):
    for path in RUNS[::3]:
        log = "报错如下\n" + path.read_bytes().decode()[-1500:]
        assert texts(log.encode(encoding)) == texts(log), path.name
