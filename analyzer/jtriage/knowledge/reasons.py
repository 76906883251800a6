"""Says why a report matched."""

from jtriage.knowledge.ranking import Match
from jtriage.knowledge.words import is_filler
from jtriage.model.language import Lang, Text

_NEARLY_THE_SAME = 0.8
_UNLIKE = 0.15
_MOST_NAMED = 3
#: Codes, message words, ops, functions, source files, exceptions and prose, the most telling first.
_KINDS_NAMED = "cwofsxze"

_SAME_CAUSE = Text("same cause", "原因相同")
_SAME_ERROR = Text("nearly the same error", "报错几乎一样")
_SHARES = Text("both mention {words}", "都出现了 {words}")
_OTHER_WORDING = Text("its error reads differently", "报错内容不同")
_NO_ERROR_LINES = Text("it has no error lines to compare", "它没有可对比的报错")
_CAUSE_RESEMBLES = Text("other reports of its cause are alike", "同一原因的其他报告与此相似")
_REPRODUCTION = Text("a reproduction, not a public report", "这是复现记录，不是公开报告")
_CLAUSE_SEPARATOR = Text("; ", "；")
_WORD_SEPARATOR = Text(", ", "、")


def reason(match: Match, same_cause: bool, lang: Lang) -> str:
    clauses = [_SAME_CAUSE.say(lang)] if same_cause else []
    words = _telling_words(match)
    if not match.comparable and same_cause:
        clauses.append(_NO_ERROR_LINES.say(lang))
    elif match.closeness >= _NEARLY_THE_SAME and any(term.startswith("p:") for term in match.shared):
        clauses.append(_SAME_ERROR.say(lang))
    elif same_cause and (match.closeness < _UNLIKE or not words):
        clauses.append(_OTHER_WORDING.say(lang))
    elif words:
        clauses.append(_SHARES.say(lang, words=_WORD_SEPARATOR.say(lang).join(words)))
    else:
        clauses.append(_CAUSE_RESEMBLES.say(lang))
    if match.card.is_reproduction:
        clauses.append(_REPRODUCTION.say(lang))
    return _CLAUSE_SEPARATOR.say(lang).join(clauses)


def _telling_words(match: Match) -> list[str]:
    named = sorted((t for t in match.shared if t[0] in _KINDS_NAMED), key=lambda t: _KINDS_NAMED.index(t[0]))
    return [word for word in dict.fromkeys(term[2:] for term in named) if not is_filler(word)][:_MOST_NAMED]
