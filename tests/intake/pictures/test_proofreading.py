import pytest

from jtriage.intake.pictures.proofreading import proofread

RECORD = "[i 1225 06:14:02.119487 52 __init__.py:412] Found gdb"


@pytest.mark.parametrize(
    "read",
    [
        "[i122506:14:02.11948752__init__.py:412]Found gdb",
        "li 1225 06:14:02.119487 52 _init___.py:412] Found gdb",
        "   1225 06:14:02.119487 52 init.py:4121 Found gdb",
        "[i l225 O6:14:02,119487 523 __init_.py:4l2) Found gdb",
        "【i 1225 06：14：02.119487 52 __init__.py：412】 Found gdb",
    ],
)
def test_a_record_gets_its_form_back(read):
    assert proofread(read) == RECORD


@pytest.mark.parametrize(
    ("read", "meant"),
    [
        ("Reason: [f1225 06:09:57.653754 80:C2 1og.cc:608] Check", "Reason: [f 1225 06:09:57.653754 80:C2 log.cc:608] Check"),
        ("File\"/jittor/_init__.py', 1ine 2O88, in vtos", '  File "/jittor/__init__.py", line 2088, in vtos'),
        ("failed:[0p(5:0:1:1:11:01:s0,broadcast_to->6),]", "failed:[Op(5:0:1:1:i1:o1:s0,broadcast_to->6),]"),
        ("[0P TYPE]: fused_op", "[OP TYPE]: fused_op"),
        ("[0utput]: f1oat32[3,4,],", "[Output]: float32[3,4,],"),
        ("cUDA error at cudaErrorInitia1izationError", "CUDA error at cudaErrorInitializationError"),
        ("jit/__opkey0_unary__Tx_f1oat32__0P_tan_hash_10_op.cc", "jit/__opkey0_unary__Tx_float32__OP_tan_hash_10_op.cc"),
        ("Checkfailed xshape(3) == yshape(5) Shape notmatch", "Check failed xshape(3) == yshape(5) Shape not match"),
        ("in matmultranspose", "in matmul_transpose"),
        ('g++ -1stdc++ -W1,-rpath -0fast -0 "/a.so"', 'g++ -lstdc++ -Wl,-rpath -Ofast -o "/a.so"'),
        ("to binary 'operatorl'", "to binary 'operator|'"),
        ("xshape（3） ＝＝ yshape（5），×[0]", "xshape(3) == yshape(5),x[0]"),
        ("    ~~AÂΛΛM", "    ~~^^^^^"),
    ],
)  # fmt: skip
def test_misreadings_are_corrected(read, meant):
    assert proofread(read) == meant


@pytest.mark.parametrize(
    "line",
    [
        RECORD,
        "[w 1225 06:14:02.119487 01 v1 grad.cc:81] grads[11] 'fc1.weight' doesn't have gradient",
        "AttributeError: 'Var' object has no attribute 'reshape_'",
        "AttributeError: module 'jittor' has no attribute 'Squeeze'",
        "float32[100,101,110,] 0x7f10 l1_loss(x0, conv1) -O0",
        '  File "init.py", line 1, in <module>',
        "找不到指定的模块：请检查，谢谢。",
        "NameError: name 'notmatch' is not defined in /data/notfound",
        "a 3 × 4 matrix",
    ],
)
def test_what_may_be_right_is_left_alone(line):
    assert proofread(line) == line
