import os
import subprocess
import threading

import pytest

from tests.gitea.project import BITWISE, CAUSES, SHAPE, WORKER, answers
from tests.gitea.relay import command_of
from tests.kb.samples import own_reports


def test_check_names_what_is_wrong(community, project, relay, monkeypatch):
    assert f"signed in as {community.bot}" in relay.run("bot", "--check")
    project.change(archived=True)
    assert "archived" in relay.run("bot", "--check", status=2)
    monkeypatch.setenv("JTRIAGE_GITEA_TOKEN", community.token_of(community.bot, ["write:issue"]))
    assert "read:repository" in relay.run("bot", "--check", status=2)
    monkeypatch.setenv("JTRIAGE_GITEA_TOKEN", "wrong-token")
    output = relay.run("bot", "--check", status=2)
    assert ("JTRIAGE_GITEA_TOKEN" in output, "wrong-token" in output) == (True, False)
    assert not relay.writes()


@pytest.mark.parametrize("project", [{"auto_init": True}], indirect=True)
def test_only_open_issues_are_answered_and_edits_are_followed(project, relay, bot):
    locked, closed, asked, chat = (
        project.open(body) for body in (SHAPE, SHAPE, SHAPE, "Is there a roadmap?")
    )
    project.lock(locked)
    project.edit(closed, state="closed")
    remark = project.comment(project.pull_request(SHAPE), BITWISE)
    comment = project.comment(chat, BITWISE)
    bot()
    assert project.replies() == answers((asked, SHAPE), (chat, BITWISE))
    project.edit(asked, body=BITWISE)
    project.edit_comment(comment, WORKER)
    project.edit_comment(remark, WORKER)
    bot()
    assert project.replies() == answers((asked, BITWISE), (chat, WORKER))
    assert [request.method for request in relay.writes()] == ["POST", "POST", "PATCH", "PATCH"]


def test_attachments_of_a_private_repository_are_read(project, relay, bot):
    project.make_private()
    unlinked, linked, archive = (project.open("It fails, see the file.") for _ in range(3))
    project.attach(unlinked, "训练 (1).log", SHAPE.strip("`"))
    uuid = project.attach(linked, "run.txt", BITWISE.strip("`"))
    project.edit(linked, body=f"It fails: [run.txt](attachments/{uuid})")
    chat = project.open("Is there a roadmap?")
    project.attach(f"comments/{project.comment(chat, 'Mine fails.')}", "out.log", WORKER.strip("`"))
    unwanted = project.attach(archive, "code.zip", SHAPE)
    bot()
    assert project.replies() == answers((unlinked, SHAPE), (linked, BITWISE), (chat, WORKER))
    assert not any(unwanted in path for path in relay.paths())


def test_a_rename_is_followed_even_between_reading_and_posting(project, relay, bot, monkeypatch):
    first = project.open(SHAPE)
    bot()
    second = project.open(BITWISE)
    project.edit(first, body=WORKER)
    project.rename()

    def rename_again(request, response):
        if request.path.endswith(f"/issues/{second}/comments") and not renamed:
            renamed.append(project.rename())
        return response

    renamed, relay.on_answer = [], rename_again
    bot()
    expected = answers((first, WORKER), (second, BITWISE))
    assert (project.replies(), len(renamed)) == (expected, 1)

    monkeypatch.setenv("JTRIAGE_GITEA_REPO", project.name)
    third = project.open(SHAPE)
    bot()
    assert project.replies() == expected + answers((third, SHAPE))
    assert [project.name in report.url for report in own_reports()] == [True] * 3


def test_a_running_bot_follows_new_posts_an_edit_and_a_rename(project, relay):
    def wait_for(log):
        assert any(f"{CAUSES[log]}: sent" in line for line in running.stdout)

    first = project.open(SHAPE)
    command = command_of(["bot", "--post", "--since", "2020-01-01"])
    settings = os.environ | {"JTRIAGE_BOT_POLL_SECONDS": "1"}
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as running:
        deadline = threading.Timer(300, running.kill)
        deadline.start()
        try:
            wait_for(SHAPE)
            project.rename()
            second = project.open(BITWISE)
            wait_for(BITWISE)
            project.edit(first, body=WORKER)
            wait_for(WORKER)
        finally:
            deadline.cancel()
            running.kill()
    assert project.replies() == answers((first, WORKER), (second, BITWISE))
