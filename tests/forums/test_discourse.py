import pytest

from jtriage.configuration import SettingsError
from jtriage.forums import errors
from jtriage.forums.discourse import Discourse, DiscourseSettings
from tests.fakes.discourse import ADDRESS_LIMIT, WHISPER, FakeDiscourse, application_limit
from tests.fakes.server import HANG_UP, Response


@pytest.fixture
def client(discourse, patience):
    with Discourse(DiscourseSettings.load(), patience) as client:
        yield client


@pytest.mark.parametrize("topics", [0, 29, 30, 61])
def test_lists_every_topic_once(discourse, client, topics):
    for number in range(topics):
        discourse.add_topic(f"topic {number}", "text")
    assert [one.number for one in client.listings()] == list(range(topics, 0, -1))


def test_a_topic_made_during_the_listing_hides_none(discourse, client):
    for _ in range(35):
        discourse.add_topic("old", "text")
    listings = client.listings()
    first = next(listings)
    discourse.add_topic("new", "text")
    assert [one.number for one in (first, *listings)] == list(range(35, 0, -1))


def test_reads_a_long_topic_raw_in_chunks(discourse, client):
    topic = discourse.add_topic("long", "post 1")
    for number in range(2, 66):
        discourse.add_post(topic, f"post {number}")
    assert [post.text for post in client.thread(topic).posts] == [f"post {n}" for n in range(1, 66)]
    assert [len(one.query["post_ids[]"]) for one in discourse.requests[1:]] == [20, 20, 5]


@pytest.mark.parametrize("as_list", [False, True])
def test_reads_both_shapes_of_accepted_answer(discourse, client, as_list):
    discourse.answers_as_list = as_list
    topic = discourse.add_topic("title", "question")
    assert client.thread(topic).state == "open"
    discourse.accept(discourse.add_post(topic, "answer"))
    thread = client.thread(topic)
    assert (thread.state, [post.accepted for post in thread.posts]) == ("solved", [False, True])


def test_marks_what_is_not_public(discourse, client):
    topic = discourse.add_topic("title", "question")
    discourse.add_post(topic, "whisper", post_type=WHISPER)
    discourse.add_post(topic, None, hidden=True)
    assert [post.public for post in client.thread(topic).posts] == [True, False, False]
    assert not client.thread(discourse.add_topic("title", "text", archetype="private_message")).public


def test_pages_back_through_recent_posts(discourse, client):
    topic = discourse.add_topic("title", "text")
    for _ in range(119):
        discourse.add_post(topic, "reply")
    assert [post.id for post in client.recent_posts()] == list(range(120, 0, -1))
    assert [post.id for post in client.recent_posts(after=60)] == list(range(120, 60, -1))
    assert client.post(7).url == f"{discourse.url}/t/{topic}/7"


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (application_limit(7), [8, 8]),
        (application_limit(3, header=False), [4, 4]),
        (ADDRESS_LIMIT, [11, 22]),
        (Response(429, "Slow down", {"Retry-After": "soon"}), [11, 22]),
        (Response(502), [1, 2]),
        (HANG_UP, [1, 2]),
    ],
)
def test_waits_and_tries_again(discourse, client, waits, fault, expected):
    discourse.add_topic("title", "text")
    discourse.fail("/latest.json", fault, fault)
    assert len(list(client.listings())) == 1
    assert waits == expected


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (ADDRESS_LIMIT, errors.RateLimitedError),
        (Response(503), errors.UnavailableError),
        (Response(403), errors.DeniedError),
        (Response(404), errors.NotFoundError),
        (Response(422, {"errors": ["fake-discourse-key\nis odd"]}), errors.RejectedError),
        (Response(200, "<html>"), errors.BadAnswerError),
        (Response(200, {"topic_list": {"topics": [None]}}), errors.BadAnswerError),
    ],
)
def test_each_failure_has_its_error_in_one_line_without_the_key(discourse, client, fault, error):
    discourse.fail("/latest.json", *[fault] * 5)
    with pytest.raises(error) as raised:
        list(client.listings())
    assert discourse.api_key not in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_redirect_is_not_followed(discourse, client):
    with FakeDiscourse() as other:
        discourse.fail("/latest.json", Response(302, "", {"Location": f"{other.url}/latest.json"}))
        with pytest.raises(errors.RedirectedError, match=other.url):
            list(client.listings())
        assert other.requests == []


def test_the_key_goes_only_to_the_configured_forum(discourse, patience):
    with FakeDiscourse() as other:
        for fake in (discourse, other):
            with Discourse(DiscourseSettings.load(f"{fake.url}/"), patience) as client:
                list(client.listings())
        assert discourse.requests[0].headers["Api-Key"] == discourse.api_key
        assert discourse.requests[0].headers["Api-Username"] == "triage-bot"
        assert "Api-Key" not in other.requests[0].headers


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"JTRIAGE_DISCOURSE_URL": "forum.example"},
        {"JTRIAGE_DISCOURSE_URL": "https://me:hunter2@forum.example"},
        {"JTRIAGE_DISCOURSE_URL": "https://forum.example", "JTRIAGE_DISCOURSE_API_KEY": "hunter2\nmore"},
    ],
)
def test_bad_settings_are_named_but_not_quoted(settings):
    with pytest.raises(SettingsError, match="JTRIAGE_DISCOURSE_") as raised:
        DiscourseSettings.load(source=settings)
    assert "hunter2" not in str(raised.value)


def test_settings_do_not_print_the_key(discourse):
    assert discourse.api_key not in repr(DiscourseSettings.load())


def test_a_post_without_a_creation_time_is_dated_by_its_last_edit(client):
    post = client.post_from({"id": 1, "topic_id": 1, "post_number": 1, "updated_at": "2024-01-17T03:55:00Z"})
    assert post.created.isoformat() == "2024-01-17T03:55:00+00:00"
