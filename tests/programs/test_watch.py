"""What `run --watch` says of programs that were recorded in real Jittor."""

import pytest
from msgspec.structs import replace

import jtriage
from jtriage.captured.sayings import shapes
from jtriage.captured.sayings.silent import SAYINGS, fields_of
from jtriage.captured.wording import said, with_capture
from jtriage.model.capture import Capture
from jtriage.model.language import LANGUAGES
from jtriage.rules import load_rulebook
from jtriage.upstream.investigation import investigate
from tools import programs

RECORDED = {each.case["id"]: each for each in programs.load("silent", "healthy")}
CAUSES = {
    "index-out-of-range": "tokens-from-one long-position negative-id gather-action edge-list ratings-model table-lookup",
    "label-out-of-range": "labels-from-one too-few-classes signed-labels smoothed-labels dataset-labels stars-from-one picture-mask",
    "unintended-broadcast": "mse-column own-mse-column accuracy-column mask-channel q-target td-target",
    "nan-or-inf": "log-of-relu missing-value late-empty-row high-rate distance-to-self masked-row own-bce constant-feature all-masked late-log",
    "load-parameters-mismatch": "whole-checkpoint filtered-to-nothing renamed-layer wrapped-model prefix-state merged-nothing other-width renamed-head other-vocabulary best-not-copied inner-entry",
    "parameter-without-gradient": "through-numpy",
    "layer-not-trained": "plain-list head-after-optimizer layer-in-execute dict-of-heads summed-items forgotten-step private-weight step-without-loss",
    "wrong-train-mode": "left-in-eval norm-in-test dropout-never-on",
    "wrong-loss-input": "double-softmax logits-to-bce logits-to-nll softmax-of-one softmax-of-batch",
    "pytorch-habit": "gru-mean softmax-without-axis argmax-swapped bool-mean byte-sum byte-image sorted-swapped trained-buffer softmax-no-dim",
}
CAUSE_OF = {f"silent-{name}": cause for cause, names in CAUSES.items() for name in names.split()}
#: Their first edit is the very one that the program's row has.
REPAIRED = (
    *(
        "tokens-from-one",
        "mse-column",
        "own-mse-column",
        "accuracy-column",
        "mask-channel",
        "whole-checkpoint",
    ),
    *("plain-list", "double-softmax", "softmax-of-batch", "argmax-swapped", "bool-mean", "byte-sum"),
    *("sorted-swapped", "trained-buffer"),
)


def captures(name: str) -> list[Capture]:
    recorded = RECORDED[name]
    found = [investigate(snapshot, recorded.read_source) for snapshot in recorded.snapshots]
    return [each for each in found if each.cause]


def test_only_what_check_finds_is_left_out():
    assert {name for name in RECORDED if name.startswith("silent")} - CAUSE_OF.keys() == {"silent-max-first"}


@pytest.mark.parametrize("name", CAUSE_OF)
def test_a_silent_fault_gets_its_cause_and_layer_in_both_languages(name):
    (capture,) = captures(name)
    assert RECORDED[name].status == 0
    assert capture.cause == CAUSE_OF[name]
    assert load_rulebook().resolve(capture.cause)
    if layer := RECORDED[name].case["layer"]:
        assert capture.call.layer == layer
    sayings = [*capture.summary, *(each.saying for each in capture.repairs)]
    assert capture.summary
    assert capture.repairs
    for saying in sayings:
        assert None not in saying.values.values()
        assert all(said(saying, lang) for lang in LANGUAGES)


@pytest.mark.parametrize("name", REPAIRED)
def test_the_edit_is_the_one_that_was_meant(name):
    (edit,) = captures(f"silent-{name}")[0].repairs[0].edits
    meant = RECORDED[f"silent-{name}"].case["edit"]
    assert (edit.old, edit.new) == (meant["old"], meant["new"])


@pytest.mark.parametrize("name", [name for name in RECORDED if name.startswith("healthy")])
def test_a_healthy_program_gets_no_word_and_its_own_result(name):
    assert captures(name) == []
    assert RECORDED[name].case["result"] in RECORDED[name].output.splitlines()


def test_a_late_nan_is_traced_to_its_step_and_line():
    (capture,) = captures("silent-late-empty-row")
    words = " ".join(said(saying, "en") for saying in capture.summary)
    assert "the division at line 11, whose divisor ranged from 0" in words
    assert "training step 150" in words


@pytest.mark.parametrize("name", ["labels-from-one", "smoothed-labels", "dataset-labels", "stars-from-one"])
def test_labels_that_count_from_one_are_mended_where_they_are_made(name):
    (capture,) = captures(f"silent-{name}")
    (edit,) = capture.repairs[0].edits
    assert edit.new == f"{edit.old} - 1"
    assert capture.edit_at.line == edit.line != capture.at.line


@pytest.mark.parametrize(
    ("name", "high", "repairs"),
    [
        ("ratings-model", 30521, ["more-rows", "renumber-ids"]),
        ("ratings-model", 897_430_278, ["renumber-ids"]),
        ("too-few-classes", 999, ["more-classes", "ignore-label"]),
        ("too-few-classes", 20_240_131, ["renumber-ids"]),
    ],
)
def test_no_layer_is_grown_to_hold_a_key(name, high, repairs):
    recorded = RECORDED[f"silent-{name}"]
    (snapshot,) = recorded.snapshots
    seen = replace(snapshot.observation, figures={**snapshot.observation.figures, "high": high})
    capture = investigate(replace(snapshot, observation=seen), recorded.read_source)
    assert [each.saying.id for each in capture.repairs] == repairs


@pytest.mark.parametrize(
    ("name", "basis"),
    [("mse-column", "verified"), ("labels-from-one", "untested"), ("high-rate", "untested")],
)
def test_an_edit_is_verified_only_where_it_was_tried_and_leaves_no_choice(name, basis):
    (finding,) = jtriage.analyze("loss: 1.0\nloss: nan\nloss: nan\n").findings
    assert with_capture(finding, captures(f"silent-{name}")[0], "en").remedies[0].basis == basis


def test_a_target_may_be_mended_either_way():
    (capture,) = captures("silent-td-target")
    assert [edit.new for repair in capture.repairs for edit in repair.edits] == [
        "target = reward + (0.9 * q(after).detach()).squeeze(1)",
        "target = reward.unsqueeze(1) + 0.9 * q(after).detach()",
    ]


def test_an_unsigned_item_keeps_its_value_under_the_watch():
    assert "RESULT 144" in RECORDED["silent-byte-sum"].output.splitlines()


def test_training_that_diverges_on_a_gpu_runs_to_its_end_and_is_named():
    (recorded,) = [each for each in programs.load("gpu") if each.case["id"] == "gpu-diverges-watched"]
    (snapshot,) = recorded.snapshots
    assert (recorded.status, recorded.output.split()[-1]) == (0, "done")
    assert investigate(snapshot, recorded.read_source).summary[0].id == "diverged"


def test_no_sentence_takes_the_id_of_one_about_shapes():
    assert not SAYINGS.keys() & shapes.SAYINGS.keys()


def test_both_languages_of_a_sentence_have_the_same_fields():
    for name, text in SAYINGS.items():
        assert all(f"{{{field}}}" in text.zh for field in fields_of(name)), name
        assert text.zh.count("{") == text.en.count("{"), name
