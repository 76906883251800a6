from collections import Counter
from datetime import UTC, datetime

import pytest

from jtriage.forums.discourse import Discourse, DiscourseSettings
from jtriage.kb.forum_import import import_discourse
from jtriage.kb.ids import bundled_by_id, link_key
from jtriage.kb.reports import get_report
from tests.fakes.discourse import ADDRESS_LIMIT, NOT_FOUND, WHISPER, FakeDiscourse, application_limit
from tests.fakes.server import Response
from tests.kb.samples import all_reports, failure, own_reports, stored_bytes

LONG_AGO = datetime(2022, 1, 1, tzinfo=UTC)


@pytest.fixture
def imported(kb_json):
    def run(*sources, status=0):
        lines = kb_json("import", *sources, status=status)
        return sum((Counter({k: v for k, v in line.items() if k != "source"}) for line in lines), Counter())

    return run


def texts(report):
    return [post.text for post in get_report(report).posts]


def test_a_forum_is_imported_once_with_progress(discourse, kb, imported):
    for number in range(31):
        discourse.add_topic(f"topic {number}", "text")
    result = kb("import", discourse.url)
    assert (result.stdout, result.stderr) == (f"{discourse.url}: 31 added\n", f"{discourse.url}: 25 read\n")
    discourse.requests.clear()
    assert imported(discourse.url) == {"unchanged": 31}
    assert not any(path.startswith("/t/") for path in discourse.paths())
    assert len(own_reports()) == 31


def test_an_interrupted_import_resumes(discourse, imported):
    for _ in range(5):
        discourse.add_topic("title", "text")
    discourse.fail("/t/3.json", Response(401))
    assert imported(discourse.url, status=2) == {"added": 2, "failed": 1}
    assert imported(discourse.url) == {"added": 3, "unchanged": 2}


def test_a_topic_that_may_not_be_read_does_not_end_the_import(discourse, imported):
    for _ in range(3):
        discourse.add_topic("title", "text")
    discourse.fail("/t/2.json", Response(403))
    assert imported(discourse.url) == {"added": 2, "skipped": 1}
    assert imported(discourse.url) == {"added": 1, "unchanged": 2}


def test_topics_that_the_list_leaves_out_are_found_by_their_posts(discourse, imported):
    muted = discourse.add_topic("title", "first")
    discourse.files["/latest.json"] = Response(200, {"topic_list": {"topics": []}})
    assert imported(discourse.url) == {"added": 1}
    assert imported(discourse.url) == {"unchanged": 1}
    assert discourse.paths().count("/t/1.json") == 1
    discourse.add_post(muted, "second")
    assert imported(discourse.url) == {"updated": 1}
    assert texts("forum-1") == ["first", "second"]


def test_limits_are_waited_out_and_a_deleted_topic_is_skipped(discourse, patience, waits):
    for _ in range(2):
        discourse.add_topic("title", "text")
    discourse.fail("/t/2.json", ADDRESS_LIMIT, application_limit(2))
    discourse.fail("/t/1.json", NOT_FOUND)
    with Discourse(DiscourseSettings.load(), patience) as forum:
        assert list(import_discourse(forum)) == ["added", "skipped"]
    assert waits == [11, 3]


def test_edits_replies_and_accepted_answers_are_picked_up(discourse, imported):
    edited, answered, _ = (discourse.add_topic("title", "first") for _ in range(3))
    imported(discourse.url)
    discourse.posts_of(edited)[0]["raw"] = "second"
    discourse.accept(discourse.add_post(answered, "Reinstall it."))
    assert imported(discourse.url) == {"updated": 2, "unchanged": 1}
    assert texts(f"forum-{edited}") == ["second"]
    assert [(one.what.en, one.outcome) for one in get_report(f"forum-{answered}").report.remedies] == [
        ("Reinstall it.", "worked")
    ]


def test_nothing_personal_or_private_is_stored(discourse, imported):
    topic = discourse.add_topic("Mail me at lisi@example.com", failure("gadget broke"), "wangwu")
    discourse.add_post(topic, '[quote="wangwu, post:1"]\nquoted words\n[/quote]\n@wangwu try @jt.no_grad')
    discourse.add_post(topic, "staff secret", post_type=WHISPER)
    discourse.add_post(topic, "bot words\n\n<small>Written by jtriage.</small>", "triage-bot")
    imported(discourse.url)
    assert texts("forum-1")[1:] == ["\n@user try @jt.no_grad"]
    for private in ("zhangsan", "wangwu", "lisi@", "staff secret", discourse.api_key):
        assert private.encode() not in stored_bytes()


