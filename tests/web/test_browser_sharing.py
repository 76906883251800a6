"""Pasting, voting and sharing in Chromium: nothing is lost, doubled or promised in vain."""

import io
import sqlite3
from contextlib import closing

import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.web import running_server
from tests.kb.samples import failure
from tests.web.browsing import PASTE_PICTURE, PHONE, both_languages, fits_the_width, press, scan, share
from tests.web.fixtures import TOKEN, example

BANNER, _, CRASH = example().partition("Traceback")
CRASH = f"Traceback{CRASH}"


@pytest.fixture
def count(server):
    def count_of(table):
        if not (path := server.home / "jtriage.sqlite").exists():
            return 0
        with closing(sqlite3.connect(path)) as connection:
            return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    return count_of


def choose(page, content, name="run.log"):
    page.set_input_files("#file", {"name": name, "mimeType": "application/octet-stream", "buffer": content})


def blank_picture(kind):
    file = io.BytesIO()
    Image.new("RGB", (200, 100), "white").save(file, kind)
    return file.getvalue()


@pytest.mark.parametrize("scripts", [True, False])
def test_a_double_click_stores_one_share_and_deleting_leaves_none(visit, count, scripts):
    page, before, sent = visit(java_script_enabled=scripts), count("shares"), []
    scan(page, failure("twice"))
    press(page, "#start-sharing")

    def lose_the_first_answer(route):
        sent.append(route.fetch(max_redirects=0).status)
        route.fulfill(status=204)

    # As in a double click, the server acts on the first request and the browser drops its answer.
    page.route("**/share", lose_the_first_answer, times=1)
    with page.expect_response("**/share"):
        page.click("#preview .primary", no_wait_after=True)
    page.context.clear_cookies(name="delete_key")
    press(page, "#preview .primary")
    assert (sent, count("shares")) == ([303], before + 1)
    page.click("#delete summary")
    press(page, "#delete .danger")
    assert count("shares") == before


@pytest.mark.parametrize("link", ["a.id", "#similar a >> nth=0", ".site nav a >> nth=0", "#start-sharing"])
def test_back_returns_to_the_answer_in_a_new_browser(visit, link):
    page = visit()
    scan(page, example())
    title = page.inner_text("h1")
    press(page, link)
    page.go_back()
    assert page.inner_text("h1") == title


def test_cancel_returns_from_the_preview_to_the_unmasked_answer(visit, count):
    page, before = visit(), count("shares")
    scan(page, failure("in /home/alice/net.py"))
    press(page, "#start-sharing")
    assert "alice" not in page.input_value("#log")
    press(page, "#language")
    press(page, "#cancel")
    expect(page.locator(".line.deciding")).to_contain_text("alice")
    assert count("shares") == before


@pytest.mark.parametrize("file_first", [True, False])
def test_a_file_and_typed_text_are_both_read(visit, file_first):
    page = visit(viewport=PHONE)
    steps = [lambda: choose(page, BANNER.encode()), lambda: page.fill("#log", CRASH)]
    for step in steps if file_first else reversed(steps):
        step()
    expect(page.locator("#both")).to_be_visible()
    assert fits_the_width(page)
    press(page, "#paste .primary")
    together = [page.inner_text(part) for part in ("article", "#environment", "#log")]
    scan(page, example())
    assert together == [page.inner_text(part) for part in ("article", "#environment", "#log")]


def test_typing_keeps_a_pasted_picture_until_it_is_removed(visit):
    page = visit()
    page.fill("#log", "see")
    page.evaluate(PASTE_PICTURE)
    page.locator("#log").press_sequentially(" this")
    assert page.input_value("#file").endswith("shot.png")
    page.click("#remove-file")
    assert page.input_value("#file") == ""
    expect(page.locator("#both")).to_be_hidden()


