"""A log with its capture, as it reaches a scan, the web form or the bot."""

import json
import re
from pathlib import Path
from string import Formatter

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import jtriage
from jtriage import parsing, pipeline
from jtriage.captured.sayings import SAYINGS, TITLES
from jtriage.catalogue import tables
from jtriage.evaluation.damage import DAMAGE
from jtriage.intake.redaction import masked_report, redact
from jtriage.model.capture import Capture, Saying, Stage
from jtriage.model.ops import Flaw, Op, Operand
from jtriage.render import render
from jtriage.rules import load_rulebook
from tests.captured.saved import captures, recorded, saved_log
from tests.web.fixtures import client, make_app, post  # noqa: F401

NESTED = "unet06"


def scan(log, lang="en"):
    return jtriage.analyze(log, lang=lang)


def answer(report):
    finding = report.headline
    return finding.cause, finding.explanation, finding.call, finding.trail, finding.edit_at, finding.remedies


def test_a_bare_assertion_deep_in_a_model_gets_its_layer_its_trail_and_its_edit():
    report = scan(saved_log(NESTED)).to_dict()
    jsonschema.validate(
        report, json.loads(Path(jtriage.__file__).with_name("report.schema.json").read_text("utf-8"))
    )
    (finding,) = report["findings"]
    assert (finding["cause"], finding["confidence"]) == ("conv-channel-mismatch", "certain")
    assert finding["rerun"]["verdict"] == "reproduced"
    assert finding["call"]["layer"] == "decoder.up1.fuse.conv"
    assert finding["call"]["attrs"]["in_channels"] == 16
    assert finding["call"]["inputs"] == [{"dtype": "float32", "shape": [2, 24, 17, 17]}]
    assert [step["role"] for step in finding["trail"]][-2:] == ["entered", "failing"]
    assert finding["edit_at"] == {"file": "unet.py", "line": 27} != finding["location"]
    assert "+ self.up1 = Up(base * 3, base)" in render(scan(saved_log(NESTED)), "text")


def test_the_block_changes_no_fingerprint_and_is_no_sign_that_the_program_went_on():
    with_block, without = scan(saved_log(NESTED)), scan(recorded(NESTED).output)
    assert with_block.failures == without.failures
    assert not with_block.notices


@pytest.mark.parametrize("damage", [*DAMAGE.values(), redact], ids=[*DAMAGE, "masked"])
@pytest.mark.parametrize("program", [NESTED, "sb01"])
def test_a_damaged_paste_gets_the_same_answer(program, damage):
    assert answer(scan(damage(saved_log(program)))) == answer(scan(saved_log(program)))


@settings(max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from([*"*_`'\"\\<>&|%.- [](),a中“", "**", "__x__", "jtriage|"]), max_size=90).map(
        "".join
    )
)
def test_code_comes_through_a_forum_unaltered(code):
    text = json.dumps([code], ensure_ascii=False)
    for name in ("forum-cooked", "editor-escaped", "mail-quoted"):
        log = DAMAGE[name](recorded(NESTED).output + parsing.write_block(text))
        assert pipeline.observe(log).runs[-1].captures == (text,)


def test_a_saved_log_of_format_1_still_opens():
    finding = scan(Path(__file__).with_name("format-1.log")).headline
    assert finding.call.layer == "decoder.up1.fuse.conv"
    assert "24" in finding.explanation
    assert finding.trail[-1].note == "built with `in_channels=16`"
    assert finding.remedies[0].edits[0].line == 27


@pytest.mark.parametrize(
    "spoil",
    [lambda log: "\n".join(log.split("\n")[:-4]), lambda log: log.replace('"format":1', '"format":2')],
    ids=["cut", "later"],
)
def test_a_block_that_cannot_be_read_is_named_and_the_log_still_answered(spoil):
    report = scan(spoil(saved_log(NESTED)))
    assert [notice.id for notice in report.notices] == ["capture-unreadable"]
    assert (report.headline.cause, report.headline.call) == ("conv-channel-mismatch", None)