def test_a_label_survives_a_new_import(discourse, kb, imported):
    topic = discourse.add_topic("title", failure("gadget broke"))
    imported(discourse.url)
    kb("label", "forum-1", "widget-broke")
    discourse.add_post(topic, "a reply")
    assert imported(discourse.url, "--full") == {"updated": 1}
    assert get_report("forum-1").report.cause == "widget-broke"


def test_sources_with_the_same_names_stand_side_by_side(discourse, github, imported):
    with FakeDiscourse() as other:
        for forum in (discourse, other):
            forum.add_topic("title", "text")
        for repository in ("one/thing", "two/thing"):
            github.add_issue(repository, "title", None)
        sources = (discourse.url, other.url, "github:one/thing", "https://github.com/two/thing/issues")
        assert imported(*sources) == {"added": 4}
    assert {"forum-1", "thing-1", "two-thing-1"} < {report.id for report in own_reports()}


def test_a_repository_is_read_from_where_the_last_import_ended(github, imported):
    github.add_issue("o/thing", "old", "text", at=LONG_AGO)
    github.add_issue("o/thing", "newer", "text", at=LONG_AGO.replace(year=2023))
    github.add_issue("o/thing", "pull", "text", pull_request={})
    assert imported("github:o/thing") == {"added": 2}
    assert imported("github:o/thing") == {"unchanged": 1}
    github.add_comment("o/thing", 1, "a comment")
    assert imported("github:o/thing") == {"updated": 1, "unchanged": 1}
    assert texts("thing-1") == ["text", "a comment"]


def test_an_interrupted_repository_loses_no_issue(github, imported):
    github.add_issue("o/thing", "recent", "text")
    github.add_comment("o/thing", github.add_issue("o/thing", "old", "text", at=LONG_AGO), "hi", at=LONG_AGO)
    github.fail("/repos/o/thing/issues/2/comments", Response(401))
    assert imported("github:o/thing", status=2) == {"added": 1, "failed": 1}
    assert imported("github:o/thing") == {"added": 1, "unchanged": 1}


@pytest.mark.parametrize("asked_for", ["o/thing", "p/renamed"])
def test_a_renamed_repository_keeps_its_reports_and_their_labels(github, kb, imported, asked_for):
    github.add_issue("o/thing", "title", failure("gadget broke"))
    github.add_issue("o/thing-two", "title", "text")
    imported("github:o/thing", "github:o/thing-two")
    kb("label", "thing-1", "widget-broke")
    github.rename("o/thing", "p/renamed")
    assert imported(f"github:{asked_for}") == {"unchanged": 1}
    assert {report.id: (report.url, report.cause) for report in own_reports()} == {
        "thing-1": ("https://github.com/p/renamed/issues/1", "widget-broke"),
        "thing-two-1": ("https://github.com/o/thing-two/issues/1", None),
    }


def test_a_gitea_repository_needs_its_server(kb, monkeypatch):
    monkeypatch.delenv("JTRIAGE_GITEA_URL", raising=False)
    assert "JTRIAGE_GITEA_URL" in kb("import", "gitea:o/thing", status=2).stderr


def test_a_bundled_report_gains_its_posts_but_no_twin(github, imported):
    bundled = next(
        r for r in bundled_by_id().values() if r.cause and "/Jittor/jittor/issues/" in (r.url or "")
    )
    github.add_issue("Jittor/jittor", "title", "text", number=int(bundled.url.rpartition("/")[2]))
    assert imported("github:Jittor/jittor") == {"bundled": 1}
    assert len(all_reports()) == len(bundled_by_id())
    entry = get_report(bundled.id)
    assert (entry.report.cause, entry.report.summary, len(entry.posts)) == (bundled.cause, bundled.summary, 1)


def test_a_failing_source_does_not_stop_the_next_or_show_a_key(discourse, github, kb):
    key, discourse.api_key = discourse.api_key, "changed"
    github.add_issue("o/thing", "title", "text")
    with_password = discourse.url.replace("://", "://me:hunter2@")
    result = kb("import", discourse.url, with_password, "o/thing", "github:o/thing", status=2)
    assert len(result.stderr.splitlines()) == 3
    assert "github:o/thing: 1 added" in result.stdout
    assert key not in result.output
    assert "hunter2" not in result.output


def test_spellings_of_a_link_are_one_report():
    assert link_key("https://Forum.example/t/some-title/12/") == link_key("http://forum.example/t/12")
    assert link_key("https://forum.example/t/12/3") != link_key("https://forum.example/t/3")
