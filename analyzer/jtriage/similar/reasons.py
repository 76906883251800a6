"""Says why a report matched."""

from collections.abc import Sequence

from jtriage.model.language import Lang, Text, listed
from jtriage.similar.ranking import Match
from jtriage.similar.words import chinese_words, is_filler, latin_words, stems

_NEARLY_THE_SAME = 0.8
_UNLIKE = 0.2
_MOST_NAMED = 3
_SHORTEST_QUOTE, _LONGEST_QUOTE = 2, 8
#: Nearly every failed check or compile has these, so they explain nothing.
_BOILERPLATE = frozenset({"check", "failed", "error", "compile", "execute", "exception", "not", "no"})
_WRAPPERS = frozenset({"s:log.cc", "s:executor.cc", "s:parallel_compiler.cc"})

_SAME_CAUSE = Text("same cause", "原因相同")
_SAME_ERROR = Text("nearly the same error", "报错几乎一样")
_BOTH_SAY = Text('both say "{what}"', "报错里都有“{what}”")
_SHARED_KINDS = {
    "c": Text("both show {what}", "都出现了 {what}"),
    "s": Text("both come from {what}", "都是 {what} 报的错"),
    "o": Text("both involve the op {what}", "都涉及 {what} 算子"),
}
_BOTH_MENTION = Text("both mention {what}", "都提到了 {what}")
_OTHER_WORDING = Text("its error reads differently", "报错内容不同")
_LOOSE = Text("only loosely alike", "只是大致相似")
_PARTLY_ALIKE = Text("partly the same wording", "部分措辞相同")
_REPRODUCTION = Text("a reproduction, not a public report", "这是复现记录，不是公开报告")
_CLAUSE_SEPARATOR = Text("; ", "；")


def reason(match: Match, asked: str, *, same_cause: bool, lang: Lang) -> str:
    """`asked` is the query's own message or prose, from which shared words are quoted."""
    likeness = _likeness(match, asked, lang)
    if not same_cause:
        clauses = [likeness or (_LOOSE if match.card.cause else _PARTLY_ALIKE).say(lang)]
    elif match.comparable and match.closeness < _UNLIKE:
        clauses = [_SAME_CAUSE.say(lang), _OTHER_WORDING.say(lang)]
    else:
        clauses = [_SAME_CAUSE.say(lang), likeness]
    if match.card.is_reproduction:
        clauses.append(_REPRODUCTION.say(lang))
    return _CLAUSE_SEPARATOR.say(lang).join(filter(None, clauses))


def _likeness(match: Match, asked: str, lang: Lang) -> str:
    if match.view != "failure":
        words = _shared_words(asked, match.shared)[:_MOST_NAMED]
        return _BOTH_MENTION.say(lang, what=listed(words, lang)) if words else ""
    if match.closeness >= _NEARLY_THE_SAME:
        return _SAME_ERROR.say(lang)
    if phrase := _shared_phrase(asked, match.shared):
        return _BOTH_SAY.say(lang, what=phrase)
    for kind, text in _SHARED_KINDS.items():
        if name := next(
            (term[2:] for term in match.shared if term[0] == kind and term not in _WRAPPERS), None
        ):
            return text.say(lang, what=name.upper() if kind == "c" and name[-4:].isdigit() else name)
    return ""


def _shared_phrase(message: str, shared: Sequence[str]) -> str:
    """The longest stretch of the message that the report has too, pair of words by pair."""
    phrases: list[list[str]] = []
    for word in latin_words(message):
        if phrases and f"b:{phrases[-1][-1]}+{word}" in shared:
            phrases[-1].append(word)
        else:
            phrases.append([word])
    best = max(phrases, key=_substance, default=[])
    return " ".join(best[:_LONGEST_QUOTE]) if _substance(best) >= _SHORTEST_QUOTE else ""


def _substance(phrase: Sequence[str]) -> int:
    return sum(word not in _BOILERPLATE and not is_filler(word) for word in phrase)


def _shared_words(prose: str, shared: Sequence[str]) -> list[str]:
    """As the question wrote them, the rarest first."""
    written: dict[str, str] = {}
    previous = ""
    for pair in chinese_words(prose):
        # A pair that overlaps the one before straddles two words, as 存不 does in 显存不够.
        previous = pair if f"z:{pair}" in shared and not pair.startswith(previous[1:] or " ") else ""
        if previous:
            written[f"z:{pair}"] = pair
    for word in latin_words(prose):
        terms = [f"e:{stem}" for stem in stems(word)]
        if terms and all(term in shared for term in terms):
            written[terms[0]] = word
    return list(dict.fromkeys(written[term] for term in shared if term in written))
