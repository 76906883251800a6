"""A fake Discourse, written from its API documentation and from notes on its source. It never met a real one.

Unlike the real one it accepts the same text twice, so that it cannot hide a client's doubled reply.
`pending_posts` and `show_deleted` are recalled, not confirmed.
"""

import re
from datetime import UTC, datetime, timedelta

from tests.fakes.server import FakeServer, Response, iso

WHISPER = 4
NOT_FOUND = Response(404, {"errors": ["The requested URL or resource could not be found."]})
FORBIDDEN = Response(403, {"errors": ["You are not permitted to view the requested resource."]})
#: Without the `Retry-After` that newer versions add.
ADDRESS_LIMIT = Response(429, "Slow down, too many requests from this IP address.")


def application_limit(seconds, *, header=True):
    body = {"errors": ["Too many times."], "error_type": "rate_limit", "extras": {"wait_seconds": seconds}}
    return Response(429, body, {"Retry-After": str(seconds)} if header else None)


class FakeDiscourse(FakeServer):
    def __init__(self, api_key="fake-discourse-key"):
        super().__init__()
        self.api_key = api_key
        self.answers_as_list = False  # the newer shape of accepted answers
        self.includes_raw = True  # whether it knows the undocumented `include_raw`
        self.account = None  # the signed-in user; with None that route is missing
        self.held = None  # a list, if new posts wait for review
        self.lists_windows = False  # whether `/posts.json` pages as it did before May 2024
        self.reads_everything = True  # whether the key has the scope `global: read`
        self.replies_in_a_row = None  # the most that one user may post; a real one's default is 3
        self.topics = {}
        self.posts = {}

    def add_topic(self, title, raw, username="asker", *, at=None, **fields):
        number = max(self.topics, default=0) + 1
        self.topics[number] = {
            "id": number,
            "title": title,
            "closed": False,
            "archetype": "regular",
            **fields,
        }
        self.add_post(number, raw, username, at=at)
        return number

    def add_post(self, topic, raw, username="helper", *, at=None, **fields):
        """Returns the stored post. Changing it is an edit, which no topic list shows."""
        post_id = max(self.posts, default=0) + 1
        self.posts[post_id] = {
            "id": post_id,
            "topic_id": topic,
            "post_number": max((post["post_number"] for post in self.posts_of(topic)), default=0) + 1,
            "post_type": 1,
            "username": username,
            "user_id": sum(username.encode()),
            "raw": raw,
            "cooked": "<p>rendered</p>",
            "created_at": iso(at),
            "hidden": False,
            **fields,
        }
        self.topics[topic]["bumped_at"] = iso(at)
        return self.posts[post_id]

    def accept(self, post):
        self.topics[post["topic_id"]]["answer"] = post["post_number"]

    def merge(self, source, target):
        """The first post is copied under a new id and keeps its date. The others move, and get new numbers."""
        first, *rest = self.posts_of(source)
        self.add_post(target, first["raw"], first["username"], created_at=first["created_at"])
        for post in rest:
            post |= {"topic_id": target, "post_number": self.posts_of(target)[-1]["post_number"] + 1}
        self.topics[source]["closed"] = True

    def posts_of(self, topic):
        posts = [post for post in self.posts.values() if post["topic_id"] == topic]
        return sorted(posts, key=lambda post: post["post_number"])

    def serve(self, request):
        needs_global_read = request.path.startswith(("/session/", "/uploads/"))
        if needs_global_read and "Api-Key" in request.headers and not self.reads_everything:
            return FORBIDDEN
        return super().serve(request)

    def answer(self, request):
        if request.headers.get("Api-Key", self.api_key) != self.api_key:
            return Response(403, {"errors": ["The API username or key is invalid."]})
        return self._read(request) if request.method == "GET" else self._write(request)

    def _write(self, request):
        if "Api-Key" not in request.headers:
            return Response(403, {"errors": ["You need to be logged in to do that."]})
        user, sent = request.headers["Api-Username"], request.json()
        if (request.method, request.path) == ("POST", "/posts.json"):
            return self._create(user, sent)
        match = re.fullmatch(r"/posts/(\d+)\.json", request.path)
        if request.method != "PUT" or not match or not (post := self.posts.get(int(match[1]))):
            return NOT_FOUND
        if sent["post"].get("original_text", post["raw"]) != post["raw"]:
            return Response(409, {"errors": ["That post was edited by another user."]})
        post["raw"] = sent["post"]["raw"]
        return Response(200, {"post": post})

    def _create(self, user, sent):
        topic = self.topics.get(sent["topic_id"])
        if not topic or topic["closed"] or not 20 <= len(sent["raw"]) <= 32_000:
            return Response(422, {"errors": ["Something has gone wrong."]})
        if refusal := self._too_soon(topic, user):
            return Response(422, {"errors": [refusal]})
        if self.held is not None:
            self.held.append(sent)
            return Response(200, {"action": "enqueued", "success": True})
        to = sent.get("reply_to_post_number")
        return Response(200, self.add_post(topic["id"], sent["raw"], user, reply_to_post_number=to))

    def _too_soon(self, topic, user):
        posts, most = self.posts_of(topic["id"]), self.replies_in_a_row
        if most and [post["username"] for post in posts[-most:]] == [user] * most:
            return "No more consecutive replies are allowed."
        if slow := topic.get("slow_mode_seconds"):
            lately = iso(datetime.now(UTC) - timedelta(seconds=slow))
            if any(post["username"] == user and post["created_at"] > lately for post in posts):
                return "This topic is in slow mode."
        return None

    def _read(self, request):
        if request.path == "/session/current.json" and self.account:
            return Response(200, {"current_user": self.account})
        if request.path == "/latest.json":
            return self._latest(int(request.value("page", 0)))
        if request.path == "/posts.json":
            return self._recent(int(request.value("before", 0)))
        if match := re.fullmatch(r"/posts/(\d+)\.json", request.path):
            post = self.posts.get(int(match[1]))
            return Response(200, _without_raw(post) if post["hidden"] else post) if post else NOT_FOUND
        match = re.fullmatch(r"/t/(\d+)(/posts)?\.json", request.path)
        if not match or int(match[1]) not in self.topics:
            return NOT_FOUND
        return (self._chunk if match[2] else self._topic)(int(match[1]), request)

    def _latest(self, page):
        public = [topic for topic in reversed(self.topics.values()) if topic["archetype"] == "regular"]
        topics = [self._head(topic) for topic in public[page * 30 : page * 30 + 30]]
        more = {"more_topics_url": f"/latest?page={page + 1}"} if len(topics) == 30 else {}
        return Response(200, {"topic_list": {"topics": topics, **more}})

    def _head(self, topic):
        head = {name: value for name, value in topic.items() if name != "answer"}
        return head | {
            "posts_count": len(self.posts_of(topic["id"])),
            "has_accepted_answer": "answer" in topic,
        }

    def _recent(self, before):
        top = before or max(self.posts, default=0)
        ids = range(top - 49, top + 1) if self.lists_windows else range(before or 2**31)
        posts = [
            post | {"topic_title": topic["title"]}
            for _, post in sorted(self.posts.items(), reverse=True)
            if (topic := self.topics.get(post["topic_id"])) and topic["archetype"] == "regular"
            if post["id"] in ids and post["post_type"] == 1 and not (post["hidden"] or post.get("deleted_at"))
        ]
        return Response(200, {"latest_posts": posts[:50]})

    def _topic(self, number, request):
        topic, posts = self.topics[number], self.posts_of(number)
        if not ((self.account or {}).get("staff") and "show_deleted" in request.query):
            posts = [post for post in posts if not post.get("deleted_at")]
        stream = {"posts": self._shown(posts[:20], request), "stream": [post["id"] for post in posts]}
        body = self._head(topic) | {"post_stream": stream}
        if self.held:
            body["pending_posts"] = [{"raw": one["raw"]} for one in self.held if one["topic_id"] == number]
        if "answer" in topic:
            answer = {"post_number": topic["answer"]}
            body |= {"accepted_answers": [answer]} if self.answers_as_list else {"accepted_answer": answer}
        return Response(200, body)

    def _chunk(self, number, request):
        wanted = request.query["post_ids[]"]
        posts = [post for post in self.posts_of(number) if str(post["id"]) in wanted]
        return Response(200, {"post_stream": {"posts": self._shown(posts, request)}})

    def _shown(self, posts, request):
        has_raw = self.includes_raw and "include_raw" in request.query
        return [post if has_raw and not post["hidden"] else _without_raw(post) for post in posts]


def _without_raw(post):
    return {name: value for name, value in post.items() if name != "raw"}
