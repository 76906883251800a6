"""What a scan asks of the index: its failures, or else its warnings, or else its prose."""

from collections.abc import Sequence
from typing import NamedTuple

from jtriage.knowledge.features import Terms, View, failure_terms, question_terms
from jtriage.knowledge.ranking import Match
from jtriage.model.run import Run

_MOST_RUNS = 3
_JITTOR_EVENTS = frozenset({"record", "op", "check", "gpu-error"})
# The cosine that some report must reach before any is shown. Calibration cannot decide this, because
# it has only ever seen Jittor's failures. A Chinese sentence has many pairs of characters that are no word.
_FOREIGN_FAILURE = 0.3
_WARNING = 0.4
_PROSE: dict[View, float] = {"en": 0.22, "zh": 0.1}


class Question(NamedTuple):
    view: View
    terms: Terms
    #: Prose, or a log cut before its reason, can resemble a report but says too little to borrow its cause.
    shows_reason: bool = False
    least_closeness: float = 0.0

    def is_on_topic(self, matches: Sequence[Match]) -> bool:
        """One shared word is chance, and so are single Chinese characters."""
        return not self.least_closeness or any(
            match.closeness >= self.least_closeness and sum(term[0] != "u" for term in match.shared) > 1
            for match in matches
        )


def questions_of(runs: Sequence[Run], *, diagnosed: bool) -> list[Question]:
    if failed := [run for run in runs if run.failures][:_MOST_RUNS]:
        return [
            Question(
                "failure",
                failure_terms([run]),
                shows_reason=not all(failure.cut for failure in run.failures),
                least_closeness=0.0 if diagnosed or _shows_jittor(run) else _FOREIGN_FAILURE,
            )
            for run in failed
        ]
    if any(run.is_log for run in runs):
        warnings = failure_terms(runs)
        return (
            [Question("failure", warnings, False, 0.0 if diagnosed else _WARNING)]
            if warnings or diagnosed
            else []
        )
    view, terms = question_terms("\n".join(line.text for run in runs for line in run.text))
    return [Question(view, terms, False, 0.0 if diagnosed else _PROSE[view])] if terms or diagnosed else []


def _shows_jittor(run: Run) -> bool:
    return any(event.kind in _JITTOR_EVENTS for event in run.events) or any(
        "jittor" in line.text.lower() for line in run.text
    )
