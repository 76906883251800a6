"""Runs rule patterns under a time limit."""

from functools import lru_cache
from time import perf_counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regex import Match, Pattern

SECONDS_PER_SEARCH = 0.25
#: For one pattern over a whole log, which may try it on thousands of lines. This is wall time, since
#: reading the processor time costs more than most searches.
SECONDS_PER_PATTERN = 2.0


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> "Pattern[str]":
    import regex

    return regex.compile(pattern, cache_pattern=False)


class Searcher:
    """For one scan. A pattern that has overrun raises TimeoutError from then on."""

    def __init__(self) -> None:
        self._spent: dict[str, float] = {}

    def search(self, pattern: str, text: str) -> "Match[str] | None":
        spent = self._spent.get(pattern, 0.0)
        if spent >= SECONDS_PER_PATTERN:
            raise TimeoutError
        compiled, start = _compiled(pattern), perf_counter()
        try:
            # Holding the GIL keeps other threads' work from counting against this pattern's limit.
            found = compiled.search(text, concurrent=False, timeout=SECONDS_PER_SEARCH)
        except TimeoutError:
            self._spent[pattern] = SECONDS_PER_PATTERN
            raise
        # A process that was suspended in mid-search has not overrun.
        self._spent[pattern] = spent + min(perf_counter() - start, SECONDS_PER_SEARCH)
        return found
