"""What a maintainer did is marked in the queue, listed, and taken back."""

import re

import pytest

from jtriage import analyze
from jtriage.kb import decisions, history
from jtriage.kb.labels import label, stored_labels
from jtriage.kb.queue import queue
from jtriage.kb.shares import create_share, delete_share, open_share
from tests.kb.samples import add_rule, failure, thread
from tests.web.fixtures import field, post, submit, visible_text

LISTS = ("", "/labels", "/decisions", "/own-rules", "/history")


@pytest.fixture(autouse=True)
def rules(home):
    add_rule("gear")
    add_rule("belt")


def ticked(page):
    return re.findall(r'name="case" value="([^"]+)" checked', page.text)


def link(page, words):
    found = re.search(rf'href="([^"]+)">{words}', page.text)
    return found and found[1].replace("&amp;", "&")


@pytest.mark.parametrize(
    ("action", "fields", "mark"),
    [
        ("confirm", {"cause": "gear-broke"}, "confirmed The gear broke"),
        (
            "correct",
            {"cause": "gear-broke", "right_cause": "belt 坏了"},
            "corrected The gear broke → The belt broke",
        ),
        ("correct", {"right_cause": "the belt broke"}, "labelled The belt broke"),
        ("withdraw", {"cause": "gear-broke"}, "withdrawn The gear broke"),
    ],
)
def test_an_action_marks_its_reports_and_one_undo_takes_it_back(maintainer, action, fields, mark):
    cases = [thread((name, failure("gear broke"))) for name in "ab"]
    done = submit(maintainer, f"/maintainer/{action}", case=cases, back="/maintainer?period=all", **fields)
    assert done.location == "/maintainer?period=all"
    page = maintainer.get(done.location)
    assert visible_text(page).count(mark) >= 2
    submit(maintainer, re.search(r'(?s)id="done".*?action="([^"]+)"', page.text)[1])
    undone = visible_text(maintainer.get("/maintainer"))
    assert (mark in undone, "Change 1 was undone" in undone) == (False, True)
    assert (stored_labels(), decisions.decisions()) == ([], [])


def test_a_decision_is_listed_and_taking_it_back_reopens_the_dispute(maintainer):
    case = thread(("a", failure("gear broke")))
    decisions.dispute(case, "gear-broke")
    decisions.correct(case, "gear-broke", "belt-broke")
    page = maintainer.get("/maintainer/decisions")
    form = {name: field(page, name) for name in ("case", "cause")}
    assert [submit(maintainer, "/maintainer/decisions/remove", **form).status_code for _ in "12"] == [
        303,
        404,
    ]
    assert (len(queue().disputed), analyze(failure("gear broke")).headline.cause) == (1, "gear-broke")


def test_the_label_of_a_deleted_share_is_listed_and_removed(maintainer):
    share = create_share(failure("cog slipped"))
    case = open_share(share.id).case
    label(case, "gear-broke")
    delete_share(share.id, share.delete_key)
    refused = submit(maintainer, "/maintainer/confirm", case=case, cause="gear-broke")
    assert "has been deleted, so nothing was changed" in refused.text
    page = maintainer.get("/maintainer/labels")
    assert "A log that has been deleted" in page.text
    submit(maintainer, "/maintainer/labels/remove", label=field(page, "label"))
    assert stored_labels() == []


def test_an_undo_that_a_later_change_blocks_leads_to_that_change(maintainer):
    case = thread(("a", failure("cog slipped")))
    label(case, "gear-broke")
    label(case, "belt-broke")
    refused = submit(maintainer, "/maintainer/history/1/undo")
    assert (refused.status_code, link(refused, "Open change")) == (409, "/maintainer/history/2")
    assert submit(maintainer, "/maintainer/history/9/undo").status_code == 404


def test_a_second_click_changes_nothing_more(maintainer):
    for _ in "12":
        submit(maintainer, "/maintainer/own-rules", name="gear 坏了", mute="yes")
    assert "nothing was changed" in maintainer.get("/maintainer/own-rules").text
    assert [entry.action for entry in history.entries(limit=9).rows] == ["mute"]


