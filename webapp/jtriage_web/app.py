"""Puts the application together."""

from flask import Flask

from jtriage import paths, pipeline
from jtriage_web import api, language, refusal_pages, webhook
from jtriage_web.display import filters
from jtriage_web.guards import admin_auth, headers, proxy, rate_limits, sessions
from jtriage_web.incoming.bodies import BoundedRequest
from jtriage_web.pages import drafts, library, queue, scan, shares, sign_in, workshop
from jtriage_web.settings import load_settings
from jtriage_web.upkeep import Upkeep


def create_app() -> Flask:
    """The WSGI application, set up from the `JTRIAGE_*` environment variables."""
    settings = load_settings()
    app = Flask("jtriage_web")
    app.request_class = BoundedRequest
    app.extensions["settings"] = settings
    proxy.install(app, settings.trusted_proxies)
    rate_limits.install(app)
    sessions.install(app, settings.secret_key)
    headers.install(app)
    language.install(app)
    filters.install(app)
    refusal_pages.install(app)

    for blueprint in (scan.blueprint, shares.blueprint, library.blueprint):
        app.register_blueprint(blueprint)
    app.register_blueprint(sessions.csrf_exempt(api.blueprint))
    app.register_blueprint(sessions.csrf_exempt(webhook.blueprint))
    rate_limits.limiter.exempt(webhook.blueprint)
    if settings.admin_token:
        guarded = (queue.blueprint, workshop.blueprint, drafts.blueprint)
        admin_auth.mount(app, door=sign_in.blueprint, guarded=guarded)

    _warm_up(app)
    Upkeep(app).start()
    return app


def _warm_up(app: Flask) -> None:
    """Loads the rules, the index, the engine and the templates, so that no visitor waits for them."""
    for example in paths.bundled("examples").glob("*.log"):
        pipeline.analyze(example)
    for template in app.jinja_env.list_templates():
        app.jinja_env.get_template(template)
