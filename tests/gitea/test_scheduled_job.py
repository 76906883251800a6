"""The command and the settings of docs/workflows, with an empty data folder for each run."""

import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.fakes.github import FakeGitHub
from tests.gitea.crowd import ROUNDS, Crowd, tell
from tests.gitea.project import BITWISE, SHAPE, WORKER, answers
from tests.gitea.relay import Kill, command_of

WORKFLOWS = Path(__file__).parents[2] / "docs/workflows"


def step_of(workflow, expressions):
    """The arguments of its last step, and an environment with that step's settings."""
    command, _, rest = (
        (WORKFLOWS / workflow).read_text("utf-8").rpartition("- run: jtriage ")[2].partition("\n")
    )
    filled = re.sub(r"\$\{\{ (\S+) \}\}", lambda found: expressions[found[1]], rest)
    others = {name: value for name, value in os.environ.items() if not name.startswith("JTRIAGE_GIT")}
    return shlex.split(command), others | dict(re.findall(r"(JTRIAGE_\w+): (.*)", filled))


@pytest.fixture
def job(community, project, relay, tmp_path):
    def run(**options):
        arguments, settings = step_of(
            "gitea.yml",
            {
                "github.server_url": relay.url,
                "github.repository": project.name,
                "secrets.JTRIAGE_TOKEN": community.token,
            },
        )
        return relay.run(
            *arguments, env=settings | {"JTRIAGE_HOME": tempfile.mkdtemp(dir=tmp_path)}, **options
        )

    return run


def test_the_job_loses_and_doubles_nothing(project, relay, job):
    crowd = Crowd(project)
    for _ in range(ROUNDS):
        for kill in (Kill("unheard", "POST"), Kill("before", "POST"), Kill("after", "POST", 1, 0.002)):
            crowd.ask()
            job(kill=kill)
        project.rename()
    job()
    tell(f"The job, {crowd.owed.total()} replies", crowd.issues, relay, *crowd.lost_and_doubled())
    assert crowd.lost_and_doubled() == (0, 0)
    assert relay.kills["unheard POST"] == ROUNDS
    assert {request.method for request in relay.writes()} == {"POST"}


def test_the_job_edits_its_replies_also_after_a_rename(project, relay, job):
    asked, chat = project.open(SHAPE), project.open("Is there a roadmap?")
    comment = project.comment(chat, BITWISE)
    job()
    project.edit(asked, body=BITWISE)
    job()
    project.rename()
    project.edit_comment(comment, WORKER)
    job()
    assert project.replies() == answers((asked, BITWISE), (chat, WORKER))
    written = [request.method for request in relay.writes() if not request.path.endswith("/reactions")]
    assert written == ["POST", "POST", "PATCH", "PATCH"]


def test_the_job_does_not_post_a_deleted_reply_again(project, job):
    asked, chat = project.open(SHAPE), project.open("Is there a roadmap?")
    project.comment(chat, BITWISE)
    project.call("POST", f"/issues/{asked}/reactions", 1, json={"content": "eyes"})
    job()
    assert project.replies() == answers((asked, SHAPE), (chat, BITWISE))
    for comment in list(project.comments()):
        if comment["user"]["login"] == project.community.bot:
            project.call("DELETE", f"/issues/comments/{comment['id']}")
    project.comment(asked, WORKER)
    assert job().count("someone deleted an earlier reply") == 2
    assert project.replies() == answers((asked, WORKER))


def test_the_job_for_github_answers_once_on_the_fake(tmp_path):
    with FakeGitHub() as github:
        github.login = "github-actions[bot]"
        github.add_issue("owner/name", "Help", SHAPE)
        arguments, settings = step_of(
            "github.yml",
            {"github.api_url": github.url, "github.repository": "owner/name", "github.token": github.token},
        )
        for home in ("first", "second"):
            subprocess.run(
                command_of(arguments), env=settings | {"JTRIAGE_HOME": str(tmp_path / home)}, check=True
            )
        assert [request.path.rpartition("/")[2] for request in github.writes()] == ["comments", "reactions"]


def test_the_workflows_pass_actionlint(provided):
    workflows = sorted(WORKFLOWS.iterdir())
    assert len(workflows) == 2
    assert subprocess.run([provided("ACTIONLINT"), *workflows], check=False).returncode == 0
