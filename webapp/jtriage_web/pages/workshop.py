"""Writing, editing and deleting a rule, with a look at the known logs whose answer would change."""

from collections.abc import Mapping
from typing import NamedTuple

from flask import Blueprint, abort, render_template, request, url_for
from werkzeug.wrappers import Response

from jtriage import pipeline
from jtriage.authoring.checking import Trial, rule_source, try_rule
from jtriage.authoring.drafting import draft_rule
from jtriage.authoring.rule_effects import RuleEffects, effects_of_rule
from jtriage.kb import in_force, own_rules, rule_folder
from jtriage.kb.cases import case_text
from jtriage.kb.ids import UnknownNameError, digest
from jtriage.model.errors import JtriageError, RuleError
from jtriage.model.language import Text
from jtriage.rules.library_errors import line_of_syntax_error
from jtriage.rules.rule_files import check_id, errors_at, parse_rule
from jtriage_web.display.effect_groups import grouped
from jtriage_web.guards.browser import csrf_exempt
from jtriage_web.incoming.submissions import typed_text
from jtriage_web.language import current_language, say
from jtriage_web.pages.acting import perform, rulebook
from jtriage_web.workers.forwarding import in_worker

blueprint = Blueprint("workshop", __name__)

_NEW_CAUSE = "new-cause"
#: About how much a look at the known logs may scan.
_KNOWN_LOGS_BYTES = 2_000_000
_BAD_ID = Text(
    "An id may have only lower-case letters, digits and single hyphens, such as `bent-widget`.",
    "标识只能包含小写字母、数字和单个连字符，例如 `bent-widget`。",
)
_UNNAMED = Text("Give the rule an id of its own.", "请给这条规则起一个自己的标识。")
_TAKEN = Text(
    "Another rule has this id. Choose another id, or open that rule from the page of rules.",
    "已经有规则用了这个标识。请换一个，或者在“规则”页面打开那条规则。",
)
_NO_FAILURE = Text(
    "To have a rule drafted, paste a log that shows a failure.", "要自动起草规则，请粘贴一份带有报错的日志。"
)
_NOT_VALID = Text("The rule is not valid", "规则的写法有误")
_UNSOUND = Text(
    "The rule cannot be saved yet. Please correct what is marked in the form below.",
    "这条规则还不能保存，请先改正下面表单里标出的问题。",
)
_NOT_SAVED = Text(
    "The rule was not saved. Please correct what is marked in the form below.",
    "规则没有保存，请先改正下面表单里标出的问题。",
)
_LOOK_FIRST = Text(
    "The rule was not saved yet, because you have changed it since it was tried. "
    "Look at the logs below, and then save it.",
    "规则还没有保存，因为试运行之后你又改过它。请先看看下面这些日志，再保存。",
)
_ACCEPT_FIRST = Text(
    "The rule was not saved, because it would take logs over from other causes. "
    "Make it narrower, or tick the box to say that you mean this.",
    "规则没有保存，因为它会接管原本属于其他原因的日志。请把规则写得更严格；如果确实要这样，请勾选确认框。",
)
_OVERTAKEN = Text(
    "Somebody else has changed this rule since you opened it, so yours was not saved. "
    "The history shows their change. If you save again, your version replaces theirs.",
    "你打开这条规则之后，别人改过它，所以你的版本没有保存。可以在“历史”页面查看对方的改动。"
    "如果再保存一次，就会用你的版本替换对方的。",
)
_IN_FORCE = Text("It is in force from now on.", "它现在已经生效。")


class Form(NamedTuple):
    cause: str
    rule: str
    log: str
    version: str | None = None  # of the file that is being edited; None for a new rule

    @property
    def digest(self) -> str:
        return digest(self.cause, self.rule)


class Review(NamedTuple):
    errors: Mapping[str, list[str]] = {}  # by field
    bad_line: int | None = None
    trial: Trial | None = None
    effects: RuleEffects | None = None


def _case_log() -> str:
    try:
        return case_text(request.args["case"]) if "case" in request.args else ""
    except UnknownNameError:
        abort(404)


@blueprint.get("/rules")
@in_worker(lambda: len(_case_log()))
def form() -> str:
    """With `cause` it opens that rule, and with `case` it starts from a draft for that case's failure."""
    if cause := request.args.get("cause"):
        file = rule_folder.find(cause)
        source = file.source if file else rule_source(cause) if own_rules.is_bundled(cause) else abort(404)
        return _page(Form(cause, source, "", rule_folder.version_of(file)))
    log = _case_log()
    return _page(Form(_NEW_CAUSE, _drafted(_NEW_CAUSE, log), log))


