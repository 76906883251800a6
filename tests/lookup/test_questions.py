import subprocess
import sys

import pytest

from jtriage import analyze
from jtriage.paths import bundled
from jtriage.render import render

BANNER = "[i 0314 09:26:53.589793 12 compiler.py:956] Jittor(1.3.8.5) src: /env/jittor"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (
            "Hi all, I am training a GAN. My GPU memory keeps growing with every step. Any idea?",
            "memory-grows",
        ),
        ("epoch 1 loss 2.3\nepoch 2 loss 2.3\n为什么loss不下降", "loss-not-falling"),
        ("每次运行都要重新编译", "slow-compile"),
        (f"一直卡在这里不动，怎么办\n{BANNER}", "hang"),
        (f"{BANNER}\n卡在这里不动了", "hang"),
        (f"{BANNER}\nstuck here for an hour", "hang"),
        (f"{BANNER} 为什么loss不下降", "loss-not-falling"),
        (f"{BANNER} Why does it hang here?\n", "hang"),
        ("怎么把 pytorch 的权重转到 jittor？", "pytorch-weights"),
        ("How do I use several GPUs in Jittor?", "several-gpus"),
        ("缓存能放到 D 盘吗", "move-cache"),
        ("My server has no internet. How do I install it?", "no-network"),
        ("装不上", "installing"),
    ],
)
def test_a_question_with_no_failure_gets_its_answer(text, answer):
    report = analyze(text, lang="zh")
    assert [each.id for each in report.answers] == [answer]
    assert not report.ask
    assert report.answers[0].title in render(report, "markdown")


@pytest.mark.parametrize(
    "text",
    [
        "Thanks, multi-GPU works now!",
        "谢谢大佬，多卡跑通了",
        "I trained ResNet on two GPUs and got 93%, sharing my code here.",
        "Great framework, and no memory leak.",
        "The docs have a typo on the distributed training page.",
        "我也遇到了这个问题",
        "报错了怎么办",
        "Is there a roadmap for Jittor 2.0?",
        "my internet is slow today",
        "Why does my phone freeze?",
        "Using seed 42",
        f"{BANNER}/我的项目/多卡训练",
        "loading pytorch weights\nusing 2 gpus\nseed 42\nfinished",
        f"{BANNER}\n多卡训练开始\nepoch 1 loss 2.3\nepoch 2 loss 1.3",
        'import jittor as jt\nfrom jittor import nn\nmodel.load("a.pth")\nseed = 1',
        "显存不够怎么办",
        "Why does it hang?\nOSError: [Errno 28] No space left on device",
        "Why does it hang? " + "And then there is more to tell. " * 60,
    ],
)
def test_small_talk_output_and_failures_get_none(text):
    assert analyze(text).answers == ()


def test_a_log_is_not_said_to_be_absent():
    assert "no log" not in render(analyze(f"Why does it hang here?\n{BANNER}", lang="en"), "markdown")


def test_an_ordinary_scan_does_not_load_them():
    logs = [next(bundled("examples").glob("*.log")).read_text("utf-8"), f"{BANNER}\nepoch 1 loss 2.3\ndone"]
    program = (
        f"import sys, jtriage; [*map(jtriage.analyze, {logs!a})]; print('jtriage.lookup' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
