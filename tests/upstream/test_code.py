"""Edits keep the rest of their line, and apply by replacing the first `old`."""

import ast

import pytest

from jtriage.upstream.code import Code


def edited(source, find, change):
    code = Code({"f.py": source}.get)
    file = code["f.py"]
    nodes = [each for each in ast.walk(file.tree) if isinstance(each, ast.expr) and file.text(each) == find]
    lines = source.split("\n")
    for edit in code.edits(change(file, max(nodes, key=lambda each: each.col_offset))):
        lines[edit.line - 1] = lines[edit.line - 1].replace(edit.old, edit.new, 1)
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("source", "find", "text", "result"),
    [
        ("f(a,  a)  # a", "a", "b", "f(a,  b)  # a"),
        ("f('通道', a)\r\ng()", "a", "b", "f('通道', b)\r\ng()"),
        ("y = a * k", "a", "b + c", "y = (b + c) * k"),
        ("y = k * a", "a", "b // 2", "y = k * (b // 2)"),
        ("y = k * (a)", "a", "b + c", "y = k * (b + c)"),
        ("f(" + "a, " * 90 + "a, 1)", "a", "b", "f(" + "a, " * 90 + "b, 1)"),
        ("f(" + "a, " * 90 + "a)", "a", "b", "f(" + "a, " * 90 + "b)"),
    ],
)
def test_replacing(source, find, text, result):
    assert edited(source, find, lambda file, node: file.replace(node, text)) == result


@pytest.mark.parametrize(
    ("source", "result"),
    [("f()", "f(s=2)"), ("f((a + b))", "f((a + b), s=2)"), ("f(\n    a,\n)", "f(\n    a, s=2,\n)")],
)
def test_adding_an_argument(source, result):
    find = ast.unparse(ast.parse(source)) if "\n" in source else source
    assert edited(source, find, lambda file, node: file.add_argument(node, "s=2")) == result


def test_a_suffix_brackets_a_sum_that_spans_lines():
    assert edited("f(a +\n  b)", "a + b", lambda file, node: file.follow(node, ".t()")) == "f((a +\n  b).t())"
