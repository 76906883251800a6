"""The maintainer's queue with the bot's drafts."""

from datetime import timedelta

from flask import Blueprint, abort, render_template, request

from jtriage.bot import journal
from jtriage.kb import decisions, in_force
from jtriage.kb.queue import HEADINGS, WEEK, queue, row_cases
from jtriage.model.language import Text
from jtriage_web.pages.acting import page_number

blueprint = Blueprint("queue", __name__)

PERIODS = {
    "week": (WEEK, Text("Last 7 days", "最近 7 天")),
    "month": (timedelta(days=30), Text("Last 30 days", "最近 30 天")),
    "all": (None, Text("All time", "全部时间")),
}
ROWS_AT_A_GLANCE, ROWS_A_PAGE = 5, 20
CASES_A_ROW, CASES_A_PAGE = 3, 50
_DRAFTS = "drafts"


@blueprint.get("")
def show() -> str:
    """The first rows of every section, or with `section` a page of that one."""
    period, section = _period(), request.args.get("section")
    if section not in (None, _DRAFTS, *HEADINGS):
        abort(404)
    page, limit = (page_number(), ROWS_A_PAGE) if section else (1, ROWS_AT_A_GLANCE)
    offset = (page - 1) * limit
    drafts, waiting = in_force.replies_in(("draft", "sending", "refused"), limit=limit, offset=offset)
    sections, totals, backlog = {}, {_DRAFTS: waiting}, 0
    if section != _DRAFTS:
        found = queue(
            PERIODS[period][0], limit=limit, offset=offset, section=section, cases_per_row=CASES_A_ROW
        )
        sections, totals, backlog = found.sections(), totals | found.totals, found.backlog
    return render_template(
        "maintainer/queue.html",
        section=section,
        sections=sections,
        totals=totals,
        marks=in_force.marks([case for rows in sections.values() for row in rows for case in row.cases]),
        page=page,
        limit=limit,
        drafts=drafts,
        backlog=backlog,
        journal=journal,
        headings=HEADINGS,
        period=period,
        periods=PERIODS,
        muted=decisions.muted_causes(),
    )


@blueprint.get("/row")
def row() -> str:
    """All the reports of one row, a page at a time. `cause` is the row's answer, if it has one."""
    period, section, page = _period(), request.args.get("section", ""), page_number()
    if section not in HEADINGS:
        abort(404)
    offset, key = (page - 1) * CASES_A_PAGE, request.args.get("key", "")
    cases = row_cases(section, key, PERIODS[period][0], limit=CASES_A_PAGE + 1, offset=offset)
    return render_template(
        "maintainer/row_reports.html",
        cause=request.args.get("cause"),
        cases=cases[:CASES_A_PAGE],
        marks=in_force.marks(cases),
        page=page,
        has_more=len(cases) > CASES_A_PAGE,
        period=period,
        muted=decisions.muted_causes(),
    )


def _period() -> str:
    period = request.args.get("period", "week")
    return period if period in PERIODS else abort(404)
