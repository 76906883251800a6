from datetime import timedelta

import pytest

from jtriage import pipeline
from jtriage.kb import decisions
from jtriage.kb.cases import case_of_post
from jtriage.kb.labels import label, remove_label
from jtriage.kb.queue import queue
from tests.kb.samples import add_rule, failure, thread

BANNER = failure("x").partition("\n")[0]


def causes(section):
    return [(row.cause, row.people) for row in section]


def test_unexplained_failures_are_grouped_by_symptom_and_counted_by_person():
    thread(("dee", failure("the flux is missing")))
    thread(("ann", failure("cog 1 of the main drive slipped badly")), ("bo", "Me too."))
    thread(("ann", failure("cog 2 of the main drive slipped badly")))
    thread(("cy", failure("cog 3 of the main drive slipped very badly")))
    assert [(row.people, len(row.cases)) for row in queue().unexplained] == [(2, 3), (1, 1)]


def test_failures_that_differ_in_a_signal_are_not_one_symptom():
    for ending in ("Aborted (core dumped)", "已放弃 (核心已转储)", "Trace/breakpoint trap (core dumped)"):
        thread((ending, f"{BANNER}\n{ending}"))
    assert [row.total_cases for row in queue().unexplained] == [2, 1]


def test_each_person_in_a_thread_is_a_case_and_a_fragment_joins_its_log():
    report = thread(("ann", BANNER), ("bo", failure("widget broke")), ("ann", failure("gadget broke")))
    found = queue()
    assert found.waiting == []
    assert {row.cause: row.cases[0].id for row in found.answered} == {
        "gadget-broke": report,
        "widget-broke": f"{report}~2",
    }
    assert case_of_post(report, 3) == report


def test_a_cut_log_waits_until_its_thread_is_solved():
    waiting = thread(("ann", BANNER))
    solved = thread(("bo", BANNER), ("cy", "Reinstall it."), state="solved", accepted=2)
    found = queue()
    assert [row.cases[0].id for row in found.waiting] == [waiting]
    assert [(row.cases[0].id, row.cases[0].accepted[-2:]) for row in found.answered] == [(solved, "/2")]


def test_bugs_come_unfixed_first_then_by_people():
    add_rule("fixed", "jittor", ">=1.3.8,<1.3.9")
    add_rule("back", "jittor", "<1.3.9")
    add_rule("open", "jittor", ">=1.3.8")
    for name in ("ann", "bo", "cy"):
        thread((name, failure("fixed broke")), state="open" if name == "ann" else "closed")
    for name in ("ann", "ann", "bo"):
        thread((name, failure("open broke")))
    thread(("ann", failure("back broke", "1.3.10.0")))
    found = queue()
    assert causes(found.bugs) == [("open-broke", 2), ("back-broke", 1), ("fixed-broke", 3)]
    assert [(row.regression, row.releases) for row in found.bugs[1:]] == [
        (True, ["1.3.10.0"]),
        (False, ["1.3.8.5"]),
    ]
    assert causes(found.fixed_later) == [("fixed-broke", 1)]


@pytest.mark.parametrize(
    ("since", "people"), [("7d", 1), ("36h", 0), ("2w", 2), ("2020-01-01", 3), ("all", 3), ("999999w", 3)]
)
def test_since(kb_json, since, people):
    for days in (2, 10, 100):
        thread((f"person{days}", failure("gadget broke")), days_ago=days)
    assert sum(row["people"] for row in kb_json("queue", "--since", since)[0]["answered"]) == people


def test_a_stored_diagnosis_is_reused_until_a_rule_or_a_label_changes(monkeypatch):
    first, _ = (thread((name, failure("cog broke"))) for name in ("ann", "bo"))
    assert len(queue().unexplained) == 1
    with monkeypatch.context() as patch:
        patch.delattr(pipeline, "diagnose")
        assert len(queue().unexplained) == 1
    add_rule("cog")
    assert causes(queue().answered) == [("cog-broke", 2)]
    label(first, "gadget-broke")
    assert causes(queue().answered) == [("gadget-broke", 2)]
    remove_label(first)
    assert causes(queue().answered) == [("cog-broke", 2)]


@pytest.mark.parametrize(
    ("decide", "action", "answered"),
    [
        (decisions.confirm, "confirm", [("gadget-broke", 1)]),
        (
            lambda case, cause: decisions.correct(case, cause, "widget-broke"),
            "correct",
            [("widget-broke", 1)],
        ),
        (decisions.withdraw, "withdraw", []),
    ],
)
def test_a_dispute_stays_until_it_is_decided(decide, action, answered):
    case = thread(("ann", failure("gadget broke")), days_ago=30)
    decisions.dispute(case, "gadget-broke")
    assert causes(queue().disputed) == [("gadget-broke", 1)]
    decide(case, "gadget-broke")
    decisions.dispute(case, "gadget-broke")
    found = queue(timedelta(days=60))
    assert (found.disputed, causes(found.answered), len(found.unexplained)) == (
        [],
        answered,
        1 - len(answered),
    )
    assert [decision.action for decision in decisions.decisions(case)] == [action]


def test_muting():
    decisions.mute("gadget-broke")
    assert decisions.muted_causes() == {"gadget-broke"}
    assert (decisions.unmute("gadget-broke"), decisions.unmute("gadget-broke")) == (True, False)


def test_the_text_is_in_order_and_folds_the_rest(kb):
    add_rule("open", "jittor")
    decisions.dispute(thread(("ann", failure("gadget broke"))), "gadget-broke")
    thread(("bo", failure("open broke")), ("cy", failure("cog slipped")))
    text = kb("queue").stdout
    assert [line for line in text.splitlines() if line.endswith("(1)")] == [
        "Disputed answers (1)",
        "Failures with no known cause (1)",
        "Bugs in Jittor (1)",
        "Answered (1)",
    ]
    assert (text.count("gadget-broke"), kb("queue", "--all").stdout.count("gadget-broke")) == (1, 2)
    assert "gadget 坏了" in kb("queue", "--lang", "zh").stdout
    kb("queue", "--since", "lately", status=2)


def test_control_codes_never_reach_the_terminal(kb):
    case = thread(
        ("ann", failure("cog \x1b]0;title\x07 \x9b2J \u202e slipped")), ("bo", "\x1b[2J\r"), accepted=2
    )
    for arguments in (["queue"], ["show", case], ["search", "cog"], ["label", case, "gadget-broke"]):
        for output_format in ("text", "json"):
            text = kb(*arguments, "--format", output_format).stdout
            assert case in text
            assert not set(text) & set("\x1b\x07\x9b\u202e\r")
