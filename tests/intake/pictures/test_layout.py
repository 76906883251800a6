import pytest

from jtriage import analyze, paths
from jtriage.intake.pictures.layout import lines_of
from jtriage.intake.pictures.process import Box
from jtriage.intake.pictures.stretches import Stretch, respace, tidy
from tests.intake.pictures.samples import any_picture, on_grid, recorded

LOG = [
    "Traceback (most recent call last):",
    '  File "/home/user/venv/lib/python3.11/site-packages/jittor/nn.py", line 32, in matmul_transpose',
    "    assert a.shape[-1] == b.shape[-1], (a.shape, b.shape)",
    "RuntimeError: Wrong inputs arguments, Please refer to examples(help(jt.numpy)).",
    "",
    "Failed reason:[f 1225 05:57:03.700362 92 binary_op.cc:432] Check failed xshape(3) == yshape(5) Shape not match",
]


def wrapped(lines, width):
    return [line[start : start + width] for line in lines for start in range(0, len(line) or 1, width)]


@pytest.mark.parametrize("width", range(60, 115))
def test_rows_are_rejoined_at_any_width(width):
    assert lines_of(on_grid(*wrapped(LOG, width))) == LOG


def test_a_full_row_is_not_joined_to_the_start_of_other_output():
    full = "RuntimeError: " + "x" * 46
    assert lines_of(on_grid(full, LOG[0])) == [full, LOG[0]]


def test_boxes_come_in_any_order_and_not_quite_level():
    boxes = [Box("= Var,", 71, 117, 18, 20), Box("args", 15, 45, 42, 18), Box("self", 15, 45, 21, 18)]
    assert lines_of(boxes) == ["self   = Var,", "args"]


def test_a_side_bar_is_left_out():
    side_bar = on_grid("EXPLORER", "train.py", "model.py")
    assert lines_of(side_bar + on_grid(*wrapped(LOG, 70), left=300)) == LOG


def test_a_window_button_is_not_the_margin():
    button = Box("x", 900, 910, 0, 20)
    assert lines_of([button, *on_grid(*wrapped(LOG, 70))])[1:] == LOG


def test_a_wider_status_bar_is_not_the_margin():
    bar = Box("SSH: gpu  main  Python 3.9.12 64-bit  Ln 3, Col 1  UTF-8", 6, 900, 400, 20)
    assert lines_of([*on_grid(*wrapped(LOG + LOG, 70)), bar])[:-2] == LOG + LOG


def test_underscores_that_passed_for_blank_do_not_break_a_name():
    name = "/jit/__opkey0_broadcast_to__Tx_float32__DIM_2__BCAST_1__opkey1_binary__Tx_float32__Ty_float32"
    first, second = on_grid(*wrapped([name], 55))
    full, rest = on_grid("", "", *wrapped([LOG[3]], 55))
    boxes = [first._replace(right=first.right - 8), second._replace(left=second.left + 8), full, rest]
    assert (first.text[-1], second.text[0]) == ("_", "_")
    assert lines_of(boxes) == [name, LOG[3]]


@pytest.mark.parametrize("name", ["linear-shape", "bitwise-on-floats"])
def test_a_recorded_reading_gets_the_cause_of_its_text_but_only_as_likely(reader, name):
    reader.boxes = recorded(name)
    text, picture = analyze(paths.bundled("examples") / f"{name}.log"), analyze(any_picture())
    assert (picture.findings[0].cause, picture.findings[0].confidence) == (text.findings[0].cause, "likely")
    assert text.findings[0].confidence == "certain"
    assert picture.runs[0].environment.jittor == text.runs[0].environment.jittor
    assert [notice.id for notice in picture.notices] == ["from-picture"]


@pytest.mark.parametrize(
    ("shown", "read"),
    [
        ("i 1225 06:14", "i122506:14"),
        ("/home/user/venv", "/home/u ser/venv"),
        ("00 __init__.py", "00 _ _init__.py"),
    ],
)
def test_spaces_follow_the_ink(shown, read):
    centres = [10 * column + 5 for column, character in enumerate(shown) if character != " "]
    inked = [character not in " _" and 0 < x < 9 for character in shown for x in range(10)]
    assert respace(read, centres, inked) == shown


def outline(left, right, top, drop=0):
    return [(left, top), (right, top + drop), (right, top + drop + 20), (left, top + 20)]


def test_overlapping_outlines_are_read_as_one():
    stretches, _ = tidy([outline(295, 400, 0), outline(0, 300, 0), outline(0, 300, 20)])
    assert stretches == [Stretch(0, 10, 400, 10, 20), Stretch(0, 30, 300, 30, 20)]


def test_outlines_that_are_taller_than_their_rows_are_trimmed():
    stretches, _ = tidy([outline(0, 300, top) for top in (0, 16, 32)])
    assert [stretch.height for stretch in stretches] == [16] * 3


def test_the_parts_of_a_tilted_row_are_level_with_each_other():
    (first, second), slope = tidy([outline(0, 400, 0, drop=20), outline(600, 1000, 30, drop=20)])
    assert first.level(slope) == pytest.approx(second.level(slope))
