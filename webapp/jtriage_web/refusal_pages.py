"""Answers every failure: as JSON on the API, and elsewhere as a page that keeps what was typed."""

import logging
import re
import traceback

from flask import Flask, Response, current_app, jsonify, make_response, render_template, request
from flask_wtf.csrf import CSRFError
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import HTTPException

from jtriage.model.errors import InputError, JtriageError, OcrBusyError, OcrMissingError
from jtriage.model.language import Text
from jtriage.store.file import StoreError
from jtriage_web.guards import admin_auth
from jtriage_web.guards.rate_limits import seconds_to_wait
from jtriage_web.language import say
from jtriage_web.pages import scan, workshop
from jtriage_web.refusals import Refusal, too_large

_BY_STATUS = {
    404: ("not-found", Text("There is nothing at this address.", "这个地址没有内容。")),
    405: (
        "wrong-method",
        Text("This address does not accept that kind of request.", "这个地址不支持该请求方法。"),
    ),
    429: (
        "rate-limited",
        Text("Too many requests. Wait a little and try again.", "请求太频繁了，请稍后再试。"),
    ),
}
_MALFORMED = Text("This request could not be understood.", "无法理解这个请求。")
_EXPIRED = Text(
    "This page had expired, so nothing was changed. Please send it again. Cookies must be turned on.",
    "页面已过期，没有做任何改动。请重新提交（需要启用 cookie）。",
)
_UNREADABLE = Text("The log could not be read: {reason}.", "无法读取这份日志：{reason}。")
_NO_PICTURES = Text(
    "This server cannot read pictures. Copy the log as text.", "这个服务器不能识别图片，请复制日志的文字。"
)
_PICTURES_BUSY = Text(
    "Other pictures are being read. Try again in a minute, or copy the log as text.",
    "正在识别其他图片，请过一分钟再试，或者直接复制日志的文字。",
)
_NO_STORE = Text(
    "The database cannot be used just now, so nothing was saved. Scanning a log still works.",
    "数据库暂时不可用，没有保存任何内容。分析日志不受影响。",
)
_BROKEN = Text("Something went wrong in jtriage. It is not your fault.", "jtriage 内部出错了，不是你的问题。")
_NEVER_ECHOED = ("csrf_token", "token", "key")
_SHARE_PATH = re.compile(r"/s/[\w-]+")


def install(app: Flask) -> None:
    app.register_error_handler(Exception, _answer)
    logging.getLogger("waitress").addFilter(_without_share_links)


def _answer(error: Exception) -> Response:
    refusal = _as_refusal(error)
    if request.path.startswith(("/api/", "/webhooks/")):
        response = jsonify(error=refusal.error, message=say(refusal.advice))
    else:
        response = make_response(_page(refusal))
    response.status_code = refusal.status
    if refusal.status == 429 or refusal.error == "busy":
        response.headers["Retry-After"] = str(seconds_to_wait())
    response.allow.update(getattr(error, "valid_methods", None) or ())
    return response


def _as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case CSRFError():
            return Refusal(400, "expired", _EXPIRED)
        case HTTPException(code=413):
            return too_large()
        case HTTPException(code=int(status)):
            return Refusal(status, *_BY_STATUS.get(status, ("bad-request", _MALFORMED)))
        case OcrMissingError():
            return Refusal(415, "no-pictures", _NO_PICTURES)
        case OcrBusyError():
            return Refusal(503, "busy", _PICTURES_BUSY)
        case InputError():
            return Refusal(400, "unreadable", _UNREADABLE.filled(reason=error.text))
        case StoreError():
            current_app.logger.error("%s", error)
            return Refusal(503, "store-unavailable", _NO_STORE)
        case JtriageError():
            return Refusal(400, "bad-request", error.text)
    # An exception's message may quote the log, and a path may be a share's link.
    frames = "".join(traceback.format_tb(error.__traceback__))
    current_app.logger.error("%s in %s\n%s", type(error).__name__, request.endpoint, frames)
    return Refusal(500, "internal", _BROKEN)


def _page(refusal: Refusal) -> str:
    typed = _typed() if request.endpoint and refusal.status not in (404, 410) else MultiDict[str, str]()
    if request.endpoint == "scan.scan" and "carried" not in typed:
        return scan.form_page(typed.get("log", ""), problem=say(refusal.advice))
    if request.endpoint and request.path.startswith(admin_auth.PREFIX):
        return _maintainers_page(refusal, typed)
    if request.endpoint == "shares.delete":
        typed.clear()
    return render_template("refused.html", refusal=refusal, typed=typed)


def _maintainers_page(refusal: Refusal, typed: MultiDict[str, str]) -> str:
    """Only a rule is worth keeping. Any other action is a click, which is made again on its own page."""
    problem = say(refusal.advice)
    if request.blueprint == "sign_in" and not admin_auth.is_maintainer():
        return admin_auth.sign_in_page(typed, problem)
    if refusal.error == "expired" and not admin_auth.is_maintainer():
        return admin_auth.sign_in_page(typed, say(admin_auth.SIGNED_OUT))
    if "rule" in typed:
        return workshop.kept_page(typed, problem)
    back = admin_auth.own_address(typed.get("back"))
    return render_template("maintainer/refused.html", problem=problem, status=refusal.status, back=back)


def _typed() -> MultiDict[str, str]:
    """Empty where the body was too large to read."""
    try:
        return MultiDict([pair for pair in request.form.items(multi=True) if pair[0] not in _NEVER_ECHOED])
    except HTTPException:
        return MultiDict()


def _without_share_links(record: logging.LogRecord) -> bool:
    """Waitress names the path when a client hangs up or a response breaks."""
    record.msg, record.args = _SHARE_PATH.sub("/s/...", record.getMessage()), ()
    return True
