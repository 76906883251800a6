"""A Discourse forum."""

import os
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Annotated, Any, Self

import httpx

from jtriage.configuration import SettingsError, Words, read_settings, within
from jtriage.forums.errors import DeniedError, NotFoundError
from jtriage.forums.http import (
    Address,
    HeaderValue,
    HttpClient,
    Patience,
    base_url,
    moment,
    readable,
    seconds_in,
)
from jtriage.forums.threads import Listing, Post, Thread, ThreadState
from jtriage.model.language import Text

_CHUNK = 20
POSTS_PER_PAGE = 50
_MINUTE = 60.0
_REGULAR_POST = 1
_WHOLE_POSTS = {"include_raw": "true", "show_deleted": "true"}  # only staff are shown deleted ones
_REVISION_FIELDS = ("title", "posts_count", "bumped_at", "closed", "archived", "has_accepted_answer")
#: Discourse's limit by address counts requests per 10 s, and its old versions name no wait.
_LIMIT_WAIT = 11.0
_NO_FORUM = Text(
    "no forum is configured; set JTRIAGE_DISCOURSE_URL", "还没有配置论坛；请设置 JTRIAGE_DISCOURSE_URL"
)


@dataclass(frozen=True)
class DiscourseSettings:
    url: Address = ""
    api_key: HeaderValue = field(default="", repr=False)
    user: HeaderValue = ""
    webhook_secret: str = field(default="", repr=False)
    upload_hosts: Words = ()
    #: The bot's share of the 60 that Discourse allows all admin keys together.
    requests_per_minute: Annotated[int, within(1, 100_000)] = 30

    @classmethod
    def load(cls, url: str | None = None, source: Mapping[str, str] = os.environ) -> Self:
        """The configured forum, or the one at `url`. The key goes only to the configured one."""
        configured = read_settings(cls, "JTRIAGE_DISCOURSE_", source)
        if url is not None and (other := base_url(url)) != configured.url:
            return cls(other)
        if not configured.url:
            raise SettingsError(_NO_FORUM)
        return configured

    @property
    def credentials(self) -> dict[str, str]:
        """As request headers."""
        if not self.api_key:
            return {}
        return {"Api-Key": self.api_key} | ({"Api-Username": self.user} if self.user else {})


