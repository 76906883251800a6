"""Finds, in one pass over a run, which of the rules' phrases it holds and where."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate

from ahocorasick_rs import AhoCorasick, Implementation


class PhraseBook:
    def __init__(self, by_pattern: Mapping[str, list[str]]) -> None:
        #: The phrases of which a text must hold one for the pattern to match; empty where there are none.
        self.by_pattern = by_pattern
        self._phrases = list({phrase: None for phrases in by_pattern.values() for phrase in phrases})
        # This form of the automaton is the quickest to build, which is what a single scan pays for.
        self._automaton = AhoCorasick(self._phrases, implementation=Implementation.NoncontiguousNFA)

    def locate(self, texts: Sequence[str]) -> dict[str, set[int]]:
        """For each phrase that occurs in these lower-case texts, the places of the texts that hold it."""
        ends = list(accumulate(len(text) + 1 for text in texts))
        places: dict[str, set[int]] = {}
        for phrase, start, _ in self._automaton.find_matches_as_indexes("\n".join(texts), overlapping=True):
            places.setdefault(self._phrases[phrase], set()).add(bisect_right(ends, start))
        return places
