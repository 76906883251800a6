"""A scan pays only for the kind of rerun that its failure calls for."""

import subprocess
import sys

from tests.rerun.logs import banner, binary


def imported(log):
    code = "import sys, jtriage; jtriage.analyze(sys.stdin.buffer.read()); print(*sys.modules)"
    names = subprocess.check_output([sys.executable, "-c", code], input=log, encoding="utf-8").split()
    return {name for name in names if name.startswith(("jtriage.engine", "jtriage.rerun."))}


def test_a_cause_that_expects_no_rerun_imports_none_of_it():
    assert imported("ModuleNotFoundError: No module named 'jittor'\n") == set()


def test_a_failure_that_shows_no_op_is_read_without_the_engine():
    names = imported(banner() + "OSError: [Errno 28] No space left on device\n")
    assert "jtriage.rerun.rebuild" in names
    assert "jtriage.engine" not in names


def test_a_shape_error_imports_the_engine_and_no_other_kind_of_rerun():
    names = imported(binary([16, 10], [16]))
    assert "jtriage.engine" in names
    assert not names & {"jtriage.rerun.rounding", "jtriage.rerun.compile_checks", "jtriage.engine.values"}
