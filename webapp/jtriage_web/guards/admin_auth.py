"""Who may see the maintainer's pages, and the way in and out."""

import hmac
import re
import secrets
import time
from collections.abc import Mapping
from datetime import UTC, datetime

from flask import Blueprint, Flask, g, redirect, render_template, request, session, url_for
from werkzeug.wrappers import Response

from jtriage.model.language import Text
from jtriage.store import rows
from jtriage.store.database import reading, writing
from jtriage.store.file import StoreError
from jtriage.store.rows import EndedSignInRow
from jtriage_web.guards import rate_limits
from jtriage_web.language import say
from jtriage_web.refusals import Refusal
from jtriage_web.settings import current_settings

PREFIX = "/maintainer"
#: The fields of the rule editor, which the sign-in form carries back to it.
RULE_FIELDS = ("cause", "rule", "log", "version")
_SESSION_SECONDS = 12 * 3600
_OWN_ADDRESS = re.compile(rf"{PREFIX}[!-~]*")
_WRONG_TOKEN = Text("That is not the right token.", "这个令牌不对。")
SIGNED_OUT = Text(
    "Your sign-in has ended, so nothing was changed. Please sign in again.",
    "登录已经失效，所以没有做任何改动。请重新登录。",
)
_NOT_ENDED = Text(
    "This browser is signed out. But the database cannot be written, so a copy of its cookie would work for "
    "up to 12 hours. To end every sign-in now, change the token.",
    "这个浏览器已经退出登录。但是数据库无法写入，所以它的 cookie 如果被复制过，最多 12 小时内仍然有效。"
    "要立即结束所有登录，请更换令牌。",
)

_door = Blueprint("sign_in", __name__)


def mount(app: Flask, *guarded: Blueprint) -> None:
    """Without a token this is never called, and the pages do not exist."""
    for blueprint in (_door, *guarded):
        app.register_blueprint(blueprint, url_prefix=PREFIX)

    @app.before_request
    def require_maintainer() -> Response | tuple[str, int] | None:
        if not request.path.startswith(PREFIX) or request.blueprint == _door.name or _is_signed_in():
            return None
        if "rule" in request.form:
            return sign_in_page(request.form, say(SIGNED_OUT)), 403
        if request.method == "GET" and request.endpoint:
            session["wanted"] = request.full_path.rstrip("?")[:1000]
        return redirect(url_for("sign_in.form"), 303)


def is_maintainer() -> bool:
    try:
        return _is_signed_in()
    except StoreError:
        return False


def own_address(address: str | None) -> str:
    """`address` if it is one of the maintainer's pages, or else the queue's."""
    return address if address and _OWN_ADDRESS.fullmatch(address) else url_for("queue.show")


def sign_in_page(typed: Mapping[str, str], problem: str | None = None, *, wrong_token: bool = False) -> str:
    return render_template(
        "maintainer/sign_in.html",
        kept={name: typed[name] for name in RULE_FIELDS if name in typed} if "rule" in typed else {},
        problem=problem,
        token_error=say(_WRONG_TOKEN) if wrong_token else None,
    )


def _is_signed_in() -> bool:
    if "is_signed_in" not in g:
        g.is_signed_in = _has_live_cookie() and not _was_ended(session["sign_in"])
    return bool(g.is_signed_in)


def _has_live_cookie() -> bool:
    is_live = "sign_in" in session and session.get("until", 0) > time.time()
    return is_live and _is_valid(session.get("maintainer", ""))


def _was_ended(sign_in_id: str) -> bool:
    with reading() as db:
        return rows.find(db, EndedSignInRow, id=sign_in_id) is not None


def _end_session() -> None:
    """Clearing a cookie does nothing to a copy of it, so its id is refused until it would have expired."""
    ended = dict(session) if _has_live_cookie() else None
    session.clear()
    if ended:
        expires = rows.timestamp(datetime.fromtimestamp(ended["until"], UTC))
        with writing() as db:
            db.execute("DELETE FROM ended_sign_ins WHERE expires < ?", [rows.timestamp()])
            rows.save(db, EndedSignInRow(ended["sign_in"], expires))


def _is_valid(proof: str) -> bool:
    token = current_settings().admin_token
    return token is not None and hmac.compare_digest(proof, _proof(token))


def _proof(token: str) -> str:
    """The cookie can be read, so it holds this in the token's place. A new token ends every session."""
    key = current_settings().secret_key
    return hmac.new(key.encode(errors="replace"), token.encode(errors="replace"), "sha256").hexdigest()


@_door.get("/sign-in")
def form() -> str:
    return sign_in_page({})


@_door.post("/sign-in")
@rate_limits.sign_ins
def sign_in() -> Response | tuple[str, int]:
    proof = _proof(request.form.get("token", "").strip())
    if not _is_valid(proof):
        return sign_in_page(request.form, wrong_token=True), 403
    wanted = session.get("wanted")
    _end_session()
    session.update(maintainer=proof, sign_in=secrets.token_hex(16), until=time.time() + _SESSION_SECONDS)
    if "rule" in request.form:
        return redirect(url_for("workshop.resume"), 307)
    return redirect(own_address(wanted), 303)


@_door.post("/sign-in/language")
def in_other_language() -> str:
    return sign_in_page(request.form)


@_door.post("/sign-out")
def sign_out() -> Response:
    try:
        _end_session()
    except StoreError:
        raise Refusal(503, "store-unavailable", _NOT_ENDED) from None
    return redirect(url_for("scan.form"), 303)
