"""The issues of one repository on a Gitea server."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self
from urllib.parse import quote

import httpx

from jtriage.configuration import SettingsError, Words, read_settings
from jtriage.forums.errors import BadAnswerError, NotFoundError
from jtriage.forums.http import IN_A_CIRCLE, Address, HeaderValue, Patience, moment, seconds_in
from jtriage.forums.threads import Post
from jtriage.forums.tracker import Issue, Item, Tracker, since_query
from jtriage.model.language import Text

_API = "/api/v1"
_PER_PAGE = 50  # the most that a stock server gives
_GHOST, _ACTIONS = -1, -2  # the user ids of a deleted account, and of a workflow's token
_LIMIT_WAIT = 10.0
_NO_SERVER = Text(
    "no Gitea server is configured; set JTRIAGE_GITEA_URL",
    "还没有配置 Gitea 服务器；请设置 JTRIAGE_GITEA_URL",
)


@dataclass(frozen=True)
class GiteaSettings:
    url: Address = ""
    token: HeaderValue = field(default="", repr=False)
    repo: Words = ()
    upload_hosts: Words = ()

    @classmethod
    def load(cls, source: Mapping[str, str] = os.environ) -> Self:
        return read_settings(cls, "JTRIAGE_GITEA_", source)

    @property
    def home(self) -> str:
        """The address of the web pages, also if that of the API was given."""
        return self.url.removesuffix(_API)


class Gitea(Tracker):
    kind = "gitea"
    _locked = "is_locked"

    def __init__(self, settings: GiteaSettings, repository: str, patience: Patience) -> None:
        if not settings.url:
            raise SettingsError(_NO_SERVER)
        api = settings.home + _API
        super().__init__(
            api, settings.token, repository, patience, accept="application/json", asked_wait=_asked_wait
        )
        self._home = settings.home

    def issues(self, since: datetime | None = None) -> Iterator[Issue]:
        """Newest first, which is Gitea's only order."""
        edits = self._comment_edits(since) if since else {}
        for page in self._pages("/issues", {"state": "all", "type": "issues", **since_query(since)}):
            for issue in self._issues_among(page):
                yield _with_edits(issue, edits.pop(issue.listing.number, []))
        for number, comments in edits.items():
            with suppress(NotFoundError):
                yield _with_edits(self.issue(number), comments)

    def _comment_edits(self, since: datetime) -> dict[int, list[tuple[datetime | None, str]]]:
        """By issue. Editing a comment does not mark its issue as changed."""
        edits: dict[int, list[tuple[datetime | None, str]]] = {}
        for page in self._pages("/issues/comments", since_query(since)):
            with self._http.expecting("a list of comments"):
                for one in page:
                    if one.get("issue_url") and one["updated_at"] != one["created_at"]:
                        number = int(one["issue_url"].rpartition("/")[2])
                        edits.setdefault(number, []).append((moment(one["updated_at"]), one["body"]))
        return edits

    def _comments(self, issue: int) -> Iterable[Item]:
        return self._items(self._request("GET", f"/issues/{issue}/comments"))  # all on one page

    def _refined(self, post: Post, data: Item) -> Post:
        user = (data.get("user") or {}).get("id")
        before_migration = str(data.get("original_author") or "")
        return post._replace(
            author=before_migration or ("" if user == _GHOST else post.author),
            text=self._with_attachments(post.text, data.get("assets") or ()),
            by_bot=user == _ACTIONS,
        )

    def _with_attachments(self, text: str, attachments: Iterable[Item]) -> str:
        """A file can be attached without a link to it. Its address has no name, so a fragment gives it."""
        for attachment in attachments:
            path, name = f"attachments/{quote(attachment['uuid'], safe='')}", quote(attachment["name"])
            url = f"{self._home}/{path}#{name}"
            pieces = re.split(rf'(?<=[("])[^\s()"]{{0,500}}?{re.escape(path)}(?=[\s)"])', text)
            text = url.join(pieces) if pieces[1:] else f"{text}\n\n[{name[:100]}]({url})"
        return text

    def _pages(self, route: str, query: Mapping[str, str]) -> Iterator[list[Item]]:
        """Each item once, though a new one pushes the others on, and a deleted one pulls them back.

        Pages are counted here. A list of comments has no links to them, and those of issues hold the
        server's public address, which need not be the one in use.
        """
        page, total = 1, 0
        seen: set[Any] = set()
        last: list[Item] = []
        while True:
            response = self._request("GET", route, params={**query, "limit": _PER_PAGE, "page": page})
            items = self._items(response)
            with self._http.expecting("a list"):
                earlier, total = total, int(response.headers["x-total-count"])
                fresh = [item for item in items if item.get("id") not in seen]
            seen.update(item.get("id") for item in fresh)
            yield fresh
            if total < earlier and last:
                page = max(page - 1 - (earlier - total - 1) // len(last), 1)
            elif not items or (page - 1) * len(last) + len(items) >= total:
                return
            elif items == last and total == earlier:
                raise BadAnswerError(IN_A_CIRCLE).about(self.url)
            else:
                page, last = page + 1, items


def _with_edits(issue: Issue, edits: list[tuple[datetime | None, str]]) -> Issue:
    if not edits:
        return issue
    updated = max(filter(None, [issue.updated, *(time for time, _ in edits)]), default=None)
    listing = issue.listing._replace(revision=issue.listing.revision + repr(edits))
    return issue._replace(listing=listing, updated=updated)


def _asked_wait(response: httpx.Response, attempt: int) -> float | None:
    """Gitea has no rate limit, but a proxy in front of it may."""
    if response.status_code != httpx.codes.TOO_MANY_REQUESTS:
        return None
    named = seconds_in(response.headers.get("retry-after"))
    return _LIMIT_WAIT * 2.0**attempt if named is None else named + 1
