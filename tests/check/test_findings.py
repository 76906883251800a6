"""What is found in a project, and what is left alone."""

import pytest

from jtriage.check.project import Project

HEAD = "import numpy as np\nimport jittor as jt\nfrom jittor import nn\nv = jt.rand(3, 4)\n"
NET = """
class Net(nn.Module):
    def __init__(self):
        self.fc = nn.Linear(4, 4)
        self.blocks = nn.ModuleList([nn.Linear(4, 4)])
        self.lstm = nn.LSTM(4, 4)
        self.scale = jt.ones(4)
        self.table = np.ones(4)
"""
ROWS = """
class Rows(jt.dataset.Dataset):
    def __init__(self):
        super().__init__()
    def __getitem__(self, i):
        return np.ones(3), i
"""


@pytest.fixture
def project(tmp_path):
    def made(code, version=None, head=HEAD, **others):
        for name, text in {"train": head + code, **others}.items():
            (tmp_path / f"{name}.py").write_text(text, "utf-8")
        return Project(sorted(tmp_path.glob("*.py")), version)

    return made


@pytest.fixture
def codes(project):
    return lambda *args, **more: [
        p.code.name for found in project(*args, **more).problems().values() for p in found
    ]


@pytest.fixture
def fixed(project, tmp_path):
    def text(code, head=HEAD):
        made = project(code, head=head)
        made.fix()
        return made.documents[tmp_path / "train.py"].text.removeprefix(head)

    return text


@pytest.mark.parametrize(
    "code",
    [
        "w = v * 2 + 1; w[0].USE",
        "(-v @ v.t() > 0).USE",
        "nn.relu(v).sum(1).USE",
        "a, b = v.chunk(2); b.USE",
        "v.argmax(1)[0].USE",
        "total = 0\nfor i in range(3):\n    total += v\ntotal.USE",
        "outs = []\nouts.append(v)\nouts[0].USE",
        "[each.USE for each in (v, v)]",
        "for i, (a, b) in enumerate(zip([v], [1])):\n    a.USE",
        "def f(x: jt.Var):\n    return x.USE",
        "def f(x):\n    return x.USE\ndef main():\n    f(x=v)",
        "def f():\n    return 1, v\nf()[1].USE",
        "def f(x):\n    if isinstance(x, jt.Var):\n        x.USE",
        "nn.Linear(4, 4).weight.USE",
        "(v.shape[0] * np.pi * v).USE",
        "def f(x):\n    y = x.unsqueeze(0)\n    x.USE",
        "def batches():\n    yield v, 1\nfor x, _ in batches():\n    x.USE",
        "class M(nn.Module):\n    def __init__(self):\n        self.register_buffer('b', v)\nM().b.USE",
        "def start(m):\n    m.weight.USE\nnn.Linear(4, 4).apply(start)",
        "def start(m):\n    if isinstance(m, (nn.Linear, nn.Conv2d)):\n        m.bias.USE",
        NET
        + "    def execute(self, x):\n        return [x]\nfor net in nn.ModuleList([Net()]):\n    net(v)[0].USE",
        "for p in nn.Linear(4, 4).parameters():\n    p.USE",
        NET + "    def execute(self, x):\n        return self.fc(x).USE",
        NET + "    def execute(self, x):\n        return self.scale.USE",
        NET + "    def execute(self, x):\n        return x.unsqueeze(0).USE",
        NET + "    def execute(self, x):\n        out, (h, c) = self.lstm(x)\n        return h.USE",
        NET + "    def execute(self, x):\n        return self.fc(x)\nNet()(v).USE",
        NET
        + "    def execute(self, x):\n        for b in self.blocks:\n            x = b(x)\n        return x.USE\nNet()(v)",
        ROWS + "for x, y in Rows().set_attrs(batch_size=2):\n    y.USE",
        ROWS
        + "def train(loader):\n    for x, y in loader:\n        x.USE\ntrain(jt.dataset.DataLoader(Rows()))",
    ],
)
def test_a_var_is_followed(codes, code):
    assert codes(code.replace("USE", "sum(dim=(0, 1))")) == ["JT101"]


