import gzip
import io
import json
import tracemalloc
from urllib.parse import urlencode

import jsonschema
import pytest
from click.testing import CliRunner

from jtriage import analyze
from jtriage.cli import main
from jtriage_web.incoming.bodies import LOG_BYTES, URLENCODED, urlencoded_fields
from tests.web.fixtures import break_store, example

SCAN = "/api/v1/scan"
LOG = "训练到 100% 就报错了 a+b&c=d\n" + example()


def upload(data):
    return {"data": {"file": (io.BytesIO(data), "run.log")}}


def chinese(size):
    """A log of exactly `size` bytes that ends in a failure."""
    line, failure = ("训练" * 500 + "\n").encode(), example().encode()
    lines, rest = divmod(size - len(failure), len(line))
    return (line * lines + b"\n" * rest + failure).decode()


WAYS = {
    "text": lambda log: {"data": log, "content_type": "text/plain"},
    "no type": lambda log: {"data": log},
    "json": lambda log: {"data": json.dumps({"log": log}), "content_type": "application/json"},
    "curl's default": lambda log: {"data": log, "content_type": URLENCODED},
    "multipart field": lambda log: {"data": {"log": log}, "content_type": "multipart/form-data"},
    "file": lambda log: upload(log.encode()),
    "gzip": lambda log: upload(gzip.compress(log.encode(), 1)),
}
SMALL_WAYS = WAYS | {
    "urlencoded field": lambda log: {"data": {"log": log}},
    "gbk": lambda log: upload(log.encode("gbk")),
    "utf-16": lambda log: upload(log.encode("utf-16")),
}


def test_every_way_of_sending_gives_the_same_report(client):
    expected = analyze(LOG, lang="en").to_dict()
    assert expected["status"] == "diagnosed"
    for way, request in SMALL_WAYS.items():
        assert client.post(SCAN, **request(LOG)).json | {"source": None} == expected, way


def test_the_api_and_the_cli_agree_on_every_real_log(client, real_logs, tmp_path):
    files = [tmp_path / f"{name}.log" for name in real_logs]
    for file, log in zip(files, real_logs.values(), strict=True):
        file.write_bytes(log)
    for lang, chosen in (("en", files), ("zh", files[::10])):
        printed = (
            CliRunner().invoke(main, ["scan", "--format", "json", "--lang", lang, *map(str, chosen)]).stdout
        )
        for file, line in zip(chosen, printed.splitlines(), strict=True):
            served = client.post(f"{SCAN}?lang={lang}", data=file.read_bytes()).json
            assert served == json.loads(line) | {"source": None}, file.name


def test_the_language_comes_from_the_address_the_body_or_the_header(client):
    expected = analyze(LOG, lang="zh").to_dict()
    assert client.post(f"{SCAN}?lang=zh", json={"log": LOG, "lang": "en"}).json == expected
    assert client.post(SCAN, json={"log": LOG, "lang": "zh"}).json == expected
    assert client.post(SCAN, data={"lang": "zh", "log": LOG}).json == expected
    assert client.post(SCAN, data=LOG, headers={"Accept-Language": "zh-CN,en;q=0.5"}).json == expected


@pytest.mark.parametrize("way", WAYS)
def test_the_limit_is_on_the_log_however_it_is_sent(client, way):
    assert client.post(SCAN, **WAYS[way](chinese(LOG_BYTES))).json["status"] == "diagnosed"
    refused = client.post(SCAN, **WAYS[way](chinese(LOG_BYTES + 1)))
    assert (refused.status_code, refused.json["error"]) == (413, "too-large")
    assert "jtriage scan" in refused.json["message"]


@pytest.mark.parametrize("path", [SCAN, "/scan"])
def test_an_urlencoded_log_takes_a_small_multiple_of_its_size(client, path):
    body = urlencode({"log": chinese(1_200_000)}).encode()
    tracemalloc.start()
    try:
        response = client.post(path, data=body, content_type=URLENCODED)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "matmul-shape-mismatch" in response.text
    assert peak < 8 * len(body)  # urllib's own parser takes over 70 times


@pytest.mark.parametrize("padding", range(3))
def test_an_escape_on_the_edge_of_a_piece_is_not_cut(padding):
    text = "x" * padding + "显存 +%" * 20_000
    assert dict(urlencoded_fields(urlencode({"log": text}).encode())) == {"log": text.encode()}


def test_errors_are_json_as_described(client):
    described = client.get("/api/v1/openapi.json").json
    schema = described["components"]["schemas"]["Error"]
    bad = [
        (400, "bad-json", {"data": "{", "content_type": "application/json"}),
        (400, "bad-json", {"data": "[" * 100_000, "content_type": "application/json"}),
        (400, "bad-json", {"json": {"log": 7}}),
        (400, "bad-json", {"json": ["log"]}),
        (400, "bad-lang", {"json": {"log": "", "lang": "fr"}}),
        (400, "bad-lang", {"json": {"log": "", "lang": {}}}),
        (400, "no-log", {"data": {"text": LOG}, "content_type": "multipart/form-data"}),
        (400, "unreadable", upload(b"\x7fELF\x02\x01")),
        (400, "unreadable", upload(gzip.compress(LOG.encode())[:-20])),
        (413, "too-large", {"data": b"x" * 30_000_000}),
    ]
    for status, error, request in bad:
        response = client.post(SCAN, **request)
        assert (response.status_code, response.json["error"]) == (status, error)
        assert str(status) in described["paths"][SCAN]["post"]["responses"]
        assert error in schema["properties"]["error"]["examples"]
        jsonschema.validate(response.json, schema)
    assert client.get("/api/v1/nothing").json["error"] == "not-found"
    wrong_method = client.get(SCAN)
    assert (wrong_method.json["error"], "POST" in wrong_method.allow) == ("wrong-method", True)


def test_a_picture_is_refused_with_advice_where_it_cannot_be_read(client, monkeypatch):
    monkeypatch.setattr("jtriage.intake.pictures.can_read_pictures", lambda: False)
    response = client.post(SCAN, **upload(b"\x89PNG\r\n\x1a\n" + bytes(50)))
    assert (response.status_code, response.json["error"]) == (415, "no-pictures")


def test_the_description_lists_exactly_the_routes(client):
    described = client.get("/api/v1/openapi.json").json["paths"]
    routes = {
        (rule.rule, method.lower())
        for rule in client.application.url_map.iter_rules()
        if rule.endpoint.startswith(("api.", "webhook.")) or rule.rule.startswith("/api/")
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    assert {(path, method) for path, methods in described.items() for method in methods} == routes


def test_answers_fit_the_described_schemas(client):
    described = client.get("/api/v1/openapi.json").json["paths"]

    def schema(path, method):
        return described[path][method]["responses"]["200"]["content"]["application/json"]["schema"]

    report_schema = client.get(f"/api/v1/{schema(SCAN, 'post')['$ref']}").json
    jsonschema.validate(client.post(SCAN, data=LOG).json, report_schema)
    components = {"components": client.get("/api/v1/openapi.json").json["components"]}
    jsonschema.validate(client.get("/healthz").json, schema("/healthz", "get") | components)


def test_a_broken_database_shows_in_the_health_and_stops_no_scan(client, home):
    assert client.get("/healthz").json["store"] == "ok"
    break_store(home)
    health = client.get("/healthz")
    assert (health.status_code, health.json["store"]) == (200, "unavailable")
    assert client.post(SCAN, data=LOG).json["status"] == "diagnosed"
