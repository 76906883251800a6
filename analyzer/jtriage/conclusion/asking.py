"""Chooses the one question whose answer would help most, and that the paste does not already answer."""

from collections.abc import Iterator, Mapping, Sequence

from jtriage.catalogue.support import TABLE_FACTS
from jtriage.conclusion.remedies import command_for
from jtriage.model.events import Signal
from jtriage.model.language import Lang
from jtriage.model.observed import Run
from jtriage.model.report import Ask, Status
from jtriage.rules.facts import Facts
from jtriage.rules.records import Candidate, Question

#: The signals that a fault in the program raises, as against those that it is sent.
_CRASHES = (4, 6, 7, 8, 11)
_FOR_OUTPUT = ("whole-log", "compiler-output")


def choose_ask(
    status: Status,
    headline: Candidate | None,
    runs: Sequence[Run],
    facts: Sequence[Facts],
    questions: Mapping[str, Question],
    lang: Lang,
    *,
    saw_all_output: bool,
) -> tuple[Ask, ...]:
    if headline and headline.severity == "warning":
        headline = None
    if status == "healthy" or (headline and headline.confidence == "certain"):
        return ()
    if not runs:
        return (_put(questions["whole-log"], Facts({}), lang),)
    index = headline.run if headline else max(range(len(runs)), key=lambda each: _worth(runs[each]))
    run, known = runs[index], facts[index]
    for name in _wishes(headline, run, questions):
        if name == "failing-code" and (saw_all_output or run.captures):
            name = "failing-lines"
        if name in questions and not _answered(questions[name], run, known):
            return () if saw_all_output and name in _FOR_OUTPUT else (_put(questions[name], known, lang),)
    return ()


def _worth(run: Run) -> tuple[bool, bool, int]:
    """Of several pastes, the fullest one shows what is still missing."""
    return any(not failure.cut for failure in run.failures), bool(run.failures), len(run.events)


def _wishes(headline: Candidate | None, run: Run, questions: Mapping[str, Question]) -> Iterator[str]:
    if headline:
        for unknown in headline.unknown:
            for fact in TABLE_FACTS.get(unknown, (unknown,)):
                yield from (question.id for question in questions.values() if fact in question.facts)
        if headline.match and headline.match.ask:
            yield headline.match.ask
        if headline.confidence != "possible":
            return
    last = run.failures[-1] if run.failures else None
    deaths = [event for event in last.events if isinstance(event, Signal)] if last else []
    if any(death.reporter == "notebook" for death in deaths):
        yield "outside-notebook"
    if last and last.phase == "signal" and run.environment.jittor and not run.shows_work:
        yield from () if any(death.frames or death.address for death in deaths) else ("doctor",)
    if any(failure.phase == "compile" for failure in run.failures):
        yield "compiler-output"
    yield "whole-log"
    if headline and headline.rule.fault == "other":
        yield "own-code"
    if headline and headline.rule.fault == "setup":
        yield "set-up"
    is_ending = last and (last.phase == "message" or (last.phase == "signal" and not _is_crash(deaths)))
    yield "how-it-ended" if is_ending else "failing-code"


def _is_crash(deaths: Sequence[Signal]) -> bool:
    return any(death.address or death.frames or death.number in _CRASHES for death in deaths)


def _answered(question: Question, run: Run, facts: Facts) -> bool:
    if question.id == "compiler-output":
        return any(getattr(event, "severity", None) == "error" for event in run.events)
    if question.id == "whole-log":
        has_banner = run.environment.jittor is not None and "jittor" not in run.environment.inferred
        return has_banner and any(not failure.cut for failure in run.failures)
    # A release known only as a range is still worth asking for.
    known = facts.quotable().keys() | (facts.values.keys() - {"jittor"})
    return bool(question.facts) and known >= set(question.facts)


def _put(question: Question, facts: Facts, lang: Lang) -> Ask:
    return Ask(question.id, question.text.say(lang), command_for(question.command, facts, {}))
