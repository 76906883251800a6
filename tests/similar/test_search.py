import pytest

from jtriage.similar.corpus import load_corpus
from jtriage.similar.search import search
from tests.similar.logs import own_report

REPORTS = [
    own_report("compiler", "g++: fatal error", "Cannot build"),
    own_report("place", "[f 0101 10:00:00.000000 00 a.cc:20] Check failed", "A check fails"),
    own_report("other-place", "[f 0101 10:00:00.000000 00 a.cc:31] out of memory", "Another one"),
    own_report("memory", "", "训练时显存不足"),
    own_report("titled", "", "Out of memory at start"),
]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("g++", ["compiler"]),
        ("a.cc:20", ["place"]),
        ('"A.CC:20"', ["place"]),
        ("显存", ["memory"]),
        ("显", ["memory"]),
        ("请问显存不足怎么办？", ["memory"]),
        ("out of memory", ["titled", "other-place"]),
        ("place", ["place", "other-place"]),
        ("zebra", []),
        ("build zebra crossing", []),
        ("", []),
        ("* OR (", []),
    ],
)
def test_search(query, found):
    assert [report.id for report in search(query, REPORTS)] == found


def test_an_id_finds_that_report_first_and_the_limit_holds():
    found = search("jittor-41", load_corpus(), limit=2)
    assert len(found) == 2
    assert found[0].id == "jittor-41"
