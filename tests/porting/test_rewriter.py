import ast

import pytest

from jtriage.paths import bundled
from jtriage.porting.names import Scope, imports_of
from jtriage.porting.patterns import Match, parsed
from jtriage.porting.rewriter import findings_in, findings_in_line, port
from jtriage.porting.rows import Rewrite, Row
from jtriage.porting.table import Table
from jtriage.porting.table_files import pack, read_rows
from jtriage.porting.trials import disagreements, trials_of

LOOKUP = Table(pack(read_rows(bundled("rules") / "porting"))).rewrites


def edited(text, findings):
    lines = text.split("\n")
    for edit in findings[0].edits:
        lines[edit.line - 1] = lines[edit.line - 1].replace(edit.old, edit.new, 1)
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("名 = x.clamp(min=0)  # 注", "名 = x.clamp(min_v=0)  # 注"),
        ("x.clamp(\r\n  min=0,  # low\r\n  max=1,\r\n)", "x.clamp(\r\n  min_v=0,  # low\r\n  max_v=1,\r\n)"),
        ("m.load_state_dict(\n  d,  # all\n  strict=False,\n)", "m.load_state_dict(\n  d  # all\n  \n)"),
        ("jt.cdist(a + b, c)", "((a + b).unsqueeze(-2) - c.unsqueeze(-3)).norm(2, dim=-1)"),
        ("x.narrow(1, length=a - b, start=2)", "x[:, 2:2 + (a - b)]"),
        ("v, i = (a + b).max(dim=1)", "v, i = jt.argmax(a + b, 1)[::-1]"),
        ("s = 'x.argmax(1)'; p = x.argmax(1)", "s = 'x.argmax(1)'; p = x.argmax(1)[0]"),
        ("f'{x.argmax(1)}'", "f'{x.argmax(1)[0]}'"),
        ("F.cross_entropy(a, b)", "F.cross_entropy_loss(a, b)"),
    ],
)
def test_splices_and_edits_make_the_same_change(old, new):
    assert port(old, Scope(), LOOKUP)[0] == new
    assert edited(old, findings_in(ast.parse(old), old, Scope(), LOOKUP)) == new


@pytest.mark.parametrize(
    "code",
    [
        "i, v = x.argmax(1)",
        "x.argmax(1)[0]",
        "r = x.argmax(1)\nprint(r[0])",
        "np.argmax(x, 1)",
        "x.max(axis)",
        "n // 2",
        "jt.grad(a, b)",
        "x.clamp(0, 1)",
        "x.max(1, keepdims=True)",
        "x.var(dims=(1, 2), unbiased=True, keepdims=True)",
        "x.std(1, True)",
        "x.norm(2, 1)",
        "x.flatten().norm()",
        "jt.zeros_like(x, dtype=y.dtype)",
        "x.data[0], x.data.sum(), x.data.max(), x.data.view(np.int32)",
        "jt.randint(0, 5, shape=(2,))",
        "jt.rand(3, requires_grad=False)",
        "x.to('cuda', True)",
        "x.flip([0, 1])",
    ],
)
def test_right_code_is_left_alone(code):
    assert port(code, Scope(), LOOKUP) == (code, [])


def test_an_unknown_receiver_is_left_alone():
    assert findings_in_line("x.argmax(1)", Scope(kind_of=lambda _: None), LOOKUP) == []


@pytest.mark.parametrize("line", ["jt.lerp(next(it), y, 2)", "loss.backward()", "p = x.argmax(1,"])
def test_an_edit_that_cannot_be_sound_is_withheld(line):
    (finding,) = findings_in_line(line, Scope(), LOOKUP)
    assert (finding.edits, finding.safe) == ((), False)


@pytest.mark.parametrize(
    "shape",
    [
        "if {}:",
        "elif {}:",
        "y = f({},",
        "a={},",
        "{}, b)",
        "'k': {},",
        "for a in {}:",
        "return {}",
        "f(g({}), [",
    ],
)
def test_a_fragment_is_rewritten(shape):
    line = shape.format("x.clamp(min=0)")
    assert edited(line, findings_in_line(line, Scope(), LOOKUP)) == shape.format("x.clamp(min_v=0)")


@pytest.mark.parametrize(
    ("head", "call", "new", "imports"),
    [
        ("import jittor as torch", "torch.softmax(x, 1)", "torch.nn.softmax(x, 1)", ()),
        ("import jittor as jt", "jt.nn.functional.cross_entropy(x)", "jt.nn.cross_entropy_loss(x)", ()),
        ("from jittor import softmax", "softmax(x, 1)", "nn.softmax(x, 1)", ("import jittor.nn as nn",)),
        ("import torch", "torch.softmax(x, 1)", "torch.softmax(x, 1)", ()),
    ],
)
def test_modules_are_spelt_as_the_file_does(head, call, new, imports):
    text, findings = port(f"{head}\n{call}", Scope(imports_of(ast.parse(head))), LOOKUP)
    assert (text, tuple(line for each in findings for line in each.imports)) == (f"{head}\n{new}", imports)


def test_a_pattern_can_ask_for_an_argument_that_may_be_repeated():
    rewrite = Rewrite("jt.f(X)", "X * X", where={"X": "pure"})
    assert Match(Scope()).holds(rewrite, parsed("jt.f(a.b[0])"))
    assert not Match(Scope()).holds(rewrite, parsed("jt.f(g(a))"))


@pytest.mark.parametrize(("outcome", "agrees"), [("differs", True), ("same", False), ("fails", False)])
def test_a_difference_that_gets_no_finding_must_still_be_on_record(outcome, agrees):
    row = Row("torch.f", "a", "result", differs=("torch.f(x)",))
    (trial,) = trials_of(row, LOOKUP)
    assert (disagreements(row, [trial], {trial.digest: (outcome, outcome)}) == []) is agrees


@pytest.mark.parametrize(
    ("code", "holds"),
    [("filter(f, a)", True), ("itertools.chain(a, b)", True), ("(p for p in a)", True), ("list(a)", False)],
)
def test_a_pattern_can_ask_for_an_iterator(code, holds):
    rewrite = Rewrite("jt.f(X)", where={"X": "iterator"})
    assert Match(Scope()).holds(rewrite, parsed(f"jt.f({code})")) is holds
