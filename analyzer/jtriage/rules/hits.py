"""Finds where one match holds in one run, with each pattern under a time limit."""

import operator
import re
from collections.abc import Callable, Container, Iterator, Mapping
from functools import lru_cache
from time import perf_counter
from typing import TYPE_CHECKING

from msgspec import Struct

from jtriage.model.observed import Failure
from jtriage.model.report import Evidence
from jtriage.rules.event_fields import Clue, Clues, tidy
from jtriage.rules.records import EventTest, Sign

if TYPE_CHECKING:
    from regex import Match, Pattern

MOST_HITS = 200
#: The fields that say what happened, as against where.
TELLING_FIELDS = ("text", "message", "condition", "name", "last_code", "code", "detail", "jit_file")
SECONDS_PER_SEARCH = 0.25
#: For one pattern over a whole log, which may try it on thousands of lines. This is wall time, since
#: reading the processor time costs more than most searches.
SECONDS_PER_PATTERN = 2.0
_SIGNS: Mapping[str, Callable[[float, float], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "": operator.eq,
}
_SHORTEST_TELLING = 16
#: A longer line is a flattened log, which may hold both.
_LONGEST_QUOTING = 300
_QUOTING = (
    r"\bLOG[a-z]{1,5} ?(?:<<|>>) ?\""  # Jittor's C++
    r"|(?:^|: )(?:print|printf|LOG\.[a-z]|(?:logger|logging|warnings)\.[a-z]{1,9})\(f?[\"']"
    r"|^(?:if|elif|assert)\b.{0,200}[\"'] (?:not )?in \w"
    r"|^(?:\$ )?grep .{0,40}[\"']"
)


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


class Hit(Struct, frozen=True):
    test: EventTest
    clue: Clue
    captures: dict[str, str]
    companions: tuple["Hit", ...] = ()

    @property
    def stances(self) -> set[str]:
        """Empty if a program printed all of it."""
        return {each.clue.stance for each in (self, *self.companions) if each.clue.stance}


_Firsts = dict[Failure | None, Hit]


class Finder:
    def __init__(self, clues: Clues, searcher: Searcher) -> None:
        self.clues = clues
        self._searcher = searcher

    def hits(self, match: Sign) -> list[Hit]:
        found: list[Hit] = []
        firsts: dict[int, _Firsts] = {}  # by the companion's place in the match
        # Companions depend only on the failure, so one hit that lacks them rules out the rest of its kind.
        ruled_out: set[Failure | None] = set()
        for hit in self._passing(match, skipping=ruled_out):
            if completed := self._with_companions(hit, match, firsts):
                found.append(completed)
            else:
                ruled_out.add(hit.clue.failure)
            if len(found) == MOST_HITS:
                break
        printed = [hit for hit in found if not hit.stances]
        return printed or [hit for hit in found if "supposed" not in hit.stances] or found

    def evidence(self, hit: Hit) -> Evidence:
        """The line of the event that holds the matched words, or else its main line."""
        lines = self.clues.lines_in(hit.clue.span)
        main = [line for line in lines if line.number == hit.clue.line]
        if len(lines) > 1:
            for field in TELLING_FIELDS:
                if field in hit.test.patterns:
                    found = self._searcher.search(hit.test.patterns[field], hit.clue.fields[field])
                    words = found[0][:40] if found else ""
                    shown = next((line for line in (*main, *lines) if words in tidy(line.text)), None)
                    if words and shown:
                        return Evidence(shown.number, shown.text.strip())
        return self.main_line(hit)

    def main_line(self, hit: Hit) -> Evidence:
        main = [line for line in self.clues.lines_in(hit.clue.span) if line.number == hit.clue.line]
        failure = hit.clue.failure
        if failure and failure.line == hit.clue.line and len(main) != 1:
            return Evidence(failure.line, failure.text.strip())
        return Evidence(hit.clue.line, main[0].text.strip() if main else "")

    def _with_companions(self, hit: Hit, match: Sign, firsts: dict[int, _Firsts]) -> Hit | None:
        companions = []
        for place, test in enumerate((*match.also, *match.without)):
            if place not in firsts:
                firsts[place] = self._first_in_each_failure(test)
            companion = firsts[place].get(hit.clue.failure)
            if not (companion or test.same_failure):
                others = firsts[place].values()
                is_wanted = place < len(match.also)
                companion = next((each for each in others if is_wanted or self._rules_out(each, hit)), None)
            if bool(companion) != (place < len(match.also)):
                return None
            if companion:
                companions.append(companion)
        captures = {name: value for each in (*companions, hit) for name, value in each.captures.items()}
        return Hit(hit.test, hit.clue, captures, tuple(companions))

    def _rules_out(self, companion: Hit, hit: Hit) -> bool:
        """An error that the program got over cannot rule out a match outside it."""
        survived = self.clues.run.survived
        return hit.clue.line in survived or companion.clue.line not in survived

    def _first_in_each_failure(self, test: EventTest) -> _Firsts:
        firsts: _Firsts = {}
        for found in self._passing(test, skipping=firsts):
            firsts[found.clue.failure] = found
        return firsts

    def _passing(self, test: EventTest, skipping: Container[Failure | None]) -> Iterator[Hit]:
        numbers, switches = test.numbers.items(), test.switches.items()
        for clue in self.clues.worth_testing(test.event, test.patterns.values()):
            if clue.failure in skipping:
                continue
            if numbers and not all(_number_passes(clue.fields[field], wanted) for field, wanted in numbers):
                continue
            if switches and any(clue.fields[field] != wanted for field, wanted in switches):
                continue
            if clue.guessed and not self._is_telling(test, clue):
                continue
            captures = self._captures(test.patterns, clue)
            if captures is not None and not (test.event == "line" and _quotes_a_message(clue.fields["text"])):
                yield Hit(test, clue, captures)

    def _is_telling(self, test: EventTest, clue: Clue) -> bool:
        """Whether the quoted words alone carry the match."""
        fields = [field for field in ("message", "condition") if field in test.patterns]
        found = (self._searcher.search(test.patterns[field], clue.fields[field]) for field in fields)
        return not test.numbers and any(each and len(each[0]) >= _SHORTEST_TELLING for each in found)

    def _captures(self, patterns: Mapping[str, str], clue: Clue) -> dict[str, str] | None:
        captures: dict[str, str] = {}
        for field, pattern in patterns.items():
            if not (found := self._searcher.search(pattern, clue.fields[field])):
                return None
            captures.update((name, value) for name, value in found.groupdict().items() if value)
        return captures


def _quotes_a_message(line: str) -> bool:
    """Whether this is source code that holds a message, and not the output that prints it.

    `raise` is left out: in a traceback that was cut short, it is the best evidence there is.
    """
    if len(line) > _LONGEST_QUOTING or ('"' not in line and "'" not in line):
        return False
    return re.search(_QUOTING, line) is not None


def parse_comparisons(text: str) -> list[tuple[str, float]]:
    """The signs and bounds of `">0,<1e-3"`. Raises ValueError for a malformed one."""
    comparisons = []
    for clause in map(str.strip, text.split(",")):
        sign = next(sign for sign in _SIGNS if clause.startswith(sign))
        comparisons.append((sign, float(clause.removeprefix(sign))))
    return comparisons


def _number_passes(value: float | tuple[int, ...] | None, choices: tuple[str, ...]) -> bool:
    if isinstance(value, tuple):
        return any(_number_passes(item, choices) for item in value)
    return value is not None and any(
        all(_SIGNS[sign](value, bound) for sign, bound in parse_comparisons(choice)) for choice in choices
    )
