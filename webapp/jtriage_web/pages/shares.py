"""Sharing a log: the preview, the link, and deleting it."""

import hmac
import secrets
import time
from contextlib import suppress
from datetime import timedelta

from flask import Blueprint, Response, flash, redirect, render_template, request, session, url_for
from werkzeug import wrappers

from jtriage.intake.redaction import redact
from jtriage.kb.ids import UnknownNameError
from jtriage.kb.shares import Share, create_share, delete_share, open_share, record_feedback
from jtriage.model.language import Text
from jtriage.render.wording import MOST_IN_FULL
from jtriage_web.display.feedback import vote_id
from jtriage_web.display.results import result_page
from jtriage_web.guards import rate_limits
from jtriage_web.guards.browser import csrf_exempt
from jtriage_web.incoming.copies import masked_copy, read_copy
from jtriage_web.incoming.submissions import typed_text, unpack
from jtriage_web.language import say
from jtriage_web.pages.scan import record_answer
from jtriage_web.refusals import Refusal, no_log
from jtriage_web.settings import current_settings
from jtriage_web.workers.forwarding import in_worker

blueprint = Blueprint("shares", __name__)

_KEY_COOKIE = "delete_key"
#: A preview is smaller than this, so longer text did not come from one.
_LONGEST_COPY = 2 * 1024 * 1024
#: For this long, the link and the key lead the page.
_NEW_SECONDS = 600
_GONE = Text(
    "This share has expired or was deleted, or the link is incomplete.",
    "这个分享已过期或被删除，也可能是链接不完整。",
)
_DELETED = Text("The share is deleted, and its log with it.", "分享和其中的日志都已删除。")


@blueprint.post("/share/preview")
@csrf_exempt
@in_worker()
def preview() -> str:
    return render_template(
        "preview.html",
        copy=_posted_copy(),
        once=secrets.token_urlsafe(),
        original=request.form.get("carried") or request.form.get("original"),
        not_fixed=request.form.getlist("not_fixed"),
    )


@blueprint.post("/share")
@rate_limits.writes
@in_worker()
def create() -> wrappers.Response:
    copy = _posted_copy()
    share = create_share(copy, timedelta(days=current_settings().share_days), seed=_seed(copy))
    for vote in request.form.getlist("not_fixed")[:MOST_IN_FULL]:
        cause, _, about = vote.partition(" ")
        with suppress(UnknownNameError):
            record_feedback(cause, helped=False, share_id=share.id, vote=vote_id(cause, about))
    address = url_for(".show", share_id=share.id)
    session["last_share"] = [share.id, time.time()]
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
@in_worker(lambda share_id: len(_open(share_id).log))
def show(share_id: str) -> str:
    share, key = _open(share_id), request.cookies.get(_KEY_COOKIE)
    last, made = session.get("last_share", (None, 0))
    is_new = last == share.id and time.time() < made + _NEW_SECONDS
    return result_page(read_copy(share.log), share=share, delete_key=key, is_new=is_new)


@blueprint.get("/s/<share_id>/raw")
def raw(share_id: str) -> Response:
    return Response(_open(share_id).log, mimetype="text/plain")


@blueprint.post("/s/<share_id>/feedback")
@rate_limits.writes
def feedback(share_id: str) -> wrappers.Response:
    record_answer(_open(share_id).id)
    return redirect(url_for(".show", share_id=share_id, _anchor="feedback"), 303)


@blueprint.post("/s/<share_id>/delete")
@rate_limits.writes
def delete(share_id: str) -> wrappers.Response | tuple[str, int]:
    share = _open(share_id)
    key = request.form.get("key", "").strip() or request.cookies.get(_KEY_COOKIE, "")
    if not delete_share(share_id, key):
        return render_template("wrong_key.html", share=share), 403
    flash(say(_DELETED))
    response = redirect(url_for("scan.form"), 303)
    response.delete_cookie(_KEY_COOKIE, path=url_for(".show", share_id=share.id))
    return response


def _posted_copy() -> str:
    """The user may have edited the preview, and then that text is stored, masked once more."""
    if carried := request.form.get("carried"):
        return masked_copy(unpack(carried))
    text = typed_text("log")
    if not text.strip():
        raise no_log()
    return redact(text) if len(text) <= _LONGEST_COPY else masked_copy(read_copy(text))


def _seed(copy: str) -> bytes | None:
    """The same when one preview is sent twice, as by a double click."""
    if not (once := request.form.get("once")):
        return None
    message = "\n".join(["share", session["csrf_token"], once, copy]).encode(errors="replace")
    return hmac.digest(current_settings().secret_key.encode(), message, "sha256")


def _open(share_id: str) -> Share:
    if (share := open_share(share_id)) is None:
        raise Refusal(404, "not-found", _GONE)
    return share
