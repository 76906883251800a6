"""What protects a visitor's browser: the session cookie, CSRF tokens, and every response's headers."""

from typing import TypeVar

from flask import Flask, Response, request
from flask.sessions import SecureCookieSessionInterface, SessionMixin
from flask_wtf.csrf import CSRFProtect

_csrf = CSRFProtect()
_Exempted = TypeVar("_Exempted")


class _Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure

    def save_session(self, app: Flask, session: SessionMixin, response: Response) -> None:
        """A posted page sets a cookie itself. If it varied by cookie, Back would never find it again."""
        super().save_session(app, session, response)
        if request.method == "POST":
            response.vary.discard("cookie")  # Werkzeug finds it only in lower case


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
    app.after_request(_add_headers)


def csrf_exempt(view_or_blueprint: _Exempted) -> _Exempted:
    """For what changes nothing, or proves its sender in another way."""
    _csrf.exempt(view_or_blueprint)
    return view_or_blueprint


_ALWAYS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",  # a share's address is its only secret
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def _add_headers(response: Response) -> Response:
    response.headers.update(_ALWAYS)
    if request.path.startswith(("/s/", "/maintainer")):
        response.headers["X-Robots-Tag"] = "noindex, nofollow, noarchive"
        # Back cannot fetch a posted page again, and it may hold a rule that is not saved yet.
        if request.method != "POST":
            response.headers["Cache-Control"] = "no-store"
    response.headers.setdefault("Cache-Control", "private, no-cache")
    return response