@pytest.mark.parametrize(
    "code",
    [
        "v.numpy().USE",
        "v.data[0].USE",
        "v.item().USE",
        "v.tolist().USE",
        "v.shape.USE",
        "v = np.ones(3); v.USE",
        "def f(v):\n    return v.USE",
        "[v.USE for v in things]",
        "with open('a') as v:\n    v.USE",
        "if flag:\n    v = load()\nv.USE",
        "jt.load('a.pkl').USE",
        "import torch\ndef f(x):\n    torch.abs(x), x.unsqueeze(0).USE",
        "class Box:\n    def permute(self): ...\ndef f(x):\n    x.permute().USE",
        "import torch\ntorch.rand(3).USE",
        "import torch\ndef f(x):\n    return x.USE\nf(v)\nf(torch.rand(3))",
        "import torch\ndef f(x):\n    if isinstance(x, torch.Tensor):\n        x.USE\nf(v)",
        "def f(x):\n    if isinstance(x, jt.Var):\n        return x\n    x.USE\nf(v)",
        "import torch\nclass T(torch.nn.Module):\n    def forward(self, x):\n        return x.USE",
        NET + "    def execute(self, x):\n        return self.table.USE",
        NET + "    def execute(self, x):\n        return x.image, x.USE",
        NET + "    def execute(self, x):\n        return x['image'], x.USE",
        "def f(x):\n    return f(x)\nf(v).USE",
    ],
)
def test_what_is_not_known_to_be_a_var_is_left(codes, code):
    assert codes(code.replace("USE", "sum(dim=(0, 1))")) == []


@pytest.mark.parametrize(
    "code",
    [
        "if hasattr(jt, 'softmax'):\n    jt.softmax(v, 1)",
        "try:\n    jt.softmax(v, 1)\nexcept AttributeError:\n    pass",
        "try:\n    from jittor import nothing\nexcept ImportError:\n    pass",
        "if jt.__version__ > '2':\n    jt.softmax(v, 1)",
        "jt.softmax = nn.softmax\njt.softmax(v, 1)",
        "setattr(jt.Var, 'halve', print)\nv.halve()",
        "v.origin = 'a'\nprint(v.origin)",
        "def f(jt):\n    return jt.softmax(1)",
        "def f():\n    from torch import nn\n    return nn.NLLLoss()",
        "v.mpi_all_reduce()",
        "def best(x):\n    return x.argmax(1)\nindex, value = best(v)",
        "class M(nn.Module):\n    def load_state_dict(self, a, strict): ...\nM().load_state_dict({}, strict=False)",
        "class M(nn.Module):\n    def forward(self): ...\nM().forward()",
        "class M(nn.Module):\n    def forward(self): ...\nclass N(M):\n    def execute(self): ...",
        "jt.softmax(v, 1)  # noqa",
        "jt.softmax(v, 1)  # noqa: E501, JT101",
        "# jtriage: noqa\njt.softmax(v, 1)",
    ],
)
def test_what_the_author_provided_for_is_left(codes, code):
    assert codes(code) == []


LSTM = "lstm = nn.LSTM(4, 4, batch_first=True)\nout, _ = lstm(v)\n"


@pytest.mark.parametrize(
    ("code", "is_found"),
    [
        (LSTM + "out[:, -1]", True),
        (LSTM + "out = out.mean(dim=1)", True),
        (LSTM + "out[-1]", False),
        (LSTM + "out = out.transpose(0, 1)\nout[:, -1]", False),
        (LSTM.replace("True", "False") + "out[:, -1]", False),
        ("gap = v - v.t()\ngap // 2", True),
        ("jt.array([3, -7]) // 2", True),
        ("(v - 1) // 2", False),
        ("jt.zeros_like(v, dtype=jt.int32)", True),
        ("jt.zeros_like(v, dtype=jt.float32)", False),
        ("v.max(1)[0]", True),
        ("import torch\ntorch.rand(3), v.max(1)[0]", False),
    ],
)
def test_a_silent_difference_is_reported_where_it_would_surprise(codes, code, is_found):
    assert codes(code) == ["JT102"] * is_found


def test_noqa_with_another_code_hides_nothing(codes):
    assert codes("jt.softmax(v, 1)  # noqa: E501") == ["JT101"]


def test_a_long_try_is_no_guard(codes):
    assert codes("try:\n" + "    print()\n" * 5 + "    jt.softmax(v, 1)\nexcept Exception:\n    pass") == [
        "JT101"
    ]


def test_files_tell_each_other(codes):
    helper = "import jittor as jt\njt.Var.halve = print\ndef low(x):\n    return x.sum(dim=(0, 1))\n"
    assert codes("from ops import low\nlow(v).halve()", ops=helper) == ["JT101"]


def test_a_file_without_jittor_gets_nothing(codes):
    assert (
        codes("from ops import low\nlow(v)", ops="import torch\ndef low(x):\n    return x.sum(dim=(0, 1))\n")
        == []
    )


@pytest.mark.parametrize(
    ("code", "version", "name", "words"),
    [
        ("v.unsqeeze(0)", None, "JT201", "Did you mean `Var.unsqueeze`?"),
        ("from jittor.nn import Lienar\nLienar", None, "JT201", "Did you mean `nn.Linear`?"),
        ("nn.SiLU()", "1.3.1", "JT202", "upgrade Jittor"),
        ("nn.Linear(3, 4, biased=True)", None, "JT203", "it takes `(in_features, out_features, bias=True)`"),
    ],
)
def test_the_catalogue_says_what_is_there_instead(project, code, version, name, words):
    ((problem,),) = project(code, version).problems().values()
    assert (problem.code.name, problem.safe) == (name, False)
    assert words in problem.message.en


