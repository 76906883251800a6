"""`jtriage bot` as a maintainer uses it."""

import json
from datetime import timedelta

import pytest

from jtriage import paths
from jtriage.kb import decisions, history
from tests.bot.samples import BOT, GADGET, WIDGET, said, texts
from tests.fakes.server import FakeServer, Response

ONCE = ("--once", "--since", "2020-01-01")


@pytest.fixture
def listed(cli):
    return lambda *flags: [
        json.loads(line) for line in cli("drafts", "--format", "json", *flags).stdout.splitlines()
    ]


def test_it_only_drafts_and_then_posts_once(discourse, cli):
    for raw in (GADGET, "Hello, everyone.", WIDGET):
        discourse.add_topic("Help", raw)
    cli(*ONCE)
    assert not discourse.writes()
    assert "Mend it." in cli("drafts").stdout
    for _ in range(3):
        assert discourse.api_key not in cli(*ONCE, "--post").output
    assert [said(discourse, topic) for topic in (1, 2, 3)] == [
        [(1, "gadget-broke")],
        [],
        [(1, "widget-broke")],
    ]
    assert cli("drafts", "--lang", "zh").stdout == "没有草稿。\n"


def test_drafts_are_checked_again_before_they_go(discourse, cli, listed):
    for raw in [GADGET] * 6 + [WIDGET]:
        discourse.add_topic("Help", raw)
    cli(*ONCE)
    discourse.accept(discourse.add_post(1, "Mend it."))
    discourse.topics[2]["closed"] = True
    del discourse.topics[3]
    discourse.posts[4]["raw"] = "Never mind."
    discourse.posts[5]["hidden"] = True
    cli("mute", "widget-broke")
    cli("--once", "--post")
    assert [one["note"] or one["state"] for one in listed("--all")] == [
        "solved",
        "closed",
        "gone",
        "outdated",
        "outdated",
        "sent",
        "muted",
    ]
    assert len(discourse.writes()) == 1
    assert "widget-broke" in cli("mute").stdout
    cli("unmute", "widget-broke")
    cli("--once", "--post")
    assert said(discourse, 7) == [(1, "widget-broke")]


def test_only_what_was_approved_is_sent(discourse, cli, listed):
    for _ in range(4):
        discourse.add_topic("Help", GADGET)
    cli(*ONCE, "--post", "--require-approval")
    approved, rejected, rewritten, _ = (one["id"] for one in listed())
    cli("approve", approved, rewritten)
    cli("reject", rejected)
    discourse.posts[3]["raw"] = WIDGET
    cli("--once", "--post", "--require-approval")
    assert [bool(said(discourse, topic)) for topic in (1, 2, 3, 4)] == [True, False, False, False]
    discourse.add_post(2, f"@{BOT} hello?", "asker")
    cli("--once", "--post")
    assert [bool(said(discourse, topic)) for topic in (1, 2, 3, 4)] == [True, False, True, True]
    assert "not a draft" in cli("reject", approved, status=2).output


def test_a_correction_and_a_withdrawal_edit_the_reply(discourse, cli, listed):
    discourse.add_topic("Help", GADGET)
    cli(*ONCE, "--post")
    discourse.topics[1]["closed"] = True
    (reply,) = listed("--all")
    steps = [
        (("correct", reply["id"], "widget-broke"), "widget-broke"),
        (("correct", reply["case"], "gizmo-broke"), "gizmo-broke"),
        (("correct", reply["id"], "gadget-broke"), "gadget-broke"),
        (("withdraw", reply["id"]), "retraction"),
    ]
    for arguments, expected in steps:
        cli(*arguments)
        before = texts(discourse)
        cli("--once")
        assert texts(discourse) == before
        for _ in range(2):
            cli("--once", "--post", "--require-approval")
        assert said(discourse) == [(1, expected)]
        assert "A maintainer" in texts(discourse)[0]
    assert len(discourse.writes()) == 1 + len(steps)


def test_undoing_a_withdrawal_puts_the_answer_back(discourse, bot, monkeypatch):
    monkeypatch.setattr("jtriage.bot.polling.WATCHED", timedelta(0))
    discourse.add_topic("Help", GADGET)
    bot()
    decisions.withdraw("forum-1", "gadget-broke")
    bot()
    assert said(discourse) == [(1, "retraction")]
    history.undo()
    bot()
    assert said(discourse) == [(1, "gadget-broke")]


def test_a_withdrawn_answer_is_not_given_to_the_next_person(discourse, bot):
    topic = discourse.add_topic("Help", GADGET)
    bot()
    decisions.withdraw("forum-1", "gadget-broke")
    discourse.add_post(topic, GADGET, "second")
    bot()
    assert said(discourse) == [(1, "retraction")]


