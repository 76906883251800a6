"""Chromium, a real server, and what a visitor does there."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.web import running_server
from tests.web.fixtures import TOKEN

PHONE = {"width": 375, "height": 667}
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
PASTE_PICTURE = """() => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File(["picture"], "shot.png", { type: "image/png" }));
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""

both_languages = pytest.mark.parametrize("lang", ["en", "zh"])
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not chromium:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    home = tmp_path_factory.mktemp("served")
    with running_server(home, admin_token=TOKEN) as running:
        yield running
    assert (home / "server.log").read_text() == ""


@pytest.fixture
def visit(browser, server):
    """Opens the site as a new visitor. A console error or a request to another host fails the test."""
    contexts, faults = [], []

    def note_errors(message):
        is_refusal = re.search("status of 40[039]", message.text)
        if message.type in ("error", "warning") and not is_refusal:
            faults.append(message.text)

    def new_visitor(lang="en", path="/", **options):
        locale = {"en": "en-GB", "zh": "zh-CN"}[lang]
        contexts.append(browser.new_context(base_url=server.url, locale=locale, **options))
        page = contexts[-1].new_page()
        page.on("console", note_errors)
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(server.url) or faults.append(sent.url))
        page.goto(path)
        return page

    yield new_visitor
    for context in contexts:
        context.close()
    assert faults == []


def press(page, selector):
    with page.expect_navigation():
        page.click(selector)


def scan(page, log):
    page.goto("/")
    page.fill("#log", log)
    press(page, "#paste .primary")


def share(page):
    press(page, "#start-sharing")
    press(page, "#preview .primary")
    return page.inner_text("#new-share code >> nth=0"), page.inner_text("#delete-key code")


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
