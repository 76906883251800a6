"""Posts with no log. They are model-written."""

import pytest

from tests.bot.samples import GADGET, said, texts

GROWS = ("Memory keeps growing", "My GPU memory grows with every epoch of training. Why is that?")


def test_a_common_question_gets_its_short_answer_once_and_a_later_log_its_own(discourse, bot):
    topic = discourse.add_topic(*GROWS)
    discourse.add_topic("多卡训练", "请问 Jittor 怎么用多张显卡训练？")
    bot()
    discourse.add_post(topic, "It still grows. Why?", "asker")
    bot()
    english, chinese = texts(discourse)
    assert ("general advice" in english, "mpirun" in chinese, "通用建议" in chinese) == (True, True, True)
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
    ],
)
def test_what_asks_for_no_such_help_gets_nothing(discourse, bot, title, raw):
    discourse.add_topic(title, raw)
    assert (bot(), discourse.writes()) == ([], [])


def test_it_gives_way_to_people_and_to_the_setting(discourse, bot, monkeypatch):
    discourse.add_post(discourse.add_topic(*GROWS), "Do you keep the losses in a list?")
    discourse.add_post(discourse.add_topic("Hello", "Nice to be here."), GROWS[1])
    bot()
    monkeypatch.setenv("JTRIAGE_BOT_SHORT_ANSWERS", "false")
    discourse.add_topic(*GROWS)
    assert (bot(), discourse.writes()) == ([], [])
