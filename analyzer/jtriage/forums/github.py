"""The issues of one GitHub repository."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from typing import Any, NamedTuple, Self

import httpx

from jtriage.configuration import SettingsError, Words, read_settings
from jtriage.forums.errors import BadAnswerError, DeniedError
from jtriage.forums.http import Address, HeaderValue, HttpClient, Patience, moment, readable, seconds_in
from jtriage.forums.threads import Listing, Post, Thread
from jtriage.model.language import Text

_REPOSITORY = re.compile(r"[\w-]+/(?!\.+$)[\w.-]+", re.ASCII)
_PER_PAGE = 100
_LIMIT_WAIT = 60.0
GITHUB_API = "https://api.github.com"
_BAD_NAME = Text("a GitHub repository is named OWNER/NAME", "GitHub 仓库要写成 OWNER/NAME")
_CIRCLE = Text("its pages lead in a circle", "分页链接形成了循环")


class Issue(NamedTuple):
    """An issue without its comments."""

    listing: Listing
    opening: Thread
    updated: datetime | None
    has_comments: bool


@dataclass(frozen=True)
class GitHubSettings:
    url: Address = GITHUB_API
    token: HeaderValue = field(default="", repr=False)
    user: str | None = None
    repo: Words = ()
    upload_hosts: Words = ()

    @classmethod
    def load(cls, source: Mapping[str, str] = os.environ) -> Self:
        return read_settings(cls, "JTRIAGE_GITHUB_", source)


class GitHub:
    def __init__(self, settings: GitHubSettings, repository: str, patience: Patience) -> None:
        if not _REPOSITORY.fullmatch(repository):
            raise SettingsError(_BAD_NAME)
        headers = {"Accept": "application/vnd.github+json"}
        if settings.token:
            headers["Authorization"] = f"Bearer {settings.token}"
        self.repository = repository
        self.has_token = bool(settings.token)
        self.url = f"{settings.url}/repos/{repository}"
        self._issues = f"/repos/{repository}/issues"
        self._http = HttpClient(
            settings.url,
            headers=headers,
            secret=settings.token,
            asked_wait=_asked_wait,
            key_settings="JTRIAGE_GITHUB_TOKEN",
            patience=patience,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def issues(self, since: datetime | None = None) -> Iterator[Issue]:
        """Issues changed since then, oldest first: an edit during the listing does not reorder it."""
        query = {"state": "all", "sort": "created", "direction": "asc"}
        if since:
            query["since"] = f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        for page in self._pages(self._issues, query):
            yield from readable(self._issue, (item for item in page if item.get("pull_request") is None))

    def issue(self, number: int) -> Issue:
        with self._http.expecting("a GitHub issue"):
            return self._issue(self._http.request("GET", f"{self._issues}/{number}").json())

    def thread(self, issue: Issue) -> Thread:
        """The issue with its comments. Comments are numbered by id, so that a deletion shifts none."""
        opening = issue.opening
        if not issue.has_comments:
            return opening
        comments = chain.from_iterable(self._pages(f"{self._issues}/{opening.number}/comments", {}))
        with self._http.expecting("a list of GitHub comments"):
            posts = [
                _post(one, opening.number, 1 + int(one["id"]), f"{opening.url}#issuecomment-{one['id']}")
                for one in comments
            ]
        return opening._replace(posts=(*opening.posts, *posts))

    def account(self) -> dict[str, Any]:
        """The user whom the token signs in. An app's token has none, and is answered with 403."""
        try:
            return self._http.optional("/user")
        except DeniedError as error:
            if error.is_bad_key:
                raise
            return {}

    def details(self) -> dict[str, Any]:
        """Of the repository; empty where the server does not tell."""
        return self._http.optional(f"/repos/{self.repository}")

    def comment(self, issue: int, text: str) -> int:
        """Returns the new comment's id."""
        with self._http.expecting("a GitHub comment"):
            made = self._http.request("POST", f"{self._issues}/{issue}/comments", json={"body": text})
            return int(made.json()["id"])

    def edit(self, comment: Post, text: str) -> None:
        self._http.request("PATCH", f"{self._issues}/comments/{comment.id}", json={"body": text})

    def _issue(self, data: Mapping[str, Any]) -> Issue:
        with self._http.expecting("a GitHub issue"):
            number = int(data["number"])
            url = str(data.get("html_url") or f"{self.url}/issues/{number}")
            if not url.startswith(("https://", "http://")):
                raise ValueError(url)
            opening = Thread(
                forum="github",
                number=number,
                url=url,
                title=str(data.get("title") or ""),
                state="closed" if data.get("state") == "closed" or data.get("locked") else "open",
                posts=(_post(data, number, 1, url),),
            )
            # Two edits can fall in one second, so the time alone does not tell revisions apart.
            revision = repr([data.get(name) for name in ("updated_at", "comments", "state", "title", "body")])
            listing = Listing(number, url, revision)
            return Issue(listing, opening, moment(data.get("updated_at")), data.get("comments") != 0)

    def _pages(self, path: str, query: Mapping[str, str]) -> Iterator[list[dict[str, Any]]]:
        response = self._http.request("GET", path, params={**query, "per_page": _PER_PAGE})
        followed = set()
        while True:
            with self._http.expecting("a GitHub list"):
                items = response.json()
                if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
                    raise TypeError(items)
            yield items
            if not (following := response.links.get("next", {}).get("url")):
                return
            if following in followed:
                raise BadAnswerError(_CIRCLE).about(self.url)
            followed.add(following)
            response = self._http.request("GET", following)


def _post(data: Mapping[str, Any], issue: int, number: int, url: str) -> Post:
    user = data.get("user") or {}
    return Post(
        id=int(data.get("id", number)),
        thread=issue,
        number=number,
        author=str(user.get("login") or ""),
        text=str(data.get("body") or ""),
        url=url,
        created=moment(data.get("created_at") or data.get("updated_at")),
        by_bot=user.get("type") == "Bot",
    )


def _asked_wait(response: httpx.Response, attempt: int) -> float | None:
    """Only the headers or the message tell a limit's 403 from a refusal."""
    if response.status_code not in (httpx.codes.FORBIDDEN, httpx.codes.TOO_MANY_REQUESTS):
        return None
    if (named := seconds_in(response.headers.get("retry-after"))) is not None:
        return named + 1
    none_left = response.headers.get("x-ratelimit-remaining") == "0"
    if none_left and (reset := seconds_in(response.headers.get("x-ratelimit-reset"))) is not None:
        return max(reset - time.time(), 0) + 1
    if none_left or response.status_code != httpx.codes.FORBIDDEN or "rate limit" in response.text.lower():
        return _LIMIT_WAIT * 2.0**attempt
    return None
