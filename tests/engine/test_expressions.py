import pytest
from hypothesis import given
from hypothesis import strategies as st

from jtriage.engine import subscripts
from jtriage.engine.expressions import parse
from jtriage.engine.outcome import UnsupportedError
from jtriage.engine.values.reindexing import Mapping


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1+2*3", 7),
        ("10-3-2", 5),
        ("(0-1)/2", 0),
        ("-7/2", -3),
        ("-7%2", -1),
        ("1<<2+1", 8),
        ("6&3==3", 0),
        ("3>2>1", 0),
        ("1|2^3&1", 3),
        ("0||2&&3", 1),
        ("!5+~0", -1),
        ("0?1:0?2:3", 3),
        ("1 - -1", 2),
        ("xshape0*10+yshape0", 74),
    ],
)
def test_expressions_follow_c(text, expected):
    assert Mapping((4,), (7,), []).value(parse(text)).item() == expected
    assert parse(str(parse(text))) == parse(text)


@pytest.mark.parametrize(
    "text",
    [
        *("", "i0+", "(i0", "i0 i1", "i0--1", "1.5", "010", "i10", "@e0", "１", "9" * 19, "9" * 5000),
        *("min(i0,1)", "__import__('os')", "i0;exit(1)", "i0/*", 'i0"'),
        *("(" * 40 + "1" + ")" * 40, "!" * 100 + "1", "1+" * 500 + "1", "1?" * 40 + "1" + ":1" * 40),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_anything_else_is_unsupported(text):
    with pytest.raises(UnsupportedError):
        parse(text)


@given(st.lists(st.sampled_from(["i0", "7", "@e0(", "(", ")", "-", "*", "<", "&&", "!", "?", ":", ","])))
def test_what_parses_is_written_back_with_the_same_meaning(tokens):
    try:
        tree = parse(" ".join(tokens))
    except UnsupportedError:
        return
    assert parse(str(tree)) == tree


def test_subscripts_are_spelled_afresh():
    assert subscripts.unparse(subscripts.parse("0,1:5:2,None,...,[1,-2,],@1,::-1, :,")) == (
        "0, 1:5:2, None, ..., [1, -2], @1, ::-1, :"
    )


@pytest.mark.parametrize(
    "text", ["", "x", "1:2:3:4", "[]", "[[1]]", "[1", "0]; print(1) #", "1_0", "1," * 2000]
)
def test_other_subscripts_are_rejected(text):
    with pytest.raises(ValueError, match=r"integer|long"):
        subscripts.parse(text)
