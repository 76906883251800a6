"""Who gets which reply, and when the bot keeps quiet."""

import re
from datetime import timedelta

import pytest
from markdown_it import MarkdownIt

from jtriage import paths
from jtriage.intake.redaction import redact
from jtriage.kb.queue import queue
from jtriage.kb.reports import get_report
from jtriage.model.report import Neighbour
from tests.bot.samples import BOT, FRAGMENT, GADGET, GIZMO, WIDGET, replies, said, texts
from tests.fakes.discourse import WHISPER
from tests.intake.samples import colourless
from tests.kb.samples import RULE, failure, stored_bytes

WARNING = (
    "[w 0731 10:29:14.352000 92 compile_extern.py:200] CUDA related path found in LD_LIBRARY_PATH or PATH"
)


def example(name):
    return (paths.bundled("examples") / f"{name}.log").read_text("utf-8")


@pytest.mark.parametrize(
    "raw",
    ["Thanks, I have the same problem!", "我也有同样的问题", WARNING, example("healthy"), ""],
    ids=["chat", "me too", "warning", "healthy", "empty"],
)
def test_no_failure_no_reply(discourse, bot, raw):
    discourse.add_topic("A question", raw)
    assert bot() == []
    assert not discourse.writes()


@pytest.mark.parametrize(
    "fields",
    [
        {"post_type": WHISPER},
        {"hidden": True},
        {"username": BOT},
        {"username": "helper_bot"},
        {"user_id": -2},
        {"username": "Muzzled"},
    ],
)
def test_only_public_posts_by_people_count(discourse, bot, monkeypatch, fields):
    monkeypatch.setenv("JTRIAGE_BOT_IGNORE_USERS", "muzzled")
    discourse.add_post(discourse.add_topic("Hello", "A question."), GADGET, **fields)
    bot()
    assert not discourse.writes()
    assert b"gadget broke\n" not in stored_bytes()


def test_a_failure_outside_jittor_is_answered_only_with_something_to_do(discourse, bot):
    frames = 'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\n    main()\n'
    bare = discourse.add_topic("Help", f"{frames}KeyError: 'lr'")
    missing = discourse.add_topic("Help", f"{frames}ModuleNotFoundError: No module named 'cv2'")
    bot()
    assert (said(discourse, bare), said(discourse, missing)) == ([], [(1, "not-jittor")])
    assert "https://" not in texts(discourse)[0]


@pytest.mark.parametrize("address", ["zhang@pku.edu.cn", "zhang&#64;pku.edu.cn", "zhang\x1b[0m@pku.edu.cn"])
def test_what_only_repair_brings_to_light_is_masked_too(discourse, bot, address):
    discourse.add_topic("Help", failure(f"gadget broke for {address}"))
    bot()
    assert "gadget broke for user@example.com" in texts(discourse)[0]
    assert b"pku.edu" not in stored_bytes()


def test_a_name_that_the_terminal_wrapped_is_not_stored(discourse, bot):
    log = colourless(example("bitwise-on-floats")).replace("/home/user/", "/home/zhangquuxsan/")
    rows = [line[at : at + 80] for line in log.splitlines() for at in range(0, len(line), 80)]
    assert "quux" in redact("\n".join(rows))
    discourse.add_topic("Help", "\n".join(rows))
    bot()
    assert len(texts(discourse)) == 1
    assert b"quux" not in stored_bytes()


def test_a_post_that_quotes_the_reply_is_still_a_persons(discourse, bot):
    topic = discourse.add_topic("Help", GADGET)
    bot()
    discourse.add_post(topic, f'[quote="{BOT}, post:2"]\n{texts(discourse)[0]}\n[/quote]\n{WIDGET}')
    bot()
    assert said(discourse) == [(1, "gadget-broke"), (3, "widget-broke")]
    assert [post.number for post in get_report("forum-1").posts] == [1, 3]


def test_solved_closed_and_private_topics_get_nothing(discourse, bot):
    discourse.add_topic("Closed", GADGET, closed=True)
    discourse.add_topic("Private", GADGET, archetype="private_message")
    discourse.accept(discourse.add_post(discourse.add_topic("Solved", GADGET), "Mend it."))
    bot()
    assert not discourse.writes()


def test_a_real_answer_has_its_parts(discourse, bot):
    discourse.add_topic("Linear fails", f"Why does this fail?\n```\n{example('linear-shape')}```")
    bot()
    (text,) = texts(discourse)
    parts = [
        "(certain)",
        "```text\nAssertionError",
        "**Fix**",
        "**Rerun**: The error was reproduced",
        "automatically",
        "`matmul-shape-mismatch`",
    ]
    assert [text.index(part) for part in parts] == sorted(text.index(part) for part in parts)


