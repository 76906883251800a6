import re
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from jtriage import analyze
from jtriage.intake.redaction import redact
from tests.intake.samples import EXAMPLES, colourless
from tests.robustness.samples import RULE_EXAMPLES, any_text, logs, spliced, with_odd_numbers
from tools import fuzz_targets as checks

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
NOISE = [
    "",
    "epoch 3 step 120 loss 0.4312 top1_error 0.21",
    " 45%|████▌     | 45/100 [00:10<00:12,  4.31it/s]",
    "saving checkpoint to runs/exp7/last.pkl",
    "(base) user@host:~/work$ python train.py",
    "换了一台机器再试一次：",
    "I tried again on the other server.",
    "[i 0301 08:15:02.000001 20 dataset.py:631] Found 10 classes and 5000 images.",
]


@seeded
@given(st.binary() | any_text | spliced().map(lambda log: log.encode("gb18030", "replace")))
def test_any_bytes_or_text_give_a_valid_report_or_a_refusal(log):
    checks.check_scan(log)


@seeded
@given(spliced())
def test_spliced_and_cut_logs_give_a_valid_report(log):
    checks.check_scan(log)


@settings(seeded, max_examples=500)
@given(with_odd_numbers())
def test_any_number_in_any_field_gives_a_valid_report(log):
    checks.check_scan(log)


def test_every_real_log_gives_a_valid_report(real_logs):
    for log in real_logs.values():
        checks.check_report(analyze(log), lines=1 + log.count(b"\n"))


@seeded
@given(st.lists(st.sampled_from(RULE_EXAMPLES) | st.sampled_from(NOISE), min_size=1, max_size=4))
def test_quoted_text_stands_on_the_line_that_is_named(parts):
    log = "\n".join(parts)
    lines, report = colourless(log).split("\n"), analyze(log)
    for quoted in (*report.failures, *(each for finding in report.findings for each in finding.evidence)):
        letters = "".join(re.findall("[A-Za-z]", quoted.text))
        assert letters[:20] in "".join(re.findall("[A-Za-z]", lines[quoted.line - 1]))
    assert all(lines[ignored.line - 1].strip() for ignored in report.ignore)


@settings(seeded, max_examples=60)
@given(st.sampled_from(list(combinations(EXAMPLES.values(), 2))), st.lists(st.sampled_from(NOISE)))
def test_noise_between_runs_changes_no_cause(runs, noise):
    alone = [cause for run in runs for cause in checks.causes(analyze(run))]
    assert checks.causes(analyze("\n".join([runs[0], *noise, runs[1]]))) == list(dict.fromkeys(alone))


@seeded
@given(spliced())
def test_the_sieve_keeps_true_pieces_whatever_the_blocks(log):
    checks.check_sieve(log.encode(errors="replace"))


@seeded
@given(spliced() | any_text)
def test_masking_is_idempotent_and_keeps_the_lines(log):
    checks.check_redaction(log)


@seeded
@given(logs, st.sampled_from(["zhangsan", "li.si", "wang_wu2", "张三", "Li Si"]))
def test_masking_keeps_the_diagnosis(log, name):
    checks.check_masked_diagnosis(re.sub(r"(?<=/home/)\w+|(?<=Users\\)\w+", name, log))


def test_masking_keeps_the_diagnosis_of_every_real_log(real_logs):
    for name, log in real_logs.items():
        text = log.decode(errors="replace")
        assert checks.causes(analyze(redact(text))) == checks.causes(analyze(text)), name
