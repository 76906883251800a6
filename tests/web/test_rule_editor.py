import re

import pytest

from jtriage import analyze, paths
from jtriage.authoring import rule_effects
from jtriage.kb import rule_folder
from jtriage.kb.labels import label
from tests.kb.samples import RULE, add_rule, failure, thread
from tests.own_rules import finished
from tests.web.fixtures import field, post, submit, visible_text

EDITOR = "/maintainer/rules"
GEAR = RULE.format(word="gear", fault="code", affects="")


def answers(log):
    return [finding.cause for finding in analyze(log).findings if finding.confident]


def form_of(page):
    return {name: field(page, name) for name in ("cause", "rule", "log", "version")}


def test_a_row_becomes_a_draft_that_is_tried_and_then_saved(maintainer):
    log = failure("widget 7 is bent")
    drafted = maintainer.get("/maintainer/rules", query_string={"case": thread(("a", log))})
    form = {"cause": "bent-widget", "rule": field(drafted, "rule"), "log": field(drafted, "log")}
    assert "The rule fires on this log" in submit(maintainer, "/maintainer/rules", **form).text
    refused = submit(maintainer, "/maintainer/rules", **form, save="yes")
    assert (refused.status_code, "placeholder" in refused.text) == (400, True)
    assert not paths.user_rules().exists()
    form["rule"] = finished(form["rule"])
    assert submit(maintainer, "/maintainer/rules", **form, save="yes").status_code == 303
    assert analyze(failure("widget 8 is bent")).headline.cause == "bent-widget"


def test_a_bad_rule_is_explained_kept_and_not_saved(maintainer):
    sound = RULE.format(word="gear", fault="code", affects="")
    unsound = sound.replace('log = "ValueError: gear broke"', 'log = "ValueError: fine"')
    for cause, rule in (("a", "fault = \n"), ("../a", sound), ("disk-full", sound), ("a", unsound)):
        page = submit(maintainer, "/maintainer/rules", cause=cause, rule=rule, log="x", save="yes")
        assert (page.status_code, field(page, "rule")) == (400, rule), cause
    assert not paths.user_rules().exists()
    expired = post(maintainer, "/maintainer/rules", cause="a", rule=sound, log="")
    assert field(expired, "rule") == sound


def test_a_draft_needs_each_placeholder_replaced_and_an_id_of_its_own(maintainer):
    drafted = maintainer.get(EDITOR, query_string={"case": thread(("a", failure("widget 7 is bent")))})
    assert 'name="save"' not in drafted.text
    rule = finished(field(drafted, "rule"))
    unnamed = submit(maintainer, EDITOR, cause=field(drafted, "cause"), rule=rule, save="yes")
    assert 'aria-describedby="cause-errors"' in unnamed.text
    half_done = rule.replace('title.zh = "弯了"', 'title.zh = "用几个字说明出了什么问题"')
    assert "placeholder" in submit(maintainer, EDITOR, cause="bent", rule=half_done, save="yes").text
    assert not paths.user_rules().exists()


def test_a_rule_that_takes_over_other_causes_names_them_and_is_saved_only_knowingly(maintainer):
    add_rule("belt")
    stored = thread(("a", failure("belt broke, and overflowed")))
    broad = GEAR.replace('"traceback"\nmessage = "gear broke"', '"line"\ntext = "overflowed|Error"').replace(
        "ValueError: nothing", "All is well."
    )
    form = {"cause": "broad", "rule": broad, "save": "yes"}
    refused = submit(maintainer, EDITOR, **form)
    taken = field(refused, "accept").split()
    assert (refused.status_code, "belt-broke" in taken, len(taken) > 3) == (400, True, True)
    assert all(
        part in refused.text for part in ("The belt broke", f"/reports/{stored}", "An example from a rule")
    )
    assert submit(maintainer, EDITOR, **form, accept="belt-broke").status_code == 400
    assert "broad" not in rule_folder.files()


def test_a_takeover_that_was_accepted_is_saved_unless_the_rule_changed_after_it_was_shown(maintainer):
    add_rule("belt")
    thread(("a", log := failure("gear broke, so the belt broke")))
    rule = GEAR.replace("\ntitle", '\noverrides = ["belt-broke"]\ntitle')
    tried = submit(maintainer, EDITOR, cause="gear-broke", rule=rule)
    form = {
        "cause": "gear-broke",
        "save": "yes",
        "accept": field(tried, "accept"),
        "tried": field(tried, "tried"),
    }
    changed = submit(
        maintainer, EDITOR, **form, rule=rule.replace('message = "gear broke"', 'message = "gear"')
    )
    assert ("since it was tried" in changed.text, answers(log)) == (True, ["belt-broke"])
    assert submit(maintainer, EDITOR, **form, rule=rule).status_code == 303
    assert answers(log) == ["gear-broke"]


def test_the_preview_is_bounded_and_says_how_much_it_looked_at(maintainer, monkeypatch):
    rule = GEAR.replace("gear broke", "sprocket")
    for number in range(4):
        thread((f"person{number}", failure(f"sprocket at step {number}")))
    thread(("other", failure("belt broke")))
    whole = visible_text(submit(maintainer, EDITOR, cause="gear-broke", rule=rule))
    assert ("It tried all that it found, 4 in total" in whole, "4 logs" in whole) == (True, True)
    for limit, value, tried in (("MOST_LOGS", 2, 2), ("SECONDS", 0, 1)):
        with monkeypatch.context() as patch:
            patch.setattr(rule_effects, limit, value)
            assert f"so it tried {tried}." in submit(maintainer, EDITOR, cause="gear-broke", rule=rule).text


