import time
from datetime import UTC, datetime

from jtriage.forums import gitea
from jtriage.forums.http import Patience
from jtriage.kb.reports import get_report
from tests.kb.samples import own_reports


def stored():
    return {report.url: [post.text for post in get_report(report.id).posts] for report in own_reports()}


def test_edits_and_renames_update_the_same_reports(community, project, importer):
    asked, other = project.open("first"), project.open("other")
    comment = project.comment(asked, "a comment")
    project.edit(other, state="closed")
    assert "2 added" in importer()
    ids = {report.id for report in own_reports()}

    time.sleep(1)  # Gitea's times are whole seconds
    project.edit_comment(comment, "an edited comment")
    project.rename()
    assert "1 updated, 1 unchanged" in importer()
    project.hand_over()
    assert "2 unchanged" in importer(project.name)
    home = f"{community.url}/{project.name}/issues"
    assert stored() == {f"{home}/{asked}": ["first", "an edited comment"], f"{home}/{other}": ["other"]}
    assert {report.id for report in own_reports()} == ids


def test_an_edited_comment_is_found_on_any_page(project, relay, monkeypatch):
    monkeypatch.setattr(gitea, "_PER_PAGE", 2)
    comments = [project.comment(project.open("text"), "a comment") for _ in range(5)]
    time.sleep(1)
    since = datetime.now(UTC)
    for comment in comments:
        project.edit_comment(comment, "an edited comment")
    with gitea.Gitea(gitea.GiteaSettings.load(), project.name, Patience()) as client:
        assert sorted(issue.listing.number for issue in client.issues(since)) == [1, 2, 3, 4, 5]


def test_issues_that_come_and_go_during_a_listing_hide_no_other(project, relay, monkeypatch):
    monkeypatch.setattr(gitea, "_PER_PAGE", 2)
    for _ in range(9):
        project.open("text")
    listed = []
    with gitea.Gitea(gitea.GiteaSettings.load(), project.name, Patience()) as client:
        for issue in client.issues():
            listed.append(issue.listing.number)
            if listed[-1] == 8:
                project.open("pushes the others on")
            if listed[-1] == 5:
                for number in (9, 8, 7, 6):
                    project.call("DELETE", f"/issues/{number}")
    assert sorted(set(listed) - {10}) == list(range(1, 10))
    assert len(listed) == len(set(listed))
