import pytest

from tests.parsing.logs import (
    BANNER,
    CACHE,
    PACKAGE,
    compile_block,
    failed_command,
    failure_of,
    record,
    run_of,
    traceback,
    wrapped,
)

SHAPES = record("f", "binary_op.cc:432", "Check failed xshape(3) == yshape(4) Shape not match")


def compiler_error(source, message):
    return f"{CACHE}/jit/{source}_op.cc:56:9: error: {message}\n   56 |   a & b;\n      |   ~~^~~\n"


def test_wrappers_give_way_to_the_innermost_reason():
    failure = failure_of(traceback(wrapped("__add__", SHAPES)))
    assert (failure.line, failure.cut) == (13, False)
    assert failure.message == "Check failed xshape(3) == yshape(4) Shape not match"
    assert failure.location == ("train.py", 7, False)


def test_a_compile_failure_runs_from_the_compiler_to_the_users_traceback():
    tuner = traceback(
        f"AssertionError: Run cmd failed: g++ {CACHE}/jit/k_hash_1_op.cc -S",
        file=f"{PACKAGE}/utils/asm_tuner.py",
    )
    log = (
        compiler_error("k_hash_1", "invalid operands")
        + tuner
        + traceback(wrapped("numpy", compile_block("k_hash_1")))
    )
    failure = failure_of(log)
    assert (failure.line, failure.phase, failure.count, failure.message) == (
        1,
        "compile",
        1,
        "invalid operands",
    )
    assert len(failure.events) == len(run_of(log).events)
    assert failure.location == ("train.py", 7, True)


def test_each_command_finds_the_errors_of_its_own_file():
    between = record("i", "cuda_flags.cc:49", "CUDA enabled.\n")
    log = compiler_error("k_hash_1", "first") + between + compiler_error("k_hash_2", "second")
    log += "".join(traceback(wrapped("sync", compile_block(name))) for name in ("k_hash_1", "k_hash_2"))
    files = [(f.message, [e.jit_file for e in f.events if e.kind == "op"]) for f in run_of(log).failures]
    assert files == [("first", ["k_hash_1_op.cc"]), ("second", ["k_hash_2_op.cc"])]


def test_a_linkers_summary_does_not_decide():
    assert failure_of("collect2: error: ld returned 1 exit status\n/usr/bin/ld: cannot find -lomp").line == 2


@pytest.mark.parametrize(
    "noise",
    [
        record("e", "log.cc:258", "Caught SIGINT, quick exit"),
        "terminate called without an active exception\nAborted (core dumped)",
        "free(): double free detected in tcache 2",
        "Process finished with exit code 1",
        "Exception ignored in: <function Lock.__del__ at 0x7f>\n" + traceback("AttributeError: no handle"),
        "\nDuring handling of the above exception, another exception occurred:\n\n"
        + traceback("TypeError: later"),
    ],
)
def test_what_follows_from_a_failure_joins_it(noise):
    failure = failure_of(traceback("OSError: the disk is full") + noise)
    assert (failure.line, failure.count) == (4, 1)


def test_an_exception_caught_in_the_ordinary_course_does_not_decide():
    chain = "\nDuring handling of the above exception, another exception occurred:\n\n"
    assert (
        failure_of(traceback("KeyError: 'a'") + chain + traceback("ValueError: no such layer")).message
        == "ValueError: no such layer"
    )


def test_a_debuggers_heading_is_no_repeat():
    assert (
        failure_of("Exception has occurred: ValueError\nit broke\n" + traceback("ValueError: it broke")).count
        == 1
    )


def test_repeats_count_once_and_other_failures_apart():
    log = (
        traceback("ValueError: bad size 3")
        + traceback("TypeError: bad type")
        + traceback("ValueError: bad size 40")
    )
    assert [(failure.line, failure.count) for failure in run_of(log).failures] == [(4, 2), (8, 1)]


