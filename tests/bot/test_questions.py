"""Posts with no log. They are model-written."""

import pytest

from jtriage import paths
from jtriage.bot import drafts
from jtriage.kb import history
from tests.bot.samples import GADGET, said, texts

GROWS = ("Memory keeps growing", "My GPU memory grows with every epoch of training. Why is that?")
NAME = ("A name", "How do I write torch.cat in Jittor?")
CARDS = ("多卡训练", "请问 Jittor 怎么用多张显卡训练？")


def test_a_common_question_gets_its_short_answer_once_and_a_later_log_its_own(discourse, bot):
    topic = discourse.add_topic(*GROWS)
    discourse.add_topic(*CARDS)
    bot()
    discourse.add_post(topic, "It still grows. Why?", "asker")
    bot()
    english, chinese = texts(discourse)
    assert ("general advice" in english, "mpirun" in chinese, "通用建议" in chinese) == (True, True, True)
    assert "See also" not in english
    discourse.add_post(topic, GADGET, "asker")
    bot()
    assert said(discourse, topic) == [(1, "request"), (4, "gadget-broke")]


@pytest.mark.parametrize(
    ("title", "raw"),
    [
        ("Tutorial: how to train on several GPUs", "Here is my write-up. Any comments?"),
        ("【分享】如何多卡训练", "整理了一下步骤，供大家参考。"),
        ("[Feature] Load PyTorch weights lazily", "How about loading PyTorch weights on demand?"),
        ("Memory keeps growing", "I am looking into it, and will report here."),
        ("比赛什么时候开始？", "请问今年的比赛什么时候报名？"),
        ("Jittor 1.4 is out: faster compiling", "Why is compiling slow? We fixed it. Upgrade today!"),
        (
            "Multi-GPU training on Windows?",
            "It would be great to train on several GPUs there. Could you add it?",
        ),
        ("计图 1.3.12 版本更新", "新版本解决了编译慢的问题。为什么编译慢？详见下文。"),
        ("Multi-GPU", "Will there be multi-GPU training on Windows some day?"),
        ("能否支持多卡训练时自动切分数据？", "希望官方能加上这个功能，谢谢"),
        ("第五届计图挑战赛", "想知道怎么用多卡训练吗？欢迎参加本周六的直播讲座！"),
        ("Add torch.einsum equivalent", "Please implement torch.linalg.svd in Jittor, we need it."),
    ],
)
def test_what_asks_for_no_such_help_gets_nothing(discourse, bot, title, raw):
    discourse.add_topic(title, raw)
    assert (bot(), discourse.writes()) == ([], [])


@pytest.mark.parametrize(
    ("title", "raw"),
    [
        ("How to load PyTorch weights", "Does Jittor support loading .pth weights from PyTorch?"),
        ("求助：编译很慢", "请问为什么每次都要重新编译？欢迎指点"),
        ("Tips for slow compiling?", "Compiling is very slow on every run. Any tips?"),
    ],
)
def test_a_question_is_not_taken_for_news_or_a_proposal(discourse, bot, title, raw):
    discourse.add_topic(title, raw)
    bot()
    assert said(discourse) == [(1, "request")]


@pytest.mark.parametrize("question", [GROWS, NAME], ids=["advice", "name"])
def test_it_gives_way_to_people_to_staff_and_to_the_setting(discourse, bot, question):
    discourse.add_post(discourse.add_topic(*question), "Can you show your code?")
    discourse.add_post(discourse.add_topic("Hello", "Nice to be here."), question[1])
    discourse.posts_of(discourse.add_topic(*question))[0]["staff"] = True
    bot()
    discourse.add_topic(*question)
    assert (bot(short_answers=False), discourse.writes()) == ([], [])
    last = discourse.add_topic(*question)
    bot()
    assert said(discourse, last) == said(discourse) == [(1, "request")]


def test_a_maintainers_own_issue_gets_no_advice(github, bot, monkeypatch):
    monkeypatch.setenv("JTRIAGE_GITHUB_REPO", "owner/name")
    for association in ("MEMBER", "NONE"):
        github.add_issue("owner/name", *GROWS, author_association=association)
    bot()
    assert [request.path for request in github.writes()] == ["/repos/owner/name/issues/2/comments"]


@pytest.mark.parametrize(("question", "word"), [(GROWS, "withdrew"), (CARDS, "撤回")], ids=["en", "zh"])
def test_a_short_answer_is_withdrawn_for_good_and_a_later_log_is_answered(
    discourse, bot, cli, question, word
):
    topic = discourse.add_topic(*question)
    bot()
    (posted,) = drafts.replies()
    cli("withdraw", posted.id)
    history.undo()
    assert drafts.replies() == [posted]
    discourse.topics[topic]["closed"] = True
    cli("withdraw", posted.id)
    bot(require_approval=True)
    assert word in texts(discourse)[0]
    discourse.topics[topic]["closed"] = False
    bot()
    paths.database().unlink()
    bot()
    assert len(discourse.writes()) == 2
    discourse.add_post(topic, GADGET, "asker")
    bot()
    assert said(discourse) == [(1, "retraction"), (3, "gadget-broke")]


def test_a_short_answer_that_is_withdrawn_as_a_draft_is_never_sent(discourse, bot, cli):
    discourse.add_topic(*GROWS)
    bot(post=False)
    cli("withdraw", drafts.waiting()[0].id)
    assert (bot(), discourse.writes()) == ([], [])
