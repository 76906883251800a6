"""The terms that stand for a failure or a question.

A term is a letter for its kind, a colon and a word. Paths, the user's own code, dates and sizes never
become terms, so two people who meet one failure get the same ones.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse, pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from jtriage.model import events
from jtriage.model.observed import Failure, Run
from jtriage.model.text import base_name, has_chinese
from jtriage.similar.words import (
    chinese_characters,
    chinese_words,
    is_filler,
    latin_words,
    stems,
    without_paths,
)

if TYPE_CHECKING:
    from jtriage.similar.corpus import PastReport

#: A report is described three times over, and a query is compared with one description.
View = Literal["failure", "en", "zh"]
VIEWS: tuple[View, ...] = ("failure", "en", "zh")
Terms = frozenset[str]

KIND_WEIGHTS = {
    "e": 1.0,  # an English stem, from an error or from prose: what lets a summary explain a log
    "z": 1.0,  # two Chinese characters in a row
    "u": 0.5,  # one Chinese character, which still matches where the word round it differs
    "w": 0.4,  # a whole word of the innermost message
    "b": 0.35,  # two such words in a row
    "c": 1.5,  # an error code or a signal
    "x": 0.7,  # an exception's class
    "s": 1.0,  # the source file of Jittor's that complained
    "f": 0.5,  # a function of Jittor's on the stack
    "m": 0.5,  # its module
    "o": 0.7,  # an op
    "p": 0.7,  # the phase, the tool that failed, or whose code it could not compile
}
_KINDS_WITH_STEMS = "csfo"
MOST_FAILURES = 3
MOST_EVENTS = 40
_MOST_WARNINGS = 5
_MOST_WORDS = 40
LONGEST_TEXT = 2000
_INNERMOST_FRAMES = 3
_MOST_NATIVE_FRAMES = 6
_CORE_SOURCE = re.compile(r"[\\/]jittor[\\/]+(?:src|extern)[\\/]")
_MEANINGLESS = re.compile(r"<\w{1,12}>|an unknown line|^(?:Runtime|Value|Type|Assertion)Error\b|^Exception\b")


class LogTerms(NamedTuple):
    """All that an index needs of a report's log, by view, with spaces between the terms.

    It is plain JSON, so that whoever diagnoses a stored log can keep it, and the log is parsed only once.
    """

    failure: str = ""
    en: str = ""
    zh: str = ""
    in_chinese: bool = False


def kind_weight(term: str) -> float:
    return KIND_WEIGHTS[term[0]]


def failure_terms(runs: Sequence[Run]) -> Terms:
    """Those of the failures, or where there are none, of the warnings."""
    failures = [failure for run in runs for failure in run.failures[:MOST_FAILURES]]
    if failures:
        return frozenset(term for failure in failures for term in _of_failure(failure))
    warnings = [e for run in runs for e in run.events if isinstance(e, events.Record) and e.level == "w"]
    return prose_terms("\n".join(w.message.partition("\n")[0][:200] for w in warnings[-_MOST_WARNINGS:]))


def log_terms(runs: Sequence[Run]) -> LogTerms:
    """A question may quote a word of the error, so the prose views hold the first message too."""
    quoted = prose_terms(next((_message_of(run.failures[0])[:80] for run in runs if run.failures), ""))
    asked = "\n".join(line.text for run in runs for line in run.prose)[:LONGEST_TEXT]
    in_chinese = has_chinese(asked)
    english, chinese = (Terms(), prose_terms(asked)) if in_chinese else (prose_terms(asked), Terms())
    views = failure_terms(runs), english | quoted, chinese | quoted
    failure, en, zh = (" ".join(sorted(terms)) for terms in views)
    return LogTerms(failure, en, zh, in_chinese)


def report_terms(report: "PastReport", log: LogTerms) -> dict[View, Terms]:
    english = "\n".join([report.summary.en, *(each.what.en for each in report.remedies), report.cause or ""])
    chinese = "\n".join([report.summary.zh, *(each.what.zh for each in report.remedies)])
    return {
        "failure": Terms(log.failure.split()),
        "en": prose_terms(english).union(log.en.split()),
        "zh": prose_terms(chinese).union(log.zh.split())
        if log.in_chinese or has_chinese(chinese)
        else Terms(),
    }


def identity_of(terms: Mapping[View, Terms]) -> Terms:
    """The terms by which near-duplicates are known: the failure's, or else the summary's."""
    return terms["failure"] or terms["en"] | terms["zh"]


def prose_terms(text: str) -> Terms:
    text = without_paths(text)
    terms = frozenset(_tagged("e", stems(text)))
    if has_chinese(text):
        return terms.union(_tagged("z", chinese_words(text)), _tagged("u", chinese_characters(text)))
    return terms


def _of_failure(failure: Failure) -> Iterator[str]:
    yield f"p:{failure.phase}"
    message = _message_of(failure)
    words = latin_words(message)
    yield from prose_terms(message)
    yield from _tagged("w", filterfalse(is_filler, words))
    yield from (f"b:{first}+{second}" for first, second in pairwise(words))
    terms = {term for event in failure.events[:MOST_EVENTS] for term in _of_event(event)}
    yield from terms
    yield from _tagged("e", stems(" ".join(term[2:] for term in terms if term[0] in _KINDS_WITH_STEMS)))


def _of_event(event: events.Event) -> Iterator[str]:
    match event:
        case events.Traceback():
            frames = [frame for frame in event.frames if frame.owner == "jittor"][-_INNERMOST_FRAMES:]
            yield from _named("f", *(frame.function for frame in frames), event.binding)
            yield from _named("m", *(base_name(frame.file) for frame in frames))
            yield from _named("x", (event.exception or "").rpartition(".")[2])
        case events.Record(level="f" | "e") | events.Check():
            yield from _named("s", base_name(event.file or ""))
        case events.Diagnostic(severity="error"):
            yield from _named("c", event.code)
            yield from _named("p", event.tool, _owner(event.file or ""))
        case events.Command():
            yield from _named("p", event.tool)
        case events.OpBlock():
            yield from _named("o", *event.ops[:_MOST_WORDS])
        case events.GpuError():
            yield from _named("c", event.name)
        case events.Signal():
            yield from _of_signal(event)


def _of_signal(signal: events.Signal) -> Iterator[str]:
    if signal.number:
        yield signal_term(signal.number)
    libraries = (base_name(frame.file).partition(".")[0] for frame in signal.frames[:_MOST_NATIVE_FRAMES])
    yield from _named("m", *(name for name in libraries if name.startswith("lib")))


def _message_of(failure: Failure) -> str:
    """The template, less a generic exception's name and the user's own code, which a vague error quotes."""
    chunks = without_paths(_MEANINGLESS.sub(" ", failure.template[:LONGEST_TEXT])).split()
    if failure.cut or failure.phase == "mismatch" or "at" in chunks:
        own = _own_words(failure)
        chunks = [chunk for chunk in chunks if own.isdisjoint(latin_words(chunk))]
    return " ".join(chunks[:_MOST_WORDS])


def _own_words(failure: Failure) -> set[str]:
    tracebacks = [e for e in failure.events[:MOST_EVENTS] if isinstance(e, events.Traceback)]
    own_code = " ".join(
        f"{frame.function} {frame.code[:200]}"
        for traceback in tracebacks
        for frame in traceback.frames[-_MOST_WORDS:]
        if frame.owner != "jittor"
    )
    return set(latin_words(own_code)).difference(latin_words(failure.message[:LONGEST_TEXT]))


def _owner(source_file: str) -> str | None:
    if "_op.c" in source_file:
        return "kernel"
    if _CORE_SOURCE.search(source_file):
        return "core"
    return "header" if "include" in source_file else None


def name_term(kind: str, name: str) -> str | None:
    words = latin_words(name)[:4]
    return f"{kind}:{'.'.join(words)}" if words else None


def signal_term(number: int) -> str:
    return f"c:signal-{number}"


def _named(kind: str, *names: str | None) -> Iterator[str]:
    return (term for name in names if name and (term := name_term(kind, name)))


def _tagged(kind: str, words: Iterable[str]) -> Iterator[str]:
    return (f"{kind}:{word}" for word in words)