def test_a_capture_of_another_error_is_not_joined_to_this_one():
    other = replace(captures("shape-18")[0], error="KeyError")
    assert scan(saved_log(NESTED, other)).headline.call is None


def test_a_wrong_result_is_a_finding_though_the_program_succeeded():
    report = scan(saved_log("sd01"))
    assert (report.status, report.headline.cause) == ("diagnosed", "index-out-of-range")
    assert report.headline.edit_at.line == 5


def test_jittors_own_warning_stands_unless_the_watch_looked_into_it():
    assert scan(recorded("sb01").output).headline.severity == "warning"
    assert scan(saved_log("sb01", *captures("sb01"), Capture("watched"))).headline.severity == "error"
    assert not scan(saved_log("sb01", Capture("watched"))).findings


@pytest.mark.parametrize(
    ("program", "cause", "layer"),
    [
        ("gpu-memory", "cuda-out-of-memory", "up"),
        ("gpu-window", "window-larger-than-input", "2"),
        ("gpu-attention-memory", "cuda-out-of-memory", None),
        ("gpu-async", "cuda-illegal-address", None),
        ("gpu-async-watched", "index-out-of-range", "embed"),
    ],
)
def test_a_lazy_error_on_a_gpu_names_the_layer_only_where_that_can_be_told(program, cause, layer):
    (finding,) = [each for each in scan(saved_log(program)).findings if each.severity == "error"]
    assert (finding.cause, finding.call and finding.call.layer) == (cause, layer)
    assert finding.trail or finding.edit_at


def test_no_remedy_for_a_searched_shape_error_is_called_verified():
    (own,) = captures("unet05")
    for capture in (own, replace(own, repairs=())):
        assert {each.basis for each in scan(saved_log("unet05", capture)).headline.remedies} == {"untested"}


def test_a_bug_of_jittor_is_not_blamed_on_the_code():
    log = next((Path(__file__).parents[1] / "logs/runs").glob("pool-equal-kernel*.log")).read_text("utf-8")
    error = re.findall(r"(?m)^(\w+Error)", log)[-1]
    capture = replace(captures(NESTED)[0], error=error, at=None)
    finding = scan(log + parsing.write_block(saved_json(capture))).headline
    assert (finding.cause, finding.edit_at) == ("pool-kernel-equals-input", None)
    assert finding.call


def saved_json(capture):
    return pipeline.observe(saved_log(NESTED, capture)).runs[-1].captures[0]


def test_what_a_pasted_capture_says_stays_text(client):  # noqa: F811
    markup = "`</code><script>x</script> @admin ```"
    (own,) = captures(NESTED)
    capture = replace(
        own,
        op=Op("linear", (Operand("float32", (10**18, -5)),), {"module": [markup]}),
        summary=(
            Saying("from-layer", {"size": 3, "name": markup}),
            Saying("unheard-of", {}),
            Saying("from-join", {}),
        ),
        trail=(Stage(markup, ((1, -1),), marks=((7, 7),), failing=True),),
    )
    log = saved_log(NESTED, capture)
    assert scan(log).headline.explanation == "The size 3 comes from `'</code><script>x</script> @admin '''`."
    page = post(client, "/scan", log=log).text
    assert 'class="trail"' in page
    assert "<script>x" not in page


def test_names_in_a_capture_are_masked():
    path = "/home/zhangsan/weights.pkl"
    (own,) = captures(NESTED)
    capture = replace(own, call=own.call._replace(attrs={"files": [path]}), trail=(Stage(path, ((1,),)),))
    assert "zhangsan" not in json.dumps(masked_report(scan(saved_log(NESTED, capture))).to_dict()["findings"])


def test_every_flaw_has_a_cause():
    causes = dict(tables.rows("refusals"))
    assert causes.keys() == Flaw.__members__.keys()
    assert all(map(load_rulebook().resolve, causes.values()))


def test_a_saying_has_the_same_fields_in_both_languages():
    assert TITLES.keys() <= SAYINGS.keys()
    for text in SAYINGS.values():
        english, chinese = ({name for _, name, _, _ in Formatter().parse(each)} - {None} for each in text)
        assert english == chinese, text
