import logging
import re

import pytest

from jtriage.model.errors import JtriageError
from tests.web.fixtures import TOKEN, example, post, submit

CHANGES_NOTHING = {"/", "/scan", "/share/preview", "/api/v1/scan", "/maintainer/rules/resume"}


def statuses(client, *forwarded, peer="127.0.0.1"):
    return [
        client.post(
            "/api/v1/scan", headers={"X-Forwarded-For": address}, environ_base={"REMOTE_ADDR": peer}
        ).status_code
        for address in forwarded
    ]


def test_whatever_changes_state_needs_a_csrf_token(maintainer):
    rules = [rule.rule for rule in maintainer.application.url_map.iter_rules() if "POST" in rule.methods]
    for rule in set(rules) - CHANGES_NOTHING - {"/webhooks/discourse"}:
        page = maintainer.post(re.sub(r"<any\((\w+).*?>|<.*?>", lambda part: part[1] or "1", rule))
        assert (page.status_code, "had expired" in page.text) == (400, True), rule


def test_every_response_has_a_policy_that_allows_only_this_host(client):
    for path in ("/", "/nothing", "/healthz", "/static/app.js"):
        with client.get(path) as response:
            policy = dict(
                part.split(maxsplit=1) for part in response.headers["Content-Security-Policy"].split(";")
            )
        assert policy["default-src"] == "'none'"
        assert set(policy.values()) == {"'none'", "'self'"}


def test_the_limit_says_when_to_come_back_and_spares_health_checks(make_app):
    client = make_app(rate_limit="1/hour").test_client()
    assert client.get("/").status_code == 200
    refused = client.post("/api/v1/scan")
    assert (refused.status_code, refused.json["error"]) == (429, "rate-limited")
    assert 3500 < int(refused.headers["Retry-After"]) <= 3602
    assert client.get("/healthz").status_code == 200


def test_a_forwarded_address_counts_only_from_the_trusted_proxy(make_app):
    assert statuses(make_app(rate_limit="1/hour").test_client(), "192.0.2.1", "192.0.2.2") == [200, 429]
    client = make_app(rate_limit="1/hour", trusted_proxy="127.0.0.1").test_client()
    assert statuses(client, "192.0.2.1", "192.0.2.2", "192.0.2.9, 192.0.2.1") == [200, 200, 429]
    assert statuses(client, "192.0.2.3", "192.0.2.4", peer="198.51.100.1") == [200, 429]
    assert statuses(client, "2001:db8::1", "2001:db8::2", "2001:db8:1::1") == [200, 429, 200]


def test_writes_have_a_limit_of_their_own(make_app):
    client = make_app(write_limit="1/hour").test_client()
    assert [submit(client, "/share", log="a").status_code for _ in range(2)] == [303, 429]
    assert post(client, "/scan", log=example()).status_code == 200


def test_large_bodies_have_a_limit_of_their_own(client):
    large = b"\x7fELF" + bytes(1024 * 1024)
    assert [client.post("/api/v1/scan", data=large).status_code for _ in range(61)] == [400] * 60 + [429]
    assert client.post("/api/v1/scan", data=example()).status_code == 200


def test_cookies_are_secure_behind_an_https_proxy(make_app):
    client = make_app(trusted_proxy="127.0.0.0/8").test_client()
    cookie = client.get("/examples/healthy", headers={"X-Forwarded-Proto": "https"}).headers["Set-Cookie"]
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(cookie.split("; "))


def test_a_crash_is_logged_without_the_log_or_the_link(client, monkeypatch, caplog):
    link = submit(client, "/share", log="quuxword").location

    def crash(observed, *_):
        raise ValueError(observed)

    monkeypatch.setattr("jtriage.pipeline.diagnose", crash)
    assert client.get(link).status_code == 500
    assert client.post("/api/v1/scan", data="quuxword").json["error"] == "internal"
    logging.getLogger("waitress").error("Exception while serving %s", link)
    assert "ValueError in shares.show" in caplog.text
    assert "while serving /s/..." in caplog.text
    assert not re.search(f"quuxword|{link[3:]}|{TOKEN}", caplog.text)


@pytest.mark.parametrize("setting", ["trusted_proxy", "rate_limit", "write_limit", "share_days"])
def test_a_bad_setting_is_named(make_app, setting):
    with pytest.raises(JtriageError, match=f"JTRIAGE_{setting.upper()}: give"):
        make_app(**{setting: "lots"})


def test_it_scans_where_the_data_folder_cannot_be_made(make_app, home):
    home.write_text("a file is in the way")
    assert "matmul-shape-mismatch" in post(make_app().test_client(), "/scan", log=example()).text
