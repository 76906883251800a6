"""A fake of GitHub's issues API, written from its documentation. It was never compared with the real one."""

import re
from itertools import chain, count
from urllib.parse import urlencode

from tests.fakes.server import FakeServer, Response, iso

NOT_FOUND = Response(404, {"message": "Not Found"})
SECONDARY_LIMIT = Response(403, {"message": "You have exceeded a secondary rate limit."})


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
        self._ids = count(1)

    def add_issue(self, repository, title, body, login="asker", *, number=None, at=None, **fields):
        issues = self.issues.setdefault(repository, {})
        number = number or max(issues, default=0) + 1
        issues[number] = self._item(body, login, at) | {
            "number": number,
            "html_url": f"https://github.com/{repository}/issues/{number}",
            "title": title,
            "state": "open",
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
        return self._read(request) if request.method == "GET" else self._write(request)

    def _write(self, request):
        if "Authorization" not in request.headers:
            return Response(401, {"message": "Requires authentication"})
        route, body = f"{request.method} {request.path}", request.json()["body"]
        if match := re.fullmatch(r"POST /repos/([^/]+/[^/]+)/issues/(\d+)/comments", route):
            return Response(201, self.add_comment(match[1], int(match[2]), body, self.login))
        match = re.fullmatch(r"PATCH /repos/[^/]+/[^/]+/issues/comments/(\d+)", route)
        for comment in chain.from_iterable(self.comments.values()):
            if match and comment["id"] == int(match[1]):
                comment["body"] = body
                return Response(200, comment)
        return NOT_FOUND

    def _read(self, request):
        match = re.fullmatch(r"/repos/([^/]+/[^/]+)/issues(?:/(\d+)(/comments)?)?", request.path)
        if not match or match[1] not in self.issues:
            return NOT_FOUND
        issues = self.issues[match[1]]
        if not match[2]:
            states = ("open", "closed") if request.value("state") == "all" else ("open",)
            since = request.value("since", "")
            listed = [one for one in issues.values() if one["state"] in states and one["updated_at"] >= since]
            return self._page(listed if request.value("direction") == "asc" else listed[::-1], request)
        if int(match[2]) not in issues:
            return NOT_FOUND
        if match[3]:
            return self._page(self.comments[match[1], int(match[2])], request)
        return Response(200, issues[int(match[2])])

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
