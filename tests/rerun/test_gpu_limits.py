"""cuDNN's and cuBLAS's limits, on real logs of a GPU."""

import json
import re
from pathlib import Path

import pytest

from jtriage import analyze
from jtriage.catalogue.tables import table
from tests.rerun.logs import block, judged
from tests.samples import LOGS

LIMITS = table("gpu-limits")["limit"]
SHAPES_AT_FAULT = {
    *("window-larger-than-input", "empty-tensor-on-gpu", "tensor-too-large-for-gpu-library", "wrong-input-rank"),
    *("invalid-layer-argument", "conv-channel-mismatch", "matmul-shape-mismatch", "dtype-mismatch"),
}  # fmt: skip
REFUSED = "[f 1225 06:00:01.000000 92 helper_cuda.h:128] CUDA error at a.cc:1  code=9( {} ) call( x )"
CONV3D = ("cudnn_conv3d", "float32[2,4,9,9,9,], float32[8,4,3,3,3,],")


def log_named(name):
    return next(Path(__file__).parents[1].rglob(f"{name}.log")).read_bytes()


def faulty_gpu_logs():
    for labels in sorted(LOGS.glob("*.jsonl")):
        for row in map(json.loads, labels.read_text("utf-8").splitlines()):
            if "gpu" in row["id"] and SHAPES_AT_FAULT & {*(row.get("expect") or {}).get("causes", ())}:
                yield (LOGS / labels.stem / f"{row['id']}.log").read_bytes()


def test_no_gpu_log_whose_operands_are_at_fault_is_cleared_whatever_the_diagnosis():
    logs = list(faulty_gpu_logs())
    assert len(logs) >= 25
    for log in logs:
        for expects in ("runs", "fails", "memory", None):
            rerun = judged(log, expects).rerun
            assert rerun is None or rerun.verdict != "cleared", rerun.detail


@pytest.mark.parametrize(("limit", "name"), [(each, name) for each in LIMITS for name in each["seen"]])
def test_a_limit_explains_the_logs_that_it_was_seen_in(limit, name):
    for lang in ("en", "zh"):
        rerun = judged(log_named(name), "fails", lang=lang).rerun
        words = re.split(r"\{\w+\}", limit["text"][lang])
        assert re.search(".+".join(map(re.escape, words)), rerun.detail)
        assert rerun.verdict == ("reproduced" if limit.get("decisive", True) else "not-run")


def test_the_size_and_what_made_it_are_named():
    rerun = analyze(log_named("gpu-conv3d-too-thin")).headline.rerun
    assert rerun.verdict == "reproduced"
    assert "`[4,8,2,14,14]` has size 2, and the window of 3" in rerun.detail


def test_a_broken_limit_contradicts_a_guess_of_too_little_memory():
    assert judged(log_named("gpu-conv3d-bad-groups"), "memory").rerun.verdict == "contradicted"


def test_a_refusal_within_every_limit_is_not_reproduced():
    log = block(*CONV3D, "float32[2,8,7,7,7,]", reason=REFUSED.format("CUDNN_STATUS_NOT_SUPPORTED"))
    assert judged(log, "fails").rerun.verdict == "not-run"


@pytest.mark.parametrize("batch", [0, 2**31])
def test_an_extreme_size_is_named_but_not_blamed_for_another_error(batch):
    inputs, output = f"float32[{batch},4,5,], float32[{batch},5,3,],", f"float32[{batch},4,3,]"
    log = block("cublas_batched_matmul", inputs, output, reason=REFUSED.format("cudaErrorIllegalAddress"))
    rerun = judged(log, "runs").rerun
    assert rerun.verdict == "not-run"
    assert f"[{batch},4,5]" in rerun.detail
