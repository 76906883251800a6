"""What a maintainer does in the queue: to the ticked reports of a row, to its rule, and to a draft."""

from flask import Blueprint, render_template, request
from werkzeug.wrappers import Response

from jtriage import pipeline
from jtriage.bot import drafts
from jtriage.kb import decisions, in_force, labels
from jtriage.kb.cases import case_text
from jtriage.kb.ids import UnknownNameError
from jtriage.kb.label_effects import Preview, preview
from jtriage.model.language import Text
from jtriage_web.guards.admin_auth import own_address
from jtriage_web.pages.acting import Naming, named_cause, perform, rulebook
from jtriage_web.refusals import Refusal
from jtriage_web.workers.forwarding import in_worker

blueprint = Blueprint("judging", __name__)

_NO_CASE = Text(
    "No report was ticked, so nothing was changed. Tick at least one report in the row.",
    "没有勾选任何记录，所以没有做任何改动。请至少勾选这一行里的一条记录。",
)
_GONE = Text(
    "One of the ticked reports has been deleted, so nothing was changed.",
    "勾选的记录里有一条已经被删除，所以没有做任何改动。",
)
_NO_RULE = Text(
    "The rule of this answer has been deleted, so nothing was changed.",
    "这个结论对应的规则已经被删除，所以没有做任何改动。",
)
_STILL_GIVEN = Text(
    "Scans still give this answer. To keep the bot from giving it, mute the rule.",
    "分析日志时仍然会给出这个结论。如果不想让机器人再用它回复，请停用这条规则。",
)
_NO_LONGER_GIVEN = Text(
    "Scans of these reports no longer give this answer.", "再分析这些记录时，不会给出这个结论。"
)
_DRAFT_NOTES = {
    "approve": Text(
        "The bot will send it the next time that it runs with `--post`, if it is still needed. "
        "You can undo this until then.",
        "机器人下一次带 `--post` 运行时，如果仍有必要就会发送。在那之前都可以撤销。",
    ),
    "reject": Text("The bot will not send it.", "机器人不会发送它。"),
    "reopen": Text(
        "It is a draft again. A bot that runs with `--post` and without `--require-approval` will send it.",
        "它又是一条草稿了。如果机器人带 `--post` 运行，又没有带 `--require-approval`，就会发送它。",
    ),
}
_NO_DRAFT = Text("There is no such draft.", "没有这条草稿。")
_DRAFT_CHANGED = Text(
    "The bot has sent, dropped or rewritten this draft since you opened the page, so nothing was changed.",
    "你打开页面之后，机器人已经发送、放弃或改写了这条草稿，所以没有做任何改动。",
)


def _ticked_bytes() -> int:
    return sum(len(case_text(case)) for case in _ticked_cases())


@blueprint.post("/confirm")
@in_worker(_ticked_bytes)
def confirm() -> Response | tuple[str, int]:
    cause = _given_cause()
    return _label(cause, Naming(cause=cause))


@blueprint.post("/correct")
@in_worker(_ticked_bytes)
def correct() -> Response | tuple[str, int]:
    """Also labels a row that has no answer to correct."""
    return _label(request.form.get("cause"), named_cause(request.form, "right_cause"))


@blueprint.post("/review")
@in_worker(_ticked_bytes)
def review() -> str:
    """The page that comes before a label is saved, for a change of language. It saves nothing."""
    given, right = request.form.get("cause"), named_cause(request.form, "right_cause")
    return _review_page(given, right, _other_logs(given, right.cause) if right.cause else None)


def _label(given: str | None, right: Naming) -> Response | tuple[str, int]:
    cases = _ticked_cases()
    if not (cause := right.cause):
        return _review_page(given, right, None), 400
    if "preview" in request.form and (others := _other_logs(given, cause)):
        return _review_page(given, right, others), 200
    if given:
        return perform(lambda: decisions.decide(cases, [given], cause))
    return perform(lambda: labels.save_all([labels.propose(case, cause) for case in cases]))


def _other_logs(given: str | None, right: str) -> Preview | None:
    """None if the label surely changes no log that was not ticked."""
    found = preview([labels.propose(case, right, instead_of=given) for case in _ticked_cases()])
    return found if found.effects or found.untried else None


def _review_page(given: str | None, right: Naming, others: Preview | None) -> str:
    cases, effects = _ticked_cases(), others.effects if others else []
    return render_template(
        "maintainer/review.html",
        cases=cases,
        given=given,
        right=right,
        others=others,
        places=in_force.places([*cases, *(effect.id for effect in effects)]),
        back=own_address(request.form.get("back")),
        reposted={"form": "review", "endpoint": "judging.review"},
    )


@blueprint.post("/withdraw")
@in_worker(_ticked_bytes)
def withdraw() -> Response:
    cause, cases = request.form["cause"], _ticked_cases()

    def outcome() -> Text:
        findings = (finding for case in cases for finding in pipeline.analyze(case_text(case)).findings)
        still_given = any(finding.cause == cause and finding.basis != "similar" for finding in findings)
        return _STILL_GIVEN if still_given else _NO_LONGER_GIVEN

    return perform(lambda: decisions.decide(cases, [cause], None), outcome)


@blueprint.post("/mute")
def mute() -> Response:
    return perform(lambda: decisions.mute(_given_cause()))


@blueprint.post("/drafts/<name>/<any(approve, reject, reopen):action>")
def judge_draft(name: str, action: str) -> Response:
    def judge() -> None:
        if action == "approve":
            drafts.approve(name, gist=request.form["gist"])
        else:
            (drafts.reject if action == "reject" else drafts.reopen)(name)

    try:
        return perform(judge, _DRAFT_NOTES[action])
    except UnknownNameError:
        raise Refusal(404, "not-found", _NO_DRAFT) from None
    except drafts.NotADraftError:
        raise Refusal(409, "not-a-draft", _DRAFT_CHANGED) from None


def _given_cause() -> str:
    if not (rule := rulebook().resolve(request.form["cause"])):
        raise Refusal(400, "bad-request", _NO_RULE)
    return rule.id


def _ticked_cases() -> list[str]:
    if not (cases := list(dict.fromkeys(request.form.getlist("case")))):
        raise Refusal(400, "no-case", _NO_CASE)
    if len(in_force.places(cases)) < len(cases):
        raise Refusal(400, "bad-request", _GONE)
    return cases
