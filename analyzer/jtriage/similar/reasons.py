"""Says why a report matched. A quotation is always the user's own text, and never a term."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from jtriage.model import events
from jtriage.model.language import Lang, Text, listed, paragraph
from jtriage.model.observed import Failure
from jtriage.model.text import base_name, code, compiled
from jtriage.similar.features import LONGEST_TEXT, MOST_EVENTS, MOST_FAILURES, name_term, signal_term
from jtriage.similar.ranking import Match
from jtriage.similar.words import chinese_clauses, chinese_words, is_filler, stems, written_words

_NEARLY_THE_SAME = 0.8
_UNLIKE = 0.2
_MOST_NAMED = 3
_SHORTEST_QUOTE, _LONGEST_QUOTE = 2, 12
_LONGEST_CLAUSE = 24  # characters
#: Nearly every failed check or compile has these, so they explain nothing.
_BOILERPLATE = frozenset({"check", "failed", "error", "compile", "execute", "exception", "not", "no"})
_WRAPPERS = frozenset({"s:log.cc", "s:executor.cc", "s:parallel_compiler.cc"})
#: What may stand between two words of a quotation. A size or a path there would differ in the report.
_GAP = r"[,:]? (?:a )?|[-.']|::|'[st] "

_SAME_CAUSE = Text("It has the same cause.", "原因相同。")
_SAME_CAUSE_AND_ERROR = Text("It has the same cause and nearly the same error.", "原因相同，报错也几乎一样。")
_SAME_CAUSE_ONLY = Text("It has the same cause, but a different message.", "原因相同，但提示信息不一样。")
_SAME_ERROR = Text("It has nearly the same error.", "报错几乎一样。")
_SAME_WARNING = Text("It has nearly the same warning.", "警告几乎一样。")
_BOTH_SAY = Text("Both errors say `{what}`.", "两边的报错里都有 `{what}`。")
_SHARED_KINDS = {
    "c": Text("Both have the error code `{what}`.", "两边的错误码都是 `{what}`。"),
    "s": Text("Both errors come from Jittor's file `{what}`.", "两边的报错都来自 Jittor 的 `{what}` 文件。"),
    "o": Text("Both errors involve the operator `{what}`.", "两边的报错都涉及 `{what}` 算子。"),
}
_SIGNALS = {
    4: Text("Both programs crashed on an illegal instruction.", "两边的程序都因为非法指令而崩溃。"),
    6: Text("Both programs were aborted.", "两边的程序都异常中止了。"),
    8: Text("Both programs crashed on an arithmetic error.", "两边的程序都因为算术错误而崩溃。"),
    9: Text("In both, a process was killed.", "两边都有进程被强制结束。"),
    11: Text("Both programs crashed with a segmentation fault.", "两边的程序都因为段错误而崩溃。"),
}
_SAME_SIGNAL = Text("Both programs were stopped by the same signal.", "两边的程序都被同一种信号终止。")
_BOTH_MENTION = Text("It also mentions {what}.", "这份报告也提到了 {what}。")
_LIKE_CLAUSE = Text('It is close to your words "{what}".', "这份报告和你写的“{what}”相近。")
_LOOSE = Text("It is only roughly similar.", "只是大致相似。")
_PARTLY_ALIKE = Text("Some of its words are the same.", "有一部分文字相同。")
_REPRODUCTION = Text("We reproduced this case ourselves.", "这是我们自己复现的例子。")


class Asked(NamedTuple):
    """What the user pasted. With neither, it was a log of warnings."""

    failures: Sequence[Failure] = ()
    prose: str = ""


def reason(match: Match, asked: Asked, *, same_cause: bool, lang: Lang) -> str:
    likeness = _likeness(match, asked)
    if not same_cause:
        said = [likeness or (_LOOSE if match.card.cause else _PARTLY_ALIKE)]
    elif likeness == _SAME_ERROR:
        said = [_SAME_CAUSE_AND_ERROR]
    elif match.view == "failure" and match.comparable and match.closeness < _UNLIKE:
        said = [_SAME_CAUSE_ONLY]
    else:
        said = [_SAME_CAUSE, *filter(None, [likeness])]
    if match.card.is_reproduction:
        said.append(_REPRODUCTION)
    return paragraph((sentence.say(lang) for sentence in said), lang)


def _likeness(match: Match, asked: Asked) -> Text | None:
    if match.view != "failure":
        return _shared_clause(asked.prose, match.shared) or _shared_words(asked.prose, match.shared)
    if match.closeness >= _NEARLY_THE_SAME:
        return _SAME_ERROR if asked.failures else _SAME_WARNING
    failures = asked.failures[:MOST_FAILURES]
    message = next((failure.message for failure in failures if not failure.cut), "")
    if phrase := _shared_phrase(message[:LONGEST_TEXT], frozenset(match.shared)):
        return _BOTH_SAY.filled(what=phrase)
    facts = dict(fact for each in failures for event in each.events[:MOST_EVENTS] for fact in _facts(event))
    telling = [term for term in match.shared if term in facts and term not in _WRAPPERS]
    return next((facts[term] for kind in _SHARED_KINDS for term in telling if term[0] == kind), None)


def _facts(event: events.Event) -> Iterator[tuple[str, Text]]:
    """Terms of the event, each with the sentence for a report that has it too."""
    names: list[tuple[str, str | None]] = []
    match event:
        case events.Signal(number=int(number)):
            yield signal_term(number), _SIGNALS.get(number, _SAME_SIGNAL)
        case events.Diagnostic():
            names = [("c", event.code)]
        case events.GpuError():
            names = [("c", event.name)]
        case events.Record() | events.Check():
            names = [("s", base_name(event.file or ""))]
        case events.OpBlock():
            names = [("o", op) for op in event.ops]
    for kind, name in names:
        if name and (term := name_term(kind, name)):
            yield term, _SHARED_KINDS[kind].filled(what=name)


def _shared_phrase(message: str, shared: Collection[str]) -> str:
    """The longest stretch of the message that the report has too, pair of words by pair."""
    phrases: list[list[re.Match[str]]] = []
    for word in written_words(message):
        last = phrases[-1][-1] if phrases else None
        if (
            last
            and f"b:{last[0]}+{word[0]}".lower() in shared
            and compiled(_GAP).fullmatch(message, last.end(), word.start())
        ):
            phrases[-1].append(word)
        else:
            phrases.append([word])
    best = max(phrases, key=_substance, default=[])[:_LONGEST_QUOTE]
    if _substance(best) < _SHORTEST_QUOTE:
        return ""
    kept = [word for word in best if not is_filler(word[0].lower())]
    return message[kept[0].start() : kept[-1].end()]


def _substance(phrase: Sequence[re.Match[str]]) -> int:
    words = (word[0].lower() for word in phrase)
    return sum(word not in _BOILERPLATE and not is_filler(word) for word in words)


def _shared_clause(prose: str, shared: Collection[str]) -> Text | None:
    """Chinese is quoted by whole clauses, since a shared pair of characters may be no word."""

    def sharing(clause: str) -> int:
        return sum(f"z:{pair}" in shared for pair in chinese_words(clause))

    best = max(chinese_clauses(prose), key=sharing, default="")
    quoted = best if len(best) <= _LONGEST_CLAUSE else f"{best[:_LONGEST_CLAUSE]}…"
    return _LIKE_CLAUSE.filled(what=quoted) if sharing(quoted) else None


def _shared_words(prose: str, shared: Sequence[str]) -> Text | None:
    """As the question wrote them, the rarest first."""
    written = {
        terms[0]: word[0]
        for word in written_words(prose)
        if word[0].lower() not in _BOILERPLATE
        and (terms := [f"e:{stem}" for stem in stems(word[0])])
        and all(term in shared for term in terms)
    }
    words = [written[term] for term in shared if term in written][:_MOST_NAMED]

    def quoted(lang: Lang) -> str:
        return listed(
            (f'"{word}"' if lang == "en" and word.isalpha() else code(word) for word in words), lang
        )

    return _BOTH_MENTION.filled(what=Text(quoted("en"), quoted("zh"))) if words else None
