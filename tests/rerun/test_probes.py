"""Verdicts from compile probes. Those that compile need the `probe` extra."""

import pytest

from jtriage.engine import probes
from tests.rerun.logs import banner, block, judged, verdict

CAS = 'no instance of overloaded function "atomicCAS" matches the argument list'
ADD = 'no instance of overloaded function "atomicAdd" matches the argument list\n            argument types are: (jittor::{0} *, jittor::{0})'

needs_nvrtc = pytest.mark.skipif(probes.find_toolkit() is None, reason="the probe extra is not installed")


def failed_compile(message, arch):
    found = f"[i 1225 06:00:00.000000 92 init.cc:62] Found cuda archs: [{arch},]\n" if arch else ""
    diagnostic = f"/home/user/.cache/jittor/jit/x_op.cc(138): error: {message}\n" if message else ""
    reason = '[f 1225 06:00:01.000000 92 log.cc:608] Check failed ret(256) == 0(0) Run cmd failed: "/usr/bin/nvcc" x_op.cc'
    failure = block("fused_op:( reduce.add,)", "float32[3,4,],", "float32[3,]", reason=reason)
    return failure.replace(banner(), banner() + found + diagnostic)


@needs_nvrtc
@pytest.mark.parametrize(
    ("probe", "message", "arch", "contrast"),
    [
        ("atomic-cas-u16", CAS, 61, "sm_70"),
        ("atomic-add-half", ADD.format("float16"), 61, "sm_70"),
        ("atomic-add-double", ADD.format("float64"), 52, "sm_60"),
        ("atomic-add-dtype", ADD.format("int8"), 120, "float32"),
        (
            "hex-float",
            "extra text after expected end of number",
            61,
            "C++17. This shows how the error arises",
        ),
    ],
)
def test_the_same_compiler_message_reproduces(probe, message, arch, contrast):
    rerun = judged(failed_compile(message, arch), "runs", probe).rerun
    assert rerun.verdict == "reproduced"
    assert f"compiles for {contrast}" in rerun.detail
    assert ("arch" in rerun.assumed) == (arch == 120)


@needs_nvrtc
def test_a_kernel_that_compiles_for_the_logged_card_contradicts():
    assert verdict(failed_compile(CAS, 75), "runs", "atomic-cas-u16") == "contradicted"


@needs_nvrtc
@pytest.mark.parametrize(("message", "arch"), [(None, 61), ('identifier "x" is undefined', 61), (CAS, None)])
def test_without_the_message_or_the_card_only_the_op_is_judged(message, arch):
    assert verdict(failed_compile(message, arch), "runs", "atomic-cas-u16") == "cleared"


def test_without_the_extra_the_detail_says_what_it_would_add(monkeypatch):
    monkeypatch.setattr(probes, "find_toolkit", lambda: None)
    rerun = judged(failed_compile(CAS, 61), "runs", "atomic-cas-u16").rerun
    assert rerun.verdict == "cleared"
    assert "jtriage[probe]" in rerun.detail


def test_a_library_that_does_not_load_is_reported(monkeypatch, tmp_path):
    library = tmp_path / "libnvrtc.so"
    library.write_text("not a library")
    monkeypatch.setattr(probes, "find_toolkit", lambda: probes.Toolkit((str(library),), ()))
    rerun = judged(failed_compile(CAS, 61), "runs", "atomic-cas-u16").rerun
    assert rerun.verdict == "cleared"
    assert "simplest test kernel" in rerun.detail


def test_a_dtype_that_is_not_on_the_list_is_never_compiled():
    assert probes.probe("atomic-add-dtype", 75, "MyStruct").status == "unsupported"
