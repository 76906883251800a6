"""Finds the short answer that a text with no failure asks for. Nobody chose to search, so it must be sure."""

import re

from jtriage.lookup.answers import load_answers, worded
from jtriage.lookup.ranking import Ranked, Ranker, ranker_for
from jtriage.model.language import Lang
from jtriage.model.report import ShortAnswer
from jtriage.rules import Rulebook

#: A longer text is a story or a document, and what it mentions is not its subject.
_LONGEST_QUESTION = 1500
_SENTENCE_END = re.compile(r"(?<=[。！？!?\n])|\.\s")


def answers_to(text: str, rulebook: Rulebook, lang: Lang) -> tuple[ShortAnswer, ...]:
    """At most one."""
    if len(text) > _LONGEST_QUESTION:
        return ()
    ranker = ranker_for(rulebook)
    whole = ranker.read(text)
    is_question = "?" in text or "？" in text or "ASKING" in whole.entries
    if "SETTLED" in whole.entries and not is_question:
        return ()
    if not (is_question or whole.complains or not whole.rest):
        return ()
    leads = filter(None, (_lead(sentence, ranker) for sentence in _SENTENCE_END.split(text)))
    sure = [each for each in leads if each.fit == "cue" or _is_all_that_it_says(each, whole.rest)]
    best = max(sure, key=lambda each: each.score, default=None)
    return (worded(load_answers()[best.id], rulebook, lang),) if best and best.kind == "answer" else ()


def _lead(sentence: str, ranker: Ranker) -> Ranked | None:
    return next(iter(ranker.rank(ranker.read(sentence))), None)


def _is_all_that_it_says(lead: Ranked, other_words: frozenset[str]) -> bool:
    return lead.fit == "weak-cue" and not other_words
