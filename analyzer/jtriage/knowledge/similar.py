"""Chooses the past reports to show for a scan."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from jtriage.knowledge.features import Terms, View, failure_terms, question_terms
from jtriage.knowledge.index import Index
from jtriage.knowledge.index_files import DAMAGE, bundled_index, user_index
from jtriage.knowledge.ranking import Match, Query
from jtriage.knowledge.reasons import reason
from jtriage.model.knowledge import Neighbour
from jtriage.model.language import Lang, Text
from jtriage.model.paste import Remark
from jtriage.model.run import Run

#: Below this score a report is nothing like the query, and is not shown.
FLOOR = 0.08
#: From this score a report's cause may be offered as `possible`.
CLOSE = 0.9
_MOST_RUNS = 3

_INDEX_UNUSABLE = Remark(
    "index-unusable",
    Text(
        "The index of your imported reports is damaged or out of date, so only the bundled reports were "
        "searched. `jtriage kb stats` rebuilds it.",
        "导入报告的索引已损坏或过期，这次只查了内置的报告。运行 `jtriage kb stats` 即可重建。",
    ),
)


class _Question(NamedTuple):
    view: View
    terms: Terms
    #: Prose, or a log cut before its reason, can resemble a report but says too little to borrow its cause.
    shows_reason: bool


class _Scored(NamedTuple):
    score: float
    match: Match


def find_similar(
    runs: Sequence[Run],
    *,
    lang: Lang,
    causes: Sequence[str] = (),
    exclude: Collection[str] = (),
    limit: int = 3,
    index: Index | None = None,
) -> tuple[tuple[Neighbour, ...], tuple[Remark, ...]]:
    """The past reports most like these runs, best first.

    `causes` are those diagnosed, the headline first: each gets a place if any report has it. `exclude` names
    reports to leave out, with their near-duplicates. `index` replaces the installed indexes.
    """
    questions = _questions(runs, causes)
    if not questions:
        return (), ()

    def search(index: Index) -> tuple[Neighbour, ...]:
        return _neighbours(index, questions, lang, causes, exclude, limit)

    if index:
        return search(index), ()
    try:
        if own := user_index():
            return search(own), ()
    except DAMAGE:
        return search(bundled_index()), (_INDEX_UNUSABLE,)
    return search(bundled_index()), ()


def _questions(runs: Sequence[Run], causes: Sequence[str]) -> list[_Question]:
    if failed := [run for run in runs if run.failures]:
        return [
            _Question("failure", failure_terms([run]), not all(failure.cut for failure in run.failures))
            for run in failed[:_MOST_RUNS]
        ]
    if causes:
        return [_Question("failure", failure_terms(runs[:_MOST_RUNS]), False)]
    if any(run.is_log for run in runs):
        return []
    view, terms = question_terms("\n".join(line.text for run in runs for line in run.text))
    return [_Question(view, terms, False)] if terms else []


def _neighbours(
    index: Index,
    questions: Sequence[_Question],
    lang: Lang,
    causes: Sequence[str],
    exclude: Collection[str],
    limit: int,
) -> tuple[Neighbour, ...]:
    excluded = {index.card(n).group for name in exclude if (n := index.number_of(name)) is not None}
    scored = []
    for question in questions:
        query = Query(index, question.view, question.terms, causes)
        ceiling = 1.0 if question.shows_reason or causes else CLOSE - 0.01
        for match in query.matches(query.candidates(limit + len(excluded))):
            score = min(ceiling, index.score(question.view, match.relevance))
            if match.card.group not in excluded and (score >= FLOOR or match.card.cause in causes):
                scored.append(_Scored(score, match))
    scored.sort(key=lambda s: (-s.score, -s.match.relevance, not s.match.card.worked, s.match.card.id))
    return tuple(_described(chosen, causes, lang) for chosen in _fill_places(scored, causes, limit))


def _fill_places(ranked: Sequence[_Scored], causes: Sequence[str], limit: int) -> list[_Scored]:
    """Each diagnosed cause gets its best report; the other places go by score."""
    chosen: list[_Scored] = []

    def place_first(offered: Iterable[_Scored]) -> None:
        fresh = (s for s in offered if not any(_repeats(s.match, taken.match) for taken in chosen))
        if len(chosen) < limit and (best := next(fresh, None)):
            chosen.append(best)

    for cause in dict.fromkeys(causes):
        place_first(s for s in ranked if s.match.card.cause == cause)
    for _ in range(limit):
        place_first(ranked)
    return sorted(chosen, key=lambda s: -s.score)


def _repeats(match: Match, taken: Match) -> bool:
    """A near-duplicate adds nothing, and nor does a second reproduction of one cause."""
    new, old = match.card, taken.card
    return new.group == old.group or (new.is_reproduction and old.is_reproduction and new.cause == old.cause)


def _described(scored: _Scored, causes: Sequence[str], lang: Lang) -> Neighbour:
    card = scored.match.card
    return Neighbour(
        id=card.id,
        url=card.url,
        cause=card.cause,
        score=round(scored.score, 3),
        why=reason(scored.match, card.cause in causes, lang),
        worked=card.worked.say(lang) if card.worked else None,
        failed=card.failed.say(lang) if card.failed else None,
        summary=card.summary.say(lang),
    )
