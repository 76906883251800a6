import pytest

from jtriage.model.versions import in_words, is_range, satisfies


@pytest.mark.parametrize(
    ("version", "wanted", "expected"),
    [
        ("1.3.8.5", ">=1.3.8.1,<1.3.9.10", True),
        ("1.3.9.9", "<1.3.9.10", True),
        ("1.3.9.10", "<1.3.9.10", False),
        ("10.2.89", "==10.2", True),
        ("3.10.13", "<=3.10", True),
        ("3.10.13", ">3.10", False),
        ("1.3.9", "<1.3.9.10", None),
        (">=1.3.9,<1.3.10", ">=1.3.9.0,<1.3.9.14", None),
        (">=1.3.8,<1.3.9", "<1.3.9.10", True),
        (">=1.3.10,<=1.3.11.0", "<1.3.9.10", False),
        ("2.0.0rc1", ">=2", True),
        (None, ">=2", None),
        ("unknown", ">=2", None),
    ],
)
def test_satisfies(version, wanted, expected):
    assert satisfies(version, wanted) is expected


@pytest.mark.parametrize("text", ["", "latest", ">=2,<1", "~=1.3", ">=1.3 or so"])
def test_malformed_ranges(text):
    assert not is_range(text)


@pytest.mark.parametrize(
    ("versions", "words"),
    [
        (">=1.3.9.0,<=1.3.9.14", "1.3.9.0 to 1.3.9.14"),
        (">=1.3", "1.3 or later"),
        ("==1.3", "==1.3"),
        ("", ""),
    ],
)
def test_a_range_in_words(versions, words):
    assert in_words(versions, "en") == words
