import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from jtriage.rules.prefilter import fits, outline_of, required_phrases


@pytest.mark.parametrize(
    ("pattern", "phrases"),
    [
        (r"No CUDA found\.", ["no cuda found."]),
        (r"x \d+ (?:is bent|broke)", ["broke", "is bent"]),
        (r"(?:optional words)?\d+", []),
        (r"found|\d+", []),
        (r"(?!not this)abc", ["abc"]),
        ("显存", ["显存"]),
        (r"\p{Han}+ text", None),
        (r"(?:segfault){e<=1}", None),
    ],
)
def test_phrases(pattern, phrases):
    assert required_phrases(pattern) == phrases


@pytest.mark.parametrize(
    ("text", "expected"),
    [("sh: nvcc: not found", True), ("sh: nvcc is missing", True), ("sh: mpicc: not found", False)],
)
def test_an_outline_asks_for_every_phrase(text, expected):
    assert fits(outline_of(r"sh: \S*nvcc.*(?:not found|missing)"), text) == expected


PATTERNS = st.recursive(
    st.sampled_from(["abc", "Bca", "cab", "a", ".", "[ab]"]),
    lambda inner: st.one_of(
        st.tuples(inner, inner).map("".join),
        st.tuples(inner, inner).map(lambda pair: "(?:{}|{})".format(*pair)),
        st.tuples(inner, st.sampled_from(["?", "*", "+", "{0,2}", "{2}"])).map(
            lambda pair: "({}){}".format(*pair)
        ),
        inner.map("(?i:{})".format),
    ),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(PATTERNS, st.lists(st.sampled_from(["abc", "Bca", "cab", "ABC", "a"]), max_size=6).map("".join))
def test_a_phrase_never_hides_a_match(pattern, text):
    phrases = required_phrases(pattern)
    hidden = phrases and not any(phrase in text.lower() for phrase in phrases)
    hidden = hidden or not fits(outline_of(pattern) or [], text.lower())
    assert not (hidden and regex.search(pattern, text))
