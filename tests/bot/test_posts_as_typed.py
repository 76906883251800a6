"""What an editor or a form does to a post on its way in, and a forum to a reply on its way out."""

import re

import pytest
from markdown_it import MarkdownIt

from jtriage import analyze, paths
from jtriage.bot import composing
from jtriage.evaluation.damage import DAMAGE
from jtriage.forums.discourse import Discourse, DiscourseSettings
from jtriage.kb.forum_import import import_discourse
from jtriage.kb.reports import get_report
from jtriage.lookup.answers import load_answers, worded
from jtriage.rules import load_rulebook
from tests.bot.samples import FRAGMENT, GADGET, said, texts
from tests.kb.samples import RULE, failure
from tests.prose import as_posted, code_spans

REPO = "owner/name"
#: As GitHub lays out Jittor's bug report form.
FORM = """### 问题描述 / Describe the bug

{words}

### 复现步骤 / Steps to reproduce

_No response_

### 完整日志 / Full log

```shell
{log}
```

### 期望行为 / Expected behavior

_No response_

### 操作系统 / Operating System

{system}

### Jittor 版本 / Jittor version

{version}

### Python 版本 / Python version

3.10

### GPU 环境 / GPU

NVIDIA GPU (CUDA)

### 确认 / Confirmation

- [x] 我已经搜索过现有 issue，没有找到相同的问题 / I have searched existing issues
- [x] 我已经阅读过 [Jittor 文档](https://docs.example/index.html) / I have read the docs
"""


def example(name):
    return (paths.bundled("examples") / f"{name}.log").read_text("utf-8")


@pytest.fixture
def reply_to_form(github, bot, monkeypatch):
    monkeypatch.setenv("JTRIAGE_GITHUB_REPO", REPO)

    def reply(title, words, system="其他 / Other", version="1.3.8.5", newline="\n"):
        body = FORM.format(words=words, log=GADGET, system=system, version=version).replace("\n", newline)
        number = github.add_issue(REPO, f"[Bug] {title}", body)
        bot()
        return github.comments[REPO, number][0]["body"]

    return reply


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("title", "words", "system", "sign"),
    [
        ("Crash", "It fails.", "其他 / Other", "automatically"),
        ("ValueError in train", "报错了", "Ubuntu 22.04", "自动生成"),
        ("报错", "如题", "Windows 10/11", "自动生成"),
    ],
)
def test_the_form_does_not_choose_the_language(reply_to_form, title, words, system, sign, newline):
    assert sign in reply_to_form(title, words, system, newline=newline)


def test_the_forms_version_reaches_the_diagnosis(reply_to_form):
    rule = RULE.format(word="gadget", fault="code", affects="").replace(
        "It broke.", "It broke[? in {jittor}?]."
    )
    (paths.user_rules() / "gadget-broke.toml").write_text(rule, "utf-8")
    assert "It broke in 1.3.8.5." in reply_to_form("Crash", "It fails.")


@pytest.mark.parametrize("name", ["linear-shape", "bitwise-on-floats"])
def test_a_log_from_the_rich_editor_is_answered_and_imported_as_a_plain_one(discourse, bot, patience, name):
    plain = re.sub(r"\x1b\[[\d;]*m", "", example(name))
    escaped = DAMAGE["editor-escaped"](plain)
    assert "\\[" in escaped
    for raw in (plain, escaped):
        discourse.add_topic("Help", raw)
    with Discourse(DiscourseSettings.load(), patience) as forum:
        assert list(import_discourse(forum)) == ["added", "added"]
    assert analyze(get_report("forum-2").posts[0].text).headline.cause == analyze(plain).headline.cause
    bot()
    first, second = (text.partition("<small>")[0].partition("These earlier")[0] for text in texts(discourse))
    assert first == second


def test_code_in_a_reply_can_be_copied(discourse, bot):
    code = [
        "x.convert('RGB')",
        "@in0(i)",
        'f("a...b", --c)',
        "https://pypi.org/x",
        "www.a.com",
        "a_b_ * c[0]",
    ]
    spans = " ".join(f"`{one}`" for one in code).replace('"', '\\"')
    rule = RULE.format(word="echo", fault="code", affects="")
    rule = rule.replace("It broke.", f"See b.org {spans}").replace("Mend it.", f"Use {spans} of b.org")
    (paths.user_rules() / "echo-broke.toml").write_text(rule, "utf-8")
    discourse.add_topic("Help", failure("echo broke at c.org"))
    bot()
    (text,) = texts(discourse)
    prose, posted = as_posted(text)
    assert posted[: 2 * len(code)] == code * 2
    assert (prose.count("b\u2060.org"), "echo broke at c.org" in text) == (2, True)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_code_of_every_short_answer_can_be_copied(lang):
    for answer in (worded(one, load_rulebook(), lang) for one in load_answers().values()):
        text = composing.general_advice(answer, lang).text
        blocks = [token.content.strip() for token in MarkdownIt().parse(text) if token.type == "fence"]
        assert blocks == [step.code.strip() for step in answer.steps if step.code]
        assert {span for step in answer.steps for span in code_spans(step.text)} <= set(as_posted(text)[1])


def test_the_request_for_a_file_allows_for_a_forum_that_takes_none(discourse, bot):
    discourse.add_topic("Help", FRAGMENT)
    bot()
    assert "paste its text" in texts(discourse)[0]
    middle = GADGET.index("ValueError")
    discourse.add_post(1, f"```\n{GADGET[:middle]}```", "asker")
    discourse.add_post(1, f"```\n{GADGET[middle:]}```", "asker")
    bot()
    assert said(discourse) == [(1, "request"), (4, "gadget-broke")]