@pytest.mark.parametrize(
    ("title", "raw", "word"),
    [
        ("ValueError in train.py", f"运行的时候报错了，请问怎么办\n{GADGET}", "自动生成"),
        ("训练报错", GADGET, "自动生成"),
        (
            "Error",
            f"**Describe the bug**\n## Full Log\n用 jittor 跑 ResNet demo 时报错\n```\n{GADGET}```",
            "自动生成",
        ),
        (
            "Training fails",
            "Can anyone help me?\n" + GADGET.replace("zhangsan", "张三的毕业设计项目文件夹"),
            "automatically",
        ),
        (
            "Training fails",
            f"Why?\n```\n# 先加载数据集，然后开始训练模型\nmain()\n```\n{GADGET}",
            "automatically",
        ),
    ],
)
def test_the_language_is_the_posters(discourse, bot, title, raw, word):
    discourse.add_topic(title, raw)
    bot()
    assert word in texts(discourse)[0]


def test_a_bare_log_takes_the_topics_language(discourse, bot):
    topic = discourse.add_topic("安装问题汇总", "有问题请贴在这里。")
    discourse.add_post(topic, GADGET, "first")
    discourse.add_post(topic, f"Hello, I get this one:\n{WIDGET}", "second")
    bot()
    assert ["自动生成" in text for text in texts(discourse)] == [True, False]


def test_a_fragment_and_its_log_are_one_problem(discourse, bot):
    topic = discourse.add_topic("Help", FRAGMENT)
    discourse.add_post(topic, GADGET, "asker")
    discourse.add_post(topic, GADGET, "asker")
    bot()
    assert said(discourse) == [(2, "gadget-broke")]


def test_the_request_is_made_once(discourse, bot):
    topic = discourse.add_topic("Help", FRAGMENT)
    for raw, author in [
        (FRAGMENT.replace("jt.sync", "jt.array"), "asker"),
        (f"Me too\n{FRAGMENT}", "other"),
        (f"@{BOT} well?", "asker"),
    ]:
        bot()
        discourse.add_post(topic, raw, author)
    bot()
    assert said(discourse) == [(1, "request")]
    assert "jittor.log" in texts(discourse)[0]


def test_each_cause_is_answered_once_in_a_topic(discourse, bot):
    topic = discourse.add_topic("Help", GADGET)
    for raw, author in [(GADGET, "second"), (WIDGET, "third"), (f"Now I get:\n{GIZMO}", "asker")]:
        bot()
        discourse.add_post(topic, raw, author)
    bot()
    assert said(discourse) == [(1, "gadget-broke"), (4, "widget-broke"), (6, "gizmo-broke")]


def test_two_causes_in_one_post_share_a_reply(discourse, bot):
    discourse.add_topic("Help", f"{GADGET}\nAnd then I tried again:\n{WIDGET}")
    bot()
    (text,) = texts(discourse)
    assert "`gadget-broke`, `widget-broke`" in text


@pytest.mark.parametrize(
    "quotation",
    [
        f'[quote="asker, post:1"]\n{FRAGMENT}[/quote]',
        "".join(f"> {line}\n" for line in FRAGMENT.splitlines()),
    ],
)
def test_quoting_a_log_is_not_having_it(discourse, bot, quotation):
    topic = discourse.add_topic("Help", FRAGMENT)
    bot(since=None)
    discourse.add_post(topic, f"{quotation}\nWhich release is it?")
    bot(since=None)
    assert not discourse.writes()


def test_an_edit_edits_the_reply(discourse, bot):
    discourse.add_topic("Help", FRAGMENT)
    for raw, expected in [
        (FRAGMENT, "request"),
        (GADGET, "gadget-broke"),
        (WIDGET, "widget-broke"),
        ("Never mind.", "retraction"),
        (GADGET, "gadget-broke"),
    ]:
        discourse.posts[1]["raw"] = raw
        bot()
        assert said(discourse) == [(1, expected)]
    writes = len(discourse.writes())
    discourse.posts[1]["raw"] += "\nThanks in advance!"
    bot()
    assert len(discourse.writes()) == writes


def test_an_edit_is_found_when_no_list_shows_it(discourse, bot):
    discourse.add_topic("Help", GADGET)
    bot()
    discourse.add_post(discourse.add_topic("Chat", "Hello."), "Hello again.", id=500)
    discourse.posts[500] = discourse.posts.pop(4)
    bot()
    discourse.posts[1]["raw"] = WIDGET
    bot()
    assert said(discourse) == [(1, "widget-broke")]


def test_a_deleted_log_is_no_longer_quoted(discourse, bot):
    post = discourse.add_post(discourse.add_topic("Hello", "Post your errors."), GADGET)
    bot()
    del discourse.posts[post["id"]]
    bot()
    assert said(discourse) == [(2, "retraction")]


def test_a_reply_that_a_moderator_changed_or_deleted_is_left_so(discourse, bot):
    for _ in range(2):
        discourse.add_topic("Help", GADGET)
    bot()
    changed, deleted = replies(discourse)
    changed["raw"] = f"A moderator's note.\n{changed['raw']}"
    del discourse.posts[deleted["id"]]
    discourse.posts[1]["raw"] = discourse.posts[2]["raw"] = WIDGET
    bot()
    bot()
    assert len(discourse.writes()) == 2


