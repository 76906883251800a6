"""The web app and the HTTP API. `create_app` is the WSGI factory; the rest may change."""

from jtriage_web.app import create_app

__all__ = ["create_app"]
