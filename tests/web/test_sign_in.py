import re
import time

import pytest

from jtriage import paths
from tests.kb.samples import RULE
from tests.web.fixtures import TOKEN, break_store, field, post, submit

SIGN_IN = "/maintainer/sign-in"


def guarded_routes(app):
    return [
        (method, re.sub(r"<any\((\w+).*?>|<.*?>", lambda part: part[1] or "x", rule.rule))
        for rule in app.url_map.iter_rules()
        if rule.rule.startswith("/maintainer") and not rule.endpoint.startswith("sign_in.")
        for method in rule.methods & {"GET", "POST"}
    ]


def test_without_a_token_the_pages_do_not_exist(make_app):
    routes = guarded_routes(make_app(admin_token=TOKEN))
    client = make_app(admin_token=" ").test_client()
    for method, path in [*routes, ("GET", SIGN_IN), ("POST", SIGN_IN)]:
        assert client.open(path, method=method).status_code == 404, path


def test_every_page_and_action_needs_the_token(make_app):
    client = make_app(admin_token=TOKEN).test_client()
    assert submit(client, SIGN_IN, token="密码").status_code == 403
    routes = guarded_routes(client.application)
    assert len(routes) >= 10
    for method, path in routes:
        response = (
            submit(client, path) if method == "POST" else client.get(path, query_string={"token": TOKEN})
        )
        assert response.location == SIGN_IN, path


def test_after_ten_guesses_even_the_right_token_waits(make_app):
    client = make_app(admin_token=TOKEN).test_client()
    assert [submit(client, SIGN_IN, token=str(guess)).status_code for guess in range(10)] == [403] * 10
    refused = submit(client, SIGN_IN, token=TOKEN)
    assert (refused.status_code, "maintainer&#39;s-token" in refused.text) == (429, False)


def test_a_session_ends_with_a_new_token_with_time_or_on_signing_out(maintainer, make_app, monkeypatch):
    assert maintainer.get("/maintainer").status_code == 200
    rotated = make_app(admin_token="another").test_client()
    rotated.set_cookie("jtriage", maintainer.get_cookie("jtriage").value)
    assert rotated.get("/maintainer").location == SIGN_IN
    with monkeypatch.context() as later:
        later.setattr("jtriage_web.guards.admin_auth.time.time", lambda now=time.time: now() + 13 * 3600)
        assert maintainer.get("/maintainer").location == SIGN_IN
    submit(maintainer, "/maintainer/sign-out")
    assert maintainer.get("/maintainer").location == SIGN_IN


def test_a_cookie_copied_before_signing_out_stops_working(maintainer, make_app):
    restarted = make_app(admin_token=TOKEN)
    copy, colleague = restarted.test_client(), restarted.test_client()
    submit(colleague, SIGN_IN, token=TOKEN)
    copy.set_cookie("jtriage", maintainer.get_cookie("jtriage").value)
    assert copy.get("/maintainer/labels").status_code == 200
    submit(maintainer, "/maintainer/sign-out")
    assert copy.get("/maintainer/labels").location == SIGN_IN
    assert submit(copy, "/maintainer/mute", cause="disk-full").location == SIGN_IN
    assert colleague.get("/maintainer/labels").status_code == 200


def test_with_a_broken_database_nobody_gets_in_and_signing_out_says_what_it_could_not_do(maintainer, home):
    token = field(maintainer.get("/maintainer/labels"), "csrf_token")
    break_store(home)
    assert maintainer.get("/maintainer/rules").status_code == 503
    refused = post(maintainer, "/maintainer/sign-out", csrf_token=token)
    assert (refused.status_code, "change the token" in refused.text) == (503, True)
    assert maintainer.get("/maintainer/rules").location == SIGN_IN


def test_signing_in_leads_to_the_page_that_was_asked_for(make_app):
    client = make_app(admin_token=TOKEN).test_client()
    client.get("/maintainer/history?before=3")
    assert submit(client, SIGN_IN, token=TOKEN).location == "/maintainer/history?before=3"


@pytest.mark.parametrize("ending", ["expired", "cookie lost"])
def test_a_rule_being_written_survives_the_end_of_the_sign_in(maintainer, ending):
    rule = RULE.format(word="gear", fault="code", affects="")
    typed = {"cause": "gear-broke", "rule": rule, "log": "a <log>\nof two lines", "version": "none"}
    token = field(maintainer.get("/maintainer/rules"), "csrf_token")
    if ending == "expired":
        with maintainer.session_transaction() as session:
            session["until"] = time.time() - 1
    else:
        maintainer.delete_cookie("jtriage")
    page = post(maintainer, "/maintainer/rules", csrf_token=token, save="yes", **typed)
    for attempt in ("wrong", TOKEN):
        assert 'name="token"' in page.text
        kept = {name: field(page, name) for name in (*typed, "csrf_token")}
        page = post(maintainer, SIGN_IN, **kept, token=attempt)
    assert page.status_code == 307
    page = post(maintainer, page.location, **kept)
    assert 'id="workshop"' in page.text
    assert {name: field(page, name) for name in typed} == typed
    assert not paths.user_rules().exists()
