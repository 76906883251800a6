"""The investigation on what real Jittor recorded, held to the trials of its edits."""

from functools import cache

import msgspec
import pytest
from msgspec.structs import replace

from jtriage.captured.sayings import shapes, silent
from jtriage.captured.wording import said
from jtriage.model.capture import Capture
from jtriage.model.language import LANGUAGES
from jtriage.replay import replayer
from jtriage.upstream import search
from jtriage.upstream.investigation import investigate
from tools import programs
from tools.programs import score, trial

SETS = ("small", "models", "variants", "networks", "coursework")
RECORDED = {each.case["id"]: each for each in programs.load(*SETS, "projects", "occasions")}
SHAPE_ERRORS = [id for id, each in RECORDED.items() if each.case["kind"] == "shape"]
#: The marks that each program is known to miss.
MISSED = {
    "unet-05": {"line", "repaired"},
    "vae-02": {"line", "repaired"},
    "mixer-05": {"offered", "repaired"},
    "cgan-conv-label": {"offered", "repaired"},
    "yolo-head": {"line", "repaired"},
    "replay-slice": {"line"},  # the edit resizes the layer, where the slice is at fault
    "grey": {"line", "repaired"},
    "box-head": {"line", "repaired"},
    "prototypes": {"line"},
    "spade-seg": {"line"},
    "resnet-inplanes": {"line"},
    "densenet-growth": {"line"},
}


@cache
def capture(id):
    return score.capture_of(RECORDED[id])


def new_lines(found):
    return [edit.new for edit in found.repairs[0].edits]


@pytest.mark.parametrize("id", SHAPE_ERRORS)
def test_the_first_edit_repairs_the_program_and_all_of_it_can_be_said(id):
    found = capture(id)
    if repair := score.first_repair(found):
        assert score.works(RECORDED[id].case, repair) is not None, "run python -m tools.programs.trial"
    assert {name for name, holds in score.marks(RECORDED[id], found).items() if not holds} == MISSED.get(
        id, set()
    )

    saved = msgspec.json.decode(msgspec.json.encode(found), type=Capture)
    sayings = [*saved.summary, *(stage.note for stage in saved.trail)]
    sayings += [each for repair in saved.repairs for each in (repair.saying, repair.tried, repair.choice)]
    assert saved.summary
    assert all(said(each, lang) for each in filter(None, sayings) for lang in LANGUAGES)
    assert 0 < len(saved.trail) <= 8
    assert all(axis < len(stage.shapes[at]) for stage in saved.trail for at, axis in stage.marks)


def test_the_table_of_verified_repairs_is_that_of_the_trials():
    assert trial.TABLE.read_text("utf-8") == trial.table(score.trials())
    assert {
        score.trials()[id]["kind"] for id in SHAPE_ERRORS if id in score.trials()
    } <= shapes.REPAIRS.keys()


@pytest.mark.parametrize(
    ("id", "line"),
    [
        ("unet-01", "self.up1 = Up(base * 3, base)"),
        ("pix2pix-disc", "netD = define_D(opt.input_nc + opt.output_nc, opt.ndf)"),
        ("gan-last-batch", "valid = jt.ones([imgs.shape[0], 1]).stop_grad()"),
        ("ddpm-schedule", "a = self.alpha_bar[t][:, None, None, None]"),
        ("lenet-01", "self.fc1 = nn.Linear(6 * 3 * 3, 20)"),
        ("shape-02", "side = size // 4"),
        ("shape-10", 'self.position = nn.Embedding(cfg["max_len"], cfg["dim"])'),
        ("resnet-01", "nn.Conv2d(inplanes, planes, 1, stride=stride),"),
        ("resnet-10", "img = self.images[i].transpose(2, 0, 1)"),
        ("cls10", "feat = cfg.width * 2 * (cfg.img_size // 2) ** 2"),
        ("vit-04", "self.head_dim = dim // heads"),
        ("metric-01", "self.fc = nn.Linear(filters * len(kernels), out_dim)"),
    ],
)
def test_an_edit_is_written_in_the_programs_own_names(id, line):
    assert new_lines(capture(id)) == [line]


