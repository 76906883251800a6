"""Chooses the past reports to show for a scan."""

from collections.abc import Collection, Sequence

from jtriage.model.errors import JtriageError
from jtriage.model.language import Lang, Text
from jtriage.model.observed import Remark, Run
from jtriage.model.report import Neighbour
from jtriage.similar.index import Index
from jtriage.similar.index_files import DAMAGE, bundled_index, user_index
from jtriage.similar.queries import Question, questions_of
from jtriage.similar.ranking import Match, Query
from jtriage.similar.reasons import reason
from jtriage.similar.selection import fill_places

#: From this score a report's cause may be offered as `possible`.
CLOSE = 0.9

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
    questions = [question for question in questions_of(runs) if question.terms or causes]
    if not questions:
        return (), ()

    def search(index: Index) -> tuple[Neighbour, ...]:
        return _neighbours(index, questions, lang, causes, exclude, limit)

    if index:
        return search(index), ()
    remarks: tuple[Remark, ...] = ()
    for load, remark in ((user_index, _USER_INDEX_UNUSABLE), (bundled_index, _BUNDLED_INDEX_UNUSABLE)):
        try:
            if loaded := load():
                return search(loaded), remarks
        except (JtriageError, *DAMAGE):
            remarks = (remark,)
    return (), remarks


def _neighbours(
    index: Index,
    questions: Sequence[Question],
    lang: Lang,
    causes: Sequence[str],
    exclude: Collection[str],
    limit: int,
) -> tuple[Neighbour, ...]:
    excluded = {index.card(n).group for name in exclude if (n := index.number_of(name)) is not None}
    asked: dict[Match, str] = {}
    for question in questions:
        query = Query(index, question.view, question.terms, causes)
        candidates = query.matches(query.candidates(limit + len(excluded)))
        found = [match for match in candidates if match.card.group not in excluded]
        ceiling = 1.0 if question.shows_reason or causes else CLOSE - 0.01
        if causes or question.is_on_topic(found):
            asked |= {m._replace(score=ceiling) if m.score > ceiling else m: question.text for m in found}
    return tuple(_described(match, asked[match], causes, lang) for match in fill_places(asked, causes, limit))


def _described(match: Match, asked: str, causes: Sequence[str], lang: Lang) -> Neighbour:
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
