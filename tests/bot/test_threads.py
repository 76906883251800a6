"""The five founding threads, post by post, on a fake Discourse."""

import re
from pathlib import Path

import pytest

from jtriage.bot.markers import unmarked
from tests.bot.samples import said, texts

FIXTURES = Path(__file__).parents[1] / "logs" / "threads"
#: The title's line, and each post: its author, its lines, and the reply that it should get.
THREADS = {
    "000": (1, [("a", 5, 132, "half-atomics-below-sm70"), ("a", 136, 136, None), ("b", 140, 140, None), ("c", 144, 167, "cudnn-conv3d-duplicate-definition")]),
    "001": (1, [("a", 2, 198, "windows-nvcc-link-flags")]),
    "002": (1, [("a", 6, 85, "request"), ("b", 88, 88, None), ("a", 91, 130, "hex-float-old-nvcc"), ("b", 133, 135, None), ("a", 138, 138, None), ("a", 141, 217, None), ("b", 220, 220, None), ("a", 224, 224, None)]),
    "003": (1, [("a", 1, 3, None), ("b", 5, 5, None), ("a", 6, 43, "cuda-in-forked-worker"), ("c", 44, 44, None), ("d", 45, 45, None)]),
    "004": (1, [("a", 6, 9, "request"), ("b", 13, 13, None), ("a", 17, 17, None), ("a", 21, 101, "tensor-core-rounding"), ("c", 105, 105, None)]),
}  # fmt: skip


@pytest.mark.parametrize("name", THREADS)
def test_each_post_gets_its_reply_in_chinese_or_silence(discourse, bot, name):
    lines = ["", *(FIXTURES / f"{name}.txt").read_bytes().decode().split("\n")]
    title, posts = THREADS[name]
    topic, expected = None, []
    for author, first, last, reply in posts:
        raw = "\n".join(lines[first : last + 1])
        if topic:
            number = discourse.add_post(topic, raw, f"person-{author}")["post_number"]
        else:
            topic, number = discourse.add_topic(lines[title], raw, f"person-{author}"), 1
        assert bot() == []
        expected += [(number, reply)] if reply else []
        assert said(discourse) == expected
    for text in texts(discourse):
        assert re.search("本条回复由 jtriage .*自动生成", text)
        assert text.count("](http") <= 2
        assert len(unmarked(text)) < 1600
        assert not re.search(r"devuser|/home/bo|alice|CarolW|40112|person-", text)
