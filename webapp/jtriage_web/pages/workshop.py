"""Drafting a rule from a row of the queue, trying it on a log, and saving it."""

from flask import Blueprint, current_app, flash, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from jtriage import pipeline
from jtriage.authoring.checking import Trial, try_rule
from jtriage.authoring.drafting import draft_rule, save_draft
from jtriage.kb.cases import case_text
from jtriage.model.errors import JtriageError
from jtriage.model.language import Text
from jtriage.rules import load_rulebook
from jtriage_web.incoming.submissions import typed_text
from jtriage_web.language import current_language, say
from jtriage_web.upkeep import upkeep_of

blueprint = Blueprint("workshop", __name__)

_NEW_CAUSE = "new-cause"
_TAKEN = Text("{cause} has a rule already. Choose another id.", "{cause} 已经有规则了，请换一个 id。")
_NOT_SOUND = Text("Not saved, because of the problems below.", "没有保存，请先解决下面的问题。")
_SAVED = Text("Saved as {path}. It is in force from now on.", "已保存到 {path}，现在已经生效。")


@blueprint.get("/rules")
def form() -> str:
    """With `case`, the form starts from a draft for that case's failure."""
    log = case_text(request.args["case"]) if "case" in request.args else ""
    rule = draft_rule(_NEW_CAUSE, pipeline.analyze(log)) if log else ""
    return _page(_NEW_CAUSE, rule, log)


@blueprint.post("/rules")
def attempt() -> str | tuple[str, int] | Response:
    """Tries the rule, drafts one if there is none yet, and saves it if asked to."""
    cause, rule, log = request.form["cause"].strip(), typed_text("rule"), typed_text("log")
    trial = None
    try:
        rule = rule if rule.strip() else draft_rule(cause, pipeline.analyze(log))
        trial = try_rule(cause, rule, log, lang=current_language())
        if "save" in request.form:
            return _save(cause, rule, trial)
    except JtriageError as error:
        return _page(cause, rule, log, trial, problem=say(error.text)), 400
    return _page(cause, rule, log, trial)


def _save(cause: str, rule: str, trial: Trial) -> Response:
    if load_rulebook().resolve(cause):
        raise JtriageError(_TAKEN.filled(cause=cause))
    if trial.problems:
        raise JtriageError(_NOT_SOUND)
    flash(say(_SAVED, path=save_draft(cause, rule)))
    upkeep_of(current_app).start()
    return redirect(url_for("library.cause", cause_id=cause), 303)


def _page(cause: str, rule: str, log: str, trial: Trial | None = None, problem: str | None = None) -> str:
    return render_template(
        "maintainer/workshop.html", cause=cause, rule=rule, log=log, trial=trial, problem=problem
    )
