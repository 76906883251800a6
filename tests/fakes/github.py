"""A fake of GitHub's issues API, held to its OpenAPI description by tests/forums/test_github_api.py."""

import re
from itertools import chain, count
from urllib.parse import urlencode

from tests.fakes.server import FakeServer, Response, iso

NOT_FOUND = Response(404, {"message": "Not Found"})
SECONDARY_LIMIT = Response(403, {"message": "You have exceeded a secondary rate limit."})
INVALID = {"message": "Validation Failed", "documentation_url": "https://docs.github.com/rest"}
LONGEST_COMMENT = 65_536


def primary_limit(reset, status=403):
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(reset))}
    return Response(status, {"message": "API rate limit exceeded."}, headers)


class FakeGitHub(FakeServer):
    def __init__(self, token="fake-github-token"):
        super().__init__()
        self.token = token
        self.page_size = 100
        self.login = "triage-bot"  # the token's user; one that ends in [bot] is an app's
        self.issues = {}  # by repository, then by number
        self.comments = {}  # by (repository, number)
        self.reactions = {}  # by the repository's id and their route
        self._ids = count(1)
        self._repository_ids = {}  # by present and by former name
        self._transfers = {}  # the new (repository, number) by the old

    def add_issue(self, repository, title, body, login="asker", *, number=None, at=None, **fields):
        issues = self.issues.setdefault(repository, {})
        number = number or max(issues, default=0) + 1
        issues[number] = self._item(body, login, at) | {
            "number": number,
            "html_url": f"https://github.com/{repository}/issues/{number}",
            "title": title,
            "state": "open",
            "locked": False,
            "comments": 0,
            **fields,
        }
        self.comments[repository, number] = []
        return number

    def add_comment(self, repository, number, body, login="helper", *, at=None, **fields):
        comments = self.comments[repository, number]
        comments.append(self._item(body, login, at) | fields)
        self.edit_issue(repository, number, comments=len(comments), updated_at=iso(at))
        return comments[-1]

    def edit_issue(self, repository, number, **fields):
        self.issues[repository][number] |= {"updated_at": iso(), **fields}

    def rename(self, old, new):
        self._repository_ids[new] = self._id_of(old)
        self.issues[new] = self.issues.pop(old)
        for number, issue in self.issues[new].items():
            issue["html_url"] = f"https://github.com/{new}/issues/{number}"
            self.comments[new, number] = self.comments.pop((old, number))

    def transfer(self, repository, number, to):
        issue = self.issues[repository].pop(number)
        moved = self.add_issue(to, issue["title"], issue["body"], issue["user"]["login"])
        self.comments[to, moved] = self.comments.pop((repository, number))
        self._transfers[repository, number] = (to, moved)

    def answer(self, request):
        if request.headers.get("Authorization", f"Bearer {self.token}") != f"Bearer {self.token}":
            return Response(401, {"message": "Bad credentials"})
        if request.path == "/user":
            is_app = self.login.endswith("[bot]")
            return (
                Response(403, {"message": "Not accessible"})
                if is_app
                else Response(200, {"login": self.login})
            )
        if not (match := re.fullmatch(r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(.*)", request.path)):
            return NOT_FOUND
        wanted, route = int(match[2]) if match[2] else self._id_of(match[1]), match[3]
        if not (repository := next((name for name in self.issues if self._id_of(name) == wanted), None)):
            return NOT_FOUND
        if match[1] not in (None, repository):
            return self._moved(request, repository, route)
        if not route:
            return Response(
                200, {"id": wanted, "full_name": repository, "archived": False, "has_issues": True}
            )
        if request.method != "GET" and "Authorization" not in request.headers:
            return Response(401, {"message": "Requires authentication"})
        if match := re.fullmatch(r"/issues/(\d+)(/comments)?", route):
            return self._of_issue(request, repository, int(match[1]), match[2] or "")
        if re.fullmatch(r"/issues(/comments)?/\d+/reactions", route):
            return self._of_reactions(request, self.reactions.setdefault((wanted, route), []))
        if request.method == "PATCH" and (match := re.fullmatch(r"/issues/comments/(\d+)", route)):
            return self._edit_comment(int(match[1]), request.json()["body"])
        return self._list(request, repository) if (request.method, route) == ("GET", "/issues") else NOT_FOUND

    def _id_of(self, repository):
        return self._repository_ids.setdefault(repository, 1000 + len(self._repository_ids))

    def _moved(self, request, repository, route):
        query = f"?{urlencode(request.query, doseq=True)}" if request.query else ""
        url = f"{self.url}/repositories/{self._id_of(repository)}{route}{query}"
        status = 301 if request.method == "GET" else 307
        return Response(status, {"message": "Moved Permanently", "url": url}, {"location": url})

    def _list(self, request, repository):
        states = ("open", "closed") if request.value("state") == "all" else ("open",)
        since = request.value("since", "")
        listed = [
            one
            for one in self.issues[repository].values()
            if one["state"] in states and one["updated_at"] >= since
        ]
        return self._page(listed if request.value("direction") == "asc" else listed[::-1], request)

    def _of_issue(self, request, repository, number, part):
        if moved := self._transfers.get((repository, number)):
            return self._moved(request, moved[0], f"/issues/{moved[1]}{part}")
        if not (issue := self.issues[repository].get(number)):
            return NOT_FOUND
        if request.method == "GET":
            return self._page(self.comments[repository, number], request) if part else Response(200, issue)
        if (request.method, part) != ("POST", "/comments"):
            return NOT_FOUND
        if issue["locked"]:
            return Response(403, {"message": "The issue is locked."})
        if len(body := request.json()["body"]) > LONGEST_COMMENT:
            error = {"resource": "IssueComment", "code": "custom", "message": "The body is too long."}
            return Response(422, INVALID | {"errors": [error]})
        return Response(201, self.add_comment(repository, number, body, self.login))

    def _of_reactions(self, request, given):
        if request.method == "GET":
            return Response(200, given)
        given.append({"content": request.json()["content"], "user": {"login": self.login}})
        return Response(201, given[-1])

    def _edit_comment(self, wanted, body):
        for comment in chain.from_iterable(self.comments.values()):
            if comment["id"] == wanted:
                comment["body"] = body
                return Response(200, comment)
        return NOT_FOUND

    def _item(self, body, login, at):
        user = {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}
        return {
            "id": next(self._ids),
            "body": body,
            "user": user,
            "created_at": iso(at),
            "updated_at": iso(at),
        }

    def _page(self, items, request):
        """Pages by an opaque cursor, so a client must follow the link as it is given."""
        start = int(request.value("after", 0))
        end = start + min(int(request.value("per_page", 30)), self.page_size)
        query = urlencode(request.query | {"after": [end]}, doseq=True)
        link = {"link": f'<{self.url}{request.path}?{query}>; rel="next"'} if end < len(items) else None
        return Response(200, items[start:end], link)
