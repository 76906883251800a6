"""Whose failure it is: the card's other users, Jittor's own kernels, and other libraries."""

import pytest

from jtriage import analyze
from jtriage.catalogue.native_code import crashed_library, shipped_kernel
from jtriage.model.events import Frame, MemoryTable

GIB = 1024**3
FATAL = "[f 0312 10:15:42.118204 52 "


def out_of_memory(held, free, request, *, held_vars=33, ops=345, host_free="120.7GB"):
    return f"""\
[i 0312 10:15:42.118100 52 cuda_device_allocator.cc:30]
=== display_memory_info ===
 total_cpu_ram: 125.8GB total_device_ram:    24GB
 hold_vars: {held_vars} lived_vars: {held_vars + ops} lived_ops: {ops}
 cpu&gpu:   999MB gpu: {held} cpu:     1MB
 free: cpu({host_free}) gpu({free})
===========================
RuntimeError: {FATAL}cuda_device_allocator.cc:31] Unable to alloc cuda device memory for size {request}
"""


def table_in(log):
    return next(event for event in analyze(log).runs[0].events if isinstance(event, MemoryTable))


def test_the_memory_table_is_read_in_bytes():
    table = table_in(out_of_memory("  512MB", "1.5GB", GIB))
    assert (table.gpu_total, table.gpu_held, table.gpu_free) == (24 * GIB, GIB // 2, 3 * GIB // 2)
    assert (table.held_vars, table.live_vars, table.live_ops) == (33, 378, 345)


def test_free_memory_that_jittor_could_not_measure_is_unknown():
    assert table_in(out_of_memory("5GB", "    0 B", GIB, host_free="    0 B")).gpu_free is None


@pytest.mark.parametrize(
    ("log", "says", "first"),
    [
        (
            out_of_memory("512MB", "512MB", 2 * GIB),
            "holds 23.0 GiB",
            "Find the process that is using the card",
        ),
        (out_of_memory("512MB", "23GB", 300 * GIB), "300.0 GiB", "that one result smaller"),
        (
            out_of_memory("23GB", "512MB", GIB, held_vars=187, ops=19),
            "23.0 GiB of the card's 24.0 GiB",
            "x.numpy()",
        ),
        (out_of_memory("23GB", "512MB", GIB, ops=9000), "graph is very large", "loss.item()"),
        (out_of_memory("22GB", "1.5GB", 2 * GIB), "22.0 GiB of the card's 24.0 GiB", "smaller batch"),
    ],
)
def test_the_first_remedy_follows_from_who_holds_the_card(log, says, first):
    finding = analyze(log, lang="en").headline
    assert says in finding.explanation
    assert first in finding.remedies[0].text


@pytest.mark.parametrize(
    ("below", "library"),
    [
        (["/site-packages/numpy/core/../../numpy.libs/libopenblas64_p-r0.so"], "OpenBLAS"),
        (["/lib/libc.so.6", "/site-packages/cv2/cv2.abi3.so", "/usr/bin/python3.10"], "OpenCV"),
        (["/lib/libc.so.6", "/site-packages/torch/lib/libc10.so"], "PyTorch"),
        (["/home/user/.cache/jittor/jit/getitem_op.so", "/usr/lib/libpython3.9.so.1.0"], "Jittor"),
        (["/opt/libunknown.so", "/usr/bin/python3.10"], ""),
        ([], ""),
    ],
)
def test_a_crash_belongs_to_the_first_library_below_the_handler(below, library):
    handler = Frame("/home/user/.cache/jittor/jit_utils_core.so", None, "jittor::segfault_sigaction", "", 1)
    assert crashed_library([handler, *(Frame(file, None, "", "", 2) for file in below)]) == library


def test_a_shipped_kernel_is_known_whatever_its_sizes():
    assert shipped_kernel("   88 |   int k3_ = min(k3 + 7, in0_shape3);\n  ^") == "jittor/pool.py"
    assert shipped_kernel("int i = blockIdx.x * blockDim.x + threadIdx.x;") == ""


@pytest.mark.parametrize(
    ("x", "y", "status", "says"),
    [
        ("1,8,2,14,14", "1,32,0,12,12", "BAD_PARAM", "`[1,32,0,12,12]`, whose axis 2 has size 0"),
        ("1,8,514,514,258", "1,32,512,512,256", "NOT_SUPPORTED", "2,147,483,648 elements"),
    ],
)
def test_the_rerun_does_not_clear_a_shape_that_cudnn_refuses(x, y, status, says):
    log = f"""\
RuntimeError: {FATAL}executor.cc:686]
Execute fused operator(4/13) failed.
[OP TYPE]: cudnn_conv3d
[Input]: float32[{x},], float32[32,8,3,3,3,],
[Output]: float32[{y},],
[Reason]: {FATAL}helper_cuda.h:128] CUDA error at op.cc:123  code=3( CUDNN_STATUS_{status} ) cudnnSet(d)
"""
    rerun = analyze(log, lang="en").headline.rerun
    assert rerun.verdict == "reproduced"
    assert says in rerun.detail


def test_a_bare_mismatch_blames_nobody():
    log = "Not equal to tolerance rtol=1e-05, atol=0.001\n\nMismatched elements: 80 / 540 (14.8%)\n"
    assert analyze(log).headline.fault == "unclear"


def test_a_check_that_a_bug_of_jittors_also_trips_is_not_blamed_on_the_user():
    log = (
        "Traceback (most recent call last):\n"
        '  File "/p/net.py", line 9, in execute\n    x = self.pool(x)\n'
        '  File "/v/lib/python3.11/site-packages/jittor/pool.py", line 45, in execute\n'
        '    raise RuntimeError(f"size of var should be larger than kernel_size")\n'
        "RuntimeError: size of var should be larger than kernel_size\n"
    )
    assert {each.cause: each.confidence for each in analyze(log).findings} == {
        "window-larger-than-input": "possible",
        "pool-kernel-equals-input": "possible",
    }
