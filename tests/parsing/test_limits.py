from hypothesis import given, settings
from hypothesis import strategies as st

from jtriage.model.observed import Line, Paste
from jtriage.parsing import limits, parse, unread_remarks
from tests.parsing.logs import BANNER, compile_block, failed_command, record, traceback, wrapped

PARTS = [
    *(BANNER + traceback(wrapped("numpy", compile_block("k")))).split("\n"),
    *("a.cc:1:2: error: no", "Killed", "Caught segfault at address 0", "Segfault, exit", "AssertionError"),
    *(
        "Not equal to tolerance",
        "[Input]: int8[1,]",
        "code=1( cudaError ) f(",
        "请问为什么？",
        "FAIL: t (m.T)",
    ),
    *("During handling of the above exception", "terminate called", "what():", "RuntimeError:", "----> 1 x"),
]
fragments = st.builds(lambda part, stop: part[:stop], st.sampled_from(PARTS), st.integers(0, 300)) | st.text(
    max_size=8
)


def parsed(text):
    """Past intake, which would thin these logs out."""
    (run,) = parse(
        Paste((tuple(Line(number, line, number) for number, line in enumerate(text.split("\n"), 1)),))
    )
    return run


def test_reading_skips_to_the_last_error_after_too_many_and_says_where():
    run = parsed(traceback("ValueError: no") * (limits.MAX_PROBLEMS + 10))
    assert [failure.count for failure in run.failures] == [limits.MAX_PROBLEMS + 1]
    assert run.unread_from == 4 * limits.MAX_PROBLEMS + 1
    (remark,) = unread_remarks([run])
    assert str(run.unread_from) in remark.text.en


def test_many_records_do_not_hide_a_failure():
    chatter = record("i", "train.py:1", "step\n") * limits.MAX_ASIDES
    run = parsed(chatter + traceback("ValueError: no") + chatter)
    assert (len(run.events), len(run.failures), run.unread_from) == (limits.MAX_ASIDES + 1, 1, None)


def test_nesting_is_bounded():
    assert len(parsed(("Reason: " + record("f", "a.cc:1")) * 100_000).events) == limits.MAX_NESTING


def test_the_innermost_frames_are_kept():
    frames = "".join(f'  File "a.py", line {number}, in f\n    f()\n' for number in range(1, 1001))
    (event,) = parsed(frames + "RecursionError: too deep").events
    assert (len(event.frames), event.frames[-1].source_line) == (limits.MAX_FRAMES, 1000)


def test_a_command_of_unbalanced_quotes():
    (failure,) = parsed(failed_command("g++ " + '-x" ' * 100_001)).failures
    (command,) = [event for event in failure.events if event.kind == "command"]
    assert command.tool == "g++"
    assert len(command.flags) < limits.MAX_COMMAND_WORDS


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.lists(fragments, min_size=1, max_size=2).map("".join), max_size=12).map("\n".join))
def test_any_mixture_of_fragments_parses_to_lines_that_exist(text):
    lines = text.split("\n")
    run = parsed(text)
    for event in run.events:
        assert 1 <= event.lines[0] <= event.line <= event.lines[1] <= len(lines)
    for failure in run.failures:
        assert failure.text == lines[failure.line - 1]
