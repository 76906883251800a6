"""Chooses the past reports to show for a scan."""

from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from jtriage.model.language import Lang, Text
from jtriage.model.observed import Remark, Run
from jtriage.model.report import Neighbour
from jtriage.model.text import has_chinese
from jtriage.similar.features import LONGEST_TEXT, Terms, View, failure_terms, prose_terms
from jtriage.similar.index import Index
from jtriage.similar.index_files import DAMAGE, bundled_index, has_user_index
from jtriage.similar.ranking import Match, Search
from jtriage.similar.reasons import Asked, reason

#: From this score a report's cause may be offered as `possible`.
CLOSE = 0.9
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

_BUNDLED_INDEX_UNUSABLE = Remark(
    "index-unusable",
    Text(
        "The bundled index is damaged, so no similar reports were looked for. Install jtriage again.",
        "内置的索引已损坏，这次没有查找相似报告。请重新安装 jtriage。",
    ),
)
_USER_INDEX_UNUSABLE = Remark(
    "index-unusable",
    Text(
        "The index of your imported reports is damaged or out of date, so only the bundled reports were "
        "searched. `jtriage kb stats` rebuilds it.",
        "导入报告的索引已损坏或过期，这次只查了内置的报告。运行 `jtriage kb stats` 即可重建。",
    ),
)


class _Question(Struct, frozen=True):
    view: View
    terms: Terms
    asked: Asked  # what the terms came from
    least_closeness: float
    #: Prose, or a log cut before its reason, can resemble a report but says too little to borrow its cause.
    shows_reason: bool = False

    def is_on_topic(self, matches: Sequence[Match]) -> bool:
        """One shared word is chance, and so is a negation, an exception's class, a phase or one character."""
        return any(
            (self.view == "failure" and match.score >= _PLAUSIBLE)
            or (match.closeness >= self.least_closeness and sum(map(_is_telling, match.shared)) > 1)
            for match in matches
        )


def _is_telling(term: str) -> bool:
    return term[0] not in "xpu" and term not in ("e:not", "e:no", "e:doesn")


def find_similar(
    runs: Sequence[Run],
    *,
    lang: Lang,
    causes: Sequence[str] = (),
    exclude: Collection[str] = (),
    limit: int = 3,
    index: Index | Search | None = None,
) -> tuple[tuple[Neighbour, ...], tuple[Remark, ...]]:
    """The past reports most like these runs, best first.

    `causes` are those diagnosed, the headline first: each gets a place if any report has it. `exclude` names
    reports to leave out, with their near-duplicates. `index` replaces the installed indexes.
    """
    questions = [question for question in _questions_of(runs) if question.terms or causes]
    if not questions:
        return (), ()

    def ask(search: Search) -> tuple[Neighbour, ...]:
        return _neighbours(search, questions, lang, causes, exclude, limit)

    if index:
        return ask(Search(index) if isinstance(index, Index) else index), ()
    remarks: tuple[Remark, ...] = ()
    try:
        bundled = bundled_index()
        if has_user_index():
            from jtriage.similar.own_files import searching

            try:
                with searching(bundled) as search:
                    return ask(search), ()
            except DAMAGE:
                remarks = (_USER_INDEX_UNUSABLE,)
        return ask(Search(bundled)), remarks
    except DAMAGE:
        return (), (_BUNDLED_INDEX_UNUSABLE,)


def _neighbours(
    search: Search,
    questions: Sequence[_Question],
    lang: Lang,
    causes: Sequence[str],
    exclude: Collection[str],
    limit: int,
) -> tuple[Neighbour, ...]:
    excluded = [card for name in exclude for card in search.cards(name)]
    asked: dict[Match, Asked] = {}
    for question in questions:
        candidates = search.matches(question.view, question.terms, causes, limit + len(excluded))
        found = [m for m in candidates if not any(search.are_duplicates(m.card, card) for card in excluded)]
        ceiling = 1.0 if question.shows_reason or causes else CLOSE - 0.01
        if causes or question.is_on_topic(found):
            asked |= {replace(m, score=ceiling) if m.score > ceiling else m: question.asked for m in found}
    chosen = search.fill_places(asked, causes, limit)
    return tuple(_described(match, asked[match], causes, lang) for match in chosen)


def _described(match: Match, asked: Asked, causes: Sequence[str], lang: Lang) -> Neighbour:
    card = match.card
    return Neighbour(
        id=card.id,
        url=card.url,
        cause=card.cause,
        score=round(match.score, 3),
        why=reason(match, asked, same_cause=card.cause in causes, lang=lang),
        worked=card.worked.say(lang) if card.worked else None,
        failed=card.failed.say(lang) if card.failed else None,
        summary=card.summary.say(lang),
    )


def _questions_of(runs: Sequence[Run]) -> list[_Question]:
    """What a scan asks of the index: its failures, or else its warnings, or else its prose."""
    if failed := [run for run in runs if run.failures]:
        return [_of_failures(run) for run in failed[:_MOST_RUNS]]
    if any(run.is_log for run in runs):
        return [_Question("failure", failure_terms(runs), Asked(), _WARNING)]
    prose = "\n".join(line.text for run in runs for line in run.text)[:LONGEST_TEXT]
    view: View = "zh" if has_chinese(prose) else "en"
    return [_Question(view, prose_terms(prose), Asked(prose=prose), _PROSE[view])]


def _of_failures(run: Run) -> _Question:
    return _Question(
        "failure",
        failure_terms([run]),
        Asked(run.failures),
        _JITTOR_FAILURE if _shows_jittor(run) else _FOREIGN_FAILURE,
        shows_reason=not all(failure.cut for failure in run.failures),
    )


def _shows_jittor(run: Run) -> bool:
    return any(e.kind in _JITTOR_EVENTS or getattr(e, "tool", None) == "nvcc" for e in run.events) or any(
        "jittor" in line.text.lower() for line in run.text
    )
