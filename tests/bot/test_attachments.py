import pytest

from jtriage.bot import drafts
from jtriage.forums import uploads
from jtriage.forums.discourse import DiscourseSettings
from jtriage.forums.github import GitHubSettings
from jtriage.kb.queue import queue
from tests.bot.samples import GADGET, said, texts
from tests.fakes.server import FakeServer, Response

FILE, FILE_PATH = "The log: [run.log|attachment](upload://aB3.log) (1 KB)", "/uploads/short-url/aB3.log"
PICTURE, PICTURE_PATH = "![image|690x200](upload://cD4.png)", "/uploads/short-url/cD4.png"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


@pytest.fixture
def elsewhere():
    with FakeServer() as server:
        server.files["/a.log"] = Response(200, GADGET)
        yield server


def test_a_text_attachment_is_read_and_reaches_the_queue(discourse, bot):
    discourse.files[FILE_PATH] = Response(200, GADGET.encode("utf-16"))
    discourse.add_topic("Help", FILE)
    bot()
    assert said(discourse) == [(1, "gadget-broke")]
    assert [row.cause for row in queue().answered] == ["gadget-broke"]


@pytest.mark.parametrize("listed", [True, False])
def test_a_redirect_is_followed_only_to_a_listed_host_and_without_the_key(
    discourse, elsewhere, bot, monkeypatch, listed
):
    monkeypatch.setenv("JTRIAGE_DISCOURSE_UPLOAD_HOSTS", elsewhere.url if listed else "")
    discourse.files[FILE_PATH] = Response(302, "", {"Location": f"{elsewhere.url}/a.log"})
    discourse.add_topic("Help", FILE)
    host = elsewhere.url.removeprefix("http://")
    assert [host in told and "upload_hosts" in told for told in bot()] == ([] if listed else [True])
    assert said(discourse) == ([(1, "gadget-broke")] if listed else [])
    assert bool(elsewhere.requests) == listed
    assert not any(name.startswith("Api-") for request in elsewhere.requests for name in request.headers)


def test_check_names_an_unlisted_host_and_listing_it_brings_the_answer(
    discourse, elsewhere, bot, cli, monkeypatch
):
    discourse.files[FILE_PATH] = Response(302, "", {"Location": f"{elsewhere.url}/a.log"})
    discourse.add_topic("Help", FILE)
    assert elsewhere.url.removeprefix("http://") in cli("--check").stdout
    bot()
    monkeypatch.setenv("JTRIAGE_DISCOURSE_UPLOAD_HOSTS", elsewhere.url)
    assert "attachment" not in cli("--check").stdout
    bot()
    assert said(discourse) == [(1, "gadget-broke")]


def test_a_key_without_the_scope_for_uploads_works_and_is_told_of(discourse, bot, cli):
    discourse.reads_everything = False
    discourse.files[FILE_PATH] = Response(200, GADGET)
    discourse.add_topic("Help", FILE)
    assert "`global: read`" in cli("--check").stdout
    assert (bot(), said(discourse)) == ([], [(1, "gadget-broke")])


def test_other_links_are_not_fetched(discourse, elsewhere, bot):
    links = [
        f"{elsewhere.url}/a.log",
        "/admin/a.log",
        "upload://../../admin/a.log",
        "/uploads/%2e%2e/admin/a.log",
        "/uploads/%252e%252e/admin/a.log",
        "upload://code.zip",
    ]
    discourse.add_topic(
        "Help", " ".join(f"[a.log|attachment]({link})" for link in links) + f"\n```\n{FILE}\n```"
    )
    bot()
    assert not elsewhere.requests
    assert set(discourse.paths()) == {"/posts.json", "/t/1.json"}


def test_which_addresses_are_uploads():
    """Nothing is fetched here."""
    github = uploads.Uploads.of_github(GitHubSettings("https://api.github.com", "token"), "Owner/name")
    forum = uploads.Uploads.of_discourse(
        DiscourseSettings("https://forum.example/sub", upload_hosts=("cdn.example",))
    )
    assert github.locate("https://github.com/user-attachments/files/1/a.log")
    assert github.locate("https://github.com/owner/name/files/1/a.log")
    assert not github.locate("https://github.com/owner/name/blob/main/a.log")
    assert not github.credentials
    assert forum.locate("upload://a.log") == "https://forum.example/sub/uploads/short-url/a.log"
    assert forum.locate("//cdn.example/a.log")
    for link in [
        "http://cdn.example/a",
        "https://cdn.example.test/a",
        "https://cdn.example@other.example/a",
        "https://cdn.example:444/a",
        "https://[",
    ]:
        assert not forum.locate(link)


@pytest.mark.parametrize(
    "answer",
    [
        Response(200, GADGET + "x" * 2000),
        Response(404),
        Response(200, b"\x7fELF"),
        Response(302, "", {"Location": FILE_PATH}),
    ],
)
def test_a_useless_file_leads_to_the_request_for_text(discourse, bot, monkeypatch, answer):
    monkeypatch.setattr(uploads, "LARGEST", 2000)
    discourse.files[FILE_PATH] = answer
    discourse.add_topic("Help", FILE)
    bot()
    assert "as text" in texts(discourse)[0]


def test_a_file_that_is_slow_to_come_is_waited_for(discourse, bot):
    discourse.files[FILE_PATH] = Response(200, GADGET)
    discourse.fail(FILE_PATH, Response(503), Response(503))
    discourse.add_topic("Help", FILE)
    bot()
    assert [reply.kind for reply in drafts.replies()] == ["answer"]
    assert len(discourse.writes()) == 1


def test_an_answer_outlives_its_attachment(discourse, bot):
    discourse.files[FILE_PATH] = Response(200, GADGET)
    topic = discourse.add_topic("Help", FILE)
    bot()
    discourse.files[FILE_PATH] = Response(404)
    discourse.add_post(topic, "Thanks!", "asker")
    bot()
    assert said(discourse) == [(1, "gadget-broke")]


def test_a_screenshot_is_read_only_when_the_text_shows_no_cause(discourse, bot, monkeypatch):
    monkeypatch.setattr("jtriage.intake.pictures.read_text", lambda _: GADGET)  # stands in for OCR
    discourse.files[PICTURE_PATH] = Response(200, PNG)
    discourse.add_topic("Help", f"{GADGET}\n{PICTURE}")
    bot()
    assert PICTURE_PATH not in discourse.paths()
    discourse.add_topic("Help", PICTURE)
    bot()
    assert ["(likely)" in text for text in texts(discourse)] == [False, True]
    assert ["read from a picture" in text for text in texts(discourse)] == [False, True]


def test_an_unreadable_screenshot_of_an_error_gets_one_request(discourse, bot):
    discourse.files[PICTURE_PATH] = Response(200, PNG)
    discourse.add_topic("我的训练结果", f"效果不错，分享一下 {PICTURE}")
    topic = discourse.add_topic("运行报错", PICTURE)
    bot()
    discourse.add_post(topic, f"还有这个报错 {PICTURE}", "asker")
    bot()
    assert said(discourse) == said(discourse, topic) == [(1, "request")]
    assert "以文字形式" in texts(discourse)[0]
