"""The terms that stand for a failure or a question.

A term is a letter for its kind, a colon and a word. Paths, the user's own names, dates and sizes never
become terms, so two people who meet one failure get the same ones.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal

from jtriage.knowledge.words import chinese_words, has_chinese, is_filler, latin_words
from jtriage.model import events
from jtriage.model.past_report import PastReport
from jtriage.model.run import Failure, Run

#: A report is described three times over, and a query is compared with one description.
View = Literal["failure", "en", "zh"]
VIEWS: tuple[View, ...] = ("failure", "en", "zh")
Terms = frozenset[str]

KIND_WEIGHTS = {
    "w": 1.0,  # a word of the innermost message
    "b": 0.7,  # two such words in a row
    "c": 1.5,  # an error code or a signal
    "x": 0.7,  # an exception's class
    "s": 1.0,  # the source file of Jittor's that complained
    "f": 0.5,  # a function of Jittor's on the stack
    "o": 0.7,  # an op
    "p": 0.7,  # the phase, or the tool that failed
    "n": 0.3,  # a word of a warning nearby
    "e": 1.0,  # a word of English prose
    "z": 1.0,  # a word of Chinese prose
}
_MOST_FAILURES = 3
_MOST_EVENTS = 40
_MOST_WARNINGS = 5
_MOST_WORDS = 40
_MOST_QUOTED = 12
_MOST_PROSE = 2000
_INNERMOST_FRAMES = 3
_JITTOR_FILE = re.compile(r"(?:-packages|python|\.egg)[\\/]+(?:jittor|jittor_utils|jtorch)[\\/]")
_PLACEHOLDER = re.compile(r"<\w{1,12}>|an unknown line")


def kind_weight(term: str) -> float:
    return KIND_WEIGHTS[term[0]]


def failure_terms(runs: Iterable[Run]) -> Terms:
    """Empty where nothing failed or warned."""
    terms: set[str] = set()
    for run in runs:
        for failure in run.failures[:_MOST_FAILURES]:
            terms.update(_of_failure(failure))
        warnings = [e for e in run.events if isinstance(e, events.Record) and e.level == "w"]
        for warning in warnings[-_MOST_WARNINGS:]:
            terms.update(_tagged("n", _message_words(warning.message)[:_MOST_QUOTED]))
    return frozenset(terms)


def question_terms(question: str) -> tuple[View, Terms]:
    question = question[:_MOST_PROSE]
    view: View = "zh" if has_chinese(question) else "en"
    return view, _prose_terms(view, question)


def report_terms(report: PastReport, runs: Sequence[Run]) -> dict[View, Terms]:
    """A question may quote a word of the error, so the prose views hold the failure's words too."""
    failure = failure_terms(runs)
    first = next((run.failures[0] for run in runs if run.failures), None)
    quoted = " ".join(_failure_words(first)[:_MOST_QUOTED]) if first else ""
    asked = "\n".join(line.text for run in runs for line in run.prose)[:_MOST_PROSE]
    english = [report.summary.en, *(remedy.what.en for remedy in report.remedies), quoted]
    chinese = [report.summary.zh, *(remedy.what.zh for remedy in report.remedies), quoted]
    (chinese if has_chinese(asked) else english).append(asked)
    return {
        "failure": failure,
        "en": _prose_terms("en", "\n".join(english)),
        "zh": _prose_terms("zh", "\n".join(chinese)) if has_chinese(report.summary.zh + asked) else Terms(),
    }


def _prose_terms(view: View, text: str) -> Terms:
    words = [word for word in latin_words(_without_paths(text)) if not is_filler(word)]
    return frozenset(_tagged(view[0], words + chinese_words(text) if view == "zh" else words))


def _of_failure(failure: Failure) -> Iterator[str]:
    yield f"p:{failure.phase}"
    words = _failure_words(failure)
    yield from _tagged("w", words)
    yield from (f"b:{first}+{second}" for first, second in pairwise(words))
    for event in failure.events[:_MOST_EVENTS]:
        yield from _of_event(event)


def _of_event(event: events.Event) -> Iterator[str]:
    match event:
        case events.Traceback():
            functions = [frame.function for frame in event.frames if _JITTOR_FILE.search(frame.file)]
            yield from _named("f", *functions[-_INNERMOST_FRAMES:], event.binding)
            yield from _named("x", (event.exception or "").rpartition(".")[2])
        case events.Record(level="f" | "e") | events.Check():
            yield from _named("s", (event.file or "").replace("\\", "/").rpartition("/")[2])
        case events.Diagnostic(severity="error"):
            yield from _named("c", event.code)
            yield from _named("p", event.tool)
        case events.Command():
            yield from _named("p", event.tool)
        case events.OpBlock():
            yield from _named("o", *event.ops[:_MOST_WORDS])
        case events.GpuError():
            yield from _named("c", event.name)
        case events.Signal(number=int(number)):
            yield f"c:signal-{number}"


def _failure_words(failure: Failure) -> list[str]:
    """The template of a vague error quotes the line that raised it. That counts only if it is Jittor's."""
    tracebacks = [e for e in failure.events[:_MOST_EVENTS] if isinstance(e, events.Traceback)]
    quoted = " ".join(
        f"{frame.function} {frame.code}"
        for traceback in tracebacks
        for frame in traceback.frames[-_MOST_WORDS:]
        if failure.cut or not _JITTOR_FILE.search(frame.file)
    )
    own = set(latin_words(quoted)).difference(latin_words(failure.message[:_MOST_PROSE]))
    return [word for word in _message_words(failure.template) if word not in own]


def _message_words(message: str) -> list[str]:
    message = _without_paths(_PLACEHOLDER.sub(" ", message[:_MOST_PROSE]))
    return (latin_words(message) + chinese_words(message))[:_MOST_WORDS]


def _without_paths(text: str) -> str:
    return " ".join(chunk for chunk in text.split() if not _is_path(chunk))


def _is_path(chunk: str) -> bool:
    return ("/" in chunk or "\\" in chunk) and not has_chinese(chunk.partition("/")[0].partition("\\")[0])


def _named(kind: str, *names: str | None) -> Iterator[str]:
    return _tagged(kind, (".".join(words) for name in names if name and (words := latin_words(name)[:4])))


def _tagged(kind: str, words: Iterable[str]) -> Iterator[str]:
    return (f"{kind}:{word}" for word in words)
