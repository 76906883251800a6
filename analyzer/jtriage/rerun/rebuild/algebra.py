"""Rebuilds an elementwise op, a broadcast or a matrix product from the check that refused it."""

from jtriage.catalogue.releases import has_change
from jtriage.model.language import Text
from jtriage.model.ops import ARITHMETIC, COMPARISONS, Flaw, Op, Operand
from jtriage.rerun.rebuild.traces import NUMBER, SHAPE, Lack, Rebuilt, Traces, floats, sizes

_OPERATORS = ARITHMETIC | COMPARISONS | {"div": "divide"}
_NAMES = {*_OPERATORS.values(), "maximum", "minimum", "logical_and", "logical_or", "logical_xor"}
_TYPED = rf"(\w{{1,12}})? ?{SHAPE}"
_NO_SECOND_SHAPE = Text(
    "This release prints the first operand's shape in place of the second's",
    "这个版本会把第一个操作数的形状当成第二个的打印出来",
)
_NO_BATCH_BROADCAST = Text(
    "The batch sizes are {a} and {b}. They broadcast on a CPU and on the reference engine, but cuBLAS needs "
    "them to be equal",
    "两边的 batch 大小是 {a} 和 {b}。在 CPU 和参考引擎上它们可以广播，但 cuBLAS 要求两者相等",
)


def _operator(binding: str) -> str | None:
    if binding in _NAMES:
        return binding
    reflected = binding[1:] if binding[:1] in ("r", "i") else ""
    return _OPERATORS.get(binding) or _OPERATORS.get(reflected)


def elementwise(traces: Traces) -> Rebuilt | None:
    found = traces.find(
        "not match", rf"Shape not match(?:, ?| for binary op '(\w+)', )x: ?{_TYPED} ?y: ?{_TYPED}"
    )
    if not found:
        return None
    named, x_dtype, x, y_dtype, y = found.groups()
    name = _operator(named or traces.binding)
    inputs = (Operand(x_dtype or "float32", sizes(x)), Operand(y_dtype or "float32", sizes(y)))
    assumed = (() if name else ("operator",)) + (() if x_dtype and y_dtype else ("dtype",))
    op = Op(name or "add", inputs, assumed=assumed)
    return Rebuilt(op, (Flaw.BROADCAST,), firm=True, stand_in=traces.inside_a_layer)


def ternary(traces: Traces) -> Rebuilt | None:
    found = traces.find("shape==shape2", rf"shape==shape2 Shape not match {SHAPE} {SHAPE} {SHAPE}")
    if not found:
        return None
    x, y, condition = map(sizes, found.groups())
    inputs = (Operand("bool", condition), floats(*x), floats(*y))
    return Rebuilt(Op("ternary", inputs, assumed=("dtype",)), (Flaw.BROADCAST, Flaw.RANK))


def logits_loss(traces: Traces) -> Rebuilt | None:
    found = traces.find(
        "Target size", rf"Target size \({SHAPE}\) must be the same as output size \({SHAPE}\)"
    )
    if not found:
        return None
    inputs = (floats(*sizes(found[2])), floats(*sizes(found[1])))
    return Rebuilt(
        Op("binary_cross_entropy_with_logits", inputs, assumed=("dtype",)), (Flaw.BROADCAST, Flaw.RANK)
    )


def broadcast(traces: Traces) -> Rebuilt | None:
    found = traces.find("Shape not match", rf"Shape not match {SHAPE} {SHAPE} (\d{{1,4}})")
    if not found:
        return None
    source, target, mask = sizes(found[1]), sizes(found[2]), int(found[3])
    dims = [axis for axis in range(len(target)) if mask >> axis & 1]
    if len(source) + len(dims) != len(target):
        dims = []  # the mask also marks the axes of size 1 that were stretched before the check failed
    op = Op("broadcast", (floats(*source),), {"shape": list(target), "dims": dims}, assumed=("dtype",))
    return Rebuilt(op, (Flaw.BROADCAST,))


def matmul(traces: Traces) -> Rebuilt | Lack | None:
    found = traces.find("a.shape", rf"not match, a\.shape: ?{SHAPE}, b\.shape: ?{SHAPE}")
    if not found:
        return None
    a, b = sizes(found[1]), sizes(found[2])
    both_printed = a != b or has_change(traces.release, "prints_both_shapes")
    if both_printed is False:
        return Lack(_NO_SECOND_SHAPE)
    op = Op("matmul", (floats(*a), floats(*b)), assumed=("dtype",))
    return Rebuilt(op, (Flaw.INNER_SIZE, Flaw.BATCH_SIZE), firm=bool(both_printed))


def cublas_matmul(traces: Traces) -> Rebuilt | None:
    """On a GPU, a batched product is checked in C++, which prints only the two inner sizes."""
    found = traces.find("m_(", rf"\bm\({NUMBER}\) == m_\({NUMBER}\)")
    if not found:
        return None
    inputs = (floats(1, 1, int(found[1])), floats(1, int(found[2]), 1))
    op = Op("matmul", inputs, assumed=("other sizes", "dtype"))
    return Rebuilt(op, (Flaw.INNER_SIZE,), firm=True, stand_in=True)


def cublas_batches(traces: Traces) -> Rebuilt | Lack | None:
    found = traces.find("a->shape[i]", rf"a->shape\[i\]\({NUMBER}\) == b->shape\[i\]\({NUMBER}\)")
    if not found:
        return None
    a, b = int(found[1]), int(found[2])
    if 1 in (a, b):
        return Lack(_NO_BATCH_BROADCAST.filled(a=a, b=b))
    op = Op("matmul", (floats(a, 1, 1), floats(b, 1, 1)), assumed=("other sizes", "dtype"))
    return Rebuilt(op, (Flaw.BATCH_SIZE,), firm=True, stand_in=True)


def linear(traces: Traces) -> Rebuilt | None:
    found = traces.find("([", rf"(?m)^(?:AssertionError: ?)?\({SHAPE}, ?{SHAPE}\)")
    if not found:
        return None
    quoted = traces.last_code.startswith("asserta.shape[-1]==b.shape[-1]")
    known = quoted or traces.passed_through("matmul_transpose")
    if traces.frames and not known:
        return None
    inputs = (floats(*sizes(found[1])), floats(*sizes(found[2])))
    callers = [frame.code for frame in traces.frames[:-1] if "matmul_transpose" in frame.code]
    attrs = {"module": all("self.weight)" in code for code in callers)}
    op = Op("linear", inputs, attrs, assumed=("dtype",) if known else ("operator", "dtype"))
    return Rebuilt(op, (Flaw.INNER_SIZE,), firm=known)