@both_languages
def test_after_no_the_post_asks_for_help_and_the_vote_counts_once(visit, count, lang):
    page, votes, disputes = visit(lang), count("feedback"), count("disputes")
    unsolved = {"en": "**My problem is not solved.**", "zh": "**问题还没有解决。**"}[lang]
    scan(page, example())
    post = page.input_value("#forum-post")
    assert "jtriage" in post.partition("\n")[0]
    assert unsolved not in post
    press(page, "#feedback [value=no]")
    page.reload()
    post = page.input_value("#forum-post")
    assert post.startswith(unsolved)
    assert post.index("<details>") < post.index("### ")
    assert "induced-" not in post
    share(page)
    page.reload()
    assert page.input_value("#forum-post").startswith(unsolved)
    assert (count("feedback"), count("disputes")) == (votes + 1, disputes + 1)


@pytest.mark.parametrize("token", [TOKEN, ""])
def test_no_speaks_of_a_maintainer_only_where_there_is_one(browser, tmp_path, token):
    with (
        running_server(tmp_path, admin_token=token, workers="0") as own,
        browser.new_context(base_url=own.url) as context,
    ):
        page = context.new_page()
        page.goto("/examples/linear-shape?lang=en")
        share(page)
        press(page, "#feedback [value=no]")
        assert ("maintainer" in page.inner_text("#feedback")) == bool(token)


def test_with_two_causes_each_has_its_own_question(visit):
    page = visit()
    scan(page, example() + example("bitwise-on-floats"))
    titles = page.locator("article :is(h1, h2)").all_inner_texts()
    assert page.locator(".question a").all_inner_texts() == titles
    assert len(titles) == 2
    press(page, ".question >> nth=1 >> [value=no]")
    expect(page.locator(".question >> nth=0 >> button")).to_have_count(2)
    expect(page.locator(".question >> nth=1 >> button")).to_have_count(0)
    opening = page.input_value("#forum-post").partition("<details>")[0].replace("`", "").replace("\\", "")
    assert (titles[0] in opening, titles[1] in opening) == (False, True)


@pytest.mark.parametrize("scripts", [True, False])
def test_a_text_with_no_log_can_be_added_to(visit, scripts):
    page = visit(java_script_enabled=scripts)
    scan(page, "it does not work, please help")
    assert page.input_value("#more") == "it does not work, please help\n"
    page.fill("#more", page.input_value("#more") + example())
    press(page, "#paste .primary")
    expect(page.locator("#cause-matmul-shape-mismatch")).to_be_visible()


def test_two_different_failures_with_one_cause_get_a_card_a_fix_and_a_question_each(visit):
    page = visit()
    scan(page, example() + example().replace("32,256", "32,300"))
    first, second = page.locator("article.finding").all_inner_texts()
    assert ("256" in first, "300" in first, "256" in second, "300" in second) == (True, False, False, True)
    expect(page.locator("#feedback .question")).to_have_count(2)


def test_a_wrong_key_can_be_typed_again_and_the_right_one_outlives_a_change_of_language(visit):
    poster, other = visit(), visit()
    scan(poster, example())
    link, key = share(poster)
    press(poster, "#language")
    assert poster.inner_text("#delete-key code") == key
    other.goto(link)
    assert key not in other.content()
    other.click("#delete summary")
    for typed in ("a guess", key):
        assert other.request.get(link).status == 200
        other.fill("[name=key]", typed)
        press(other, "#delete .danger")
    assert other.request.get(link).status == 404


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "这个文件是空的"),
        (b" \r\n", "这个文件是空的"),
        (blank_picture("BMP"), "只能识别 PNG"),
        (blank_picture("PNG"), "没有在这张图片里找到文字"),
    ],
    ids=["empty", "blank", "bitmap", "picture"],
)
def test_a_file_with_no_log_is_told_why_and_the_text_stays(visit, content, said):
    if content.startswith(b"\x89PNG"):
        pytest.importorskip("rapidocr")
    page = visit("zh")
    page.fill("#log", "见附件")
    choose(page, content)
    press(page, "#paste .primary")
    expect(page.locator("#problem")).to_contain_text(said)
    assert page.input_value("#log") == "见附件"
