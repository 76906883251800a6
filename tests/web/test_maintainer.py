import re
import time

from jtriage import analyze, paths
from jtriage.kb import decisions, stats
from jtriage.kb.queue import queue
from jtriage_web.display.chart import chart_of
from jtriage_web.upkeep import upkeep_of
from tests.kb.samples import RULE, add_rule, failure, thread
from tests.own_rules import finished
from tests.web.fixtures import TOKEN, field, post, submit

SIGN_IN = "/maintainer/sign-in"


def guarded_routes(app):
    return [
        (method, re.sub(r"<any\((\w+).*?>|<.*?>", lambda part: part[1] or "x", rule.rule))
        for rule in app.url_map.iter_rules()
        if rule.rule.startswith("/maintainer") and not rule.endpoint.startswith("sign_in.")
        for method in rule.methods & {"GET", "POST"}
    ]


def test_without_a_token_the_pages_do_not_exist(make_app):
    routes = guarded_routes(make_app(admin_token=TOKEN))
    client = make_app(admin_token=" ").test_client()
    for method, path in [*routes, ("GET", SIGN_IN), ("POST", SIGN_IN)]:
        assert client.open(path, method=method).status_code == 404, path


def test_every_page_and_action_needs_the_token(make_app):
    client = make_app(admin_token=TOKEN).test_client()
    assert submit(client, SIGN_IN, token="密码").status_code == 403
    routes = guarded_routes(client.application)
    assert len(routes) >= 10
    for method, path in routes:
        response = (
            submit(client, path) if method == "POST" else client.get(path, query_string={"token": TOKEN})
        )
        assert response.location == SIGN_IN, path


def test_after_ten_guesses_even_the_right_token_waits(make_app):
    client = make_app(admin_token=TOKEN).test_client()
    assert [submit(client, SIGN_IN, token=str(guess)).status_code for guess in range(10)] == [403] * 10
    refused = submit(client, SIGN_IN, token=TOKEN)
    assert (refused.status_code, "maintainer&#39;s-token" in refused.text) == (429, False)


def test_a_session_ends_with_a_new_token_with_time_or_on_signing_out(maintainer, make_app, monkeypatch):
    assert maintainer.get("/maintainer").status_code == 200
    rotated = make_app(admin_token="another").test_client()
    rotated.set_cookie("jtriage", maintainer.get_cookie("jtriage").value)
    assert rotated.get("/maintainer").location == SIGN_IN
    with monkeypatch.context() as later:
        later.setattr("jtriage_web.guards.admin_auth.time.time", lambda now=time.time: now() + 13 * 3600)
        assert maintainer.get("/maintainer").location == SIGN_IN
    submit(maintainer, "/maintainer/sign-out")
    assert maintainer.get("/maintainer").location == SIGN_IN


def test_a_label_changes_the_next_scan_and_reaches_the_index(maintainer):
    add_rule("gear")
    log = failure("widget 7 is bent")
    case = thread(("a", log))
    assert field(maintainer.get("/maintainer"), "case") == case
    submit(maintainer, "/maintainer/correct", case=case, right_cause="gear-broke")
    upkeep_of(maintainer.application).wait()
    report = analyze(log)
    assert (report.headline.cause, report.headline.basis, report.similar[0].id) == (
        "gear-broke",
        "label",
        case,
    )


def test_disputes_are_confirmed_corrected_and_withdrawn(maintainer):
    add_rule("gear")
    add_rule("belt")
    cases = [thread((author, failure("gear broke"))) for author in "abc"]
    for case in cases:
        decisions.dispute(case, "gear-broke", note="<still broken>")
    assert maintainer.get("/maintainer").text.count("&lt;still broken&gt;") == 3
    for case, action in zip(cases, ("confirm", "correct", "withdraw"), strict=True):
        submit(maintainer, f"/maintainer/{action}", case=case, cause="gear-broke", right_cause="belt-broke")
    assert [decisions.decisions(case)[0].action for case in cases] == ["confirm", "correct", "withdraw"]
    assert queue().disputed == []


def test_a_mistyped_cause_or_no_ticked_case_changes_nothing(maintainer):
    add_rule("gear")
    case = thread(("a", failure("widget 7 is bent")))
    refused = submit(maintainer, "/maintainer/correct", case=case, right_cause="gear-brok")
    assert (field(refused, "chosen"), field(refused, "right_cause")) == ("gear-broke", "gear-brok")
    assert submit(maintainer, "/maintainer/correct", right_cause="gear-broke").status_code == 400
    assert stats.stats().labels == 0


def test_a_rule_is_muted_and_unmuted(maintainer):
    submit(maintainer, "/maintainer/mute", cause="disk-full")
    assert decisions.muted_causes() == {"disk-full"}
    assert field(maintainer.get("/maintainer/own-rules"), "cause") == "disk-full"
    submit(maintainer, "/maintainer/unmute", cause="disk-full")
    assert not decisions.muted_causes()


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


def test_the_chart_stacks_the_commonest_causes_and_pools_the_rest():
    chart = chart_of(
        {"1.2": {"a": 2}, "1.3": dict(zip("abcdefghi", (4, 2, 2, 2, 2, 2, 2, 1, 3), strict=True))}
    )
    assert [(each.cause, each.start, each.length) for each in chart.bars[0].segments] == [("a", 0, 10)]
    assert chart.bars[1].segments[-1] == (None, 7, 3, 85, 15)
    assert chart_of({}).bars == []


def test_the_chart_and_its_table_count_every_report(maintainer):
    page = maintainer.get("/maintainer/releases").text
    total = sum(sum(causes.values()) for causes in stats.causes_by_release().values())
    assert sum(map(int, re.findall(r": (\d+)</title></rect>", page))) == total > 0
    assert sum(map(int, re.findall(r"<td><b>(\d+)", page))) == total


def test_a_label_that_changes_other_logs_is_shown_first_then_listed_and_removed(maintainer):
    add_rule("gear")
    case, other = (thread((name, failure(f"widget {len(name)} is bent"))) for name in ("a", "bo"))
    form = {"case": case, "right_cause": "gear-broke"}
    asked = submit(
        maintainer, "/maintainer/correct", **form, preview=field(maintainer.get("/maintainer"), "preview")
    )
    assert (f"/reports/{other}" in asked.text, field(asked, "case"), stats.stats().labels) == (True, case, 0)
    submit(maintainer, "/maintainer/correct", **form)
    assert "widget 1 is bent" in maintainer.get("/maintainer/labels").text
    assert [submit(maintainer, "/maintainer/labels/remove", label=case).status_code for _ in "12"] == [
        303,
        404,
    ]
    assert "gear-broke" not in [
        one.cause for one in analyze(failure("widget 1 is bent")).findings if one.confident
    ]


def test_withdrawing_says_whether_scans_still_give_the_answer(maintainer):
    add_rule("gear")
    labelled, ruled = (thread(("a", failure(message))) for message in ("widget is bent", "gear broke"))
    submit(maintainer, "/maintainer/correct", case=labelled, right_cause="gear-broke")
    for case, message in ((labelled, "no longer give"), (ruled, "still give")):
        submit(maintainer, "/maintainer/withdraw", case=case, cause="gear-broke")
        assert message in maintainer.get("/maintainer").text
