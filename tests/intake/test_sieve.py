import random
import subprocess
import sys
import tracemalloc

import pytest

from jtriage import analyze, paths
from jtriage.intake import limits, read, read_sieved
from jtriage.intake.sieve import Sieve
from tests.intake.samples import EXAMPLES, TRACEBACK, banner, lines, texts

FAILURE = TRACEBACK.splitlines()


def word(n):
    return "".join(random.Random(n).choices("ghijklmnopqrstuvwxyz", k=8))


NOISE = {
    "training": lambda n: f"epoch {n // 100} step {n} loss {1 / (n + 1):.6f} accuracy 0.9\n",
    "metric": lambda n: f"epoch {n // 100} step {n} top1_error: {1 / (n + 1):.6f} train error: 0.1\n",
    "named": lambda n: f"step {n} loss 0.{n} on /data/{word(n)}.jpg\n",
    "bars": lambda n: f"\r {n % 100}%|████▌     | {n}/20000 [00:{n % 60:02}<00:12, 9.1it/s]",
    "warnings": lambda n: f"[w 0301 08:15:02.000001 20 grad.cc:77] '{word(n)}' doesn't have gradient\n",
    "repeated": lambda n: (
        f'Traceback (most recent call last):\n  File "a.py", line {n}, in f\nKeyError: {n}\n'
    ),
    "same-exception": lambda n: f"RuntimeError: cannot read '{word(n)}' from the folder of samples\n",
    "all-different": lambda n: f"RuntimeError: {word(n)} {word(-n)} while reading the samples\n",
}


