import io
from pathlib import PurePath

import pytest

import jtriage

LOG = "RuntimeError: GPU memory is overflow\n"


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview, io.BytesIO])
def test_every_kind_of_bytes_gives_the_report_of_the_text(kind):
    assert jtriage.analyze(kind(LOG.encode())).to_dict() == jtriage.analyze(LOG).to_dict()


@pytest.mark.parametrize("log", [None, 3, [LOG], io.StringIO(LOG), PurePath("a.log")])
def test_a_wrong_type_is_named(log):
    with pytest.raises(TypeError, match=f"or a binary file, not {type(log).__name__}"):
        jtriage.analyze(log)


@pytest.mark.parametrize("lang", ["cn", "fr", "", 3])
def test_an_unknown_language_is_refused(lang):
    with pytest.raises(ValueError, match='lang is "en" or "zh"'):
        jtriage.analyze(LOG, lang=lang)


def test_a_locale_tag_names_its_language():
    assert jtriage.analyze(LOG, lang="zh_CN").headline.title == "显存不足"
