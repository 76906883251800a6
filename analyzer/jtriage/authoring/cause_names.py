"""Finds the cause that a person means by a title in either language, some words of it, or an id."""

import re
from difflib import get_close_matches
from functools import lru_cache

from jtriage.model.language import Text
from jtriage.rules import Rulebook, templates

#: Chinese has no spaces, so each pair of neighbouring characters counts as a word.
_WORD = re.compile(r"[a-z0-9]{2,}|(?=([\u4e00-\u9fff]{2}))")
_TITLE_WEIGHT = 4
#: Of the best score, for a cause to be suggested at all.
_LEAST_SHARE = 0.1


@lru_cache(maxsize=1)
def titles(rulebook: Rulebook) -> dict[str, Text]:
    rules = sorted(rulebook.rules.items())
    return {cause: templates.without_log(rule.title) for cause, rule in rules}


def cause_named(name: str, rulebook: Rulebook) -> str | None:
    """Only for an id or a whole title that one cause has, since a guess would become a label."""
    if rule := rulebook.resolve(name.strip()):
        return rule.id
    wanted = _plain(name)
    found = [cause for cause, title in titles(rulebook).items() if wanted in map(_plain, title)]
    return found[0] if len(found) == 1 else None


def causes_like(name: str, rulebook: Rulebook, *, limit: int = 8) -> list[str]:
    """Best first. A word counts for more in a title, and the fewer causes have it."""
    scores = dict.fromkeys(get_close_matches(name.strip().lower(), rulebook.rules, cutoff=0.8), 1.0)
    named = {cause: " ".join([cause, *title]).lower() for cause, title in titles(rulebook).items()}
    explained = {cause: " ".join(rule.explanation).lower() for cause, rule in rulebook.rules.items()}
    for word in {found[1] or found[0] for found in _WORD.finditer(name[:200].lower())}:
        for texts, weight in ((named, _TITLE_WEIGHT), (explained, 1)):
            having = [cause for cause, text in texts.items() if word in text]
            for cause in having:
                scores[cause] = scores.get(cause, 0) + weight / len(having)
    ranked = sorted(scores, key=lambda cause: (-scores[cause], cause))[:limit]
    return [cause for cause in ranked if scores[cause] >= _LEAST_SHARE * scores[ranked[0]]]


def _plain(name: str) -> str:
    return "".join(name.replace("`", "").casefold().split())
