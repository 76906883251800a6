"""Small logs in Jittor's wording, and their reruns."""

from jtriage.pipeline import observe
from jtriage.rerun.judging import rerun
from jtriage.rules.records import Expectation

SITE = "/home/user/venv/lib/python3.11/site-packages/jittor"


def banner(release="1.3.11.0"):
    return f"[i 1225 06:00:00.000000 92 compiler.py:956] Jittor({release}) src: {SITE}\n"


def raised(error, *, code="y = model(x)", inner=(), release="1.3.11.0"):
    """`inner` holds (file, function, code) for the frames inside Jittor."""
    frames = [("/home/user/main.py", "<module>", code), *((f"{SITE}/{file}", *rest) for file, *rest in inner)]
    quoted = "".join(
        f'  File "{file}", line 7, in {function}\n    {line}\n' for file, function, line in frames
    )
    return f"{banner(release)}Traceback (most recent call last):\n{quoted}{error}\n"


def check(binding, message, **traceback):
    return raised(
        f"RuntimeError: Wrong inputs arguments, Please refer to examples(help(jt.{binding})).\n\n"
        f"Failed reason:[f 1225 06:00:01.000000 92 some_op.cc:432] Check failed{message}",
        **traceback,
    )


def listed(shape):
    return f"[{''.join(f'{size},' for size in shape)}]"


def binary(x, y, binding="__add__"):
    return check(
        binding, f" xshape(3) == yshape(5) Shape not match, x:float32{listed(x)}  y:float32{listed(y)}"
    )


def linear(x, weight):
    inner = [("nn.py", "matmul_transpose", "assert a.shape[-1] == b.shape[-1], (a.shape, b.shape)")]
    return raised(f"AssertionError: ({listed(x)}, {listed(weight)})", inner=inner)


def matmul(a, b, release="1.3.11.0"):
    error = f"AssertionError: dimension not match, a.shape:{listed(a)}, b.shape:{listed(b)}"
    return raised(error, inner=[("nn.py", "matmul", "assert m == m_")], release=release)


def conv_layer(code):
    return raised("AssertionError", code=code, inner=[("nn.py", "execute", "assert C==self.in_channels")])


def block(ops, inputs, output, *, name="x", reason="[f 1225 06:00:01.000000 92 op.cc:1] it went wrong"):
    return raised(
        "RuntimeError: [f 1225 06:00:01.000000 92 executor.cc:686] \nExecute fused operator(0/1) failed. \n"
        f"[JIT Source]: /home/user/.cache/jittor/jit/{name}_op.cc \n[OP TYPE]: {ops}\n"
        f"[Input]: {inputs} \n[Output]: {output}, \n"
        f"[Async Backtrace]: not found, please set env JT_SYNC=1, trace_py_var=3 \n[Reason]: {reason}"
    )


def self_test(mismatched, max_abs, max_rel, *, quoted=True):
    frames = (
        "FAIL: test_conv3d (__main__.TestCudnnConvOp)\nTraceback (most recent call last):\n"
        f'  File "{SITE}/test/test_cudnn_op.py", line 150, in test_conv3d\n'
        "    check((2,4,10,10,10), (5,4,3,3,3), (1,1,1), (1,1,1))\n"
        f'  File "{SITE}/test/test_cudnn_op.py", line 148, in check\n'
        "    np.testing.assert_allclose(dw.data, dw2.data, rtol=1e-5, atol=1e-3)\n"
    )
    return (
        f"{banner('1.3.4.19')}{frames * quoted}AssertionError: \nNot equal to tolerance rtol=1e-05, atol=0.001\n\n"
        f"Mismatched elements: {mismatched} / 540 (50%)\n"
        f"Max absolute difference: {max_abs}\nMax relative difference: {max_rel}\n"
    )


def judged(log, op=None, probe=None, *, lang="en", values=False):
    run = next(run for run in observe(log).runs if run.failures)
    return rerun(run.failures[0], run, Expectation(op, probe), lang=lang, values=values)


def verdict(log, op=None, probe=None):
    return judged(log, op, probe).rerun.verdict
