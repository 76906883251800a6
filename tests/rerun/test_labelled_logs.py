"""Reruns of real logs, through the whole pipeline where the diagnosis matters."""

import json
import re

import pytest

from jtriage import analyze
from jtriage.engine import probes
from tests.rerun.logs import judged, verdict
from tests.samples import LOGS

SHAPE_CAUSES = {
    *(f"{kind}-mismatch" for kind in ("broadcast", "matmul-shape", "conv-channel", "reshape-size", "concat-shape", "setitem-shape")),
    *("index-out-of-range", "too-many-indices", "dim-out-of-range", "permute-axes-invalid", "item-on-non-scalar"),
}  # fmt: skip


def without_own_source(log):
    return re.sub(rb'(File "[^"]*main\.py", line .*\n)(?:    .*\n)+', rb"\1", log)


@pytest.mark.parametrize(("edit", "least"), [(bytes, 34), (without_own_source, 28)])
def test_shape_errors_are_reproduced_and_never_contradicted(real_logs, edit, least):
    rows = map(json.loads, (LOGS / "runs.jsonl").read_text("utf-8").splitlines())
    reruns = [
        judged(edit(real_logs[row["id"]]), "fails").rerun for row in rows if row["cause"] in SHAPE_CAUSES
    ]
    verdicts = [rerun.verdict for rerun in reruns]
    print(f"{verdicts.count('reproduced')} of {len(verdicts)} reproduced")
    assert verdicts.count("reproduced") >= least
    assert set(verdicts) == {"reproduced", "not-run"}
    assert all(rerun.detail for rerun in reruns)


@pytest.mark.parametrize(
    ("name", "old", "mismatched", "fitting"),
    [
        ("bcast-add", b"[5,4,]", b"[3,9,]", b"[3,4,]"),
        ("linear-features", b"[10,128,]", b"[7,99,]", b"[10,256,]"),
    ],
)
def test_the_verdict_follows_the_logged_shapes(real_logs, name, old, mismatched, fitting):
    assert analyze(real_logs[name].replace(old, mismatched)).headline.rerun.verdict == "reproduced"
    finding = analyze(real_logs[name].replace(old, fitting)).headline
    assert (finding.rerun.verdict, finding.confidence) == ("contradicted", "possible")


def test_the_self_test_failure_is_11_bit_rounding_until_its_errors_grow(real_logs):
    log = real_logs["thread-004"]
    rerun = analyze(log).headline.rerun
    assert rerun.verdict == "reproduced"
    assert "11 significant binary digits" in rerun.detail
    larger = re.sub(rb"(?<=difference: )[\d.]+", lambda found: b"%g" % (float(found[0]) * 100), log)
    assert verdict(larger, "rounding") == "contradicted"
    assert not any(
        each.confident for each in analyze(larger).findings if each.cause == "tensor-core-rounding"
    )


@pytest.mark.skipif(probes.find_toolkit() is None, reason="the probe extra is not installed")
def test_the_missing_atomic_is_reproduced_by_a_probe(real_logs):
    rerun = analyze(real_logs["thread-000"]).headline.rerun
    assert rerun.verdict == "reproduced"
    assert re.search("fails for sm_61 .* compiles for sm_70", rerun.detail)


@pytest.mark.parametrize(("name", "op"), [("thread-000", "conv2d"), ("thread-003", "getitem")])
def test_a_sound_op_is_cleared_without_the_extra(real_logs, monkeypatch, name, op):
    monkeypatch.setattr(probes, "find_toolkit", lambda: None)
    rerun = analyze(real_logs[name]).headline.rerun
    assert (rerun.verdict, rerun.op.name) == ("cleared", op)
