"""What anyone may look up: short answers, causes and past reports."""

from collections import Counter
from functools import lru_cache
from math import ceil

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from jtriage.authoring.conditions import Conditional, conditional_remedies
from jtriage.authoring.describing import Cause, describe
from jtriage.kb import answering, reports
from jtriage.kb.derived.catching_up import unlisted
from jtriage.kb.ids import bundled_by_id, present_id
from jtriage.lookup.answers import load_answers, worded
from jtriage.model.language import LANGUAGES, Lang
from jtriage.model.report import ShortAnswer
from jtriage.rules import Rulebook, load_rulebook
from jtriage.similar.corpus import PastReport, load_corpus
from jtriage.store.file import StoreError
from jtriage_web.language import current_language

blueprint = Blueprint("library", __name__)

_REPORTS_A_PAGE = 30


@blueprint.app_template_global()
def unlisted_reports() -> int:
    try:
        return unlisted()
    except StoreError:
        return 0


@blueprint.get("/causes")
def causes() -> str:
    counts = _counts()
    described = _described(load_rulebook(), current_language()).values()
    listed = sorted(described, key=lambda cause: (-counts.get(cause.id, 0), cause.id))
    return render_template("causes.html", causes=listed, counts=counts)


@blueprint.get("/causes/<cause_id>")
def cause(cause_id: str) -> str | Response:
    rule = load_rulebook().resolve(cause_id) or abort(404)
    if rule.id != cause_id:
        return redirect(url_for(".cause", cause_id=rule.id), 301)
    total = _counts().get(rule.id, 0)
    pages = max(1, ceil(total / _REPORTS_A_PAGE))
    page = min(max(1, request.args.get("page", 1, type=int)), pages)
    return render_template(
        "cause.html",
        **_in_full(rule.id),
        reports=_reports_of(rule.id, (page - 1) * _REPORTS_A_PAGE),
        total=total,
        page=page,
        pages=pages,
    )


@blueprint.get("/answers/<answer_id>")
def answer(answer_id: str) -> str:
    answers = _answers(load_rulebook(), current_language())
    return render_template("answer.html", answer=answers.get(answer_id) or abort(404), answers=answers)


@blueprint.get("/reports/<report_id>")
def report(report_id: str) -> str:
    try:
        entry = reports.get_report(report_id) or abort(404)
    except StoreError:
        if report_id not in bundled_by_id():
            raise
        entry = reports.FullReport(bundled_by_id()[report_id], (), (), "")
    rule = load_rulebook().resolve(entry.report.cause or "")
    return render_template("report.html", report=entry.report, posts=entry.posts, rule=rule)


@blueprint.get("/search")
def search() -> str:
    query = request.args.get("q", "").strip()[: answering.LONGEST_QUERY]
    results = answering.search(query, current_language())
    lead = results.lead
    return render_template(
        "search.html",
        query=query,
        results=results,
        answers=_answers(load_rulebook(), current_language()),
        **(_in_full(lead.id) if lead and lead.kind == "cause" and not results.scan else {}),
    )


def warm_up() -> None:
    """Loads what a search needs. It runs in the server itself, so that it never waits behind a scan."""
    for lang in LANGUAGES:
        answering.search("jt.clamp", lang, most_reports=0)
        _answers(load_rulebook(), lang)


def _in_full(cause_id: str) -> dict[str, Cause | list[Conditional]]:
    rulebook, lang = load_rulebook(), current_language()
    return {"cause": _described(rulebook, lang)[cause_id], "remedies": _remedies(rulebook, lang, cause_id)}


@lru_cache(maxsize=2)
def _described(rulebook: Rulebook, lang: Lang) -> dict[str, Cause]:
    return {name: describe(rule, lang) for name, rule in rulebook.rules.items()}


@lru_cache(maxsize=512)
def _remedies(rulebook: Rulebook, lang: Lang, cause_id: str) -> list[Conditional]:
    return conditional_remedies(rulebook.rules[cause_id], rulebook, lang)


@lru_cache(maxsize=2)
def _answers(rulebook: Rulebook, lang: Lang) -> dict[str, ShortAnswer]:
    return {name: worded(answer, rulebook, lang) for name, answer in load_answers().items()}


def _counts() -> dict[str, int]:
    try:
        return reports.cause_counts()
    except StoreError:
        return Counter(present_id(each.cause) for each in load_corpus() if each.cause)


def _reports_of(cause_id: str, offset: int) -> list[PastReport]:
    try:
        return reports.of_cause(cause_id, limit=_REPORTS_A_PAGE, offset=offset)
    except StoreError:
        bundled = [each for each in load_corpus() if each.cause and present_id(each.cause) == cause_id]
        return bundled[offset : offset + _REPORTS_A_PAGE]
