"""Puts the application together."""

import logging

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
    releases,
    scan,
    shares,
    workshop,
)
from jtriage_web.settings import WebSettings, load_settings
from jtriage_web.upkeep import Upkeep
from jtriage_web.workers import forwarding


def create_app() -> Flask:
    """The WSGI application, set up from the `JTRIAGE_*` environment variables."""
    return app_for(load_settings())


def app_for(settings: WebSettings) -> Flask:
    app = _assembled(settings)
    warm_up(app)
    library.warm_up()
    Upkeep(app, settings.workers).start()
    return app


def worker_app() -> Flask:
    return _assembled(load_settings()._replace(workers=0))


def log_warnings() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")


def _assembled(settings: WebSettings) -> Flask:
    app = Flask("jtriage_web")
    app.request_class = BoundedRequest
    app.extensions["settings"] = settings
    rate_limits.trust_proxies(app, settings.trusted_proxy)
    rate_limits.limiter.init_app(app)
    forwarding.install(app, settings)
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
        pages = (queue, judging, in_force, workshop, history, releases)
        admin_auth.mount(app, *(page.blueprint for page in pages))
    return app


def warm_up(app: Flask) -> None:
    """Loads the rules, the index, the engine and the templates, so that no visitor waits for them."""
    for example in paths.bundled("examples").glob("*.log"):
        pipeline.analyze(example)
    for template in app.jinja_env.list_templates():
        app.jinja_env.get_template(template)
