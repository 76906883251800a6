"""Backticks mark code in the analyzer's sentences. A page shows the code, and never the marks."""

import re

import pytest

from jtriage_web.pages.scan import EXAMPLES
from tests.samples import LOGS
from tests.web.fixtures import post

VERBATIM = re.compile(r"<(pre|samp|code|textarea|mark)\b.*?</\1>|<input[^>]*>", re.S)


def marks(page):
    assert page.status_code == 200
    return re.findall(r".{0,40}`.{0,40}", VERBATIM.sub("", page.text))


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_no_backtick_is_shown(client, lang):
    for name in EXAMPLES:
        assert marks(client.get(f"/examples/{name}?lang={lang}")) == []
    assert marks(client.get(f"/causes/hex-float-old-nvcc?lang={lang}")) == []
    for folder in ("porting", "machines", "threads"):
        for log in sorted((LOGS / folder).iterdir())[:4]:
            assert marks(post(client, "/scan", log=log.read_text("utf-8"))) == []
