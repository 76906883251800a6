"""Whatever numbers a log claims, a rerun ends in a verdict."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rerun.logs import block, check, conv_layer, judged, linear, matmul, raised
from tests.rerun.test_blocks import FUSED_CONV, FUSED_MATMUL

#: `#` stands for a number and `@` for the sizes of a shape.
TEMPLATES = [
    check("__add__", " xshape(#) == yshape(#) Shape not match, x:float32[@]  y:int8[@]"),
    check("broadcast", " xshape(#) == yshape(#) Shape not match [@] [@] #"),
    check("broadcast", " xshape(#) == yshape(#) Shape not match [#,#,#,#,] [#,#,#,#,#,#,#,] 25"),
    check("ops.reshape", " x_items(#) == y_items(#) reshape shape is invalid", code="jt.ones((@)).view(@)"),
    check("ops.transpose", ": mask==1  Invalid axes [@]"),
    check("getitem", ": v>=0  slice overflow,  # not in [0,#)"),
    check("getitem", ": start==stop  slice overflow: # # 1", code="x[#:#]"),
    check("getitem", ": s.is_ellipsis()  Too many slices [@] shape: [@]"),
    check("setitem", ": a==b  Data shape not match [@] [@]"),
    check("sum", ": dim>=0 && dim<xdim  Wrong dims number: [@]", code="jt.ones((@)).sum(#)"),
    linear(["@"], ["@"]).replace("@,", "@"),
    matmul(["@"], ["@"]).replace("@,", "@"),
    conv_layer("nn.Conv2d(#, #, (@), stride=#)(jt.ones((@)))"),
    raised("RuntimeError: size of var should be larger than kernel_size", code="nn.MaxPool2d(#)(jt.ones((@)))"),
    raised("RuntimeError: Sizes of vars must match except in dimension #. Expected size # but got size # for dimension number # in the list.", code="jt.concat([jt.ones((@)), jt.ones((@))], #)"),
    block(FUSED_CONV, "float32[#,#,#,#,], float32[#,#,#,#,],", "float32[#,#,#,#,]", name="a_hash_1"),
    block(FUSED_MATMUL, "float32[@], float32[@],", "float32[@]"),
    *(block(op, "float32[@],", "float32[@]") for op in ("getitem", "transpose", "reduce.add", "unary.cast")),
]  # fmt: skip
NUMBERS = st.sampled_from([-1, 0, 1, 1, 2, 2, 3, 10**18, 10**29]).map(str)
SHAPES = st.lists(NUMBERS, max_size=4).map(lambda sizes: "".join(f"{size}," for size in sizes))


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(TEMPLATES), st.sampled_from(["fails", "runs", "memory"]), st.data())
def test_a_rerun_ends_in_a_verdict(template, expects, data):
    log = re.sub("[#@]", lambda mark: data.draw(NUMBERS if mark[0] == "#" else SHAPES), template)
    rerun = judged(log, expects, values=True).rerun
    assert rerun.detail if rerun else expects != "fails"
