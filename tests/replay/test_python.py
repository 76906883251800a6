"""The replay computes what Python does. Each snippet sets `n`, and is also run for real."""

from textwrap import dedent

import pytest

from tests.replay.programs import last_shape, replayer

SNIPPETS = {
    "arithmetic": "import math\nn = int(math.ceil(7 / 2)) + 2 ** 3 % 5 + max(1, 2) * min([4, 3]) - abs(-1)",
    "closure": "def adder(a):\n    return lambda b=2: a + b\nn = adder(3)() * adder(1)(b=5)",
    "stars": "def f(a, *rest, k=1, **more):\n    return a + sum(rest) + k + more['z']\nn = f(*[1, 2, 3], **{'z': 4, 'k': 5})",
    "unpacking": "a, (b, *c), d = 1, [2, 3, 4], 5\nn = a + b + len(c) + d",
    "comprehensions": "d = {k: v for k, v in zip('abc', range(2, 9))}\nn = sum(v * i for i, v in enumerate(d.values(), 1) if v != 3)",
    "lists": "a = [1] * 3\na += [4]\na.insert(0, 7)\na.extend(reversed((5, 6)))\ndel a[1]\nn = a.pop() + a[::-1][0] + len(a)",
    "strings": "name = f'conv{1 + 1}' + '%d' % 3 + '_{}'.format('x')\nn = len(name) + name.startswith('conv23') + len(name.split('_'))",
    "loops": "n = 0\nfor i in range(10):\n    if i % 2:\n        continue\n    if i > 6:\n        break\n    n += i\nwhile n < 40:\n    n *= 2",
    "generator": "def sizes():\n    yield 2\n    yield from (3, 4)\nn = sum(sizes())",
    "globals": "n = 1\ndef grow():\n    global n\n    n += 4\ngrow()",
    "try": "try:\n    raise ValueError\nexcept ValueError:\n    n = 3\nfinally:\n    n += 1",
    "inheritance": """
        class A:
            scale = 2
            def __init__(self, w): self.w = w
            @property
            def size(self): return self.w * self.scale
            @staticmethod
            def one(): return 1
        class B(A):
            def __init__(self, w): super().__init__(w + 1)
        class C(A):
            scale = 3
            def __init__(self, w): super(C, self).__init__(w * 2)
        class D(B, C):
            @classmethod
            def make(cls): return cls(cls.one())
        d = D.make()
        setattr(d, "extra", 5)
        n = d.size + getattr(d, "extra") + getattr(d, "absent", 7) + isinstance(d, (int, C))
    """,
    "records": """
        from collections import namedtuple
        from dataclasses import dataclass, field
        @dataclass
        class Config:
            width: int
            depths: list = field(default_factory=lambda: [1, 2])
            def __post_init__(self): self.width *= 2
        low, high = namedtuple("Pair", "low high")(1, high=4)
        n = Config(3).width + Config(width=1).depths[1] + high - low
    """,
    "registry": """
        from functools import partial, reduce
        known = {}
        def register(name):
            def wrap(f):
                known[name] = f
                return f
            return wrap
        @register("mul")
        def mul(a, b): return a * b
        n = reduce(known["mul"], [2, 3]) + partial(mul, b=2)(4)
    """,
    "argparse": "import argparse\np = argparse.ArgumentParser()\np.add_argument('-w', '--base-width', type=int, default=6)\nn = p.parse_args([]).base_width",
}


@pytest.mark.parametrize("snippet", SNIPPETS.values(), ids=SNIPPETS)
def test_a_size_is_computed_as_python_computes_it(snippet):
    real = {"__name__": "builtins"}
    exec(dedent(snippet), real)
    assert last_shape(dedent(snippet) + "\njt.zeros(n)") == (real["n"],)


def test_imports_between_the_programs_modules():
    modules = {
        "sizes": "BASE = 3\nDEPTH = 2",
        "pkg/__init__": "from .deep import *",
        "pkg/deep": "from sizes import BASE\nWIDE = BASE * 2",
    }
    assert last_shape("import sizes as s\nfrom pkg import WIDE\njt.zeros((s.DEPTH, WIDE))", **modules) == (
        2,
        6,
    )


def test_a_size_that_depends_on_an_unknown_branch_is_unknown():
    source = "import os\nn = 2\nif os.getenv('BIG'):\n    n = {}\njt.zeros(n)"
    assert last_shape(source.format(2)) == (2,)
    assert last_shape(source.format(3)) is None


def test_a_list_filled_from_an_unknown_source_has_no_length():
    assert last_shape("import os\na = []\nfor f in os.listdir():\n    a.append(f)\njt.zeros(len(a))") is None


def test_a_long_loop_is_cut_but_its_list_is_whole():
    trace = replayer("""
        net, data, outs = nn.Linear(4, 2), jt.zeros((203, 4)), []
        for start in range(0, 203, 5):
            outs.append(net(data[start : start + 5]))
        jt.concat(outs)
    """).run()
    assert [step.inputs[0].shape[0] for step in trace.steps if step.kind == "layer"] == [5, 5, 3]
    assert trace.steps[-1].result.shape == (203, 2)


def test_nothing_is_executed(tmp_path):
    target = tmp_path / "written"
    replayer(f"open({str(target)!r}, 'w').write('x')\nimport os\nos.mkdir({str(target)!r})").run()
    assert not target.exists()


@pytest.mark.parametrize(
    "source",
    [
        "while True:\n    pass",
        "def f(): return f() + f()\nf()",
        "a = [0] * 10 ** 12\nb = 9 ** 9 ** 9\nc = 'x' * 10 ** 12\nd = list(range(10 ** 12))\n'%999999999999d' % 1",
        "a = [1]\nfor i in range(60):\n    a = a + a",
        "a = []\na.append(a)\na == a\nnp.array(a)\njt.zeros(a)",
        "class A(nn.Module):\n    def __init__(self): self.me = self; self.sub = A()\nA().modules()",
        "1 / 0\n{}[[]]\n(3)()\nNone.x.y = 1\nnp.zeros('a')\nnn.Linear()(1, 2)\nlen()\nx, = 5",
        "async def f():\n    await g()\nmatch 1:\n    case 1: pass",
        "def broken(:",
    ],
)
def test_odd_code_ends_without_a_verdict(source):
    trace = replayer(source).run()
    assert (trace.ending, trace.agrees, trace.failure) == ("lost", False, None)


def test_an_endless_loop_whose_exit_is_unknown_runs_once():
    trace = replayer(
        "import os\nwhile True:\n    while True:\n        jt.zeros(1)\n        if os.read():\n            break\n    if os.read():\n        break\njt.zeros(2)"
    ).run()
    assert [step.result.shape for step in trace.steps] == [(1,), (2,)]