@pytest.mark.parametrize(
    "log",
    [
        'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()',
        traceback("RuntimeError: Wrong inputs arguments, Plea"),
        traceback(wrapped("numpy", "[f 0512 07:56:48.781391 32 broad")),
        traceback(wrapped("numpy", compile_block("k"))),
        record("f", "executor.cc:686", "\nExecute fused operator(0/1) failed.\n[OP TYPE]: empty"),
        "terminate called after throwing an instance of 'std::runtime_error'",
        "Ran 5 tests in 2.1s\n\nFAILED (failures=2)",
    ],
)
def test_wrappers_alone_are_cut(log):
    assert failure_of(log).cut


@pytest.mark.parametrize(
    ("log", "phase"),
    [
        (f"Failed reason:{SHAPES}", "exception"),
        ("[Reason]: " + record("f", "a.cc:31", "Unable to alloc memory"), "exception"),
        ("运行时报错：RuntimeError: g++ not found", "exception"),
        ("code=203( CURAND_STATUS_INITIALIZATION_FAILED )", "execute"),
        (failed_command('"g++" "a.cc"', status=35072), "compile"),
        ("npm ERR! code ENOENT\nnpm ERR! syscall open", "message"),
        ('Exception in thread "main" java.lang.NullPointerException', "message"),
        ("step 1 loss 0.25\nError: the dataset folder is empty", "message"),
        ("ERROR: No matching distribution found for jittor", "message"),
    ],
)
def test_an_excerpt_with_its_reason_is_a_whole_failure(log, phase):
    failure = failure_of(log)
    assert (failure.phase, failure.cut) == (phase, False)


def test_a_traced_op_is_located_where_it_was_written():
    block = record(
        "f",
        "executor.cc:686",
        f"\nExecute fused operator(0/1) failed.\n[Async Backtrace]: ---\n     net.py:31 <execute>\n     {PACKAGE}/contrib.py:192 <getitem>\n[Reason]: {SHAPES}",
    )
    assert failure_of(traceback(f"RuntimeError: {block}")).location == ("net.py", 31, False)


@pytest.mark.parametrize(
    "output",
    [
        "fatal: not a git repository (or any of the parent directories): .git",
        "/bin/sh: 1: git: not found\n" + record("i", "__init__.py:227", "Total mem: 8GB"),
        record("e", "log.cc:565", "cl : Command line warning D9025 : overriding '/EHa' with '/EHs'"),
        record("e", "__init__.py:1517", "load parameter weight failed"),
        "gcc: error: unrecognized command line option '--showme:version'",
        record(
            "w", "compile_extern.py:9", "MKL install failed, msg:" + record("f", "misc.py:3", "no file\n")
        ),
        "ERROR: one image could not be read",
        "/p/init.py:511: SyntaxWarning: invalid escape sequence",
        "MeanAbsoluteError: 0.25\nError: 0.25\nerror: 0.1\ntop1_error: 0.31",
        "Process finished with exit code 0",
    ],
)
def test_alarming_output_that_is_no_failure(output):
    run = run_of(f"{BANNER}{output}\nstep 1 loss 0.25")
    assert (run.failures, run.is_log, run.cut) == ((), True, False)


@pytest.mark.parametrize(
    ("log", "is_log", "cut"),
    [
        (BANNER, True, True),
        (BANNER + "file libcublasLt.so not found", True, True),
        (BANNER + "the weights were saved", True, False),
        ("Epoch 1 [100/600] loss: 0.4312\nEpoch 2 [100/600] loss: 0.2210", True, False),
        ("测试时提示\nFAILED (failures=2)\n请问怎么办？", False, False),
        ("第 1 轮，损失：0.4312\n第 2 轮，损失：0.2210", True, False),
        ("Why is my loss = 0.6931 after every epoch?", False, False),
        (
            'import jittor as jt\ntry:\n    loss = 0.0\nexcept ValueError:\n    raise RuntimeError("no")',
            False,
            False,
        ),
    ],
)
def test_runs_without_a_failure(log, is_log, cut):
    run = run_of(log)
    assert (run.failures, run.is_log, run.cut) == ((), is_log, cut)


def test_english_prose_round_a_log():
    run = run_of("Hi, my training stops at once.\n" + traceback("ValueError: no") + "What am I doing wrong?")
    assert (run.lines, [line.number for line in run.prose]) == ((2, 5), [1, 6])
    assert run.failures[0].message == "ValueError: no"
