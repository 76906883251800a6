import pytest
from msgspec.structs import astuple

from jtriage.parsing.readers.commands import decode_status
from tests.parsing.logs import compile_block, event_of, failed_command, record, run_of, traceback, wrapped


def test_nested_records_are_events_of_their_own():
    log = "RuntimeError: " + record(
        "f", "py_ring_buffer.cc:204", "WorkerError: " + record("f", "a.h:9", "full\nvery")
    )
    records = [(e.file, e.source_line, e.message) for e in run_of(log).events if e.kind == "record"]
    assert records == [("py_ring_buffer.cc", 204, "WorkerError:"), ("a.h", 9, "full\nvery")]


@pytest.mark.parametrize(
    ("text", "condition", "message"),
    [
        ("Check failed: value==0  No CUDA found.", "value==0", "No CUDA found."),
        ("Check failed: a>=0 && a<n Wrong dims", "a>=0 && a<n", "Wrong dims"),
        ("Check failed x(3) == y(5) Shape not match", "x(3) == y(5)", "Shape not match"),
        ("Check failed: t != ns_void  No type", "t != ns_void", "No type"),
        (
            "Check failed: s.size()  Something wrong... Could you please report this issue?\n Read failed",
            "s.size()",
            "Read failed",
        ),
        (
            "Check failed d(1) < (int)x.size()(1) Something wrong ... Could you plea",
            "d(1) < (int)x.size()(1)",
            "",
        ),
    ],
)
def test_checks(text, condition, message):
    check = event_of(record("f", "op.cc:1", text), "check")
    assert (check.condition, check.message, check.file) == (condition, message, "op.cc")


@pytest.mark.parametrize(
    ("command", "tool", "sources", "libraries", "archs", "whole"),
    [
        (
            '/v/python /j/asm_tuner.py --cc_path="/usr/bin/g++-9" "/c/a.cc" -I/i -lstdc++ -l:"jittor_core.cpython-39-x86_64-linux-gnu".so -o "/c/a.so"',
            "g++",
            ("/c/a.cc",),
            ("stdc++", "jittor_core"),
            (),
            True,
        ),
        (
            r'"C:\My Tools\nvcc.exe" "C:\a b\k.cc" -I"C:\i" -l"jittor_core.cp39-win_amd64" -arch=compute_61 -code=sm_61 -code=sm_75 -o "C:\k.dll"',
            "nvcc",
            (r"C:\a b\k.cc",),
            ("jittor_core",),
            (61, 75),
            True,
        ),
        (
            r'"C:\cl.exe" "a.cc" -I"i" -Fe: "a.dll" -link python39.lib',
            "cl",
            ("a.cc",),
            ("python39",),
            (),
            True,
        ),
        (
            '"/usr/bin/clang++" "/c/a.cc" -I/i -lomp -o "/c/cut sho',
            "clang",
            ("/c/a.cc",),
            ("omp",),
            (),
            False,
        ),
        ('"/cuda/nvcc" "/c/a.cc" -I/i ... -o "/c/a.so"', "nvcc", ("/c/a.cc",), (), (), False),
    ],
)
def test_commands(command, tool, sources, libraries, archs, whole):
    found = event_of(failed_command(command), "command")
    assert (found.tool, found.sources, found.libraries, found.archs, found.whole) == (
        tool,
        sources,
        libraries,
        archs,
        whole,
    )


