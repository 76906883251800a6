"""Puts the application together."""

from flask import Flask

from jtriage import paths, pipeline
from jtriage_web import api, language, refusal_pages, webhook
from jtriage_web.display import filters
from jtriage_web.guards import admin_auth, browser, rate_limits
from jtriage_web.incoming.bodies import BoundedRequest
from jtriage_web.pages import (
    acting,
    compatibility,
    history,
    in_force,
    judging,
    library,
    queue,
    scan,
    shares,
    workshop,
)
from jtriage_web.settings import load_settings
from jtriage_web.upkeep import Upkeep


def create_app() -> Flask:
    """The WSGI application, set up from the `JTRIAGE_*` environment variables."""
    settings = load_settings()
    app = Flask("jtriage_web")
    app.request_class = BoundedRequest
    app.extensions["settings"] = settings
    rate_limits.trust_proxies(app, settings.trusted_proxy)
    rate_limits.limiter.init_app(app)
    browser.install(app, settings.secret_key)
    language.install(app)
    filters.install(app)
    refusal_pages.install(app)

    for blueprint in (scan.blueprint, shares.blueprint, library.blueprint, compatibility.blueprint):
        app.register_blueprint(blueprint)
    app.register_blueprint(browser.csrf_exempt(api.blueprint))
    app.register_blueprint(browser.csrf_exempt(webhook.blueprint))
    rate_limits.limiter.exempt(webhook.blueprint)
    if settings.admin_token:
        acting.install(app)
        admin_auth.mount(app, *(page.blueprint for page in (queue, judging, in_force, workshop, history)))

    _warm_up(app)
    Upkeep(app).start()
    return app


def _warm_up(app: Flask) -> None:
    """Loads the rules, the index, the engine and the templates, so that no visitor waits for them."""
    for example in paths.bundled("examples").glob("*.log"):
        pipeline.analyze(example)
    for template in app.jinja_env.list_templates():
        app.jinja_env.get_template(template)
