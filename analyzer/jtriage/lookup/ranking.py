"""Ranks the short answers and causes for a few words, and says whether the first is good enough to lead."""

from collections import Counter
from functools import lru_cache
from math import inf, log
from typing import Literal, NamedTuple

from jtriage.catalogue.api import misspellings
from jtriage.lookup.index import TITLE, Cue, Page, index_for
from jtriage.lookup.vocabulary import MANNER, Reading, tokens
from jtriage.rules import Rulebook

_WEAK_CUE, _FURTHER_CUES, _WORDING = 0.35, 0.2, 3.0
#: A cue that is one piece of plain text, such as `invalid device function`, outweighs two common words.
_TELLTALE = 1.7
#: The share of a query that a page's own texts must hold, for it to be listed with no cue.
_LISTED = 0.55
_SHORTEST_MENDED, _MOST_MENDED = 6, 4

#: `wording` is for the one page that has every word of the query. Only `near` may not lead.
Fit = Literal["cue", "weak-cue", "wording", "near"]


class Ranked(NamedTuple):
    kind: Literal["answer", "cause"]
    id: str
    score: float
    fit: Fit


class Ranker:
    def __init__(self, rulebook: Rulebook) -> None:
        index = index_for(rulebook)
        self._vocabulary, self._pages = index.vocabulary, index.pages
        self._in_texts = Counter(term for page in self._pages for term in page.terms)
        self._in_cues = Counter(
            term
            for page in self._pages
            for term in {term for cue in page.cues for part in cue.parts for term in part}
        )
        self._cue_words = {word for term in self._in_cues for word in term.split()}
        self._by_initial: dict[str, list[str]] = {}
        for word in self._vocabulary.phrases:
            if word.isascii() and word.isalpha():
                self._by_initial.setdefault(word[0], []).append(word)

    def read(self, text: str) -> Reading:
        """Without the paths of files, and with slips of the hand in long words mended."""
        said = tokens(" ".join(word for word in text.split(" ") if not _is_long_path(word)))
        unknown = [
            word for word in self._unknown(self._vocabulary.read(said)) if len(word) >= _SHORTEST_MENDED
        ]
        mended = {
            word: near[0]
            for word in unknown[:_MOST_MENDED]
            if (near := misspellings(word, self._by_initial.get(word[0], ())))
        }
        return self._vocabulary.read([mended.get(word, word) for word in said])

    def rank(self, query: Reading) -> list[Ranked]:
        weights = {term: self._rarity(term, self._in_texts) for term in query.entries - MANNER | query.rest}
        # Most pairs of Chinese characters that no page holds straddle two words.
        weights = {
            term: w if term.isascii() or term in self._in_texts else w / 3 for term, w in weights.items()
        }
        met = {term for term in self._in_cues if term in query.entries or term in query.spaced}
        ranked = filter(None, (self._ranked(page, query, met, weights) for page in self._pages))
        best_first = sorted(ranked, key=lambda each: (each.fit == "near", -each.score))
        if len(query.words) > 2 and (not best_first or best_first[0].fit == "near"):
            quoted = [page for page in self._pages if query.words <= page.terms.keys()]
            if len(quoted) == 1 and query.rest and self._may_lead(quoted[0], query, weak=True):
                return [Ranked(quoted[0].kind, quoted[0].id, _WORDING, "wording")] + [
                    each for each in best_first if each.id != quoted[0].id
                ]
        return best_first

    def knows(self, query: Reading) -> bool:
        """Whether some page has each of its words."""
        return not self._unknown(query)

    def is_phrase(self, text: str) -> bool:
        return " ".join(tokens(text)) in self._vocabulary.phrases

    def _ranked(self, page: Page, query: Reading, met: set[str], weights: dict[str, float]) -> Ranked | None:
        held = sum(weight * page.terms.get(term, 0) for term, weight in weights.items())
        share = held / TITLE / (sum(weights.values()) or 1)
        if query.spaced in page.names:
            return Ranked(page.kind, page.id, inf, "cue")
        cues = sorted((self._worth(cue, met), cue.weak) for cue in page.cues if _holds(cue, met, query))
        if not cues:
            return Ranked(page.kind, page.id, _WORDING * share, "near") if share >= _LISTED else None
        *further, (best, _) = cues
        score = best + _FURTHER_CUES * max((worth for worth, _ in further), default=0) + _WORDING * share
        weak = all(weak for _, weak in cues)
        if not self._may_lead(page, query, weak=weak):
            return Ranked(page.kind, page.id, score, "near")
        return Ranked(page.kind, page.id, score, "weak-cue" if weak else "cue")

    def _worth(self, cue: Cue, met: set[str]) -> float:
        parts = [met.intersection(part) for part in cue.parts]
        worth = sum(max(self._rarity(term, self._in_cues) for term in part) for part in parts)
        is_telltale = len(parts) == 1 and not any(map(str.isupper, parts[0]))
        return worth * (_WEAK_CUE if cue.weak else _TELLTALE if is_telltale else 1)

    def _rarity(self, term: str, holders: Counter[str]) -> float:
        return log(1 + len(self._pages) / (holders[term] or 1))

    def _unknown(self, query: Reading) -> list[str]:
        return sorted(
            word for word in query.rest if word not in self._in_texts and word not in self._cue_words
        )

    def _may_lead(self, page: Page, query: Reading, *, weak: bool) -> bool:
        """Other things also freeze or will not install, and a question on a topic reports no error in it."""
        if "ELSEWHERE" in query.entries and "JITTOR" not in query.entries:
            return False
        if not weak:
            return True
        if page.kind == "cause" and query.only_asks:
            return False
        return self.knows(query) or ("FIELD" in query.entries and query.complains)


def _is_long_path(word: str) -> bool:
    return word.isascii() and word.count("/") + word.count("\\") > 3 and ".cache" not in word


def _holds(cue: Cue, met: set[str], query: Reading) -> bool:
    return not any(map(met.isdisjoint, cue.parts)) and not any(
        term in query.entries or term in query.spaced for term in cue.unless
    )


@lru_cache(maxsize=2)
def ranker_for(rulebook: Rulebook) -> Ranker:
    return Ranker(rulebook)
