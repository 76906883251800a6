"""Finds the comparisons of Jittor's self-tests that a logged mismatch may have come from."""

import re
from typing import Any

from jtriage.catalogue.tables import table
from jtriage.model.events import Frame, Mismatch, Traceback
from jtriage.model.observed import Failure
from jtriage.model.ops import Op, SelfTestCase
from jtriage.rerun.rebuild.source_calls import Call, integers, read_calls
from jtriage.rerun.rebuild.traces import floats

_TEST_FILE = "test_cudnn_op.py"
_SETTINGS = ("x", "w", "stride", "padding", "dilation")


def self_test_cases(failure: Failure, mismatch: Mismatch) -> list[SelfTestCase]:
    """In the order in which the tests run, narrowed by the test's name and the lines that are quoted."""
    before = [e for e in failure.events if isinstance(e, Traceback) and e.lines[0] <= mismatch.lines[1]]
    frames = before[-1].frames if before else ()
    own = [frame for frame in frames if frame.file.endswith(_TEST_FILE)]
    names = {frame.function for frame in own} | {(mismatch.test or "").partition(" ")[0]}
    named = [name for name in table("self-tests") if name in names]
    if not own and ((mismatch.test and not named) or any("numpy" not in f.file for f in frames[:1])):
        return []  # somebody's own test
    call = next((call for frame in own for call in read_calls(frame.code) if call.name == "check"), None)
    asserted = _asserted(own)
    cases = []
    for name in named or table("self-tests"):
        test = table("self-tests")[name]
        for case in [case for case in test["cases"] if call and _is_call(case, call)] or test["cases"]:
            attrs = {key: value for key, value in case.items() if key not in ("x", "w")}
            op = Op(test["op"], (floats(*case["x"]), floats(*case["w"])), attrs)
            results = [each for each in test["compares"] if each == asserted] or test["compares"]
            cases += [SelfTestCase(op, result, named=bool(named)) for result in results]
    return cases


def _asserted(frames: list[Frame]) -> str | None:
    found = (re.search(r"assert_allclose\((y|dx|dw)\.", frame.code) for frame in frames)
    return next((match[1] for match in found if match), None)


def _is_call(case: dict[str, Any], call: Call) -> bool:
    for position, name in enumerate(_SETTINGS):
        written = integers(call.argument(position, name, 1)) or ()
        listed = case.get(name, 1)
        if not written or list(written) != (listed if isinstance(listed, list) else [listed] * len(written)):
            return False
    return True
