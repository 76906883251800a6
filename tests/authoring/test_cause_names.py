import pytest

from jtriage.authoring.cause_names import cause_named, causes_like, titles
from jtriage.rules import load_rulebook
from tests.kb.samples import add_rule


def test_every_cause_is_found_by_its_title_in_either_language_and_by_its_id():
    rulebook = load_rulebook()
    for cause, title in titles(rulebook).items():
        names = (cause, title.zh, f" {title.en.upper().replace('`', '')} ")
        assert [cause_named(name, rulebook) for name in names] == [cause] * 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [("显存不够", "cuda-out-of-memory"), ("disk space", "disk-full"), ("disk-ful", "disk-full")],
)
def test_a_part_of_a_name_suggests_and_never_decides(words, cause):
    assert cause_named(words, load_rulebook()) is None
    assert cause in causes_like(words, load_rulebook())[:3]


def test_a_title_that_two_causes_have_decides_nothing(home):
    add_rule("gear")
    (home / "rules/twin.toml").write_bytes((home / "rules/gear-broke.toml").read_bytes())
    assert cause_named("The gear broke", load_rulebook()) is None
    assert causes_like("The gear broke", load_rulebook())[:2] == ["gear-broke", "twin"]
    assert causes_like("", load_rulebook()) == []
