"""A repository on the real Gitea, and what people do in it."""

from collections import Counter
from pathlib import Path
from uuid import uuid4

import httpx

from tests.bot.samples import subject
from tests.gitea.server import ADMIN, PASSWORD

#: The scopes that docs/trackers.md names.
SCOPES = ["write:issue", "read:repository", "read:user"]
EXAMPLES = Path(__file__).parents[2] / "examples"
SHAPE, BITWISE, WORKER = (
    f"```\n{(EXAMPLES / f'{name}.log').read_text('utf-8')}```"
    for name in ("linear-shape", "bitwise-on-floats", "worker-exception")
)
CAUSES = {SHAPE: "matmul-shape-mismatch", BITWISE: "bitwise-on-float", WORKER: "dataset-worker-exception"}


class Community:
    """Accounts of their own, so that several test processes can share one server."""

    def __init__(self, url):
        self.url = url
        self.api = httpx.Client(
            base_url=f"{url}/api/v1", auth=(ADMIN, PASSWORD), trust_env=False, timeout=120
        )
        tag = uuid4().hex[:8]
        # The bot's name must not give it away, or a reply of its own would be ignored for that alone.
        self.bot, *self.people = (f"{name}-{tag}" for name in ("triage", "ann", "bo", "cy"))
        for name in (self.bot, *self.people):
            account = {
                "email": f"{name}@example.invalid",
                "password": PASSWORD,
                "must_change_password": False,
            }
            self.call("POST", "/admin/users", json={"username": name, **account})
        self.token = self.token_of(self.bot, SCOPES)
        self.api.headers["Authorization"] = f"Bearer {self.token_of(ADMIN, ['all'])}"
        self.api.auth = None

    def token_of(self, name, scopes):
        wanted = {"name": uuid4().hex, "scopes": scopes}
        return self.call("POST", f"/users/{name}/tokens", json=wanted, auth=(ADMIN, PASSWORD))["sha1"]

    def call(self, method, path, by=None, **request):
        response = self.api.request(method, path, headers={"Sudo": by} if by else {}, **request)
        assert response.is_success, (method, path, response.text)
        return response.json() if response.content else None


class Project:
    def __init__(self, community, **settings):
        self.community = community
        self.name = community.call("POST", "/user/repos", json={"name": uuid4().hex[:12], **settings})[
            "full_name"
        ]

    def call(self, method, route, person=None, **request):
        """As the maintainer, or as the person with that number."""
        by = None if person is None else self.community.people[person]
        return self.community.call(method, f"/repos/{self.name}{route}", by, **request)

    def open(self, body, person=0):
        return self.call("POST", "/issues", person, json={"title": "Help", "body": body})["number"]

    def comment(self, issue, body, person=1):
        return self.call("POST", f"/issues/{issue}/comments", person, json={"body": body})["id"]

    def edit(self, issue, **fields):
        self.call("PATCH", f"/issues/{issue}", json=fields)

    def edit_comment(self, comment, body):
        self.call("PATCH", f"/issues/comments/{comment}", json={"body": body})

    def lock(self, issue):
        self.call("PUT", f"/issues/{issue}/lock", json={"lock_reason": "Resolved"})

    def attach(self, post, name, text):
        return self.call("POST", f"/issues/{post}/assets", files={"attachment": (name, text.encode())})[
            "uuid"
        ]

    def change(self, **fields):
        self.name = self.call("PATCH", "", json=fields)["full_name"]

    def rename(self):
        self.change(name=uuid4().hex[:12])

    def hand_over(self):
        self.name = self.call("POST", "/transfer", json={"new_owner": self.community.people[2]})["full_name"]

    def make_private(self):
        self.change(private=True)
        for name in (self.community.bot, *self.community.people):
            self.call("PUT", f"/collaborators/{name}", json={"permission": "read"})

    def pull_request(self, body):
        """The repository must have been made with `auto_init`."""
        self.call("POST", "/branches", json={"new_branch_name": "fix"})
        return self.call(
            "POST", "/pulls", json={"base": "main", "head": "fix", "title": "A fix", "body": body}
        )["number"]

    def comments(self):
        page = 1
        while listed := self.call("GET", "/issues/comments", params={"page": page, "limit": 50}):
            yield from listed
            page += 1

    def replies(self):
        """How often the server holds each (issue, cause) among the bot's comments."""
        return Counter(
            (int(one["html_url"].partition("#")[0].rpartition("/")[2]), subject(one["body"]))
            for one in self.comments()
            if one["user"]["login"] == self.community.bot
        )


def answers(*pairs):
    """What `Project.replies` gives if each (issue, log) was answered once."""
    return Counter((issue, CAUSES[log]) for issue, log in pairs)
