"""What a scan asks of the index: its failures, or else its warnings, or else its prose."""

from collections.abc import Sequence
from typing import NamedTuple

from jtriage.model.observed import Run
from jtriage.similar.features import LONGEST_TEXT, Terms, View, failure_terms, message_of, prose_terms
from jtriage.similar.ranking import Match
from jtriage.similar.words import has_chinese

_MOST_RUNS = 3
_JITTOR_EVENTS = frozenset({"record", "op", "check", "gpu-error"})
# The cosine that some report must reach before any is shown. Calibration cannot decide this, because
# it has only ever seen Jittor's failures. A Chinese sentence has many pairs of characters that are no word.
_JITTOR_FAILURE = 0.1
_FOREIGN_FAILURE = 0.3
_WARNING = 0.4
_PROSE: dict[View, float] = {"en": 0.22, "zh": 0.1}
#: A failure or warning that reaches this score is on topic, whatever its cosine.
_PLAUSIBLE = 0.3


class Question(NamedTuple):
    view: View
    terms: Terms
    text: str  # the message or prose that the terms came from
    least_closeness: float
    #: Prose, or a log cut before its reason, can resemble a report but says too little to borrow its cause.
    shows_reason: bool = False

    def is_on_topic(self, matches: Sequence[Match]) -> bool:
        """One shared word is chance, and so is an exception's class, a phase or a single character."""
        return any(
            (self.view == "failure" and match.score >= _PLAUSIBLE)
            or (match.closeness >= self.least_closeness and sum(t[0] not in "xpu" for t in match.shared) > 1)
            for match in matches
        )


def questions_of(runs: Sequence[Run]) -> list[Question]:
    if failed := [run for run in runs if run.failures]:
        return [_of_failures(run) for run in failed[:_MOST_RUNS]]
    if any(run.is_log for run in runs):
        return [Question("failure", failure_terms(runs), "", _WARNING)]
    prose = "\n".join(line.text for run in runs for line in run.text)[:LONGEST_TEXT]
    view: View = "zh" if has_chinese(prose) else "en"
    return [Question(view, prose_terms(prose), prose, _PROSE[view])]


def _of_failures(run: Run) -> Question:
    reasons = [failure for failure in run.failures if not failure.cut]
    return Question(
        "failure",
        failure_terms([run]),
        message_of(reasons[0]) if reasons else "",
        _JITTOR_FAILURE if _shows_jittor(run) else _FOREIGN_FAILURE,
        shows_reason=bool(reasons),
    )


def _shows_jittor(run: Run) -> bool:
    return any(e.kind in _JITTOR_EVENTS or getattr(e, "tool", None) == "nvcc" for e in run.events) or any(
        "jittor" in line.text.lower() for line in run.text
    )
