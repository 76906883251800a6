"""The bot's drafts on the maintainer's queue."""

from typing import NamedTuple

from flask import Blueprint, flash, redirect, request, url_for
from werkzeug.wrappers import Response

from jtriage.bot import drafts, journal
from jtriage.kb.ids import UnknownNameError
from jtriage.model.language import Text
from jtriage.store.rows import ReplyRow
from jtriage_web.language import current_language, say
from jtriage_web.refusals import Refusal

blueprint = Blueprint("drafts", __name__)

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


class Draft(NamedTuple):
    reply: ReplyRow
    subject: str
    status: str


def pending() -> list[Draft]:
    lang = current_language()
    return [Draft(one, journal.subject(one, lang), journal.status(one, lang)) for one in drafts.waiting()]


@blueprint.post("/drafts/<name>/<any(approve, reject):action>")
def judge(name: str, action: str) -> Response:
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
