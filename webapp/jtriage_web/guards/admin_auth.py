"""Who may see the maintainer's pages, and the way in and out."""

import hmac
import time

from flask import Blueprint, Flask, redirect, render_template, request, session, url_for
from werkzeug.wrappers import Response

from jtriage_web.guards import rate_limits
from jtriage_web.settings import current_settings

PREFIX = "/maintainer"
_SESSION_SECONDS = 12 * 3600

_door = Blueprint("sign_in", __name__)


def mount(app: Flask, *guarded: Blueprint) -> None:
    """Without a token this is never called, and the pages do not exist."""
    for blueprint in (_door, *guarded):
        app.register_blueprint(blueprint, url_prefix=PREFIX)

    @app.before_request
    def require_maintainer() -> Response | None:
        if request.path.startswith(PREFIX) and request.blueprint != _door.name and not is_maintainer():
            return redirect(url_for("sign_in.form"), 303)
        return None


def is_maintainer() -> bool:
    return _is_valid(session.get("maintainer", "")) and session.get("until", 0) > time.time()


def _is_valid(proof: str) -> bool:
    token = current_settings().admin_token
    return token is not None and hmac.compare_digest(proof, _proof(token))


def _proof(token: str) -> str:
    """The cookie can be read, so it holds this in the token's place. A new token ends every session."""
    key = current_settings().secret_key
    return hmac.new(key.encode(errors="replace"), token.encode(errors="replace"), "sha256").hexdigest()


@_door.get("/sign-in")
def form() -> str:
    return render_template("maintainer/sign_in.html", refused=False)


@_door.post("/sign-in")
@rate_limits.sign_ins
def sign_in() -> Response | tuple[str, int]:
    proof = _proof(request.form.get("token", "").strip())
    if not _is_valid(proof):
        return render_template("maintainer/sign_in.html", refused=True), 403
    session.clear()
    session.update(maintainer=proof, until=time.time() + _SESSION_SECONDS)
    return redirect(url_for("queue.show"), 303)


@_door.post("/sign-out")
def sign_out() -> Response:
    session.clear()
    return redirect(url_for("scan.form"), 303)
