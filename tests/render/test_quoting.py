import pytest

from jtriage.model.text import columns
from jtriage.render.quoting import escaped, fenced, gist, link, plain
from jtriage.render.wrapping import wrap


def test_control_codes_and_reordering_marks_are_removed():
    assert plain("a\x1b]0;title\x07b\x9b2J\u202ec") == "a ]0;title b 2J c"


def test_gist_keeps_the_message_and_the_file_name():
    line = "Reason: [f 1225 05:57:03.700362 92 log.cc:432] /home/user/jittor/src/op.h(8): error: bad"
    assert gist(line) == ".../op.h(8): error: bad"


def test_a_fence_is_longer_than_any_inside_it():
    assert fenced("````\n@all") == "`````text\n````\n@all\n`````"


@pytest.mark.parametrize(
    "attack",
    [
        "<script>",
        "[x](http://example.com)",
        "http://example.com",
        "@admin",
        "![a](b)",
        "`` @admin `",
        "\\` <b> `",
    ],
)
def test_escaped_prose_cannot_link_mention_or_format(attack):
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().parseInline(escaped(attack))[0].children
    assert {token.type for token in tokens} <= {"text", "code_inline"}
    prose = "".join(token.content for token in tokens if token.type == "text")
    assert "@a" not in prose
    assert "://" not in prose


def test_only_web_addresses_become_links():
    assert link("a", "https://example.com/1") == "[a](https://example.com/1)"
    assert link("a", "javascript:alert(1)") == link("a", "https://example.com/) <b>") == "a"


def test_chinese_wraps_by_columns_and_loses_nothing():
    text = "数据集的子进程读了 GPU 上的 Var，不是显存不够（调小 batch size 没用）。" * 3
    lines = wrap(text, 20)
    assert max(map(columns, lines)) <= 20
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert not any(line.startswith(("，", "。", "）")) for line in lines)
