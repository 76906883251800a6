"""A maintainer's main errands in Chromium."""

from playwright.sync_api import expect

from jtriage.authoring.cause_names import titles
from jtriage.rules import load_rulebook
from tests.kb.samples import failure
from tests.own_rules import finished
from tests.web.browsing import PHONE, both_languages, fits_the_width, press, scan, share
from tests.web.fixtures import TOKEN


def sign_in(page):
    page.fill("#token", TOKEN)
    press(page, "#sign-in .primary")
    return page


@both_languages
def test_without_javascript_a_cause_is_picked_by_name_and_the_label_is_undone(visit, lang):
    symptom = {"en": "the axle is bent", "zh": "no pulley answers"}[lang]
    title = titles(load_rulebook())["disk-full"].say(lang)
    student = visit(lang)
    scan(student, failure(symptom))
    share(student)

    page = sign_in(visit(lang, "/maintainer", viewport=PHONE, java_script_enabled=False))
    name = page.locator(".row", has_text=symptom).locator("[name=right_cause]")
    name.fill("磁盘")
    with page.expect_navigation():
        name.press("Enter")
    page.get_by_label(title, exact=True).check()
    with page.expect_navigation():
        page.press("#right_cause", "Enter")
    expect(page.locator("#done")).to_contain_text(title)
    expect(page.locator("#answered .mark")).to_contain_text(title)
    scan(student, failure(symptom))
    expect(student.locator("h1")).to_have_text(title)

    press(page, "#done button")
    expect(page.locator(".mark")).to_have_count(0)
    scan(student, failure(symptom))
    expect(student.locator("#cause-disk-full")).to_have_count(0)


def test_a_rule_is_drafted_outlives_its_sign_in_and_is_saved_edited_and_deleted(visit):
    page, log = sign_in(visit(path="/maintainer/rules", viewport=PHONE)), failure("the flywheel wobbles")
    page.fill("#cause", "wobble")
    page.fill("#log", log)
    press(page, "#try")
    rule = finished(page.input_value("#rule"))

    page.fill("#rule", rule.replace('kind = "fix"', "kind = fix"))
    press(page, "[name=save]")
    page.click("[data-line]")
    selected = "area => area.value.slice(area.selectionStart, area.selectionEnd)"
    assert page.locator("#rule").evaluate(selected) == "kind = fix"

    page.fill("#rule", rule)
    page.context.clear_cookies()
    press(page, "#try")
    sign_in(page)
    press(page, "#language")
    assert [page.input_value(field) for field in ("#cause", "#rule", "#log")] == ["wobble", rule, log]
    press(page, "#try")
    assert fits_the_width(page)
    page.goto("/maintainer/history")
    page.go_back()
    assert page.input_value("#rule") == rule
    press(page, "[name=save]")

    press(page, "#own a[href$='rules?cause=wobble']")
    page.fill("#rule", rule.replace("弯了", "晃了"))
    press(page, "#try")
    press(page, "[name=save]")
    expect(page.locator("#own")).to_contain_text("晃了")
    press(page, "#own .danger")
    press(page, "#delete .danger")
    assert page.request.get("/causes/wobble").status == 404
    press(page, "#done button")
    assert page.request.get("/causes/wobble").status == 200
    for path in ("history", "decisions", "own-rules"):
        page.goto(f"/maintainer/{path}")
        assert fits_the_width(page), path