@pytest.mark.parametrize(
    ("status", "windows", "decoded"),
    [
        (256, False, (1, None)),
        (512, False, (2, None)),
        (35072, False, (137, 9)),
        (9, False, (None, 9)),
        (2, True, (2, None)),
        (-1, False, (None, None)),
    ],
)
def test_return_codes(status, windows, decoded):
    assert decode_status(status, windows=windows) == decoded


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("/a/b.cc:3:10: fatal error: Python.h: No such file", ("g++", "error", None, "/a/b.cc", 3)),
        ("/a/b.cc:3:10: 致命错误：Python.h：没有那个文件或目录", ("g++", "error", None, "/a/b.cc", 3)),
        ("/a/b.cc:8:1: warning: unused variable 'x'", ("g++", "warning", None, "/a/b.cc", 8)),
        ("clang: error: unsupported option '-fopenmp'", ("clang", "error", None, None, None)),
        ('c:/a/b.h(138): error: identifier "x" is undefined', ("nvcc", "error", None, "c:/a/b.h", 138)),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_89'", ("nvcc", "error", None, None, None)),
        (
            "ptxas /t/a.ptx, line 30; error   : Feature 'f16' requires sm_53",
            ("nvcc", "error", None, None, None),
        ),
        (
            r"C:\a\data.cc(479): error C2440: “类型强制转换”: 无法转换",
            ("cl", "error", "C2440", r"C:\a\data.cc", 479),
        ),
        (
            "cl : Command line warning D9025 : overriding '/EHa' with '/EHs'",
            ("cl", "warning", "D9025", None, None),
        ),
        ("LINK : fatal error LNK1104: cannot open file 'a.lib'", ("link", "error", "LNK1104", None, None)),
        ("/usr/bin/ld: cannot find -lcudnn", ("ld", "error", None, None, None)),
        ("collect2: 错误：ld 返回 1", ("ld", "error", None, None, None)),
        ('sh: 1: Syntax error: "(" unexpected', ("sh", "error", None, None, None)),
        ("'g++' 不是内部或外部命令，也不是可运行的程序", ("sh", "error", None, None, None)),
    ],
)
def test_diagnostics(line, expected):
    found = event_of(line, "diagnostic")
    assert (found.tool, found.severity, found.code, found.file, found.source_line) == expected


def test_a_diagnostic_is_clangs_where_the_compiler_is():
    log = record(
        "i", "compiler.py:956", "clang at /usr/bin/clang++(14.0.0)\n/a/b.cc:3:1: error: expected ';'"
    )
    assert event_of(log, "diagnostic").tool == "clang"


def test_an_execution_block():
    log = record(
        "f",
        "executor.cc:686",
        "\nExecute fused operator(0/4) failed.[OP TYPE]: fused_op:( index, binary.add,)\n[Input]: int32[2,3,], bool[1,],\n[Output]: float32[0,3,],\n[Reason]: std::bad_alloc",
    )
    op = event_of(log, "op")
    assert (op.phase, op.ops) == ("execute", ("index", "binary.add"))
    assert (op.inputs, op.outputs) == ((("int32", (2, 3)), ("bool", (1,))), (("float32", (0, 3)),))


def test_blocks_that_print_their_ops():
    op = event_of(compile_block("k_hash_1"), "op")
    assert (op.phase, op.ops, op.jit_file) == ("compile", ("unary.cosh", "reduce.add"), "k_hash_1_op.cc")
    old = record(
        "f",
        "executor.cc:527",
        "Execute fused operator(1/2) failed: [Op(0x55:0:0:1:i1:o1:s0,unary.abs->0x56),]",
    )
    assert (event_of(old, "op").phase, event_of(old, "op").ops) == ("execute", ("unary.abs",))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "code=222( cudaErrorUnsupportedPtxVersion ) cudaStreamCreateWithFlags(&s, 1)",
            ("cuda", 222, "cudaErrorUnsupportedPtxVersion", "cudaStreamCreateWithFlags"),
        ),
        (
            'CUDA error at a.cc:29 code=100(cudaErrorNoDevice) "cudaMalloc(&p, n)"',
            ("cuda", 100, "cudaErrorNoDevice", "cudaMalloc"),
        ),
        (
            "CUDA error at a.cc:1  code=4( CUDNN_STATUS_INTERNAL_ERROR ) cudnnCreate(&h)",
            ("cudnn", 4, "CUDNN_STATUS_INTERNAL_ERROR", "cudnnCreate"),
        ),
        (
            "CUDA error at a.cc:1  code=2( unhandled system error ) ncclCommInitRank(&c)",
            ("nccl", 2, "unhandled system error", "ncclCommInitRank"),
        ),
    ],
)
def test_gpu_errors(line, expected):
    error = event_of(line, "gpu-error")
    assert (error.library, error.code, error.name, error.call) == expected


