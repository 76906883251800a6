"""Who may see the maintainer's pages."""

import hmac
import time
from collections.abc import Iterable

from flask import Blueprint, Flask, redirect, request, session, url_for
from werkzeug.wrappers import Response

from jtriage_web.settings import current_settings

PREFIX = "/maintainer"
_SESSION_SECONDS = 12 * 3600


def mount(app: Flask, *, door: Blueprint, guarded: Iterable[Blueprint]) -> None:
    """Without a token this is never called, and the pages do not exist."""
    for blueprint in (door, *guarded):
        app.register_blueprint(blueprint, url_prefix=PREFIX)

    @app.before_request
    def require_maintainer() -> Response | None:
        if request.path.startswith(PREFIX) and request.blueprint != door.name and not is_maintainer():
            return redirect(url_for(f"{door.name}.form"), 303)
        return None


def admit(token: str) -> bool:
    """Signs the visitor in if the token is right."""
    proof = _proof(token.strip())
    if not _is_valid(proof):
        return False
    session.clear()
    session.update(maintainer=proof, until=time.time() + _SESSION_SECONDS)
    return True


def is_maintainer() -> bool:
    return _is_valid(session.get("maintainer", "")) and session.get("until", 0) > time.time()


def _is_valid(proof: str) -> bool:
    token = current_settings().admin_token
    return token is not None and hmac.compare_digest(proof, _proof(token))


def _proof(token: str) -> str:
    """The cookie can be read, so it holds this in the token's place. A new token ends every session."""
    key = current_settings().secret_key
    return hmac.new(key.encode(errors="replace"), token.encode(errors="replace"), "sha256").hexdigest()
