"""The log chooses among a cause's remedies, and advice that misleads for that log is not shown."""

import pytest

from jtriage import analyze
from tests.samples import LOGS
from tools.trials.recipes import outcomes

LOADING = """Traceback (most recent call last):
  File "chat.py", line 8, in <module>
    model = AutoModel.from_pretrained(path)
  File "/opt/venv/lib/python3.9/site-packages/transformers/modeling_utils.py", line 2498, in from_pretrained
    model = cls(config)
"""
NO_ROOM = (
    "[w 0427 07:20:53.935562 76 swap.cc:129] unable to alloc var Var(71:1:2:2:i0:o1:s1:n1,float16,{},0)[9,9,]"
)
NO_GPU_ROOM = (
    "RuntimeError: [f 0312 10:15:42.118204 52 executor.cc:682] Unable to alloc cuda device memory for size 9"
)


def advice(log):
    return [remedy.text for remedy in analyze(log, lang="en").headline.remedies]


def recorded(cause, trial):
    return outcomes(cause)[trial].before


@pytest.mark.parametrize(
    ("log", "first"),
    [
        (NO_ROOM.format("lm_head.weight"), "swap"),
        (LOADING + "MemoryError", "swap"),
        ("Loading checkpoint shards:  50%|#####     | 1/2 [00:09<00:09,  9.1s/it]\nKilled", "swap"),
        (LOADING + NO_GPU_ROOM, "smaller model"),
    ],
)
def test_weights_that_do_not_fit_want_no_smaller_batch(log, first):
    shown = advice(log)
    assert first in shown[0]
    assert "batch" not in " ".join(shown)


@pytest.mark.parametrize(
    "log",
    [
        NO_ROOM.format(""),
        "Loading checkpoint shards: 100%|##########| 2/2 [00:18<00:00,  9.1s/it]\nKilled",
        NO_GPU_ROOM,
    ],
)
def test_results_that_do_not_fit_still_want_one(log):
    assert "smaller batch" in advice(log)[0]


@pytest.mark.parametrize(
    ("log", "says", "never"),
    [
        ("sites/site-01", "len()", "super()"),
        ("sites/site-03", "Image.fromarray", "np.array"),
        ("sites/site-16", "output_padding", "negative"),
        ("sites/site-17", "scale_factor=2", "rounded down"),
        ("sites/site-19", "p.ndim > 1", "unsqueeze"),
        ("sites/site-32", "@define(", "@in0"),
        ("sites/site-36", "@strcmp(", "@in0"),
        ("sites/site-37", "add `x.ndim`", "keepdims"),
        ("sites/site-55", "@for(", "@in0"),
        ("sites/site-60", "@alias(", "@in0"),
        ("runs/bcast-mse", "cross_entropy_loss", "reshape("),
        ("runs/add-none", "`return`", "argmax"),
        ("runs/allclose-narrow", "rtol=1e-5", "one op at a time"),
        ("runs/allclose-values", "one op at a time", "float64"),
        ("runs/ckpt-html-pth", "web page", "git lfs"),
        ("runs/code-no-cpu", "without CUDA", "before the model runs"),
        ("runs/embedding-oob", "num_embeddings", "-size"),
    ],
)
def test_the_first_remedy_follows_from_the_log(log, says, never):
    shown = advice((LOGS / f"{log}.log").read_text("utf-8"))
    assert says in shown[0]
    assert never not in " ".join(shown)


@pytest.mark.parametrize(
    ("cause", "trial", "never"),
    [
        ("corrupt-checkpoint", "name-it-pth", "Delete"),
        ("load-parameters-mismatch", "strip-module-prefix", "sizes"),
        ("wrong-input-rank", "drop-the-spare-axis", "unsqueeze"),
        ("wrong-input-rank", "add-the-missing-axis", "extra axis"),
        ("item-on-non-scalar", "join-comparisons", "any()"),
        ("bitwise-on-float", "power-operator", "parentheses"),
        ("nan-or-inf", "skip-the-empty-batch", "learning rate"),
    ],
)
def test_the_remedy_for_another_form_of_the_cause_is_left_out(cause, trial, never):
    shown = analyze(recorded(cause, trial), lang="en").headline.remedies
    assert shown[0].trial == trial
    assert never not in " ".join(remedy.text for remedy in shown)


def test_a_negative_axis_that_exists_is_not_called_missing():
    (only,) = advice("RuntimeError: Check failed dim(-2) >= 0(0) Something wrong ...")
    assert "add `x.ndim`" in only


def test_a_condition_is_not_told_to_take_a_mean():
    (only,) = advice("""Traceback (most recent call last):
  File "train.py", line 3, in <module>
    if x < 0:
  File "/opt/venv/lib/python3.11/site-packages/jittor/__init__.py", line 2111, in to_bool
    return ori_bool(v.item())
RuntimeError: [f 1225 17:22:28.332632 44 var_holder.cc:230] Check failed: var->num==1  Item var size should be 1
""")
    assert ".any()" in only
