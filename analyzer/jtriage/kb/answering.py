"""The search box: a question, a symptom, an error line or an API name, to the pages that answer it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from jtriage import pipeline
from jtriage.kb import reports
from jtriage.lookup import names
from jtriage.lookup.answers import load_answers
from jtriage.lookup.names import Name
from jtriage.lookup.ranking import Ranked, ranker_for
from jtriage.model.errors import InputError
from jtriage.model.language import Lang
from jtriage.model.report import Report
from jtriage.rules import Rulebook, load_rulebook, templates
from jtriage.similar.corpus import PastReport, load_corpus
from jtriage.similar.search import search as search_in
from jtriage.store.file import StoreError

LONGEST_QUERY = 2000
_MOST_PAGES = 5


class Hit(NamedTuple):
    kind: Literal["answer", "cause", "name", "report"]
    id: str
    title: str


class Results(NamedTuple):
    #: Best first. Past reports come last.
    hits: Sequence[Hit] = ()
    #: The first hit, if it answers the query. Otherwise the hits only have words in common with it.
    lead: Hit | None = None
    #: The query scanned as a log, if that shows a failure or a cause.
    scan: Report | None = None
    names: Sequence[Name] = ()
    reports: Sequence[PastReport] = ()


def search(query: str, lang: Lang, *, most_reports: int = 10) -> Results:
    if not (query := query.strip()[:LONGEST_QUERY]):
        return Results()
    rulebook = load_rulebook()
    ranker = ranker_for(rulebook)
    ranked = ranker.rank(ranker.read(query))[:_MOST_PAGES]
    pages = [_page(each, rulebook, lang) for each in ranked]
    fit = ranked[0].fit if ranked else "near"
    scan, named, leads = _scanned(query, rulebook, lang), list[Name](), fit != "near"
    if scan and scan.findings:
        found = [Hit("cause", each.cause, each.title) for each in scan.findings]
        pages, leads = [*found, *pages], True
    elif scan or query.startswith("assert "):
        # Words are no ground for a cause that the rules, given the same error, do not find.
        leads = fit == "cue" and pages[0].kind == "answer"
    else:
        named, is_subject = names.asked_about(query, ranker, fit, lang)
        found = [Hit("name", each.id, each.text) for each in named]
        cued = [page for page, each in zip(pages, ranked, strict=True) if each.fit != "near"]
        pages, leads = ([*found, *cued], True) if is_subject else ([*pages, *found], leads)
    past = _reports(query, most_reports)
    hits = [*pages, *(Hit("report", each.id, each.summary.say(lang)) for each in past)]
    firsts = {(hit.kind, hit.id): hit for hit in reversed(hits)}
    hits = [hit for hit in hits if firsts[hit.kind, hit.id] is hit]
    return Results(hits, hits[0] if leads else None, scan, named, past)


def _scanned(query: str, rulebook: Rulebook, lang: Lang) -> Report | None:
    """Similar reports cost more than all the rest, and change the cause only where no rule gives one."""
    try:
        observed = pipeline.observe(query)
    except InputError:
        return None
    options = pipeline.Options(lang, rulebook=rulebook, use_questions=False)
    report = pipeline.diagnose(observed, replace(options, use_similar=False))
    if report.status == "unexplained":
        report = replace(pipeline.diagnose(observed, options), similar=())
    return report if report.findings or report.failures else None


def _page(ranked: Ranked, rulebook: Rulebook, lang: Lang) -> Hit:
    page = load_answers()[ranked.id] if ranked.kind == "answer" else rulebook.rules[ranked.id]
    return Hit(ranked.kind, ranked.id, templates.fill(page.title.say(lang), {}))


def _reports(query: str, most: int) -> list[PastReport]:
    try:
        return reports.search(query, limit=most) if most else []
    except StoreError:
        return search_in(query, load_corpus(), limit=most)