def test_the_trail_shows_where_the_size_entered():
    found = capture("unet-01")
    (entered,) = [stage for stage in found.trail if stage.entered]
    assert (entered.label, entered.shapes, entered.marks) == (
        "jt.concat([x, skip], dim=1)",
        ((1, 12, 13, 13),),
        ((0, 1),),
    )
    assert said(entered.note, "en") == "`8 + 4` makes 12 here"
    assert said(found.trail[-1].note, "en") == "built with `in_channels=8`"
    assert (
        said(found.summary[0], "en")
        == "`up1.conv.net.0` takes 8 channels, but its input `[1,12,13,13]` has 12 on axis 1."
    )


def test_an_indexed_maximum_is_a_habit_even_where_a_second_fault_hides_behind_it():
    found = capture("gnn05")
    assert found.cause == "pytorch-habit"
    assert new_lines(found) == [
        "h = h.max(dim=2)",
        "return nn.relu(self.bn(h.transpose(1, 2)).transpose(1, 2))",
    ]
    assert [each.id for each in found.repairs[0].further] == ["further-edit", "transpose-round"]


def test_a_child_of_a_top_level_sequential_goes_by_its_index():
    recorded = RECORDED["mlp-no-flatten"]
    for found in (capture("mlp-no-flatten"), investigate(recorded.snapshots[0], lambda file: None)):
        assert found.call.layer == "0"
        assert found.trail[-1].label.endswith("[0]")
    assert said(capture("mlp-no-flatten").summary[0], "en").startswith("`net[0]` takes 64 features")


def test_a_repair_of_no_common_slip_asks_to_be_checked():
    assert capture("cgan-disc-out").repairs[0].choice.id == "choose-if-meant"
    assert capture("grey").repairs[0].choice.id == "choose-data"


def test_two_plausible_repairs_each_say_when_to_choose_them():
    repairs = capture("vae-02").repairs
    assert [(each.saying.id, each.choice.id) for each in repairs] == [
        ("layer-size", "choose-consumer"),
        ("other-variable", "choose-variable"),
    ]


@pytest.mark.parametrize("id", ["cls01", "gnn01", "unet01", "lazy", "segfault"])
def test_another_failure_gets_no_repair(id):
    found = capture(id)
    assert (found.repairs, found.edit_at, found.cause) == ((), None, None)


def test_out_of_memory_shows_the_largest_outputs():
    recorded = RECORDED["lenet-09"]
    found = investigate(replace(recorded.snapshots[0], message="CUDA out of memory"), recorded.read_source)
    assert [stage.label for stage in found.trail][:3] == ["conv1", "pool", "conv2"]
    assert not found.repairs


def test_without_source_the_layer_is_still_named():
    found = investigate(RECORDED["shape-06"].snapshots[0], lambda file: None)
    assert (found.call.layer, found.built) == ("stages.0.bn", ("model.py", 7))
    assert found.op
    assert found.summary
    assert not any(repair.edits for repair in found.repairs)


def test_a_constructor_that_is_not_replayed_is_read_from_its_frames(monkeypatch):
    starts = replayer.starts
    monkeypatch.setattr(
        replayer, "starts", lambda *given: (each for each in starts(*given) if each.reach == "statement")
    )
    found = score.capture_of(RECORDED["shape-06"])
    assert new_lines(found) == ["self.bn = nn.BatchNorm2d(cout)"]
    assert found.repairs[0].tried.id == "tried-layer"


def test_a_spent_budget_leaves_the_line_and_no_edit(monkeypatch):
    monkeypatch.setattr(search, "MOST_STEPS", -1)
    found = score.capture_of(RECORDED["shape-06"])
    assert (found.repairs, found.edit_at) == ((), ("model.py", 7))


def test_no_sentence_hides_one_about_silent_faults():
    assert not shapes.SAYINGS.keys() & silent.SAYINGS.keys()
