"""A real picture through the bot and intake. The reading process is a fake with recorded boxes."""

from tests.bot.samples import said, texts
from tests.fakes.server import Response
from tests.intake.pictures.samples import any_picture, reader, without_extra  # noqa: F401

# ruff: noqa: F811


def post_a_screenshot(discourse):
    discourse.files["/uploads/short-url/cD4.png"] = Response(200, any_picture())
    discourse.add_topic("An error in training", "![image|690x200](upload://cD4.png)")


def test_a_screenshot_is_answered_as_likely(discourse, bot, reader):
    post_a_screenshot(discourse)
    assert bot() == []
    assert said(discourse) == [(1, "matmul-shape-mismatch")]
    assert "(likely)" in texts(discourse)[0]


def test_without_the_extra_the_bot_asks_for_text(discourse, bot, without_extra):
    post_a_screenshot(discourse)
    assert bot() == []
    assert said(discourse) == [(1, "request")]
    assert "as text" in texts(discourse)[0]
