import pytest

from jtriage import analyze
from jtriage.catalogue.sites import locate
from jtriage.pipeline import observe
from tools.sites.extract import checks_in
from tools.sites.generate import tabulate

FAN = "init.py:relu_invariant_gauss:len-shape-gt-1"
BANNER = "[i 0101 00:00:00.000000 00 compiler.py:956] Jittor(1.3.11.0) src: /venv/site-packages/jittor\n"


def traceback(file: str, line: int, function: str, code: str, error: str) -> str:
    quoted = f"    {code}\n" if code else ""
    return (
        f'Traceback (most recent call last):\n  File "{file}", line {line}, in {function}\n{quoted}{error}\n'
    )


def sites(log: str) -> tuple[str, ...]:
    run = observe(log).runs[0]
    sighting = locate(run.failures[0], run.environment.jittor)
    return sighting.ids if sighting else ()


@pytest.mark.parametrize("root", ["/venv/site-packages/jittor/", "D:\\env\\Lib\\site-packages\\jittor\\"])
def test_a_bare_assert_is_known_by_its_quoted_line_in_any_release(root: str) -> None:
    log = traceback(f"{root}init.py", 7, "relu_invariant_gauss", "assert len(shape)>1", "AssertionError")
    assert sites(log) == (FAN,)


def test_a_line_number_alone_needs_the_release() -> None:
    log = traceback("/venv/site-packages/jittor/init.py", 388, "relu_invariant_gauss", "", "AssertionError")
    assert (sites(BANNER + log), sites(log)) == ((FAN,), ())


def test_the_users_own_check_is_no_site() -> None:
    log = traceback(
        "/home/user/init.py", 675, "calculate_gain", "", "ValueError: Unsupported nonlinearity gelu"
    )
    assert sites(BANNER + log) == ()
    assert "invalid-argument" not in [each.cause for each in analyze(BANNER + log).findings]


def test_a_distinctive_message_alone_is_only_likely() -> None:
    log = "ValueError: negative_slope steep not a valid number"
    first = analyze(BANNER + log, lang="en").findings[0]
    assert (first.cause, first.confidence) == ("wrong-argument-type", "likely")
    assert "It was `steep`." in first.explanation


def test_a_reworded_check_keeps_its_id() -> None:
    old = checks_in("/python/jittor/nn.py", b"def f(x):\n  assert x > 0\n")
    new = checks_in("/python/jittor/nn.py", b"\ndef f(x):\n  assert x > 0, f'x is {x}'\n")
    rows = [line.split("\t") for line in tabulate({"1.2": old, "1.3": new}).splitlines()[1:]]
    assert sorted((row[1], row[6], row[7]) for row in rows) == [
        ("nn.py:f:x-is", "", "2:0"),
        ("nn.py:f:x-is", "x is {}", "3:1"),
    ]


def test_a_native_check_is_listed_as_it_prints() -> None:
    source = b'void A::run() {\n  // CHECK(no);\n  ASSERTop(f(a, b),<,2)\n    << "bad; dim" << dim;\n}\n'
    [check] = checks_in("/src/a.cc", source)
    assert (check.function, check.first, check.last) == ("run", 3, 4)
    assert check.message == "Check failed f(a, b)({}) < 2({}) bad; dim {}"


def test_a_value_with_dots_is_not_cut_at_the_messages_full_stop() -> None:
    error = "TypeError: pic should be Tensor or ndarray. Got <class 'PIL.Image.Image'>."
    log = traceback("/venv/site-packages/jittor/transform/__init__.py", 521, "to_pil_image", "", error)
    assert "<class 'PIL.Image.Image'>" in analyze(log, lang="en").findings[0].explanation
