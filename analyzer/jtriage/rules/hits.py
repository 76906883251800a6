"""Finds where one match holds in one run."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from jtriage.model.observed import Failure
from jtriage.model.report import Evidence
from jtriage.rules.comparisons import number_passes
from jtriage.rules.event_fields import Clue, Clues, tidy
from jtriage.rules.fields import NUMBER_FIELDS, TEXT_FIELDS
from jtriage.rules.patterns import Searcher
from jtriage.rules.quotations import quotes_a_message
from jtriage.rules.records import EventTest, Match

MOST_HITS = 200
#: The fields that say what happened, as against where.
TELLING_FIELDS = ("text", "message", "condition", "name", "last_code", "code", "detail", "jit_file")


class Hit(NamedTuple):
    test: EventTest
    clue: Clue
    captures: dict[str, str]
    companions: tuple["Hit", ...] = ()


class Finder:
    def __init__(self, clues: Clues, searcher: Searcher) -> None:
        self.clues = clues
        self._searcher = searcher
        self._companions: dict[int, dict[Failure | None, Hit]] = {}

    def hits(self, match: Match) -> list[Hit]:
        found: list[Hit] = []
        # Companions depend only on the failure, so one hit that lacks them rules out the rest of its kind.
        ruled_out: set[Failure | None] = set()
        for hit in self._passing(match.test, skipping=ruled_out):
            if completed := self._with_companions(hit, match):
                found.append(completed)
            else:
                ruled_out.add(hit.clue.failure)
            if len(found) == MOST_HITS:
                break
        return found

    def evidence(self, hit: Hit) -> Evidence:
        """The line of the event that holds the matched words, or else its main line."""
        lines = self.clues.lines_in(hit.clue.span)
        main = [line for line in lines if line.number == hit.clue.line]
        if len(lines) > 1:
            kind = hit.test["event"]
            for field in TELLING_FIELDS:
                if field in hit.test and field in TEXT_FIELDS[kind]:
                    found = self._searcher.search(hit.test[field], hit.clue.fields[field])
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

    def _with_companions(self, hit: Hit, match: Match) -> Hit | None:
        if not (match.also or match.without):
            return hit
        companions = []
        for test in match.also:
            if not (companion := self._companion(test, hit)):
                return None
            companions.append(companion)
        if any(self._companion(test, hit) for test in match.without):
            return None
        captures = {name: value for each in (*companions, hit) for name, value in each.captures.items()}
        return hit._replace(captures=captures, companions=tuple(companions))

    def _companion(self, test: EventTest, hit: Hit) -> Hit | None:
        """The first hit of `test`, from the same failure where there is one."""
        if id(test) not in self._companions:
            firsts: dict[Failure | None, Hit] = {}
            for found in self._passing(test, skipping=firsts):
                firsts[found.clue.failure] = found
            self._companions[id(test)] = firsts
        firsts = self._companions[id(test)]
        own = firsts.get(hit.clue.failure)
        return own if own or test.get("same_failure") else next(iter(firsts.values()), None)

    def _passing(self, test: EventTest, skipping: Container[Failure | None]) -> Iterator[Hit]:
        kind = test["event"]
        patterns = [(field, test[field]) for field in TEXT_FIELDS[kind] if field in test]
        if not (clues := self.clues.worth_testing(kind, [pattern for _, pattern in patterns])):
            return
        numbers = [(field, test[field]) for field in NUMBER_FIELDS.get(kind, ()) if field in test]
        flags = [(field, wanted) for field, wanted in test.items() if isinstance(wanted, bool)]
        for clue in clues:
            if clue.failure in skipping:
                continue
            if numbers and not all(number_passes(clue.fields[field], wanted) for field, wanted in numbers):
                continue
            if flags and any(clue.fields.get(field, wanted) != wanted for field, wanted in flags):
                continue
            captures = self._captures(patterns, clue)
            if captures is not None and not (kind == "line" and quotes_a_message(clue.fields["text"])):
                yield Hit(test, clue, captures)

    def _captures(self, patterns: list[tuple[str, str]], clue: Clue) -> dict[str, str] | None:
        captures: dict[str, str] = {}
        for field, pattern in patterns:
            if not (found := self._searcher.search(pattern, clue.fields[field])):
                return None
            captures.update((name, value) for name, value in found.groupdict().items() if value)
        return captures