def test_a_rule_is_edited_and_the_history_shows_the_difference(maintainer):
    add_rule("gear")
    form = form_of(maintainer.get(EDITOR, query_string={"cause": "gear-broke"}))
    mine = form | {"rule": GEAR.replace("Mend it.", "Oil it.")}
    assert submit(maintainer, EDITOR, **mine, save="yes").status_code == 303
    assert re.search(r"<del>.*Mend it.*</del><ins>.*Oil it", maintainer.get("/maintainer/history/1").text)

    theirs = form | {"rule": GEAR.replace("Mend it.", "Hit it.")}
    late = submit(maintainer, EDITOR, **theirs, save="yes")
    assert (late.status_code, field(late, "rule")) == (409, theirs["rule"])
    assert analyze(failure("gear broke")).headline.remedies[0].text == "Oil it."
    submit(maintainer, EDITOR, **form_of(late), save="yes")
    assert analyze(failure("gear broke")).headline.remedies[0].text == "Hit it."


def test_a_bundled_rule_is_replaced_and_comes_back(maintainer):
    opened = submit(maintainer, "/maintainer/own-rules", name="disk-full").location
    form = form_of(maintainer.get(opened))
    form["rule"] = re.sub(r"(?m)^title\.en = .*", 'title.en = "No room"', form["rule"])
    assert submit(maintainer, EDITOR, **form, save="yes").status_code == 303
    assert "No room" in maintainer.get("/causes/disk-full").text
    asked = maintainer.get(f"{EDITOR}/delete?cause=disk-full")
    submit(maintainer, f"{EDITOR}/delete", cause="disk-full", version=field(asked, "version"))
    assert ("No room" in maintainer.get("/causes/disk-full").text, rule_folder.files()) == (False, {})


def test_deleting_shows_what_loses_its_answer_and_can_be_undone(maintainer):
    add_rule("gear")
    ruled, labelled = (thread(("a", failure(message))) for message in ("gear broke", "cog slipped"))
    label(labelled, "gear-broke")
    asked = maintainer.get(f"{EDITOR}/delete?cause=gear-broke")
    assert all(part in asked.text for part in (f"/reports/{ruled}", "this cause (1)"))
    submit(maintainer, f"{EDITOR}/delete", cause="gear-broke", version=field(asked, "version"))
    assert (answers(failure("gear broke")), answers(failure("cog slipped"))) == ([], ["gear-broke"])
    assert "its rule is not in force" in maintainer.get("/maintainer/labels").text
    submit(maintainer, "/maintainer/history/2/undo")
    assert answers(failure("gear broke")) == ["gear-broke"]


def test_a_file_that_is_not_valid_is_listed_and_can_be_mended_or_deleted(maintainer):
    paths.user_rules().mkdir(parents=True)
    for name in ("gear-broke", "Odd name"):
        (paths.user_rules() / f"{name}.toml").write_text("fault = \n")
    assert maintainer.get("/maintainer/own-rules").text.count(">not in force<") == 2
    form = form_of(maintainer.get(EDITOR, query_string={"cause": "gear-broke"}))
    submit(maintainer, EDITOR, **form | {"rule": GEAR}, save="yes")
    asked = maintainer.get(f"{EDITOR}/delete", query_string={"cause": "Odd name"})
    submit(maintainer, f"{EDITOR}/delete", cause="Odd name", version=field(asked, "version"))
    assert (answers(failure("gear broke")), list(rule_folder.files())) == (["gear-broke"], ["gear-broke"])


def test_a_syntax_error_shows_its_line(maintainer):
    page = submit(maintainer, EDITOR, cause="a", rule=GEAR.replace('kind = "fix"', "kind = <fix>"))
    assert "<mark>12 | kind = &lt;fix&gt;</mark>" in page.text


@pytest.mark.parametrize(
    ("wrong", "marked"),
    [
        ({"cause": "Not an id"}, "cause"),
        ({"cause": "disk-full"}, "cause"),
        ({"rule": "", "log": "你好"}, "log"),
        ({"rule": 'fault = "code'}, "rule"),
        ({"rule": "fault = 3"}, "rule"),
        ({"rule": GEAR.replace('message = "gear broke"', 'message = "gear (broke"')}, "rule"),
        ({"rule": GEAR.replace("ValueError: nothing", "ValueError: gear broke")}, "rule"),
    ],
)
def test_an_error_stands_beside_its_field_in_the_language_of_the_page(maintainer, wrong, marked):
    page = submit(maintainer, f"{EDITOR}?lang=zh", **{"cause": "a", "rule": GEAR, "save": "yes"} | wrong)
    assert (page.status_code, re.findall(r'aria-describedby="(\w+)-errors"', page.text)) == (400, [marked])
    (error,) = re.findall(r"<li>(.*)</li>", page.text.partition(f'id="{marked}-errors"')[2])
    assert re.search("[\u4e00-\u9fff]", error)
    assert not re.search("[a-z]+ [a-z]+", error), error