def test_a_part_of_a_name_gives_a_choice_and_labels_nothing_by_itself(maintainer):
    case = thread(("a", failure("cog slipped")))
    asked = submit(maintainer, "/maintainer/correct?lang=zh", case=case, right_cause="belt")
    assert (asked.status_code, field(asked, "chosen"), stored_labels()) == (400, "belt-broke", [])
    assert all(words in visible_text(asked) for words in ("正确的原因", "belt 坏了", "请从下面选一个"))
    form = {"case": case, "right_cause": "belt", "chosen": "belt-broke"}
    submit(maintainer, "/maintainer/review?lang=en", **form)
    assert stored_labels() == []
    submit(maintainer, "/maintainer/correct", **form)
    assert [one.cause for one in stored_labels()] == ["belt-broke"]


def test_a_refused_action_shows_no_field_and_no_english_and_leads_back(maintainer):
    form = {"cause": "gear-broke", "right_cause": "belt-broke", "back": "/maintainer?period=all"}
    refusals = [
        post(maintainer, "/maintainer/correct?lang=zh", case="gone", **form),
        submit(maintainer, "/maintainer/correct", case="gone", **form),
        submit(maintainer, "/maintainer/correct", **form),
        submit(maintainer, "/maintainer/mute", **form | {"cause": "no-such-cause"}),
    ]
    for page in refusals:
        content = page.text.partition("<h1>")[2].partition("</main>")[0]
        assert (page.status_code, "<input" in content, link(page, "返回")) == (400, False, form["back"])
        assert not re.search("[a-z]+ [a-z]+", re.sub("<[^>]*>", "", content))


def test_an_action_returns_only_to_the_maintainers_pages(maintainer):
    for back in ("https://elsewhere.example/", "//elsewhere.example/maintainer", "/maintainer\nX: y"):
        assert submit(maintainer, "/maintainer/mute", cause="gear-broke", back=back).location == "/maintainer"


def test_paging_reaches_every_row_and_every_report_of_a_row(maintainer, monkeypatch):
    for name in ("ROWS_AT_A_GLANCE", "ROWS_A_PAGE", "CASES_A_ROW", "CASES_A_PAGE"):
        monkeypatch.setattr(f"jtriage_web.pages.queue.{name}", 2)
    unexplained = [thread(("a", failure(words))) for words in ("cog slipped", "no oil left", "axle is bent")]
    answered = [thread((name, failure("gear broke"))) for name in "abcde"]
    first = maintainer.get("/maintainer")
    assert len(ticked(first)) == 4
    for words, expected in (("Show all 3", unexplained), ("Open all 5", answered)):
        found, address = [], link(first, words)
        while address:
            page = maintainer.get(address)
            found, address = found + ticked(page), link(page, "Next page")
        assert sorted(found) == sorted(expected)
    for query in ("?page=0&section=bugs", "?section=x", "?period=x", f"/history?before={10**30}", "/row"):
        assert maintainer.get(f"/maintainer{query}").status_code == 404, query


def test_paging_reaches_every_label_decision_and_change(maintainer, monkeypatch):
    for module in ("in_force", "history"):
        monkeypatch.setattr(f"jtriage_web.pages.{module}.A_PAGE", 2)
    for name in "abc":
        decisions.confirm(thread((name, failure("gear broke"))), "gear-broke")
    for path, button in (("labels", "Remove the label"), ("decisions", "Take it back"), ("history", "Undo")):
        first = maintainer.get(f"/maintainer/{path}")
        second = maintainer.get(link(first, "Show older"))
        assert [page.text.count(f">{button}<") for page in (first, second)] == [2, 1]


def test_a_chinese_page_has_no_english_sentence(maintainer):
    case = thread(("a", failure("坏了")))
    decisions.dispute(case, "gear-broke")
    decisions.correct(case, "belt-broke", "gear-broke")
    decisions.mute("gear-broke")
    history.undo()
    for path in (*LISTS, "/history/1", "/rules", "/rules/delete?cause=belt-broke"):
        maintainer.set_cookie("lang", "zh")
        page = maintainer.get(f"/maintainer{path}")
        shown = re.sub(r"(?s)<datalist.*</datalist>|<[^>]*>", "|", page.text)
        assert (page.status_code, re.findall("[a-z]+ [a-z]+ [a-z]+|静音", shown)) == (200, []), path
