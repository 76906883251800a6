import pytest

from jtriage.lookup.answers import load_answers
from jtriage.lookup.files import read_toml
from jtriage.lookup.index import build_index
from jtriage.model.text import has_chinese
from jtriage.paths import bundled
from jtriage.rules import load_rulebook
from tests.prose import loose_code

FOLDER = bundled("rules") / "search"


@pytest.mark.parametrize("answer", load_answers().values(), ids=load_answers())
def test_an_answer_is_prose_in_both_languages_and_names_real_causes(answer):
    for text in (answer.title, answer.text, *(step.text for step in answer.steps)):
        assert (has_chinese(text.en), has_chinese(text.zh)) == (False, True)
        assert loose_code(text.en) == loose_code(text.zh) == []
    assert {cause for step in answer.steps for cause in step.causes} <= load_rulebook().rules.keys()
    assert answer.id not in load_rulebook().rules


def test_cues_name_real_pages_and_entries_and_each_entry_is_used():
    words, cues = read_toml(FOLDER / "words.toml"), read_toml(FOLDER / "cues.toml")
    assert cues["answers"].keys() == load_answers().keys()
    assert cues["causes"].keys() <= load_rulebook().rules.keys()
    parts = [part for page in build_index().pages for cue in page.cues for part in (*cue.parts, cue.unless)]
    named = {term for part in parts for term in part if term.isupper()}
    assert named <= words.keys()
    unused = {name for name in words.keys() - named if not any(f"@{name}" in each for each in words.values())}
    assert unused == {"FILLER", "SETTLED", "ELSEWHERE"}