@pytest.mark.parametrize(
    ("log", "number"),
    [
        ("Killed", 9),
        ("段错误 (核心已转储)", 11),
        ("run.sh: line 3: 123 Illegal instruction     (core dumped) python a.py", 4),
        ("[1]    10783 abort (core dumped)  python3 a.py", 6),
        ("[2]  + 10783 segmentation fault  python3 a.py", 11),
        ("munmap_chunk(): invalid pointer", 6),
        ("Process finished with exit code -1073741819 (0xC0000005)", 11),
        ("进程已结束，退出代码为 137", 9),
        (record("e", "log.cc:246", "Caught SIGCHLD. Maybe out of memory. si_code: 2 si_status: 9"), 17),
        ("Caught segfault at address 0x7f, thread_name: '', flush log...\nGet signal 8, exit", 8),
        ("Caught segfault at address 0x7f, thread_name: '', flush log...", None),
    ],
)
def test_signals(log, number):
    assert event_of(log, "signal").number == number


@pytest.mark.parametrize(
    "frame",
    [
        "#4  0x00007f681f50d684 in jittor::SetitemOp::jit_run (this=<optimized out>) at /c/k_op.cc:194",
        "[bt] #3 /c/k_op.so(_ZN6jittor9SetitemOp7jit_runEv+0x495) [0x7fde693a2565]",
        "[bt] #4 4   k_op.so 0x000000011c22a1d4 _ZN6jittor9SetitemOp7jit_runEv + 996",
    ],
)
def test_native_frames(frame):
    signal = event_of(f"Caught segfault at address 0, flush log...\n{frame}\nSegfault, exit", "signal")
    assert (signal.number, signal.address) == (11, "0x0")
    assert [frame.function for frame in signal.frames] == ["jittor::SetitemOp::jit_run"]


@pytest.mark.parametrize(
    ("log", "frame"),
    [
        (traceback("ValueError: no", code="f(x)\n    ^^^^"), ("train.py", 7, "main", "f(x)")),
        ('File "a.py", line 7, in\nf(x)\nValueError: no', ("a.py", 7, "<module>", "f(x)")),
        (
            "Cell In[3], line 2\n      1 x = 1\n----> 2 f(x)\n\nValueError: no",
            ("Cell In[3]", 2, "<module>", "f(x)"),
        ),
        (
            "File ~/a.py:6, in Net.execute(self, x)\n      5 x = 1\n----> 6 f(x)\n\nValueError: no",
            ("~/a.py", 6, "execute", "f(x)"),
        ),
        ("/p/a.py in g(x)\n---> 16 f(x)\n     17 pass\n\nValueError: no", ("/p/a.py", 16, "g", "f(x)")),
        ("a.py:4: in test_f\n    f(x)\nE   ValueError: no", ("a.py", 4, "test_f", "f(x)")),
    ],
)
def test_python_frames(log, frame):
    found = event_of(log, "traceback")
    assert ([astuple(each)[:4] for each in found.frames], found.exception, found.message) == (
        [frame],
        "ValueError",
        "no",
    )


@pytest.mark.parametrize(
    "name",
    [
        "SyntaxError",
        "socket.timeout",
        "http.client.RemoteDisconnected",
        "numpy.core._exceptions._ArrayMemoryError",
    ],
)
def test_exception_names(name):
    assert event_of(traceback(f"{name}: it broke"), "traceback").exception == name


def test_the_binding():
    assert (
        event_of(traceback(wrapped("ops.reshape", record("f", "a.cc:1", "no"))), "traceback").binding
        == "ops.reshape"
    )


def test_a_numpy_2_mismatch():
    log = traceback(
        "AssertionError: \nNot equal to tolerance rtol=1e-07, atol=0\n\nMismatched elements: 1 / 3 (33.3%)\n"
        "Max absolute difference among violations: 1.\nMax relative difference among violations: inf"
    )
    found = event_of(log, "mismatch")
    assert (found.mismatched, found.total, found.max_abs, found.max_rel, found.rtol, found.atol) == (
        1,
        3,
        1.0,
        None,
        1e-7,
        0,
    )


def test_a_unittest_mismatch():
    log = "FAIL: test_sum (__main__.T)\n" + traceback("AssertionError: 1.0 != 1.1 within 7 places")
    assert event_of(log, "mismatch").test == "test_sum"
