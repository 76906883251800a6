"""The pages in Chromium, against a real server."""

import re
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.logs import THREAD_CAUSES
from jtriage import analyze
from tests.kb.samples import failure
from tests.web.browsing import DROP, PASTE_PICTURE, PHONE, both_languages, fits_the_width, press, scan, share
from tests.web.fixtures import TOKEN, example

THREADS = sorted((Path(__file__).parents[1] / "logs/threads").glob("0*"))
HOSTILE = (
    "</textarea></samp><script>window.ran = 1</script><img src=x onerror='window.ran = 1'> "
    '{{ 7 * 191 }} {% raise %} ${x} " onfocus="window.ran = 1'
)


@both_languages
def test_each_thread_is_pasted_shared_reopened_and_deleted(visit, lang):
    poster, reader = visit(lang, viewport=PHONE), visit(lang)
    for thread, cause in zip(THREADS, THREAD_CAUSES, strict=True):
        log = thread.read_text("utf-8")
        finding = analyze(log, lang=lang).headline
        scan(poster, log)
        assert (finding.cause, poster.inner_text("h1")) == (cause, finding.title.replace("`", ""))
        for first_screen in ("h1", ".remedy"):
            expect(poster.locator(first_screen).first).to_be_in_viewport(ratio=1)
        expect(poster.locator("a.evidence").first).to_be_in_viewport()
        assert fits_the_width(poster)

        link, key = share(poster)
        reader.goto(link)
        assert reader.inner_text("h1") == poster.inner_text("h1")
        reader.click("a.evidence >> nth=0")
        expect(reader.locator(".line.deciding:target")).to_be_in_viewport()
        reader.click("#delete summary")
        reader.fill("[name=key]", key)
        press(reader, "#delete button")
        assert reader.request.get(link).status == 404


@both_languages
def test_search_leads_to_a_cause_and_a_report(visit, lang):
    page = visit(lang, "/search", viewport=PHONE, color_scheme="dark")
    page.fill("[name=q]", {"en": "GPU out of memory", "zh": "显存不够"}[lang])
    press(page, ".search button")
    expect(page.locator("#lead #cause-cuda-out-of-memory")).to_be_visible()
    press(page, "#reports a >> nth=0")
    assert "/reports/" in page.url
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 22, 21)"
    for path in (page.url, "/causes", "/compatibility"):
        page.goto(path)
        assert fits_the_width(page), path


@both_languages
def test_a_label_from_the_queue_changes_the_next_scan(visit, lang):
    symptom = {"en": "the widget is bent", "zh": "no sprocket answers"}[lang]
    student, maintainer = visit(lang), visit(lang, "/maintainer", viewport=PHONE)
    scan(student, failure(symptom))
    expect(student.locator("#cause-disk-full")).to_have_count(0)
    share(student)

    maintainer.fill("[name=token]", TOKEN)
    press(maintainer, ".fields button")
    assert fits_the_width(maintainer)
    cause = maintainer.locator("#unexplained .row", has_text=symptom).locator("[name=right_cause]")
    cause.fill("disk-full")
    with maintainer.expect_navigation():
        cause.press("Enter")
    expect(maintainer.locator("#done button")).to_be_visible()
    for path in ("/maintainer/releases", "/maintainer/rules", "/maintainer/labels"):
        maintainer.goto(path)
        assert fits_the_width(maintainer), path

    scan(student, failure(symptom))
    expect(student.locator("#cause-disk-full h1")).to_be_visible()


@both_languages
def test_markup_and_template_syntax_in_a_log_stay_text(visit, lang):
    page = visit(lang)

    def assert_it_is_text(selector):
        assert HOSTILE in page.locator(selector).first.evaluate("node => node.value ?? node.textContent")
        assert page.evaluate("[window.ran, document.querySelector('main img, main script')]") == [None, None]

    scan(page, failure(HOSTILE))
    assert_it_is_text(".line.deciding")
    assert_it_is_text("#forum-post")
    press(page, "#start-sharing")
    assert_it_is_text("#log")
    press(page, "#preview .primary")
    assert_it_is_text(".line.deciding")
    page.goto("/maintainer")
    page.fill("[name=token]", TOKEN)
    press(page, ".fields button")
    assert_it_is_text(".row .quote:has-text('onerror')")


def test_everything_works_without_javascript(visit):
    page = visit(java_script_enabled=False)
    page.set_input_files(
        "#file", {"name": "a.log", "mimeType": "text/plain", "buffer": example().encode("utf-16")}
    )
    press(page, "#paste .primary")
    expect(page.locator("[data-copy]:visible")).to_have_count(0)
    press(page, "#language")
    assert page.inner_text("h1") == analyze(example(), lang="zh").headline.title
    press(page, "#feedback [value=yes]")
    expect(page.locator("#feedback")).to_contain_text("谢谢")
    link, _ = share(page)
    page.click("#delete summary")
    press(page, "#delete button")
    assert page.request.get(link).status == 404


def test_by_keyboard_from_pasting_to_copying(visit):
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    expect(page.locator("#log")).to_be_focused()
    page.keyboard.insert_text(THREADS[0].read_text("utf-8"))
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    for button, copied in (
        (".remedy [data-copy]", "^python -m pip install"),
        ("#post [data-copy]", "(?m)^### "),
    ):
        page.locator(button).first.press("Enter")
        expect(page.locator(button).first).to_have_text("Copied")
        assert re.search(copied, page.evaluate("navigator.clipboard.readText()"))
    page.click("#ignore a >> nth=-1")
    expect(page.locator(".line.ignored:target")).to_be_in_viewport()


def test_typed_text_survives_the_language_switch_and_files_become_uploads(visit):
    page = visit()
    page.fill("#log", "half a log")
    press(page, "#language")
    assert (page.get_attribute("html", "lang"), page.input_value("#log")) == ("zh-Hans", "half a log")
    page.evaluate(PASTE_PICTURE)
    assert page.input_value("#file").endswith("shot.png")
    page.fill("#log", "")
    with page.expect_navigation():
        page.evaluate(DROP, ["run.log", example()])
    expect(page.locator(".axis.clash")).to_have_count(2)


def test_the_form_says_that_it_is_at_work(visit):
    page = visit()
    page.route(
        "**/scan", lambda route: route.fulfill(status=204)
    )  # the page stays, as it does while it waits
    page.evaluate(PASTE_PICTURE)
    expect(page.locator("#paste .primary")).to_have_text("Reading…")
