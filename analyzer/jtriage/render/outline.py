"""What a short form of the report shows in full, and what it only mentions."""

from typing import NamedTuple

from jtriage.model.report import FailureEntry, Finding, Neighbour, Report

MOST_IN_FULL = 3
MOST_MENTIONED = 5


class Outline(NamedTuple):
    in_full: list[Finding]
    mentioned: list[Finding]
    unexplained: list[FailureEntry]
    similar: list[Neighbour]


def outline(report: Report) -> Outline:
    """In full: the headline, and the errors that are certain or likely.

    A warning beside a failure is only mentioned, lest it be taken for the cause.
    """
    errors = [finding for finding in report.findings if finding.severity == "error"]
    if errors:
        in_full = [errors[0], *(finding for finding in errors[1:] if finding.confident)][:MOST_IN_FULL]
    else:
        in_full = [] if report.failures else list(report.findings[:MOST_IN_FULL])
    mentioned = [finding for finding in report.findings if finding not in in_full]
    explained = {fingerprint for finding in errors for fingerprint in finding.fingerprints}
    shown = {evidence.line for finding in errors for evidence in finding.evidence}
    # A failure that was cut short matters only where the log shows nothing better.
    cut = {failure.fingerprint for run in report.runs for failure in run.failures if failure.cut}
    hidden = explained | cut if errors or report.status == "unexplained" else explained
    unexplained = [
        entry for entry in report.failures if entry.fingerprint not in hidden and entry.line not in shown
    ]
    return Outline(
        in_full, mentioned[:MOST_MENTIONED], unexplained[:MOST_MENTIONED], _similar(report, in_full)
    )


def _similar(report: Report, in_full: list[Finding]) -> list[Neighbour]:
    """Beside an answer, one report, with a link if possible. A cut log gets no list of guesses."""
    if not in_full:
        return list(report.similar[:1] if report.status == "incomplete" else report.similar)
    linked = [each for each in report.similar if each.url and each.cause == in_full[0].cause]
    return linked[:1] or list(report.similar[:1])
