import html
import io
import re

import pytest

from jtriage import intake, pipeline
from jtriage.kb.stats import stats
from jtriage_web.display.forum_post import POST_CHARACTERS
from jtriage_web.display.log_view import LogView
from jtriage_web.incoming.bodies import LOG_BYTES
from jtriage_web.pages.scan import EXAMPLES
from tests.kb.samples import failure, stored_bytes
from tests.web.fixtures import example, field, long_log, post, submit


def deciding_lines(page):
    return re.findall(r'id="L(\d+)" class="line deciding"', page.text)


@pytest.mark.parametrize(
    ("accepted", "lang"),
    [
        ("zh-CN,en;q=0.5", "zh-Hans"),
        ("en-GB,zh;q=0.9", "en"),
        ("fr,zh-TW;q=0.8", "zh-Hans"),
        ("zh;q=0", "en"),
        ("", "en"),
    ],
)
def test_the_browser_chooses_the_language(client, accepted, lang):
    assert f'<html lang="{lang}">' in client.get("/", headers={"Accept-Language": accepted}).text


def test_a_chosen_language_is_remembered_and_the_switch_keeps_the_query(client):
    assert 'href="?q=cudnn&amp;lang=en"' in client.get("/search?q=cudnn&lang=zh").text
    assert '<html lang="zh-Hans">' in client.get("/", headers={"Accept-Language": "en"}).text


def test_every_example_has_an_answer(client):
    for name in EXAMPLES:
        assert bool(deciding_lines(client.get(f"/examples/{name}"))) == (name != "healthy")
    assert client.get("/examples/missing").status_code == 404


def test_the_op_is_drawn_with_its_clashing_axes(client):
    page = client.get("/examples/linear-shape").text
    assert re.findall(r'class="axis( clash)?">\s*<b>(\d+)', page) == [
        ("", "32"),
        (" clash", "256"),
        ("", "10"),
        (" clash", "128"),
    ]


def test_a_file_goes_before_typed_text(client):
    page = post(client, "/scan", log="help me", file=(io.BytesIO(example().encode("utf-16")), "a.log"))
    assert "matmul-shape-mismatch" in page.text


def test_real_logs_get_pages_whose_line_links_lead_somewhere(client, real_logs):
    for name, log in list(real_logs.items())[::-4]:
        page = post(client, "/scan", file=(io.BytesIO(log), name))
        anchors = re.findall(r' id="(L\d+)"', page.text)
        assert page.status_code == 200, name
        assert len(anchors) == len(set(anchors)), name
        assert set(re.findall(r'href="#(L\d+)"', page.text)) <= set(anchors), name


def test_a_rejoined_or_split_line_keeps_an_anchor_and_one_mark():
    flattened = " ".join(failure("widget 7 is bent").split("\n"))
    paste = intake.read(f"Help!\n{flattened}")
    view = LogView(paste, pipeline.diagnose(pipeline.observe(paste), pipeline.Options()))
    rows = [row for stretch in view.stretches() for row in stretch.rows]
    assert [row.number for row in rows if row.number] == [1, 2]
    assert [row.text for row in rows if row.mark == "deciding"] == ["ValueError: widget 7 is bent"]


def test_a_huge_log_gives_a_small_page_that_can_change_language(client):
    log, line = long_log(10)
    page = post(client, "/scan", log=log.replace("\n", "\r\n"))
    assert len(page.data) < 200_000
    assert deciding_lines(page) == [str(line)]
    assert "are not shown" in page.text
    switched = post(client, "/scan?lang=zh", carried=field(page, "carried"))
    assert deciding_lines(switched) == [str(line)]
    assert "这份日志很大" in switched.text


def test_a_log_that_is_read_whole_is_still_shown_in_part(client):
    log, line = long_log(0.2)
    page = post(client, "/scan", log=log)
    assert deciding_lines(page) == [str(line)]
    assert len(re.findall(' id="L', page.text)) < 1500 < log.count("\n")


def test_the_forum_post_fits_is_masked_and_holds_the_failure(client):
    log, _ = long_log(0.2, failure("mail zhangsan@example.org about ```widget``` 7"))
    text = field(post(client, "/scan", log=log), "forum-post")
    assert 20_000 < len(text) <= POST_CHARACTERS
    assert "zhangsan" not in text
    assert "ValueError: mail user@example.com about ```widget``` 7" in text.partition("<details>")[2]


def test_nothing_of_an_unshared_log_is_stored(client):
    page = post(client, "/scan", log="quuxword\n" + example())
    carried = field(page, "carried")
    assert "quuxword" in field(post(client, "/share/preview", carried=carried), "log")
    answering = html.unescape(re.search(r'formaction="(/feedback[^"#]+)', page.text)[1])
    thanked = submit(client, answering, carried=carried, helped="yes")
    assert "Thank you" in thanked.text
    assert stats().feedback == {"matmul-shape-mismatch": (1, 0)}
    assert b"quuxword" not in stored_bytes()


def test_an_open_page_outlives_a_restart_but_not_a_new_key(make_app):
    carried = field(post(make_app().test_client(), "/scan", log=example()), "carried")
    assert post(make_app().test_client(), "/scan", carried=carried).status_code == 200
    refused = post(make_app(secret_key="another").test_client(), "/scan", carried=carried)
    assert (refused.status_code, "Paste the log again" in refused.text) == (410, True)


def test_a_refused_form_keeps_what_was_typed(make_app):
    client = make_app(rate_limit="3/hour").test_client()
    typed, too_long = "\n</textarea> 显存\n", "显存不足\n" * (LOG_BYTES // 13 + 1)
    binary = post(client, "/scan", log=typed, file=(io.BytesIO(b"\x7fELF"), "a.out"))
    assert (binary.status_code, field(binary, "log")) == (400, typed)
    large = post(client, "/scan", log=too_long)
    assert (large.status_code, field(large, "log") == too_long, "jtriage scan" in large.text) == (
        413,
        True,
        True,
    )
    assert post(client, "/scan", log="  \n").status_code == 400
    limited = post(client, "/scan", log=typed)
    assert (limited.status_code, field(limited, "log")) == (429, typed)


def test_a_form_too_large_to_read_still_gets_advice(client):
    page = post(client, "/scan", file=(io.BytesIO(b"x" * 30_000_000), "a.log"))
    assert (page.status_code, "jtriage scan" in page.text) == (413, True)
