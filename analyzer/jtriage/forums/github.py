"""The issues of one GitHub repository."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from typing import Any, Self

import httpx

from jtriage.configuration import Words, read_settings
from jtriage.forums.errors import BadAnswerError, DeniedError
from jtriage.forums.http import IN_A_CIRCLE, Address, HeaderValue, Patience, seconds_in
from jtriage.forums.threads import Post
from jtriage.forums.tracker import Issue, Item, Tracker, since_query

_PER_PAGE = 100
_LIMIT_WAIT = 60.0
_MEDIA_TYPE = "application/vnd.github+json"
GITHUB_API = "https://api.github.com"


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


class GitHub(Tracker):
    kind = "github"
    _locked = "locked"

    def __init__(self, settings: GitHubSettings, repository: str, patience: Patience) -> None:
        super().__init__(
            settings.url, settings.token, repository, patience, accept=_MEDIA_TYPE, asked_wait=_asked_wait
        )

    def issues(self, since: datetime | None = None) -> Iterator[Issue]:
        """Oldest first: an edit during the listing does not reorder it."""
        query = {"state": "all", "sort": "created", "direction": "asc", **since_query(since)}
        for page in self._pages("/issues", query):
            yield from self._issues_among(page)

    def account(self) -> dict[str, Any]:
        """An app's token has no user, and is answered with 403."""
        try:
            return super().account()
        except DeniedError as error:
            if error.is_bad_key:
                raise
            return {}

    def _comments(self, issue: int) -> Iterable[Item]:
        return chain.from_iterable(self._pages(f"/issues/{issue}/comments", {}))

    def _refined(self, post: Post, data: Item) -> Post:
        by_bot = (data.get("user") or {}).get("type") == "Bot"
        by_staff = data.get("author_association") in ("OWNER", "MEMBER", "COLLABORATOR")
        return post._replace(by_bot=by_bot, by_staff=by_staff, public=not data.get("minimized"))

    def _pages(self, route: str, query: Mapping[str, str]) -> Iterator[list[Item]]:
        response = self._request("GET", route, params={**query, "per_page": _PER_PAGE})
        followed = set()
        while True:
            yield self._items(response)
            if not (following := response.links.get("next", {}).get("url")):
                return
            if following in followed:
                raise BadAnswerError(IN_A_CIRCLE).about(self.url)
            followed.add(following)
            response = self._http.request("GET", following)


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
