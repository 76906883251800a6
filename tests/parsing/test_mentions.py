"""Errors that people quote, and source code that only holds an error's words."""

import pytest

from jtriage import analyze
from jtriage.parsing import mentions
from jtriage.pipeline import observe
from jtriage.rules.prefilter import outline_of

CHECK = "Check failed xshape(3) == yshape(5) Shape not match"
EXECUTE = "Please implement 'execute' method of"
OPENMP = "libgomp.so.1: cannot open shared object file"


def errors(text):
    return [(each.cause, each.confidence) for each in analyze(text).findings if each.severity == "error"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('# 训练一开始就报 error: namespace "thrust" has no member "sequence"', "jittor-op-bug"),
        ('# namespace "thrust" has no member "sequence"', "jittor-op-bug"),
        ("The first import stops with `libgomp.so.1 not found`. What do I install?", "openmp-missing"),
        (f"I don't know why I get {OPENMP}", "openmp-missing"),
        (f"If I add the two tensors I get `{CHECK}`, any idea?", "broadcast-mismatch"),
        (f"It does not run and says {CHECK}", "broadcast-mismatch"),
        (f"[Bug] {CHECK}", "broadcast-mismatch"),
        (f"【已解决】{CHECK}", "broadcast-mismatch"),
        (f"相加的时候 {CHECK}", "broadcast-mismatch"),
        (f"两个张量相加的时候提示 {CHECK}，请问怎么解决？", "broadcast-mismatch"),
        (
            "如果 batch 设成 64 就报 reshape shape is invalid for input of size 100，为什么",
            "reshape-size-mismatch",
        ),
        ("Calling item() gives me `Item var size should be 1, but got 16`.", "item-on-non-scalar"),
        ("My loss fails with Item var size should be 1, but got 16", "item-on-non-scalar"),
        (
            "运行时出现「Too many slices」？不对，是 `Item var size should be 1, but got 4`",
            "item-on-non-scalar",
        ),
        (f"运行报错：NotImplementedError: {EXECUTE} <class 'Net'>", "pytorch-habit"),
        (f"I do not get `{OPENMP}`, but I get `{CHECK}`.", "broadcast-mismatch"),
        (f"没有报 {OPENMP}，而是报 {CHECK}", "broadcast-mismatch"),
    ],
)
def test_a_quoted_error_is_likely(text, cause):
    assert (cause, "likely") in errors(text)
    assert all(confidence != "certain" for _, confidence in errors(text))
    assert cause == "openmp-missing" or "openmp-missing" not in dict(errors(text))


@pytest.mark.parametrize("error", [CHECK, OPENMP, f"NotImplementedError: {EXECUTE} <class 'Net'>"])
@pytest.mark.parametrize(
    "sentence",
    [
        "I never get `{}`, it just hangs.",
        "This is not the usual `{}` problem.",
        "I no longer see {}",
        "The `{}` error is gone, thanks.",
        "What should I do if I get `{}`?",
        "Would this raise `{}` on a cluster?",
        "我这里没有出现 {}，只是很慢。",
        "不是 `{}` 这个问题。",
        "如果遇到 {} 应该怎么办？",
        "这样写会不会报 {}？",
        "- Fixed: `{}` on fresh machines.",
        "`{}` no longer occurs.",
        "To avoid `{}`, we check the inputs.",
        "- 修复了 {} 的问题",
    ],
)
def test_a_denied_or_supposed_error_is_never_confident(sentence, error):
    assert errors(f"I get `{error}`.")
    assert {confidence for _, confidence in errors(sentence.format(error))} <= {"possible"}


def test_an_error_that_is_also_printed_stays_certain():
    log = f"[f 0117 03:55:26.195831 60 binary_op.cc:432] {CHECK}"
    assert errors(f"I get `{CHECK}`:\n\n{log}") == errors(log) == [("broadcast-mismatch", "certain")]


OWN_ERROR = 'Traceback (most recent call last):\n  File "a.py", line 9, in <module>\n    f()\nKeyError: 1\n'


@pytest.mark.parametrize(
    "source",
    [
        f'import jittor as jt\n\ndef f():\n    raise OSError("{OPENMP}")\n',
        f'import jittor as jt\n# avoids {OPENMP}\nKNOWN = [\n"{CHECK}",\n]\n',
        f'HINT = "{OPENMP}"\nclass Net(Module):\n    """\n{CHECK}\n    """\n',
        f"k.cc:3:9: warning: unused variable 's'\n    3 |   auto s = \"{OPENMP}\";\n      |        ^\n",
        f'k.cc(3): warning #177-D: variable "s" was never referenced\n  auto s = "{OPENMP}";\n       ^\n',
    ],
)
def test_source_above_a_log_changes_nothing(source):
    assert errors(f"{source}\n{OWN_ERROR}") == errors(OWN_ERROR)


def test_of_a_notebooks_source_only_the_failing_line_is_evidence():
    cell = "Traceback (most recent call last)\nCell In[1], line 2\n      1 {}\n----> 2 {}\n"
    raising = f'raise OSError("{OPENMP}")'
    assert "openmp-missing" not in dict(errors(cell.format(raising, "f()")))
    assert "openmp-missing" in dict(errors(cell.format("f()", raising)))


FORM = """### 问题描述 / Describe the bug

It worked on Python 3.7.

### 完整日志 / Full log

```shell
KeyError: 1
```

### 操作系统 / Operating System

Windows 10/11

### Jittor 版本 / Jittor version

1.3.8.5

### Python 版本 / Python version

3.10

### GPU 环境 / GPU

CPU only
"""


def test_the_issue_form_gives_the_environment():
    (run,) = observe(FORM).runs
    found = run.environment
    assert (found.os, found.jittor, found.python, found.cuda_enabled) == ("windows", "1.3.8.5", "3.10", False)
    assert observe(f"Jittor version: 1.3.8.5\n```\n{OWN_ERROR}```").runs[0].environment.jittor == "1.3.8.5"


@pytest.mark.parametrize(
    ("pattern", "cues"), [(mentions._DENIES, mentions._DENIAL_CUES), (mentions._DOUBTS, mentions._DOUBT_CUES)]
)
def test_every_wording_of_a_stance_holds_one_of_its_cues(pattern, cues):
    def needs_a_cue(outline):
        return any(
            any(cue in part for cue in cues) if isinstance(part, str) else all(map(needs_a_cue, part))
            for part in outline
        )

    assert needs_a_cue(outline_of(pattern))
