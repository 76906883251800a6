"""The issues of one repository, through the routes that GitHub and Gitea have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, ClassVar, Literal, NamedTuple, Self

import httpx

from jtriage.configuration import SettingsError
from jtriage.forums.errors import DeniedError, NotFoundError, RedirectedError
from jtriage.forums.http import HttpClient, Patience, moment, readable
from jtriage.forums.threads import Listing, Post, Thread
from jtriage.model.language import Text

Item = Mapping[str, Any]

_REPOSITORY = re.compile(r"(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+", re.ASCII)
_MOST_RENAMES = 3
_BAD_NAME = Text("write a repository's name as `OWNER/NAME`", "仓库名要写成 `OWNER/NAME`")
_TRANSFERRED = Text("the issue was transferred to another repository", "这个 issue 已被转移到另一个仓库")


class Issue(NamedTuple):
    """An issue without its comments."""

    listing: Listing
    opening: Thread
    updated: datetime | None
    has_comments: bool


class Tracker(ABC):
    kind: ClassVar[Literal["github", "gitea"]]
    _locked: ClassVar[str]  # the field that says that an issue is locked

    def __init__(
        self,
        api: str,
        token: str,
        repository: str,
        patience: Patience,
        *,
        accept: str,
        asked_wait: Callable[[httpx.Response, int], float | None],
    ) -> None:
        if not _REPOSITORY.fullmatch(repository):
            raise SettingsError(_BAD_NAME)
        self.api = api
        self.repository = repository
        self.has_token = bool(token)
        self.url = f"{api}/repos/{repository}"  # stays when the repository is renamed
        self._root = f"/repos/{repository}"  # follows it
        self._http = HttpClient(
            api,
            headers={"Accept": accept} | ({"Authorization": f"Bearer {token}"} if token else {}),
            secret=token,
            asked_wait=asked_wait,
            key_settings=f"JTRIAGE_{self.kind.upper()}_TOKEN",
            patience=patience,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    @abstractmethod
    def issues(self, since: datetime | None = None) -> Iterator[Issue]:
        """The issues that changed since then, open and closed, without pull requests."""

    @abstractmethod
    def _comments(self, issue: int) -> Iterable[Item]: ...

    @abstractmethod
    def _refined(self, post: Post, data: Item) -> Post:
        """With what only this kind of server tells."""

    def issue(self, number: int) -> Issue:
        """Raises NotFoundError if it was deleted, or transferred to another repository."""
        with self._http.expecting("an issue"):
            return self._issue(self._request("GET", f"/issues/{number}").json())

    def thread(self, issue: Issue) -> Thread:
        """The issue with its comments. Comments are numbered by id, so that a deletion shifts none."""
        opening = issue.opening
        if not issue.has_comments:
            return opening
        with self._http.expecting("a list of comments"):
            posts = [
                self._post(one, opening.number, 1 + int(one["id"]), f"{opening.url}#issuecomment-{one['id']}")
                for one in self._comments(opening.number)
            ]
        return opening._replace(posts=(*opening.posts, *sorted(posts, key=lambda post: post.number)))

    def account(self) -> dict[str, Any]:
        """The user whom the token signs in; empty where the server does not tell."""
        return self._http.optional("/user")

    def details(self) -> dict[str, Any]:
        """Of the repository; empty where the server does not tell."""
        try:
            return self._http.optional(self._root)
        except RedirectedError:
            if not self._follow_rename():
                raise
            return self._http.optional(self._root)

    def lasting_id(self) -> object:
        """The repository's, which a rename does not change. None if the token may only read issues."""
        try:
            return self.details().get("id")
        except DeniedError:
            return None

    def comment(self, issue: int, text: str) -> int:
        """Returns the new comment's id."""
        with self._http.expecting("a comment"):
            return int(self._request("POST", f"/issues/{issue}/comments", json={"body": text}).json()["id"])

    def edit(self, comment: Post, text: str) -> None:
        self._request("PATCH", f"/issues/comments/{comment.id}", json={"body": text})

    def react(self, post: Post, content: str) -> None:
        self._request("POST", _reactions_route(post), json={"content": content})

    def reacted(self, post: Post, content: str) -> set[str]:
        """The accounts that gave the post this reaction. Gitea ignores the query, and gives null for none."""
        with self._http.expecting("a list of reactions"):
            listed = self._request("GET", _reactions_route(post), params={"content": content}).json() or ()
            return {one["user"]["login"] for one in listed if one["content"] == content and one["user"]}

    def _request(
        self, method: str, route: str, *, params: Mapping[str, Any] | None = None, json: object = None
    ) -> httpx.Response:
        """A renamed repository and a transferred issue both redirect. Only the first is followed."""
        renames = 0
        while True:
            try:
                return self._http.request(method, self._root + route, params=params, json=json)
            except RedirectedError as error:
                renames += 1
                if error.route is None or renames > _MOST_RENAMES:
                    raise
                if not self._follow_rename():
                    is_transfer = route != "/issues" and "/issues/" in error.route
                    gone = NotFoundError(_TRANSFERRED).about(self.url + route)
                    raise (gone if is_transfer else error) from None

    def _follow_rename(self) -> bool:
        """Whether the list of issues has moved to another route of the same API."""
        try:
            self._http.request("GET", f"{self._root}/issues")
        except RedirectedError as error:
            if error.route is None or not error.route.endswith("/issues"):
                raise
            self._root = error.route.removesuffix("/issues")
            return True
        return False

    def _items(self, response: httpx.Response) -> list[Item]:
        with self._http.expecting("a list"):
            items = response.json()
            if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
                raise TypeError(items)
        return items

    def _issues_among(self, items: Iterable[Item]) -> list[Issue]:
        return readable(self._issue, (item for item in items if item.get("pull_request") is None))

    def _issue(self, data: Item) -> Issue:
        with self._http.expecting("an issue"):
            number = int(data["number"])
            url = str(data.get("html_url") or f"{self.url}/issues/{number}")
            if not url.startswith(("https://", "http://")):
                raise ValueError(url)
            opening = Thread(
                forum=self.kind,
                number=number,
                url=url,
                title=str(data.get("title") or ""),
                state="closed" if data.get("state") == "closed" or data.get(self._locked) else "open",
                posts=(self._post(data, number, 1, url),),
            )
            # Two edits can fall in one second, so the time alone does not tell revisions apart.
            revision = repr([data.get(name) for name in ("updated_at", "comments", "state", "title", "body")])
            listing = Listing(number, url, revision)
            return Issue(listing, opening, moment(data.get("updated_at")), data.get("comments") != 0)

    def _post(self, data: Item, issue: int, number: int, url: str) -> Post:
        post = Post(
            id=int(data.get("id", number)),
            thread=issue,
            number=number,
            author=str((data.get("user") or {}).get("login") or ""),
            text=str(data.get("body") or ""),
            url=url,
            created=moment(data.get("created_at") or data.get("updated_at")),
        )
        return self._refined(post, data)


def _reactions_route(post: Post) -> str:
    return f"/issues/{post.thread}/reactions" if post.number == 1 else f"/issues/comments/{post.id}/reactions"


def since_query(since: datetime | None) -> dict[str, str]:
    return {"since": f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"} if since else {}
