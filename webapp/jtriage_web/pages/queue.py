"""The maintainer's queue with the bot's drafts, the decisions and labels, and the chart by release."""

from datetime import timedelta

from flask import Blueprint, abort, current_app, flash, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from jtriage import pipeline
from jtriage.bot import drafts, journal
from jtriage.kb import decisions, labels, stats
from jtriage.kb.cases import case_text
from jtriage.kb.ids import UnknownNameError, known_cause
from jtriage.kb.label_effects import NO_ANSWER, effects_of
from jtriage.kb.queue import HEADINGS, WEEK, queue
from jtriage.kb.shares import share_ids
from jtriage.model.language import Text
from jtriage.rules import load_rulebook
from jtriage_web.display.chart import chart_of
from jtriage_web.language import say
from jtriage_web.refusals import Refusal
from jtriage_web.upkeep import upkeep_of

blueprint = Blueprint("queue", __name__)

PERIODS = {
    "week": (WEEK, Text("Last 7 days", "最近 7 天")),
    "month": (timedelta(days=30), Text("Last 30 days", "最近 30 天")),
    "all": (None, Text("All time", "全部")),
}
_NO_CASE = Text("Tick at least one report in the row.", "请至少勾选这一行里的一条记录。")
_LABELLED = Text(
    "Labelled as {cause}. The Labels page shows where that holds.",
    "已标注为 {cause}。生效范围见“标注”页。",
)
_WITHDRAWN = Text(
    "Withdrawn. Scans still give this answer; mute the rule to keep the bot from giving it.",
    "已撤回。分析时仍会给出这个结论；如果不想让机器人再这样回复，请静音这条规则。",
)
_GONE = Text(
    "Withdrawn. Scans of these reports no longer give {cause}.", "已撤回。再分析这些记录时不会给出 {cause}。"
)
_REMOVED = Text("The label {name} was removed.", "已删除标注 {name}。")
_NO_LABEL = Text(
    "There is no such label. It may have been removed already.", "没有这条标注，可能已经删除了。"
)
_MUTED = Text("The bot will not reply with {cause}.", "机器人不会再用 {cause} 回复。")
_UNMUTED = Text("The bot may reply with {cause} again.", "机器人可以继续用 {cause} 回复了。")


@blueprint.get("")
def show() -> str:
    period = _period()
    return render_template(
        "maintainer/queue.html",
        queue=queue(PERIODS[period][0]),
        drafts=drafts.waiting(),
        journal=journal,
        headings=HEADINGS,
        period=period,
        periods=PERIODS,
        rules=load_rulebook().rules,
        muted=decisions.muted_causes(),
    )


@blueprint.post("/confirm")
def confirm() -> Response | str:
    cause = request.form["cause"]
    if preview := _preview(cause, cause):
        return preview
    for case in _ticked_cases():
        decisions.confirm(case, cause)
    return _done(_LABELLED, cause)


@blueprint.post("/correct")
def correct() -> Response | str:
    """Also labels a row that has no answer to correct."""
    given, right = request.form.get("cause"), known_cause(request.form["right_cause"].strip())
    if preview := _preview(given, right):
        return preview
    for case in _ticked_cases():
        if given:
            decisions.correct(case, given, right)
        else:
            labels.label(case, right)
    return _done(_LABELLED, right)


def _preview(given: str | None, right: str) -> str | None:
    """The page to see first, if the form asks for one and logs that were not ticked would change."""
    if "preview" not in request.form:
        return None
    cases = _ticked_cases()
    if not (effects := effects_of([labels.propose(case, right, instead_of=given) for case in cases])):
        return None
    return render_template(
        "maintainer/label_preview.html",
        effects=effects,
        no_answer=NO_ANSWER,
        shares=share_ids(),
        cases=cases,
        given=given,
        right=right,
        period=_period(),
    )


@blueprint.post("/withdraw")
def withdraw() -> Response:
    cause, cases = request.form["cause"], _ticked_cases()
    for case in cases:
        decisions.withdraw(case, cause)
    findings = (finding for case in cases for finding in pipeline.analyze(case_text(case)).findings)
    still_given = any(finding.cause == cause and finding.basis != "similar" for finding in findings)
    return _done(_WITHDRAWN if still_given else _GONE, cause)


@blueprint.get("/labels")
def list_labels() -> str:
    return render_template(
        "maintainer/labels.html",
        labels=labels.stored_labels(),
        shares=share_ids(),
        reach=labels.reach,
        log_deleted=labels.LOG_DELETED,
    )


@blueprint.post("/labels/remove")
def remove_label() -> Response:
    name = request.form["label"]
    if not labels.remove_by_id(name):
        raise Refusal(404, "not-found", _NO_LABEL)
    upkeep_of(current_app).start()
    flash(say(_REMOVED, name=name))
    return redirect(url_for(".list_labels"), 303)


@blueprint.post("/mute")
def mute() -> Response:
    decisions.mute(request.form["cause"])
    return _done(_MUTED, request.form["cause"])


@blueprint.post("/unmute")
def unmute() -> Response:
    decisions.unmute(request.form["cause"])
    return _done(_UNMUTED, request.form["cause"])


@blueprint.get("/releases")
def releases() -> str:
    counts = stats.causes_by_release()
    return render_template(
        "maintainer/releases.html", counts=counts, chart=chart_of(counts), feedback=stats.stats().feedback
    )


def _period() -> str:
    period = request.values.get("period", "week")
    return period if period in PERIODS else abort(404)


def _ticked_cases() -> list[str]:
    if not (cases := request.form.getlist("case")):
        raise Refusal(400, "no-case", _NO_CASE)
    return cases


def _done(message: Text, cause: str) -> Response:
    upkeep_of(current_app).start()
    flash(say(message, cause=cause))
    return redirect(url_for(".show", period=_period()), 303)


_APPROVED = Text(
    "Approved. The bot sends it in its next pass with --post, if it is still wanted.",
    "已批准。机器人下一次带 --post 运行时，如果仍有必要就会发送。",
)
_REJECTED = Text("Rejected. The bot will not send it.", "已拒绝，机器人不会发送这条回复。")
_UNKNOWN = Text("There is no such draft.", "没有这条草稿。")
_CHANGED = Text(
    "This draft was sent, dropped or rewritten meanwhile. Open the queue again.",
    "这条草稿已经发送、放弃或改写了，请重新打开待办页面。",
)


@blueprint.post("/drafts/<name>/<any(approve, reject):action>")
def judge_draft(name: str, action: str) -> Response:
    try:
        if action == "approve":
            drafts.approve(name, gist=request.form["gist"])
        else:
            drafts.reject(name)
    except UnknownNameError:
        raise Refusal(404, "not-found", _UNKNOWN) from None
    except drafts.NotADraftError:
        raise Refusal(409, "not-a-draft", _CHANGED) from None
    flash(say(_APPROVED if action == "approve" else _REJECTED))
    return redirect(url_for("queue.show"), 303)
