"""A log as a page shows it: the lines that matter in view, the rest folded, and never too much of it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from jtriage.model.observed import Line, Paste
from jtriage.model.report import Report
from jtriage.render.wording import separately

Mark = Literal["deciding", "evidence", "ignored"]

PAGE_CHARACTERS = 120_000
_ROW_CHARACTERS = 80  # the markup round each line
_LONGEST_LINE = 2000  # where the whole log does not fit
_CONTEXT_LINES = 3
_SHORTEST_FOLD = 4
#: The head and the tail of a log are worth less than the lines round a failure.
_EDGE_HANDICAP = 10


class Row(NamedTuple):
    number: int | None  # None for a later piece of a line that was split
    text: str
    mark: Mark | None
    why: str | None  # to ignore it


class Stretch(NamedTuple):
    kind: Literal["open", "folded", "skipped"]
    first: int
    last: int
    rows: Sequence[Row] = ()


class LogView:
    def __init__(self, paste: Paste, report: Report) -> None:
        self._lines = [line for segment in paste.segments for line in segment]
        self._numbers = [line.number for line in self._lines]
        self._reasons = {self._place(ignore.line): ignore.why for ignore in report.ignore}
        self._marks = self._marks_of(report)
        self._distances = self._distances_to(
            place for place, mark in self._marks.items() if mark != "ignored"
        )

    def anchor(self, number: int) -> str:
        """The id of the row that holds a line, which is an earlier line's where a wrap was rejoined."""
        return f"L{self._numbers[self._place(number)] if self._numbers else number}"

    def stretches(self) -> list[Stretch]:
        chosen = self.within(PAGE_CHARACTERS, _ROW_CHARACTERS)
        found: list[Stretch] = []
        for places in self._unbroken(chosen):
            first, reached = self._numbers[places[0]], found[-1].last if found else 0
            if first > reached + 1 and (found or places[0]):
                found.append(Stretch("skipped", reached + 1, first - 1))
            found += self._folded(places, chosen)
        if found and found[-1].last < self._lines[-1].last:
            found.append(Stretch("skipped", found[-1].last + 1, self._lines[-1].last))
        return found

    def excerpt(self, characters: int) -> str:
        chosen = self.within(characters, 1)
        return "\n...\n".join("\n".join(chosen[place] for place in run) for run in self._unbroken(chosen))

    def within(self, characters: int, per_line: int) -> dict[int, str]:
        """The text of every line if that fits, and otherwise of those nearest to what matters."""
        if sum(len(line.text) + per_line for line in self._lines) <= characters:
            return {place: line.text for place, line in enumerate(self._lines)}
        chosen = {}
        for place in sorted(range(len(self._lines)), key=self._rank):
            text = _shortened(self._lines[place])
            if (characters := characters - len(text) - per_line) < 0:
                break
            chosen[place] = text
        return chosen

    def _rank(self, place: int) -> int:
        if place in self._marks:
            return -1 if self._marks[place] == "deciding" else 0
        return min(self._distances[place], _EDGE_HANDICAP + min(place, len(self._lines) - 1 - place))

    def _place(self, number: int, text: str = "") -> int:
        """Of the pieces of a flattened line, which share a number, the one with this text."""
        start, end = bisect_left(self._numbers, number), bisect_right(self._numbers, number)
        holders = (place for place in range(start, end) if text.strip()[:80] in self._lines[place].text)
        return next(holders, start if start < end else max(start - 1, 0))

    def _marks_of(self, report: Report) -> dict[int, Mark]:
        findings = separately(report.findings)
        evidence = [(each.line, each.text) for finding in findings for each in finding.evidence]
        failures = [(failure.line, failure.text) for failure in report.failures]
        errors = [finding for finding in findings if finding.severity == "error" and finding.evidence]
        deciding = [(each.evidence[0].line, each.evidence[0].text) for each in errors] or failures
        marks: dict[int, Mark] = dict.fromkeys(self._reasons, "ignored")
        marks.update({self._place(*line): "evidence" for line in (*evidence, *failures)})
        marks.update({self._place(*line): "deciding" for line in deciding})
        return marks

    def _distances_to(self, landmarks: Iterable[int]) -> list[int]:
        """In lines. Without a landmark, the end of the log is the most telling part."""
        ordered = sorted(landmarks) or [len(self._lines) - 1]
        distances = []
        for place in range(len(self._lines)):
            after = bisect_left(ordered, place)
            distances.append(min(abs(place - each) for each in ordered[max(after - 1, 0) : after + 1]))
        return distances

    def _unbroken(self, places: Iterable[int]) -> list[list[int]]:
        runs: list[list[int]] = []
        for place in sorted(places):
            follows = runs and runs[-1][-1] == place - 1
            if follows and self._numbers[place] - self._lines[place - 1].last <= _SHORTEST_FOLD:
                runs[-1].append(place)
            else:
                runs.append([place])
        return runs

    def _folded(self, places: Sequence[int], texts: Mapping[int, str]) -> Iterator[Stretch]:
        for is_far, group in groupby(places, lambda place: self._distances[place] > _CONTEXT_LINES):
            run = list(group)
            yield Stretch(
                "folded" if is_far and len(run) >= _SHORTEST_FOLD else "open",
                self._numbers[run[0]],
                self._lines[run[-1]].last,
                [self._row(place, texts) for place in run],
            )

    def _row(self, place: int, texts: Mapping[int, str]) -> Row:
        number, mark = self._numbers[place], self._marks.get(place)
        continues = place - 1 in texts and self._numbers[place - 1] == number
        why = self._reasons.get(place) if mark == "ignored" else None
        return Row(None if continues else number, texts[place], mark, why)


def _shortened(line: Line) -> str:
    half = _LONGEST_LINE // 2
    return line.text if len(line.text) <= _LONGEST_LINE else f"{line.text[:half]} ... {line.text[-half:]}"
