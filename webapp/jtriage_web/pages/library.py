"""What anyone may look up: causes and past reports."""

from collections import Counter
from collections.abc import Sequence

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from jtriage.authoring.describing import Cause, describe
from jtriage.kb import reports
from jtriage.kb.ids import bundled_by_id, present_id
from jtriage.porting.questions import names_in
from jtriage.rules import load_rulebook
from jtriage.similar.corpus import PastReport, load_corpus
from jtriage.similar.search import search as search_in
from jtriage.store.file import StoreError
from jtriage_web.language import current_language

blueprint = Blueprint("library", __name__)

_LONGEST_QUERY = 500
_MOST_REPORTS = 30
_MOST_CAUSES = 8


@blueprint.get("/causes")
def causes() -> str:
    counts = Counter(present_id(each.cause) for each in _all_reports() if each.cause and each.url)
    listed = sorted(_described(), key=lambda cause: (-counts[cause.id], cause.id))
    return render_template("causes.html", causes=listed, counts=counts)


@blueprint.get("/causes/<cause_id>")
def cause(cause_id: str) -> str | Response:
    rule = load_rulebook().resolve(cause_id) or abort(404)
    if rule.id != cause_id:
        return redirect(url_for(".cause", cause_id=rule.id), 301)
    past = [each for each in _all_reports() if each.cause and present_id(each.cause) == rule.id]
    past.sort(key=lambda each: (not each.is_reproduction, each.date or ""), reverse=True)
    return render_template(
        "cause.html", cause=describe(rule, current_language()), reports=past[:_MOST_REPORTS], total=len(past)
    )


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
    query = request.args.get("q", "").strip()[:_LONGEST_QUERY]
    try:
        found = reports.search(query, limit=_MOST_REPORTS) if query else []
    except StoreError:
        found = search_in(query, load_corpus(), limit=_MOST_REPORTS)
    names = names_in(query, current_language())
    return render_template(
        "search.html", query=query, names=names, causes=_causes_matching(query), reports=found
    )


def _described() -> list[Cause]:
    return [describe(rule, current_language()) for rule in load_rulebook().rules.values()]


def _all_reports() -> Sequence[PastReport]:
    try:
        return reports.all_reports()
    except StoreError:
        return load_corpus()


def _causes_matching(query: str) -> list[Cause]:
    """A rule is searched as if it were a report, so the two take the same queries."""
    rules = load_rulebook().rules
    as_reports = [
        PastReport(id=rule.id, summary=rule.title, log="\n".join(rule.explanation)) for rule in rules.values()
    ]
    found = search_in(query, as_reports, limit=_MOST_CAUSES) if query else []
    return [describe(rules[each.id], current_language()) for each in found]
