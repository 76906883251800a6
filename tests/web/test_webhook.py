import hmac
import json

import pytest

from jtriage.store import rows
from jtriage.store.database import reading
from tests.web.fixtures import client, make_app  # noqa: F401

SECRET = "fake-webhook-secret"
POST = {"id": 9, "topic_id": 4, "post_number": 2, "post_type": 1, "raw": "a private detail"}
BODY = json.dumps({"post": POST}).encode()


def signature(body, secret=SECRET):
    return "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()


def inbox():
    with reading() as db:
        return rows.select(db, rows.InboxRow)


@pytest.fixture
def deliver(make_app):  # noqa: F811
    sender = make_app(discourse_webhook_secret=SECRET).test_client()

    def post(body, signed, event="post_created"):
        headers = {"X-Discourse-Event": event} | (
            {} if signed is None else {"X-Discourse-Event-Signature": signed}
        )
        return sender.post(
            "/webhooks/discourse",
            data=body,
            headers=headers,
            content_type="application/x-www-form-urlencoded",
        )

    return post


def test_a_signed_post_is_stored_once_and_without_its_text(deliver, home):
    solved = json.dumps({"solved": POST | {"topic_id": 5}}).encode()
    for body, event in [(BODY, "post_created"), (BODY, "post_created"), (solved, "accepted_solution")]:
        assert deliver(body, signature(body), event).json == {"queued": True}
    assert inbox() == [(4, 2, True), (5, 2, False)]
    assert not any(b"private detail" in path.read_bytes() for path in home.glob("*.sqlite*"))


def test_a_wrong_or_missing_signature_is_refused(deliver):
    for signed in (
        None,
        "",
        "sha256=",
        "sha256=é",
        signature(BODY, "other"),
        signature(BODY + b" "),
        signature(BODY)[7:],
    ):
        response = deliver(BODY, signed)
        assert (response.status_code, response.json["error"]) == (403, "bad-signature")
    assert inbox() == []


def test_what_does_not_concern_the_bot_is_not_stored(deliver):
    ignored = [
        {"ping": "OK"},
        {"user": {}},
        {"post": POST | {"post_type": 4}},
        {"post": POST | {"topic_archetype": "private_message"}},
    ]
    for body in (json.dumps(one).encode() for one in ignored):
        assert deliver(body, signature(body)).json == {"queued": False}
    for body in (
        b"",
        b"[]",
        b"\xff",
        b'{"post": {"id": 1}}',
        json.dumps({"post": POST | {"topic_id": 2**70}}).encode(),
    ):
        assert deliver(body, signature(body)).status_code == 400
    huge = BODY + b" " * 3_000_000
    assert deliver(huge, signature(huge)).status_code == 413
    assert inbox() == []


def test_without_a_secret_there_is_no_webhook(client):  # noqa: F811
    headers = {"X-Discourse-Event-Signature": signature(BODY, "")}
    assert client.post("/webhooks/discourse", data=BODY, headers=headers).status_code == 404