def noise(kind, size=700_000):
    unit = "".join(map(NOISE[kind], range(3000)))
    return unit * (size // len(unit) + 1)


@pytest.mark.parametrize("kind", NOISE)
def test_the_one_failure_in_the_middle_is_kept_with_its_numbers(kind):
    before = banner() + noise(kind) + "\n"
    log = before + TRACEBACK + noise(kind) + "\nthe end\n"
    kept = lines(log)
    first = before.count("\n") + 1
    assert [line.text for line in kept if first <= line.number < first + 4] == FAILURE
    assert "Jittor(1.3.8.5)" in kept[0].text
    assert kept[-1][:2] == (log.count("\n"), "the end")
    assert len(kept) < 2000
    assert [remark.id for remark in read(log).remarks] == ["lines-skipped"]


def test_kept_lines_are_the_logs_own_in_order_and_once():
    source = [f"step {n}" if n % 997 else f"ValueError: {word(n)} is wrong" for n in range(150_000)]
    kept = lines("\n".join(source))
    assert all(line.text == source[line.number - 1] for line in kept)
    assert [line.number for line in kept] == sorted({line.number for line in kept})
    assert len(kept) < limits.EXCERPT_LINES


def test_no_excerpt_cuts_a_traceback_in_two():
    kept = texts(TRACEBACK * 4001 + "Segfault, exit\n" + TRACEBACK * 4001)
    assert "Segfault, exit" in kept
    assert len({kept.count(text) for text in FAILURE}) == 1


def test_a_failure_keeps_the_banner_of_its_own_run():
    healthy = (banner() + noise("training", 1)) * 12
    log = healthy + banner("1.3.9.14") + noise("training") + TRACEBACK + healthy
    (run,) = [segment for segment in read(log).segments if any(line.text == FAILURE[-1] for line in segment)]
    assert "Jittor(1.3.9.14)" in run[0].text


def test_the_size_of_the_blocks_changes_nothing():
    data = (banner() + noise("training") + TRACEBACK + noise("training")).encode()
    sieve = Sieve()
    for start in range(0, len(data), 37):
        sieve.feed(data[start : start + 37])
    assert read_sieved(sieve.finish()) == read(data)
    assert FAILURE[-1] in texts(data)


def test_an_anchor_across_the_edge_of_a_block():
    for shift in range(1, 8):
        log = "x" * (2 * limits.BLOCK_BYTES - shift) + "Segfault" + "x" * limits.WHOLE_BYTES
        sieve = Sieve()
        sieve.feed(log.encode())
        assert any(b"Segfault" in excerpt.data for excerpt in sieve.finish())


def test_memory_does_not_grow_with_the_log():
    block, sieve = noise("bars").encode(), Sieve()
    tracemalloc.start()
    for _ in range(40):
        sieve.feed(block)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5 * limits.MB < sieve.size / 5


def test_a_small_log_is_whole_and_needs_no_search_library():
    assert len(lines(noise("training", 300_000))) == noise("training", 300_000).count("\n")
    code = "import sys, jtriage.intake as i; i.read('Error: x'); sys.exit('ahocorasick_rs' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_small_file_of_very_many_lines_is_sieved():
    kept = texts("\n" * 400_000 + TRACEBACK + "\n" * 400_000)
    assert FAILURE[-1] in kept
    assert len(kept) < 1000


def test_an_overlong_line_keeps_its_head_and_tail():
    paste = read("first\nhead" + "x" * 200_000 + "tail")
    text = paste.segments[0][1].text
    assert (text[:4], text[-4:]) == ("head", "tail")
    assert len(text) <= limits.LINE_CHARACTERS
    assert [remark.id for remark in paste.remarks] == ["line-shortened"]
    assert "line 2" in paste.remarks[0].text.en


STEPS = "".join(f"epoch {n // 100} step {n} loss {1 / (n + 1):.6f} accuracy 0.9\n" for n in range(16_000))


def causes(log):
    return {finding.cause for finding in analyze(log).findings if finding.basis == "rule"}


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
@pytest.mark.parametrize("kind", ["training", "named"])
def test_a_users_rule_needs_no_alarming_word(kind, encoding):
    paths.user_rules().mkdir(parents=True)
    (paths.user_rules() / "gadget.toml").write_text(
        'fault = "code"\ntitle = {en = "a", zh = "甲"}\nexplanation = {en = "b", zh = "乙"}\n'
        '[[match]]\nevent = "line"\ntext = "齿轮 Needs Oil"\nconfidence = "likely"\n',
        "utf-8",
    )
    assert causes((noise(kind) + "小齿轮 Needs Oil\n" + noise(kind)).encode(encoding)) == {"gadget"}


def caught(n):
    return (
        f'Traceback (most recent call last):\n  File "{word(n)}.py", line 3, in {word(n)}\n    {word(n)}()\n'
        f"RuntimeError: {word(n)} {word(-n)} failed\n"
    )


DEEP = "".join(f'  File "net.py", line {n}, in layer\n    x = layer(x)\n' for n in range(70))
LAST = {
    "deep": TRACEBACK.replace("last):\n", "last):\n" + DEEP),
    "repeat": caught(500),
    "native": "terminate called after throwing an instance of 'gadget'\n  what():  jammed\n",
}


@pytest.mark.parametrize("last", LAST)
def test_the_last_failure_is_whole_after_a_thousand_caught_ones(last):
    steps = STEPS[: STEPS.index("\n", 50_000) + 1]
    before = banner() + "".join(caught(n) + steps for n in range(1000)) + banner("1.3.9.14") + steps
    paste = read(before + LAST[last] + STEPS)
    first = before.count("\n") + 1
    wanted = range(first, first + LAST[last].count("\n"))
    assert [line.text for line in paste.segments[-1] if line.number in wanted] == LAST[last].splitlines()
    assert "Jittor(1.3.9.14)" in paste.segments[-1][0].text
    assert sum(map(len, paste.segments)) < 2 * limits.EXCERPT_LINES


def test_the_last_failure_is_diagnosed_after_a_thousand_caught_ones():
    fatal = EXAMPLES["linear-shape"]
    assert causes("".join(caught(n) + STEPS[:4400] + "\n" for n in range(1000)) + fatal + STEPS) >= causes(
        fatal
    )
    assert causes(fatal)
