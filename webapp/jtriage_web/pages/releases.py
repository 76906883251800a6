"""What goes wrong on each release of Jittor, and which of that is Jittor's to fix."""

from flask import Blueprint, abort, render_template, request

from jtriage.kb import stats
from jtriage.kb.bug_reports import NO_REPRODUCER, drafts
from jtriage.kb.releases import people_by_series, ranking
from jtriage.rules import load_rulebook
from jtriage_web.display.chart import chart_of
from jtriage_web.language import current_language
from jtriage_web.workers.forwarding import in_worker

blueprint = Blueprint("releases", __name__)


@blueprint.get("/releases")
def causes() -> str:
    counts = people_by_series()
    return render_template(
        "maintainer/releases.html",
        counts=counts,
        chart=chart_of(counts),
        rules=load_rulebook().rules,
        feedback=stats.stats().feedback,
    )


@blueprint.get("/bugs")
@in_worker()
def bugs() -> str:
    ranked, lang = ranking(request.args.get("release")), current_language()
    if ranked.release not in ranked.releases:
        abort(404)
    drafted = {bug.rule.id: drafts(bug, ranked.release, lang) for bug in ranked.bugs}
    return render_template(
        "maintainer/bugs.html", ranked=ranked, drafted=drafted, no_reproducer=NO_REPRODUCER
    )
