import json
import re

import pytest

from jtriage.lookup.answers import load_answers
from jtriage.lookup.files import read_toml
from jtriage.lookup.index import build_index
from jtriage.model.text import has_chinese
from jtriage.paths import bundled
from jtriage.rules import load_rulebook
from tests.prose import loose_code
from tools.answers.record import RECORD, trials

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


def test_each_trial_passed_as_it_now_stands():
    assert json.loads(RECORD.read_text()).keys() == trials().keys(), "run python -m tools.answers.record"


def test_code_is_tried_or_says_what_was_lacking():
    steps = [step for answer in load_answers().values() for step in answer.steps if step.code]
    assert [step.code for step in steps if not (step.trial or step.untried)] == []
    for step in steps:
        assert step.untried or re.search("SNIPPET|snippet", "".join(step.trial.values())), step.code
