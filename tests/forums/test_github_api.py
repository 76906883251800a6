"""The client's requests and the fake's answers, against GitHub's OpenAPI description.

tools/github_api.py records the description.
"""

import json
import re
from datetime import UTC, datetime

import pytest
from jsonschema import Draft202012Validator, FormatChecker

from jtriage.forums.errors import ForumError
from jtriage.forums.github import GitHub, GitHubSettings
from tests.fakes.github import LONGEST_COMMENT
from tools.github_api import RECORD

API = json.loads(RECORD.read_text("utf-8"))
REPO = "owner/project"
FORMATS = FormatChecker(())
FORMATS.checks("date-time")(lambda text: re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", text))


@pytest.fixture
def exchanges(github, patience):
    """Each request that the client can make, with the fake's answer, refusals included."""
    recorded, answer = [], github.answer

    def record(request):
        recorded.append((request, response := answer(request)))
        return response._replace(body=json.dumps(response.body))

    github.answer = record
    github.add_issue(REPO, "A fix", "text", pull_request={})
    asked, locked, moved = (github.add_issue(REPO, "Help", None, locked=n == 1) for n in range(3))
    github.add_comment(REPO, asked, "text", "ci[bot]", minimized={"reason": "spam"})
    github.transfer(REPO, moved, "other/name")
    with GitHub(GitHubSettings.load(), REPO, patience) as client:
        client.account()
        client.details()
        list(client.issues(since=datetime(2020, 1, 1, tzinfo=UTC)))
        client.comment(asked, "text")
        client.edit(client.thread(client.issue(asked)).posts[-1], "new text")
        for post in client.thread(client.issue(asked)).posts[:2]:
            client.react(post, "eyes")
            client.reacted(post, "eyes")
        for refused in (
            lambda: client.comment(locked, "text"),
            lambda: client.comment(asked, "x" * (LONGEST_COMMENT + 1)),
            lambda: client.issue(moved),
            lambda: client.issue(99),
        ):
            with pytest.raises(ForumError):
                refused()
        github.login = "app[bot]"
        client.account()
    return recorded


def operation_of(request):
    """Its name, and the values in its path."""
    for name, operation in API["operations"].items():
        match = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", operation["path"]), request.path)
        if match and request.method == operation["method"]:
            return name, match.groupdict()
    return None, {}


def misfits(value, schema):
    validator = Draft202012Validator({**schema, "schemas": API["schemas"]}, format_checker=FORMATS)
    return [error.message for error in validator.iter_errors(value)]


def faults(request, response):
    name, in_path = operation_of(request)
    if name is None:
        return [f"no operation is {request.method} {request.path}"]
    operation, found = API["operations"][name], []
    for place, texts in (("path", in_path), ("query", {name: request.value(name) for name in request.query})):
        values = {name: int(text) if text.isdigit() else text for name, text in texts.items()}
        found += misfits(
            values, {"properties": operation["parameters"][place], "additionalProperties": False}
        )
    found += misfits(request.json() if request.body else None, operation["body"] or {"type": "null"})
    if schema := operation["responses"].get(str(response.status)):
        return found + misfits(response.body, schema)
    return [*found, f"{name} never answers {response.status}"]


def test_every_request_and_answer_is_described(exchanges):
    assert [fault for exchange in exchanges for fault in faults(*exchange)] == []
    assert {operation_of(request)[0] for request, _ in exchanges} == set(API["operations"])
    assert {response.status for _, response in exchanges} == {200, 201, 301, 403, 404, 422}


@pytest.mark.parametrize(
    ("operation", "in_request", "in_response"),
    [
        ("issues/update-comment", {"method": "PUT"}, {}),
        ("issues/update-comment", {"path": f"/repos/{REPO}/issues/1/comments/1"}, {}),
        ("issues/get", {"path": f"/repos/{REPO}/issues/first"}, {}),
        ("issues/list-for-repo", {"query": {"limit": ["50"]}}, {}),
        ("issues/list-for-repo", {"query": {"direction": ["oldest"]}}, {}),
        ("issues/list-for-repo", {"query": {"since": ["2020-01-01"]}}, {}),
        ("issues/create-comment", {"body": b'{"text": "x"}'}, {}),
        ("issues/create-comment", {"body": b"{}"}, {}),
        ("issues/create-comment", {}, {"status": 200}),
        ("issues/get", {}, {"body": {"is_locked": True}}),
        ("issues/list-comments", {}, {"body": [{"minimized": True}]}),
    ],
)
def test_a_mistake_would_be_found(exchanges, operation, in_request, in_response):
    request, response = next(pair for pair in exchanges if operation_of(pair[0])[0] == operation)
    assert faults(request._replace(**in_request), response._replace(**in_response))
