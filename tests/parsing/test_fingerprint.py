"""Labels are stored against fingerprints. If a pinned one changes, users lose their labels."""

import pytest

from tests.parsing.logs import failure_of, record, traceback, wrapped

SEGFAULT = "Caught segfault at address {}, flush log...\n#4  0x00007f68 in jittor::{}::jit_run () from /c/k.so\nSegfault, exit"


def shapes(x, y):
    return record(
        "f", "binary_op.cc:432", f"Check failed xshape(3) == yshape(4) Shape not match, x:{x}  y:{y}"
    )


PINNED = {
    "check": (shapes("float32[3,]", "float32[4,]"), "3d554aad25df0401"),
    "compiler": ('/a/b.h(138): error: identifier "__is_same" is undefined', "21d9312d520903e3"),
    "msvc": (
        "a.h(8): fatal error C1083: Cannot open include file: 'Python.h': No such file",
        "ac7c1ce8855db2e5",
    ),
    "gpu": ("code=3( cudaErrorInitializationError ) cudaMemcpy(a, b)", "51ff805fab874641"),
    "exception": (traceback("AttributeError: module 'jittor' has no attribute 'tensor'"), "3be01d3ea84a517e"),
    "assert": (traceback("AssertionError", code="assert C==self.in_channels"), "fafb6a934bb8a7ce"),
    "segfault": (SEGFAULT.format("0", "FusedOp"), "a89f99d82a7fcc27"),
    "mismatch": (
        "FAIL: test_a (m.T)\n" + traceback("AssertionError: \nNot equal to tolerance rtol=1, atol=0"),
        "5594f4bc3f5d58d3",
    ),
    "cut": (traceback(wrapped("numpy", "")), "c85a26e29153eb4a"),
    "message": ("npm ERR! code ENOENT", "c678d9eb8bd60a8f"),
}


@pytest.mark.parametrize("kind", PINNED)
def test_pinned(kind):
    log, fingerprint = PINNED[kind]
    assert failure_of(log).fingerprint == fingerprint


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            shapes("float32[3,]", "float32[4,]"),
            traceback(wrapped("__mul__", shapes("int8[64,3,7,]", "float16[2,4,]"))),
        ),
        (
            "OSError: [Errno 2] No such file or directory: '/home/a/m.pkl'",
            r"OSError: [Errno 2] No such file or directory: 'C:\Users\B C\net.pkl'",
        ),
        ("ImportError: /home/a/core.so: file too short", "ImportError: /data/张三/x/core.so: file too short"),
        (
            "a.h(8): fatal error C1083: Cannot open include file: 'Python.h': No",
            "b.h(9): fatal error C1083: 无法打开包括文件: “Python.h”: No",
        ),
        (
            "/a/k.cc:1:1: error: ‘x’ was not declared in this scope",
            "/b/j.cc:9:2: error: 'x' was not declared in this scope; did you mean 'y'?",
        ),
        ("TypeError: __init__() takes 2 arguments", "TypeError: init() takes 3 arguments"),
        (SEGFAULT.format("0x55b9", "GetitemOp"), SEGFAULT.format("0x7f00", "GetitemOp")),
    ],
)
def test_the_same_failure_elsewhere(one, other):
    assert failure_of(one).fingerprint == failure_of(other).fingerprint


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            traceback("AssertionError", code="assert C==self.in_channels"),
            traceback("AssertionError", code="assert oh>0 and ow>0"),
        ),
        (SEGFAULT.format("0x55b9", "GetitemOp"), SEGFAULT.format("0x55b9", "ArrayOp")),
        (SEGFAULT.format("0", "FusedOp"), SEGFAULT.format("0x55b9", "FusedOp")),
        (
            "ModuleNotFoundError: No module named 'torch.cuda'",
            "ModuleNotFoundError: No module named 'jittor.cuda'",
        ),
        (
            "code=2( cudaErrorMemoryAllocation ) cudaMalloc(p)",
            "code=2( cudaErrorMemoryAllocation ) cudaMallocHost(p)",
        ),
        (
            traceback(wrapped("__add__", "Not a valid call.")),
            traceback(wrapped("ops.code", "Not a valid call.")),
        ),
    ],
)
def test_different_causes(one, other):
    assert failure_of(one).fingerprint != failure_of(other).fingerprint
