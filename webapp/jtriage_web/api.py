"""The HTTP API. openapi.json describes it."""

from importlib.resources import files

from flask import Blueprint, Response, jsonify, request

from jtriage import __version__
from jtriage.kb import answering
from jtriage.model.language import Lang, Text
from jtriage.render import render
from jtriage.store.database import reading
from jtriage.store.file import StoreError
from jtriage_web.guards.rate_limits import limiter
from jtriage_web.incoming import spooling, submissions
from jtriage_web.language import current_language, supported
from jtriage_web.refusals import Refusal
from jtriage_web.scanning import public_report
from jtriage_web.workers.forwarding import in_worker

blueprint = Blueprint("api", __name__)

_BAD_LANG = Text("`lang` must be en or zh.", "`lang` 只能是 en 或 zh。")


@blueprint.post("/api/v1/scan")
@in_worker()
def scan() -> Response:
    submission = submissions.from_any_body()
    lang = _language(request.args.get("lang") or submission.lang)
    report = public_report(submission.paste, lang, submission.source)
    return Response(render(report, "json") + "\n", mimetype="application/json")


@blueprint.get("/api/v1/search")
def search() -> Response:
    results = answering.search(request.args.get("q", ""), _language(request.args.get("lang")))
    return jsonify(answered=results.lead is not None, hits=[hit._asdict() for hit in results.hits])


@blueprint.get("/api/v1/openapi.json")
def openapi() -> Response:
    return Response((files("jtriage_web") / "openapi.json").read_bytes(), mimetype="application/json")


@blueprint.get("/api/v1/report.schema.json")
def report_schema() -> Response:
    return Response((files("jtriage") / "report.schema.json").read_bytes(), mimetype="application/json")


@blueprint.get("/healthz")
@limiter.exempt
def health() -> tuple[Response, int]:
    """Scans work without the database, so its trouble is reported but changes no status."""
    try:
        with reading():
            store = "ok"
    except StoreError:
        store = "unavailable"
    if spooling.has_room():
        return jsonify(status="ok", version=__version__, store=store, temp="ok"), 200
    return jsonify(status="degraded", version=__version__, store=store, temp="full"), 503


def _language(asked: object) -> Lang:
    if asked in (None, ""):
        return current_language()
    if not (isinstance(asked, str) and (lang := supported(asked))):
        raise Refusal(400, "bad-lang", _BAD_LANG)
    return lang
