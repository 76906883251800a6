"""The session cookie, and the CSRF tokens that are bound to it."""

from typing import TypeVar

from flask import Flask, request
from flask.sessions import SecureCookieSessionInterface
from flask_wtf.csrf import CSRFProtect

_csrf = CSRFProtect()
_Exempted = TypeVar("_Exempted")


class _Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def install(app: Flask, secret_key: str) -> None:
    app.session_interface = _Sessions()
    app.config.update(
        SECRET_KEY=secret_key,
        SESSION_COOKIE_NAME="jtriage",
        SESSION_COOKIE_SAMESITE="Lax",
        WTF_CSRF_TIME_LIMIT=None,  # people try a fix for hours before they say whether it worked
        WTF_CSRF_SSL_STRICT=False,  # it demands a Referer, which our pages never send
    )
    _csrf.init_app(app)


def csrf_exempt(view_or_blueprint: _Exempted) -> _Exempted:
    """For what changes nothing, or proves its sender in another way."""
    _csrf.exempt(view_or_blueprint)
    return view_or_blueprint