def test_a_decision_reaches_a_reply_that_is_no_longer_watched(discourse, bot, monkeypatch):
    monkeypatch.setattr("jtriage.bot.polling.WATCHED", timedelta(0))
    discourse.add_topic("Help", GADGET)
    bot()
    bot()
    discourse.requests.clear()
    bot()
    assert "/t/1.json" not in discourse.paths()
    decisions.correct("forum-1", "gadget-broke", "widget-broke")
    bot()
    assert said(discourse) == [(1, "widget-broke")]


def test_muting_leaves_posted_replies_alone(discourse, bot):
    topic = discourse.add_topic("Help", GADGET)
    bot()
    decisions.mute("gadget-broke")
    discourse.add_post(topic, "Thanks!", "asker")
    discourse.add_topic("Help", GADGET)
    bot()
    assert len(discourse.writes()) == 1


def test_check(discourse, cli):
    assert "does not tell whose key" in cli("--check").stdout
    discourse.account = {"username": BOT, "trust_level": 0}
    assert f"signed in as {BOT}\n{discourse.url}: the account has trust level 0" in cli("--check").stdout
    discourse.account = {"username": "someone"}
    assert "JTRIAGE_DISCOURSE_USER" in cli("--check", status=2).stderr
    assert not discourse.writes()
    assert not paths.database().exists()


@pytest.mark.parametrize("flags", [["--check"], ["--post"], ["--once"]])
def test_a_bad_key_stops_it(discourse, cli, monkeypatch, flags):
    monkeypatch.setenv("JTRIAGE_DISCOURSE_API_KEY", "wrong-key")
    output = cli(*flags, status=2).output
    assert "check JTRIAGE_DISCOURSE_URL, JTRIAGE_DISCOURSE_API_KEY" in output
    assert "wrong-key" not in output


def test_an_echoed_key_is_neither_shown_nor_stored(discourse, cli):
    discourse.add_topic("Help", GADGET)
    discourse.fail("/posts.json", Response(422, {"errors": [f"Bad: {discourse.api_key}"]}), method="POST")
    output = cli(*ONCE, "--post").output + cli("drafts").output
    assert output.count("Bad: <key>") == 2


def test_a_forum_that_cannot_be_polled_is_status_2(discourse, cli):
    discourse.files["/posts.json"] = Response(200, "<html>")
    assert "check the address" in cli("--once", status=2).stderr


def test_settings_come_from_a_file_and_the_environment_wins(discourse, cli, monkeypatch, tmp_path):
    file = tmp_path / "bot.toml"
    file.write_text(
        f'[discourse]\nurl = "{discourse.url}"\napi_key = "{discourse.api_key}"\nuser = "other"\n[bot]\nper_hour = 1\n',
        "utf-8",
    )
    monkeypatch.delenv("JTRIAGE_DISCOURSE_URL")
    monkeypatch.delenv("JTRIAGE_DISCOURSE_API_KEY")
    for _ in range(2):
        discourse.add_topic("Help", GADGET)
    cli(*ONCE, "--post", "--config", file)
    assert len(texts(discourse)) == 1


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ("", ["--once"], "no forum is configured"),
        ("", ["--once", "--config", "absent.toml"], "absent.toml"),
        ("", ["--since", "yesterday"], "write a date"),
        ("", ["--look-back", "0h"], "hours or days"),
        ("", ["--look-back", "1d", "--since", "2020-01-01"], "either"),
        ("", ["--post", "drafts"], "cannot go with a command"),
        ("", ["approve", "nothing"], "no reply has the id"),
        ("", ["withdraw", "nothing"], "no answer has the id"),
        ("", ["mute", "gadget-brok"], "did you mean gadget-broke"),
        ("[discourse]\napi_key = s3cret", ["--once"], "not valid TOML"),
        ('[discourse]\ns3cret = "1"', ["--once"], "takes only"),
        ('[discourse]\nurl = "URL"', ["--post"], "to post, set"),
        ('[discourse]\nurl = "URL"\n[bot]\nper_hour = -1', ["--once"], "at least 0"),
        ('[discourse]\nurl = "URL"\n[bot]\nper_topic = "s3cret"', ["--once"], "JTRIAGE_BOT_PER_TOPIC: give"),
        ('[forum]\nurl = "URL"', ["--once", "--lang", "zh"], "设置项要写在"),
    ],
)
def test_bad_input_gets_a_clear_error(cli, settings, arguments, message):
    with FakeServer() as unused:
        (paths.home() / "bot.toml").write_text(settings.replace("URL", unused.url), "utf-8")
        output = cli(*arguments, status=2).output
    assert message in output
    assert "s3cret" not in output
    assert not unused.requests
