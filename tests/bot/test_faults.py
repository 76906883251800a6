"""Real bot processes against a fake Discourse that misbehaves. `pytest -s` prints the counts."""

import hmac
import json
import random
import threading
from collections import Counter

import pytest

from tests.bot import process
from tests.bot.samples import GADGET, GIZMO, WIDGET, replies, subject
from tests.fakes.discourse import ADDRESS_LIMIT, FakeDiscourse, application_limit
from tests.fakes.server import HANG_UP, SILENCE, Response
from tests.web.fixtures import make_app  # noqa: F401

ARGUMENTS = ("--once", "--post", "--since", "2020-01-01")
SECRET = "fake-webhook-secret"
LOGS = {"gadget-broke": GADGET, "widget-broke": WIDGET, "gizmo-broke": GIZMO}
BATCH = 50
#: What happens to attempts to post, besides success. A "late" fault comes after the reply was accepted.
FAULTS = {"429": 6, "plain 429": 6, "502": 6, "late 502": 12, "late hang-up": 6, "timeout": 1, "late timeout": 2, "kill": 3, "late kill": 4}  # fmt: skip


class UnrulyDiscourse(FakeDiscourse):
    def __init__(self, chance, faults):
        super().__init__()
        self.met = Counter()
        self.bot = None
        self.stalled, self.released = threading.Event(), threading.Event()
        self._chance = chance
        self._plan = iter(faults)

    def serve(self, request):
        if request.method == "POST":
            fault = next(self._plan, None)
        else:
            fault = self._chance.choices([None, "502 on a read", "429 on a read"], [30, 1, 1])[0]
        if fault is None:
            return super().serve(request)
        self.met[fault] += 1
        if fault.startswith("late"):
            super().serve(request)
        if "kill" in fault:
            self.bot.kill()
            self.bot.wait()
        if fault == "stall":
            self.stalled.set()
            self.released.wait()
            return super().serve(request)
        if "timeout" in fault:
            return SILENCE
        if "429" in fault:
            return ADDRESS_LIMIT if "plain" in fault else application_limit(0)
        return Response(502) if "502" in fault else HANG_UP


@pytest.fixture
def unruly(monkeypatch):
    fakes = []

    def make(chance, faults):
        fakes.append(fake := UnrulyDiscourse(chance, faults).__enter__())
        monkeypatch.setenv("JTRIAGE_DISCOURSE_URL", fake.url)
        monkeypatch.setenv("JTRIAGE_DISCOURSE_API_KEY", fake.api_key)
        monkeypatch.setenv("JTRIAGE_DISCOURSE_USER", "triage-bot")
        monkeypatch.setenv("JTRIAGE_BOT_PER_HOUR", "1000")
        return fake

    yield make
    for fake in fakes:
        fake.released.set()
        if fake.bot:
            fake.bot.kill()
            fake.bot.wait()
        fake.__exit__()


def add_post(forum, chance, causes, expected):
    """A new topic, a new cause in an old topic, a cause that is there already, or chat."""
    cause = chance.choice([*LOGS, None])
    raw, author = LOGS.get(cause, "Same here, any news?"), f"person-{len(forum.posts)}"
    if not causes or chance.random() < 0.35:
        post = forum.posts_of(forum.add_topic("Help", raw, author))[0]
    else:
        post = forum.add_post(chance.choice(list(causes)), raw, author)
    known = causes.setdefault(post["topic_id"], {None})
    if cause not in known:
        known.add(cause)
        expected[post["topic_id"], post["post_number"], cause] += 1
    return post


def deliver(client, post):
    body = json.dumps({"post": post}).encode()
    signature = "sha256=" + hmac.new(SECRET.encode(), body, "sha256").hexdigest()
    headers = {"X-Discourse-Event": "post_created", "X-Discourse-Event-Signature": signature}
    assert client.post("/webhooks/discourse", data=body, headers=headers).status_code == 200


def run_to_the_end(forum, *flags):
    for _ in range(FAULTS["kill"] + FAULTS["late kill"] + 3):
        forum.bot = process.start(*ARGUMENTS, *flags)
        output = forum.bot.communicate()[0]
        assert b"Traceback" not in output, output
        if forum.bot.returncode == 0:
            return
    pytest.fail(f"the bot never finished: {output}")


def lost_and_doubled(forum, expected):
    given = Counter(
        (post["topic_id"], post["reply_to_post_number"], subject(post["raw"])) for post in replies(forum)
    )
    return (expected - given).total(), (given - expected).total()


def test_200_posts_with_faults(unruly, make_app):  # noqa: F811
    chance = random.Random(6)
    faults = [*Counter(FAULTS).elements(), *[None] * 50]
    chance.shuffle(faults)
    forum = unruly(random.Random(7), faults)
    client = make_app(discourse_webhook_secret=SECRET).test_client()
    causes, expected, in_transit = {}, Counter(), []
    for _ in range(200 // BATCH):
        posts = [add_post(forum, chance, causes, expected) for _ in range(BATCH)]
        in_transit += [post for post in posts for _ in range(chance.choice([0, 1, 1, 2, 3]))]
        chance.shuffle(in_transit)
        while len(in_transit) > 10:  # the rest arrive after their posts were polled
            deliver(client, in_transit.pop())
        run_to_the_end(forum)
    for post in in_transit:
        deliver(client, post)
    run_to_the_end(forum)
    print(
        f"\n{expected.total()} replies due; lost, doubled: {lost_and_doubled(forum, expected)}; {dict(forum.met)}"
    )
    assert forum.met >= Counter(FAULTS)
    assert lost_and_doubled(forum, expected) == (0, 0)


def test_the_same_faults_double_replies_without_the_look_at_the_topic(unruly):
    forum = unruly(random.Random(7), ["late 502", "late kill"])
    forum.add_topic("Help", GADGET)
    run_to_the_end(forum, "--blind")
    assert lost_and_doubled(forum, Counter([(1, 1, "gadget-broke")])) == (0, 2)


def test_a_second_process_does_not_take_over_from_a_stalled_one(unruly):
    forum = unruly(random.Random(7), ["stall"])
    forum.add_topic("Help", GADGET)
    forum.bot = process.start(*ARGUMENTS)
    assert forum.stalled.wait(120)
    assert b"another bot is at work" in process.start(*ARGUMENTS).communicate()[0]
    forum.released.set()
    assert forum.bot.wait() == 0
    assert lost_and_doubled(forum, Counter([(1, 1, "gadget-broke")])) == (0, 0)
