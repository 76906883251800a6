"""The app, and clients that use it as a browser would."""

import html
import re

import pytest

from jtriage import paths
from jtriage_web import create_app
from jtriage_web.upkeep import upkeep_of

TOKEN = "the-maintainer's-token"
SETTINGS = (
    "ADMIN_TOKEN",
    "SECRET_KEY",
    "TRUSTED_PROXY",
    "RATE_LIMIT",
    "WRITE_LIMIT",
    "SHARE_DAYS",
    "WORKERS",
)


@pytest.fixture
def make_app(home, monkeypatch):
    """`make_app(rate_limit="2/minute")` is the app with JTRIAGE_RATE_LIMIT set so."""
    apps = []
    monkeypatch.setattr("jtriage_web.app.warm_up", lambda app: None)  # it would double the tests' time

    def make(**settings):
        for name in SETTINGS:
            monkeypatch.delenv(f"JTRIAGE_{name}", raising=False)
        for name, value in settings.items():
            monkeypatch.setenv(f"JTRIAGE_{name.upper()}", value)
        apps.append(create_app())
        upkeep_of(apps[-1]).wait()
        return apps[-1]

    yield make
    for app in apps:
        upkeep_of(app).wait()


@pytest.fixture
def client(make_app):
    return make_app().test_client()


@pytest.fixture
def maintainer(make_app):
    signed_in = make_app(admin_token=TOKEN).test_client()
    assert submit(signed_in, "/maintainer/sign-in", token=TOKEN).status_code == 303
    return signed_in


def submit(client, path, **fields):
    """Posts a form with a valid CSRF token."""
    preview = client.post("/share/preview", data={"log": "any page with a form"})
    return post(client, path, csrf_token=field(preview, "csrf_token"), **fields)


def post(client, path, **fields):
    return client.post(path, data=fields, content_type="multipart/form-data")


def field(response, name):
    """The value of an input or a text area, by its name or id."""
    pattern = rf'<input [^>]*name="{name}" value="([^"]*)"|<textarea id="{name}"[^>]*>\n?([^<]*)</textarea>'
    found = re.search(pattern, response.text)
    return html.unescape(found[1] or found[2] or "")


def visible_text(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def example(name="linear-shape"):
    return (paths.bundled("examples") / f"{name}.log").read_text("utf-8")


def long_log(megabytes, failure=None):
    """Training output with a failure in the middle, and the number of the failure's last line."""
    steps = "".join(f"epoch {n // 100} 第 {n} 步 loss {1 / n:.6f}\n" for n in range(1, 1000))
    half = steps * round(megabytes * 1e6 / 2 / len(steps.encode()))
    before = half + (failure or example())
    return before + half, before.count("\n")


def break_store(home):
    (home / "jtriage.sqlite").write_bytes(b"This is not a database. " * 100)
