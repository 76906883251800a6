from pathlib import Path

from jtriage.intake import read
from jtriage.parsing import parse

THREADS = Path(__file__).parents[1] / "logs" / "threads"


def runs_of(name):
    return [run for run in parse(read(THREADS / f"{name}.txt")) if run.is_log]


def of_kind(run, kind):
    return [event for event in run.events if event.kind == kind]


def test_two_peoples_runs_keep_their_own_environments():
    first, last = runs_of("000")
    assert (first.lines, last.lines) == ((10, 125), (146, 167))
    one, other = first.environment, last.environment
    assert (one.jittor, one.os, one.nvcc, one.archs) == ("1.3.8.5", "windows", "11.2.67", (61,))
    assert (one.python, one.compiler, one.driver_cuda) == ("3.12.0", "cl 19.29.30133", "12.4")
    assert (one.cudnn, one.inferred) == ("8", ("cudnn",))
    assert (other.jittor, other.os, other.nvcc, other.archs) == (None, "linux", "12.1.66", (75,))


def test_the_compilers_first_error_decides():
    first, last = runs_of("000")
    assert [(failure.line, failure.count, failure.cut) for failure in first.failures] == [(62, 2, False)]
    (command,) = of_kind(first, "command")
    assert (command.tool, command.archs, command.whole) == ("nvcc", (61,), True)
    assert "jittor_core" in command.libraries
    assert command in first.failures[0].events
    assert [failure.cut for failure in last.failures] == [True]


def test_a_link_error_in_three_tests_is_one_failure():
    (run,) = runs_of("001")
    (failure,) = run.failures
    assert failure.line == 56
    commands = of_kind(run, "command")
    assert len(commands) >= 3
    for command in commands:
        assert command.whole
        assert not command.archs
        assert "jittor_core" not in command.libraries


def test_the_wrapper_does_not_decide():
    assert [(f.line, f.cut) for run in runs_of("002") for f in run.failures] == [
        (85, True),
        (109, False),
        (196, False),
    ]


def test_a_workers_error_is_unwrapped():
    (run,) = runs_of("003")
    assert [failure.line for failure in run.failures] == [40]
    assert of_kind(run, "op")[0].inputs == (("float32", (60000, 784)),)
    assert [error.code for error in of_kind(run, "gpu-error")] == [3]
    assert [line.number for line in run.prose] == [1, 5, 44, 45]


def test_a_quoted_test_summary_is_no_failure():
    *before, run = runs_of("004")
    assert not any(earlier.failures for earlier in before)
    figures = [(m.test, m.mismatched, m.total, m.max_rel, m.rtol, m.atol) for m in of_kind(run, "mismatch")]
    assert figures == [
        ("test_conv3d", 516, 540, 0.00036617, 1e-5, 1e-3),
        ("test_conv_transpose3d", 525, 540, 0.0003474, 1e-5, 1e-3),
    ]