GAN = """
g, d = jt.optim.SGD([], 1), jt.optim.SGD([], 1)
{}
d.step()
{}
g.step()
"""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (GAN.format("v.backward()", "v.backward()"), GAN.format("d.backward(v)", "g.backward(v)")),
        ("def f(optimizer):\n    v.backward()\n    optimizer.step()", "def f(optimizer):\n    optimizer.backward(v)\n    optimizer.step()"),
        (GAN.format("v.backward()", ""), GAN.format("v.backward()", "")),
        ("def best(x):\n    return x.argmax(1)\nbest(v).numpy()", "def best(x):\n    return x.argmax(1)[0]\nbest(v).numpy()"),
        ("class M(nn.Module):\n    def forward(self): ...", "class M(nn.Module):\n    def execute(self): ..."),
        ("import jittor.nn.functional as F\nF.relu(v)", "import jittor.nn as F\nF.relu(v)"),
        ("from jittor.nn import functional as F\nF.relu(v)", "from jittor import nn as F\nF.relu(v)"),
        ("from jittor.utils.data import (\n    Dataset,\n)", "from jittor.dataset import (\n    Dataset,\n)"),
        ("from jittor.nn import Linear, cross_entropy\ncross_entropy(v, v)", "from jittor.nn import Linear\nnn.cross_entropy_loss(v, v)"),
        ("import torch.nn.functional as F\nF.relu(v)\n", "nn.relu(v)\n"),
        ("v.max(1, keepdim=True)[0], v.max(1)[0]", "v.max(1, keepdims=True), v.max(1)[0]"),
        ("torch.softmax(v, 1)", "nn.softmax(v, 1)"),
        ("def f(nn):\n    return jt.softmax(v, 1)", "def f(nn):\n    return jt.softmax(v, 1)"),
        (ROWS.replace("super().__init__()", "self.n = 1") + "list(Rows())", ROWS.replace("__()", "__()\n        self.n = 1") + "list(Rows())"),
    ],
)  # fmt: skip
def test_fixes(fixed, before, after):
    assert fixed(before) == after


def test_a_fix_brings_its_import(fixed):
    code = '"""About."""\nfrom jittor import softmax, rand\nsoftmax(rand(3), 0)\n'
    assert (
        fixed(code, head="")
        == '"""About."""\nfrom jittor import rand\nimport jittor.nn as nn\nnn.softmax(rand(3), 0)\n'
    )


SGD = "opt = nn.SGD([v], 0.1)\n"


@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        (SGD + "print(opt.param_groups[0]['lr'])", "['lr']", ".get('lr', opt.lr)"),
        (SGD + "rates = [g['lr'] for g in opt.param_groups]", "['lr']", ".get('lr', opt.lr)"),
        ("top = v.topk(2)\nprint(top.indices)", ".indices", "[1]"),
        ("n = v.norm().item()", "v.norm()", "v.flatten().norm(dim=0)"),
        ("def f(x) -> jt.Tensor:\n    return x", "Tensor", "Var"),
        (
            SGD + "s = jt.lr_scheduler.StepLR(opt, 2)\nprint(s.get_last_lr())",
            "s.get_last_lr()",
            "[group.get('lr', s.optimizer.lr) for group in s.optimizer.param_groups]",
        ),
    ],
)
def test_what_is_sure_to_fail_is_fixed(project, code, old, new):
    checked = project(code)
    checked.fix()
    assert [each.text for each in checked.documents.values()] == [HEAD + code.replace(old, new)]


@pytest.mark.parametrize(
    "code",
    [
        SGD + "opt.param_groups[0]['lr'] = 0.5\nprint(opt.param_groups[0]['lr'])",
        "opt = nn.SGD([{'params': [v], 'lr': 1}], 0.1)\nprint(opt.param_groups[0]['lr'])",
        SGD + "s = jt.optim.LambdaLR(opt, abs)\nprint(opt.param_groups[0]['lr'], s.get_last_lr())",
        "u = jt.array(np.random.randn(4).astype('float32'))\nprint((u * 2).norm(), jt.norm(jt.ones(3)))",
        "print({'a': v}.values())",
        "print(nn.softmax(jt.ones(3)))",
        "class M(nn.Module):\n    def __init__(self):\n        self.w = nn.Parameter(jt.ones(3))\n"
        "    def execute(self):\n        return nn.softmax(self.w)",
    ],
)
def test_the_same_words_are_left_where_they_work(codes, code):
    assert codes(code) == []


def test_a_softmax_of_more_than_a_vector_needs_its_axis(codes):
    assert codes("print(nn.softmax(jt.ones((2, 3))))") == ["JT102"]