def test_only_a_mention_wakes_an_old_topic(discourse, bot):
    topic = discourse.add_topic("Help", GADGET)
    bot(since=None)
    discourse.add_post(topic, f"Any news? Write to me@{BOT}.org, or `@{BOT}`, or ask @{BOT}-fan.", "asker")
    bot(since=None)
    assert not discourse.writes()
    for _ in range(2):
        discourse.add_post(topic, f"请@{BOT.upper()}看一下", "maintainer")
        bot(since=None)
        assert said(discourse) == [(1, "gadget-broke")]


def test_quoted_text_cannot_break_out_mention_or_link(discourse, bot):
    rule = RULE.format(word="echo", fault="code", affects="").replace(
        'message = "echo broke"', 'message = "echo broke(?P<rest>.*)"'
    )
    (paths.user_rules() / "echo-broke.toml").write_text(rule.replace("It broke.", "It said {rest}."), "utf-8")
    discourse.add_topic(
        "Help",
        failure("echo broke ``` @all [x](http://a.example) <img src=x> evil.com /home/lisi/a me@corp.cn #12"),
    )
    bot()
    (text,) = texts(discourse)
    assert "It said" in text
    assert "lisi" not in text
    assert "corp" not in text
    blocks = MarkdownIt().parse(text.partition("<small>")[0])
    (fence,) = [block for block in blocks if block.type == "fence"]
    assert "evil.com" in fence.content
    inline = [child for block in blocks for child in block.children or ()]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert not any(mark in child.content for child in inline for mark in ("@all", "@user", "://", "evil.com"))


@pytest.mark.parametrize("trust_level", [0, 2, None])
def test_links_are_few_lead_elsewhere_and_are_no_spam(discourse, bot, monkeypatch, trust_level):
    urls = [
        f"{discourse.url}/t/help/1",
        f"{discourse.url}/t/1/3",
        None,
        "https://a.example/other",
        f"{discourse.url}/t/10",
        "https://a.example/2",
        "https://a.example/3",
    ]
    similar = tuple(
        Neighbour(f"r{n}", url, "another" if n == 3 else "gadget-broke", 1, "It has the same error.")
        for n, url in enumerate(urls)
    )
    monkeypatch.setattr("jtriage.similar.find_similar", lambda *_, **__: (similar, ()))
    discourse.account = None if trust_level is None else {"username": BOT, "trust_level": trust_level}
    discourse.add_topic("Help", f"{GADGET}\n{WIDGET}")
    bot()
    of_first_cause, _ = texts(discourse)[0].split("another problem")
    linked = re.findall(r"\]\((\S+)\)\.? It has the same error", of_first_cause)
    assert linked == urls[4 : 6 if trust_level else 5]


def test_the_cap_per_topic_drops(discourse, bot):
    topic = discourse.add_topic("Help", GADGET)
    discourse.add_post(topic, WIDGET, "second")
    discourse.add_post(topic, GIZMO, "third")
    bot(per_topic=2)
    discourse.add_post(topic, f"@{BOT} and mine?", "third")
    bot(per_topic=2)
    assert said(discourse) == [(1, "gadget-broke"), (2, "widget-broke")]


def test_the_cap_per_hour_postpones(discourse, bot, monkeypatch):
    for _ in range(3):
        discourse.add_topic("Help", GADGET)
    for _ in range(2):
        assert "cap of 2 replies an hour" in bot(per_hour=2)[0]
        assert [post["topic_id"] for post in replies(discourse)] == [1, 2]
    monkeypatch.setattr("jtriage.bot.sending._HOUR", timedelta(0))
    bot(per_hour=2)
    assert len(replies(discourse)) == 3


def test_an_accepted_answer_and_a_failed_fix_reach_the_queue(discourse, bot):
    solved, unsolved = (
        discourse.add_topic("Help", FRAGMENT),
        discourse.add_topic("Help", f"It still fails.\n{GADGET}"),
    )
    answer = discourse.add_post(solved, "Use another key.")
    bot()
    assert not queue().disputed
    discourse.accept(answer)
    discourse.add_post(unsolved, "改了以后还是报错", "asker")
    bot()
    assert [case.accepted for row in queue().answered for case in row.cases if case.accepted] == [
        f"{discourse.url}/t/{solved}/2"
    ]
    assert [(row.cause, row.disputes[0].reason) for row in queue().disputed] == [
        ("gadget-broke", "fix-failed")
    ]


def test_a_question_about_a_pytorch_name_gets_its_row_once(discourse, bot):
    discourse.add_topic("torch.clamp 在 jittor 里怎么写", "传 min 参数的那种。", "asker")
    discourse.add_topic("My results", "I use torch.clamp a lot, and like it.", "other")
    assert bot() == bot() == []
    (reply,) = texts(discourse)
    assert "`min_v=`" in reply
    assert "自动生成" in reply


def test_a_saved_log_is_answered_with_its_trail_and_its_edit_in_the_posters_language(discourse, bot):
    discourse.add_topic("求助", f"这个报错应该怎么改？\n```\n{example('unet')}```")
    bot()
    (text,) = texts(discourse)
    assert "16 + 8 在这里得到 24" in text
    assert "+ self.up1 = Up(base * 3, base)" in text