@blueprint.post("/rules")
@in_worker(lambda: _KNOWN_LOGS_BYTES)
def attempt() -> str | tuple[str, int] | Response:
    """Tries the rule, drafts one if there is none yet, and saves it if asked to."""
    typed = Form(
        request.form["cause"].strip(), typed_text("rule"), typed_text("log"), request.form.get("version")
    )
    if not typed.rule.strip() and _is_id(typed.cause):
        typed = typed._replace(rule=_drafted(typed.cause, typed.log))
    review = _reviewed(typed)
    if "save" not in request.form:
        is_unsound = any(review.errors.values())
        return _page(typed, review, say(_UNSOUND) if is_unsound else None), 200 if review.trial else 400
    if problem := _objection(typed, review):
        return _page(typed, review, say(problem)), 400
    try:
        return perform(
            lambda: own_rules.save(typed.cause, typed.rule, typed.version or rule_folder.NO_FILE),
            _IN_FORCE,
            back=url_for("in_force.list_rules"),
        )
    except own_rules.RuleChangedError:
        present = rule_folder.version_of(rule_folder.find(typed.cause))
        return _page(typed._replace(version=present), review, say(_OVERTAKEN)), 409


@blueprint.post("/rules/resume")
@csrf_exempt
def resume() -> str:
    """Shows what was typed again, after a sign-in or in the other language. It tries and saves nothing."""
    return kept_page(request.form)


@blueprint.get("/rules/delete")
@in_worker(lambda: _KNOWN_LOGS_BYTES)
def ask_to_delete() -> str:
    file = rule_folder.find(request.args.get("cause", "")) or abort(404)
    return render_template(
        "maintainer/delete_rule.html",
        cause=file.cause,
        file_version=rule_folder.version_of(file),
        is_bundled=own_rules.is_bundled(file.cause),
        labels=in_force.labels_giving(file.cause),
        **_listed(effects_of_rule(file.cause, None)),
    )


@blueprint.post("/rules/delete")
def delete() -> Response:
    return perform(
        lambda: own_rules.delete(request.form["cause"], request.form["version"]),
        back=url_for("in_force.list_rules"),
    )


def kept_page(fields: Mapping[str, str], problem: str | None = None) -> str:
    cause, rule, log = (fields.get(name, "").replace("\r\n", "\n") for name in ("cause", "rule", "log"))
    return _page(Form(cause, rule, log, fields.get("version")), problem=problem)


def _is_id(cause: str) -> bool:
    try:
        check_id(cause)
    except RuleError:
        return False
    return True


def _drafted(cause: str, log: str) -> str:
    """Empty if the log shows no failure."""
    try:
        return draft_rule(cause, pipeline.analyze(log, lang=current_language())) if log else ""
    except JtriageError:
        return ""


def _reviewed(typed: Form) -> Review:
    if not _is_id(typed.cause):
        return Review({"cause": [say(_BAD_ID)]})
    if typed.version is None and (rulebook().resolve(typed.cause) or rule_folder.find(typed.cause)):
        return Review({"cause": [say(_TAKEN)]})
    if not typed.rule.strip():
        return Review({"log": [say(_NO_FAILURE)]})
    try:
        with errors_at(_NOT_VALID):
            parse_rule(typed.cause, typed.rule)
    except RuleError as error:
        return Review({"rule": [say(error.text)]}, line_of_syntax_error(typed.rule))
    trial = try_rule(typed.cause, typed.rule, typed.log, lang=current_language())
    is_unnamed = typed.cause == _NEW_CAUSE and typed.version is None
    errors = {"cause": [say(_UNNAMED)] if is_unnamed else [], "rule": trial.problems}
    return Review(errors, None, trial, effects_of_rule(typed.cause, typed.rule))


def _objection(typed: Form, review: Review) -> Text | None:
    """A form holds the digest of the rule that it showed the effects of, and its box the causes it named."""
    if not review.effects or any(review.errors.values()):
        return _NOT_SAVED
    if review.effects.changed and request.form.get("tried", typed.digest) != typed.digest:
        return _LOOK_FIRST
    return _ACCEPT_FIRST if set(review.effects.taken) - set(request.form.get("accept", "").split()) else None


def _listed(effects: RuleEffects | None) -> dict[str, object]:
    groups = grouped(effects.changed) if effects else []
    names = [effect.id for group in groups for effect in group.listed]
    return {"effects": effects, "groups": groups, "places": in_force.places(names) if names else {}}


def _page(typed: Form, review: Review | None = None, problem: str | None = None) -> str:
    review = review or Review()
    return render_template(
        "maintainer/workshop.html",
        typed=typed,
        review=review,
        problem=problem,
        is_bundled=own_rules.is_bundled(typed.cause),
        has_file=typed.version not in (None, rule_folder.NO_FILE),
        reposted={"form": "workshop", "endpoint": "workshop.resume"},
        **_listed(review.effects),
    )