class Discourse:
    def __init__(self, settings: DiscourseSettings, patience: Patience, *, paced: bool = False) -> None:
        """If `paced`, a read waits until the last minute has room for it."""
        self.url = settings.url
        self._sleep = patience.sleep
        self._request_times: deque[float] = deque(maxlen=settings.requests_per_minute if paced else 0)
        self._http = HttpClient(
            settings.url,
            headers={"Accept": "application/json", **settings.credentials},
            secret=settings.api_key,
            asked_wait=_asked_wait,
            key_settings="JTRIAGE_DISCOURSE_URL, JTRIAGE_DISCOURSE_API_KEY, JTRIAGE_DISCOURSE_USER",
            patience=patience,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def topic_url(self, number: int) -> str:
        return f"{self.url}/t/{number}"

    def listings(self) -> Iterator[Listing]:
        """Every topic once, newest first. In this order a new topic can repeat one, but not hide one."""
        seen: set[int] = set()
        for page in count():
            with self._http.expecting("a Discourse topic list"):
                listed = self._get("/latest.json", {"order": "created", "page": page})["topic_list"]
                fresh = [one for one in map(self._listing, listed["topics"]) if one.number not in seen]
            seen.update(one.number for one in fresh)
            yield from fresh
            if not fresh or not listed.get("more_topics_url"):
                return

    def thread(self, number: int) -> Thread:
        with self._http.expecting("a Discourse topic"):
            topic = self._get(f"/t/{number}.json", _WHOLE_POSTS)
            answers = [topic.get("accepted_answer"), *(topic.get("accepted_answers") or ())]
            accepted = {answer["post_number"] for answer in answers if answer}
            posts = [self.post_from({"topic_id": number} | one) for one in self._all_posts(number, topic)]
            posts = [post._replace(accepted=post.accepted or post.number in accepted) for post in posts]
            state: ThreadState = "closed" if topic.get("closed") or topic.get("archived") else "open"
            return Thread(
                forum="discourse",
                number=number,
                url=self.topic_url(number),
                title=str(topic.get("title") or ""),
                state="solved" if accepted or any(post.accepted for post in posts) else state,
                posts=tuple(sorted(posts, key=lambda post: post.number)),
                public=topic.get("archetype") != "private_message",
                held=tuple(str(one.get("raw")) for one in topic.get("pending_posts") or ()),
            )

    def recent_posts(self, after: int = 0) -> Iterator[Post]:
        """The posts of all topics whose id is above `after`, highest id first.

        Before May 2024 a page was a window of 50 ids less the hidden ones, so an empty page was not the end.
        """
        before: int | None = None
        may_be_windows = True
        while before is None or before > after + 1:
            with self._http.expecting("a Discourse post list"):
                page = self._get("/posts.json", {} if before is None else {"before": before})
                posts = readable(self.post_from, page["latest_posts"])
            older = [post for post in posts if before is None or post.id < before]
            yield from (post for post in older if post.id > after)
            if ids := [post.id for post in older]:
                before = min(ids)
                may_be_windows &= max(ids) - min(ids) < POSTS_PER_PAGE
            elif before is None:
                before = self._newest_listed_post() + 1
            else:
                before = before - (POSTS_PER_PAGE - 1) if may_be_windows else 0

    def post(self, post_id: int) -> Post:
        return self.post_from(self._get(f"/posts/{post_id}.json", {}))

    def account(self) -> dict[str, Any]:
        """The user whom the key signs in; empty where the forum does not tell."""
        user = self._http.optional("/session/current.json").get("current_user")
        return user if isinstance(user, dict) else {}

    def reply(self, topic: int, to: int, text: str) -> int | None:
        """Answers the post with the number `to`. Returns the new post's id, or None if it awaits review."""
        body = {"raw": text, "topic_id": topic, "reply_to_post_number": to}
        self._request_times.append(time.monotonic())
        with self._http.expecting("a Discourse post"):
            made = self._http.request("POST", "/posts.json", json=body).json()
            return None if made.get("action") == "enqueued" else int(made.get("post", made)["id"])

    def edit(self, post: Post, text: str) -> None:
        """Refused with 409 if the post has changed since it was read."""
        change = {"raw": text, "original_text": post.text, "edit_reason": "jtriage"}
        self._request_times.append(time.monotonic())
        self._http.request("PUT", f"/posts/{post.id}.json", json={"post": change})

    def post_from(self, data: Mapping[str, Any]) -> Post:
        """A post from the JSON of any route or webhook."""
        with self._http.expecting("a Discourse post"):
            topic, number = int(data["topic_id"]), int(data["post_number"])
            gone = data.get("hidden") or data.get("deleted_at") or data.get("user_deleted")
            private = data.get("topic_archetype") == "private_message"
            return Post(
                id=int(data["id"]),
                thread=topic,
                number=number,
                author=str(data.get("username") or ""),
                text=str(data.get("raw") or ""),
                url=f"{self.topic_url(topic)}/{number}",
                created=moment(data.get("created_at") or data.get("updated_at")),
                accepted=bool(data.get("accepted_answer")),
                by_bot=(data.get("user_id") or 0) < 0,  # system and discobot
                public=data.get("post_type", _REGULAR_POST) == _REGULAR_POST and not gone and not private,
                by_staff=bool(data.get("staff")),
            )

    def _newest_listed_post(self) -> int:
        """The id of the last post in the topic that was active last, or 0."""
        with self._http.expecting("a Discourse topic list"):
            topics = self._get("/latest.json", {})["topic_list"]["topics"]
            if not topics:
                return 0
            newest = max(topics, key=lambda topic: topic.get("bumped_at") or "")
            return int(max(self._get(f"/t/{int(newest['id'])}.json", {})["post_stream"]["stream"], default=0))

    def _all_posts(self, number: int, topic: Mapping[str, Any]) -> list[dict[str, Any]]:
        posts = {post["id"]: post for post in topic["post_stream"]["posts"]}
        missing = [one for one in topic["post_stream"].get("stream", ()) if one not in posts]
        for start in range(0, len(missing), _CHUNK):
            query = {"post_ids[]": missing[start : start + _CHUNK], **_WHOLE_POSTS}
            chunk = self._get(f"/t/{number}/posts.json", query)["post_stream"]["posts"]
            posts |= {post["id"]: post for post in chunk}
        return [self._with_raw(post) for post in posts.values()]

    def _with_raw(self, post: dict[str, Any]) -> dict[str, Any]:
        """`include_raw` is not documented, and a hidden post comes without its text."""
        if "raw" not in post and post.get("post_type", _REGULAR_POST) == _REGULAR_POST:
            with suppress(NotFoundError, DeniedError):
                return post | {"raw": self._get(f"/posts/{int(post['id'])}.json", {}).get("raw")}
        return post

    def _listing(self, topic: Mapping[str, Any]) -> Listing:
        number = int(topic["id"])
        return Listing(number, self.topic_url(number), repr([topic.get(name) for name in _REVISION_FIELDS]))

    def _get(self, path: str, params: Mapping[str, Any]) -> Any:
        times = self._request_times
        if times and len(times) == times.maxlen and (wait := times[0] + _MINUTE - time.monotonic()) > 0:
            self._sleep(wait)
        times.append(time.monotonic())
        with self._http.expecting("JSON"):
            return self._http.request("GET", path, params=params).json()


def _asked_wait(response: httpx.Response, attempt: int) -> float | None:
    """Seconds to wait, or None if this is not a rate limit. Attempts count from 0."""
    if response.status_code != httpx.codes.TOO_MANY_REQUESTS:
        return None
    named = seconds_in(response.headers.get("retry-after"))
    if named is None:
        with suppress(ValueError, KeyError, TypeError):
            named = seconds_in(response.json()["extras"]["wait_seconds"])
    return _LIMIT_WAIT * 2.0**attempt if named is None else named + 1
