"""Sharing a log: the preview, the link, and deleting it."""

from datetime import timedelta

from flask import Blueprint, Response, flash, redirect, render_template, request, session, url_for
from werkzeug import wrappers

from jtriage.intake.redaction import redact
from jtriage.kb.shares import Share, create_share, delete_share, open_share
from jtriage.model.language import Text
from jtriage_web.display.results import result_page
from jtriage_web.guards import rate_limits
from jtriage_web.guards.browser import csrf_exempt
from jtriage_web.incoming.copies import masked_copy, read_copy
from jtriage_web.incoming.submissions import typed_text, unpack
from jtriage_web.language import say
from jtriage_web.pages.scan import record_answer
from jtriage_web.refusals import Refusal, no_log
from jtriage_web.settings import current_settings

blueprint = Blueprint("shares", __name__)

_KEY_COOKIE = "delete_key"
#: A preview is smaller than this, so longer text did not come from one.
_LONGEST_COPY = 2 * 1024 * 1024
_GONE = Text(
    "This share has expired or was deleted, or the link is incomplete.",
    "这个分享已过期或被删除，也可能是链接不完整。",
)
_WRONG_KEY = Text("That is not this share's delete key.", "删除密钥不对。")
_DELETED = Text("The share is deleted, and its log with it.", "分享和其中的日志都已删除。")


@blueprint.post("/share/preview")
@csrf_exempt
def preview() -> str:
    return render_template("preview.html", copy=_posted_copy())


@blueprint.post("/share")
@rate_limits.writes
def create() -> wrappers.Response:
    share = create_share(_posted_copy(), timedelta(days=current_settings().share_days))
    address = url_for(".show", share_id=share.id)
    session["new_share"] = share.id
    response = redirect(address, 303)
    # With this, the browser that made the share can delete it without being asked for the key.
    response.set_cookie(
        _KEY_COOKIE,
        share.delete_key,
        expires=share.expires,
        path=address,
        secure=request.is_secure,
        httponly=True,
        samesite="Lax",
    )
    return response


@blueprint.get("/s/<share_id>")
def show(share_id: str) -> str:
    share, key = _open(share_id), request.cookies.get(_KEY_COOKIE)
    return result_page(
        read_copy(share.log),
        share=share,
        delete_key=key if session.pop("new_share", None) == share.id else None,
        owns_share=key is not None,
        helped=session.pop("helped", None),
    )


@blueprint.get("/s/<share_id>/raw")
def raw(share_id: str) -> Response:
    return Response(_open(share_id).log, mimetype="text/plain")


@blueprint.post("/s/<share_id>/feedback")
@rate_limits.writes
def feedback(share_id: str) -> wrappers.Response:
    session["helped"] = record_answer(_open(share_id).id)
    return redirect(url_for(".show", share_id=share_id, _anchor="feedback"), 303)


@blueprint.post("/s/<share_id>/delete")
@rate_limits.writes
def delete(share_id: str) -> wrappers.Response:
    address = url_for(".show", share_id=_open(share_id).id)
    key = request.form.get("key", "").strip() or request.cookies.get(_KEY_COOKIE, "")
    if not delete_share(share_id, key):
        raise Refusal(403, "wrong-key", _WRONG_KEY)
    flash(say(_DELETED))
    response = redirect(url_for("scan.form"), 303)
    response.delete_cookie(_KEY_COOKIE, path=address)
    return response


def _posted_copy() -> str:
    """The user may have edited the preview, and then that text is stored, masked once more."""
    if carried := request.form.get("carried"):
        return masked_copy(unpack(carried))
    text = typed_text("log")
    if not text.strip():
        raise no_log()
    return redact(text) if len(text) <= _LONGEST_COPY else masked_copy(read_copy(text))


def _open(share_id: str) -> Share:
    if (share := open_share(share_id)) is None:
        raise Refusal(404, "not-found", _GONE)
    return share
