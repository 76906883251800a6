"""The lists of what maintainers have put in force, where each thing can be taken back."""

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from jtriage.authoring.checking import own_rules
from jtriage.bot import journal
from jtriage.kb import decisions, in_force, labels
from jtriage.kb.ids import case_of
from jtriage.model.language import Text
from jtriage_web.pages.acting import Naming, named_cause, number_in_address, page_number, perform
from jtriage_web.refusals import Refusal

blueprint = Blueprint("in_force", __name__)

A_PAGE = 30
_NO_LABEL = Text(
    "There is no such label. It may have been removed already.", "没有这条标注，它可能已经被删除了。"
)
_NO_DECISION = Text(
    "There is no such decision. It may have been taken back already.", "没有这项决定，它可能已经被取消了。"
)


@blueprint.get("/labels")
def list_labels() -> str:
    page = labels.page_of_labels(before=number_in_address("before"), limit=A_PAGE)
    return render_template(
        "maintainer/labels.html",
        page=page,
        places=in_force.places([case_of(label.id) for label in page.rows]),
        case_of=case_of,
        reach=labels.reach,
        log_deleted=labels.LOG_DELETED,
    )


@blueprint.post("/labels/remove")
def remove_label() -> Response:
    def remove() -> None:
        if not labels.remove_by_id(request.form["label"]):
            raise Refusal(404, "not-found", _NO_LABEL)

    return perform(remove, back=request.form.get("back", url_for(".list_labels")))


@blueprint.get("/decisions")
def list_decisions() -> str:
    page = in_force.page_of_decisions(before=number_in_address("before"), limit=A_PAGE)
    number = page_number()
    rejected, total = in_force.replies_in(["rejected"], limit=A_PAGE, offset=(number - 1) * A_PAGE)
    return render_template(
        "maintainer/decisions.html",
        page=page,
        places=in_force.places([decision.case for decision in page.rows]),
        rejected=rejected,
        rejected_page=number,
        has_more_rejected=total > number * A_PAGE,
        journal=journal,
    )


@blueprint.post("/decisions/remove")
def remove_decision() -> Response:
    def remove() -> None:
        case = request.form["case"]
        if not (in_force.places([case]) and decisions.take_back(case, request.form["cause"])):
            raise Refusal(404, "not-found", _NO_DECISION)

    return perform(remove)


@blueprint.get("/own-rules")
def list_rules() -> str:
    return _rules_page(Naming())


@blueprint.post("/own-rules")
def pick_rule() -> Response | tuple[str, int]:
    """Any rule, by its name: to mute it, or else to open it in the editor."""
    naming = named_cause(request.form, "name")
    if not (cause := naming.cause):
        return _rules_page(naming), 400
    if "mute" in request.form:
        return perform(lambda: decisions.mute(cause), back=url_for(".list_rules"))
    return redirect(url_for("workshop.form", cause=cause), 303)


@blueprint.post("/unmute")
def unmute() -> Response:
    return perform(lambda: decisions.unmute(request.form["cause"]))


def _rules_page(naming: Naming) -> str:
    return render_template(
        "maintainer/rules.html", own=own_rules(), muted=in_force.muted_rules(), naming=naming
    )
