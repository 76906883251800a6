"""The messages here are those of Jittor 1.3.11.0 on Python 3.11, unless a test names another release."""

import pytest
from msgspec.structs import replace

from jtriage import pipeline
from jtriage.live.running.diagnosis import read_source

JITTOR = "/venv/lib/python3.11/site-packages/jittor"
NO_VAR = "AttributeError: 'jittor_core.Var' object has no attribute '{}'"
NO_NAME = "AttributeError: module '{}' has no attribute '{}'"
KEYWORD = "TypeError: {}() got an unexpected keyword argument '{}'"
IMPORTS = "import jittor as jt\nfrom jittor import nn\n"
COMPARED_WITH_TUPLE = """RuntimeError: Wrong inputs arguments, Please refer to examples(help(jt.__richcmp__)).

Types of your inputs are:
 self\t= Var,
 b\t= tuple,

Failed reason:[f 1225 12:02:50.813210 16 pyjt_jit_op_maker.cc:15724] Not a valid call."""


def frame(file, number, function, code):
    return f'  File "{file}", line {number}, in {function}\n    {code.strip()}\n'


def log_of(frames, error, version="1.3.11.0"):
    banner = (
        f"[i 0312 10:15:42.118204 52 compiler.py:956] Jittor({version}) src: {JITTOR}\n" if version else ""
    )
    return f"{banner}Traceback (most recent call last):\n{frames}{error}\n"


def scanned(line, error, inside="", version="1.3.11.0", lang="en"):
    findings = pipeline.analyze(
        log_of(frame("train.py", 7, "<module>", line) + inside, error, version), lang=lang
    ).findings
    return findings[0] if findings else None


def edited(line, finding):
    (edit,) = finding.remedies[0].edits
    assert (edit.file, edit.line) == ("train.py", 7)
    return line.replace(edit.old, edit.new, 1)


def repaired(source, numbers, error, inside=""):
    """The program after the first remedy's edits, when its file may be read."""
    lines = source.split("\n")
    log = log_of("".join(frame("train.py", n, "f", lines[n - 1]) for n in numbers) + inside, error)
    observed = replace(pipeline.observe(log), read_source={"train.py": source}.get)
    for edit in pipeline.diagnose(observed, pipeline.Options("en")).findings[0].remedies[0].edits:
        lines[edit.line - 1] = lines[edit.line - 1].replace(edit.old, edit.new, 1)
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("line", "error", "cause", "right"),
    [
        ("w = jt.softmax(s, dim=-1)", NO_NAME.format("jittor", "softmax"), "pytorch-habit", "w = nn.softmax(s, dim=-1)"),
        ("nn.init.zeros_(b)", NO_NAME.format("jittor.init", "zeros_"), "pytorch-habit", "jt.init.zero_(b)"),
        ("g = nn.sigmoid(h)", NO_NAME.format("jittor.nn", "sigmoid"), "pytorch-habit", "g = jt.sigmoid(h)"),
        ("c = nn.Conv2D(3, 8, 3)", NO_NAME.format("jittor.nn", "Conv2D"), "misspelt-name", "c = nn.Conv2d(3, 8, 3)"),
        ("c = jt.Linear(3, 8)", NO_NAME.format("jittor", "Linear"), "misspelt-name", "c = nn.Linear(3, 8)"),
        ("if x.rehsape(2).sum() > 0:", NO_VAR.format("rehsape"), "misspelt-name", "if x.reshape(2).sum() > 0:"),
        ("w = fc.wieght", "AttributeError: 'Linear' object has no attribute 'wieght'", "misspelt-name", "w = fc.weight"),
        ("y = u.clamp(min=eps)", KEYWORD.format("clamp", "min"), "wrong-argument-type", "y = u.clamp(min_v=eps)"),
        ("y = jt.cat(xs, axis=1)", KEYWORD.format("concat", "axis"), "wrong-argument-type", "y = jt.cat(xs, dim=1)"),
        ("c = nn.Conv2d(3, 8, 3, strides=2)", KEYWORD.format("Conv.__init__", "strides"), "wrong-argument-type", "c = nn.Conv2d(3, 8, 3, stride=2)"),
        ("k = jt.argsort(d, dim=-1)[:, :2]", "TypeError: tuple indices must be integers or slices, not tuple", "pytorch-habit", "k = jt.argsort(d, dim=-1)[0][:, :2]"),
        ("import jittor.nn.functional as F", "ModuleNotFoundError: No module named 'jittor.nn.functional'; 'jittor.nn' is not a package", "pytorch-habit", "import jittor.nn as F"),
        ("from jittor.utils.data import Dataset", "ModuleNotFoundError: No module named 'jittor.utils.data'", "pytorch-habit", "from jittor.dataset import Dataset"),
        ("from jittor.optim import SGD, StepLR", "ImportError: cannot import name 'StepLR' from 'jittor.optim'", "misspelt-name", "from jittor.optim import SGD; from jittor.lr_scheduler import StepLR"),
    ],
)  # fmt: skip
def test_the_first_remedy_rewrites_the_quoted_line(line, error, cause, right):
    finding = scanned(line, error)
    assert (finding.cause, edited(line, finding)) == (cause, right)
    assert scanned(line, error, lang="zh").remedies[0].text != finding.remedies[0].text


def test_one_edit_mends_every_fault_of_the_line():
    line = "y = jt.softmax(x.clamp(min=0), dim=1).sum(dim=(0, 1))"
    finding = scanned(line, NO_NAME.format("jittor", "softmax"))
    assert edited(line, finding) == "y = nn.softmax(x.clamp(min_v=0), dim=1).sum(dims=(0, 1))"


def test_what_may_be_a_numpy_array_is_left_alone():
    line = "y = jt.softmax(x, dim=1).numpy().argmax(1) == labels.argmax(1)"
    assert edited(line, scanned(line, NO_NAME.format("jittor", "softmax"))) == line.replace("jt.", "nn.")


def test_only_a_rows_remedy_is_verified():
    assert scanned("u.clamp(min=0)", KEYWORD.format("clamp", "min")).remedies[0].basis == "verified"
    assert scanned("x.rehsape(2)", NO_VAR.format("rehsape")).remedies[0].basis == "untested"


def test_an_unknown_keyword_gets_the_signature_and_no_edit():
    finding = scanned("fc = nn.Linear(3, 4, gain=2)", KEYWORD.format("Linear.__init__", "gain"))
    assert "nn.Linear(in_features, out_features, bias=True)" in finding.explanation
    assert finding.remedies[0].edits == ()


def test_a_name_of_pytorch_is_no_misspelling():
    finding = scanned("y = x.addr(a, b)", NO_VAR.format("addr"))
    assert finding.cause == "pytorch-habit"
    assert all(edit.new != "y = x.add(a, b)" for remedy in finding.remedies for edit in remedy.edits)


def test_with_no_line_the_row_is_still_given():
    (finding,) = pipeline.analyze(NO_NAME.format("jittor.nn", "cross_entropy"), lang="en").findings
    assert "cross_entropy_loss" in finding.remedies[0].text


def test_a_comparison_with_a_pair_survives_markdown():
    finding = scanned("right = pred == y", COMPARED_WITH_TUPLE.replace("__richcmp__", "richcmp"))
    assert "argmax(1)[0]" in finding.remedies[0].text


def test_a_dropped_keyword_is_not_called_another_result():
    inside = frame(f"{JITTOR}/dataset/dataset.py", 166, "set_attrs", "assert hasattr(self, k), k")
    finding = scanned("loader = DataLoader(ds, pin_memory=True)", "AssertionError: pin_memory", inside)
    assert "takes different arguments" in finding.title
    assert "pin_memory" in finding.remedies[0].text
    assert "different result" not in finding.remedies[0].text


def test_a_transform_is_not_told_to_turn_its_image_into_an_array():
    (finding,) = pipeline.analyze(
        log_of("", "TypeError: img should be PIL Image. Got <class 'numpy.ndarray'>"), lang="en"
    ).findings
    assert "Image.fromarray" in finding.remedies[0].text
    assert not any("np.array" in remedy.text for remedy in finding.remedies)


@pytest.mark.parametrize(
    ("line", "error", "right"),
    [
        ("lr = opt.param_groups[0]['lr']", "KeyError: 'lr'", "lr = opt.param_groups[0].get('lr', opt.lr)"),
        ("y = jt.squeeze(input=x, dim=1)", KEYWORD.format("squeeze", "input"), "y = jt.squeeze(x, dim=1)"),
    ],
)
def test_an_edit_that_no_row_gives(line, error, right):
    assert edited(line, scanned(line, error)) == right


def test_a_rate_that_the_settings_lack_is_not_the_optimizers():
    assert scanned("lr = config['lr']", "KeyError: 'lr'").cause == "not-jittor"
    assert "optimizer.lr" in scanned("lr = group['lr']", "KeyError: 'lr'").remedies[0].text


def test_a_name_that_a_class_lacks():
    error = "AttributeError: type object 'Embedding' has no attribute 'from_pretrained'"
    finding = scanned("e = nn.Embedding.from_pretrained(w)", error)
    assert "written differently" in finding.title
    assert "assign" in finding.remedies[0].text


def test_saving_to_pth():
    line = 'jt.save(state, "last.pth")'
    inside = frame(f"{JITTOR}/__init__.py", 1188, "save", "pass") + frame(
        f"{JITTOR}/__init__.py", 59, "safepickle", "pass"
    )
    assert (
        edited(line, scanned(line, "ModuleNotFoundError: No module named 'torch'", inside))
        == 'jt.save(state, "last.pkl")'
    )


class TestUpgrade:
    def test_names_the_release(self):
        finding = scanned("y = x.index_select(0, i)", NO_VAR.format("index_select"), version="1.3.5.37")
        assert finding.cause == "jittor-too-old-for-api"
        assert "1.3.8.5" in finding.remedies[0].text

    @pytest.mark.parametrize(
        ("line", "error"),
        [
            ("y = x.tile(2)", NO_VAR.format("tile")),
            ("y = nn.functional.relu(x)", NO_NAME.format("jittor.nn", "functional")),
            ("y = jt.SiLU()", NO_NAME.format("jittor", "SiLU")),
            ("if args.cuda:", "AttributeError: 'Namespace' object has no attribute 'cuda'"),
            ("trainer.half", "AttributeError: 'Trainer' object has no attribute 'half'"),
        ],
    )
    def test_is_not_said_unless_a_later_release_has_the_name_on_that_object(self, line, error):
        finding = scanned(line, error, version="1.3.5.37")
        assert finding is None or finding.cause != "jittor-too-old-for-api"


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("cfg = yaml.load(f)", "TypeError: load() missing 1 required positional argument: 'Loader'"),
        ("s = np.stack(xs, dim=1)", KEYWORD.format("stack", "dim")),
        ("a, b = np.max(x, 1)", "ValueError: too many values to unpack (expected 2)"),
        ("y = self.conv3(x)", "AttributeError: 'Net' object has no attribute 'conv3'"),
    ],
)
def test_an_error_that_is_not_jittors_gets_no_edit(line, error):
    finding = scanned(line, error)
    assert finding is None or not any(remedy.edits for remedy in finding.remedies)


@pytest.mark.parametrize(
    "line", ["x.rehsape(" + "(" * 400, "x" + ".a" * 480 + ".rehsape", "\0 x.rehsape", "x.rehsape('"]
)
def test_a_line_that_cannot_be_parsed_still_gets_an_answer(line):
    assert scanned(line, NO_VAR.format("rehsape")) is not None


class TestWithTheUsersFiles:
    def test_a_pair_is_mended_where_it_was_made(self):
        source = IMPORTS + "pred = x.argmax(1)\nn = 1\nright = pred == y\n"
        assert repaired(source, [5], COMPARED_WITH_TUPLE) == source.replace("argmax(1)", "argmax(1)[0]")

    def test_a_pair_is_followed_to_the_caller(self):
        source = IMPORTS + "def score(p, y):\n    return p == y\nscore(x.argmax(1), y)\n"
        assert repaired(source, [5, 4], COMPARED_WITH_TUPLE) == source.replace("argmax(1)", "argmax(1)[0]")

    def test_a_call_over_several_lines(self):
        source = IMPORTS + "y = jt.clamp(\n    x,\n    min=0,  # floor\n)\n"
        assert repaired(source, [3], KEYWORD.format("clamp", "min")) == source.replace("min=", "min_v=")

    def test_an_alias_is_kept_and_a_repeat_is_mended(self):
        source = "import jittor as J\na = J.softmax(x, 1)\nb = J.softmax(y, 1)\n"
        assert repaired(source, [2], NO_NAME.format("jittor", "softmax")) == source.replace(
            "J.soft", "J.nn.soft"
        )

    def test_a_missing_import_is_added(self):
        source = "from jittor import nn\na = nn.sigmoid(x)\n"
        fixed = "import jittor as jt\nfrom jittor import nn\na = jt.sigmoid(x)\n"
        assert repaired(source, [2], NO_NAME.format("jittor.nn", "sigmoid")) == fixed

    def test_the_fields_of_max(self):
        source = IMPORTS + "top = x.max(dim=1)\nz = top.values + top.indices\n"
        assert (
            repaired(source, [4], NO_VAR.format("values"))
            == IMPORTS + "top = x.argmax(dim=1)[::-1]\nz = top[0] + top[1]\n"
        )

    def test_data_gives_way_to_a_var(self):
        source = IMPORTS + "w = x.data\ny = w.clone()\n"
        error = "AttributeError: 'numpy.ndarray' object has no attribute 'clone'"
        assert repaired(source, [4], error) == source.replace(".data", ".detach()")

    def test_an_import_goes_with_its_uses(self):
        source = "from jittor import nn\nfrom jittor.nn import Linear, NLLLoss\nloss = NLLLoss()\n"
        fixed = "from jittor import nn\nfrom jittor.nn import Linear\nloss = nn.nll_loss\n"
        assert repaired(source, [2], "ImportError: cannot import name 'NLLLoss' from 'jittor.nn'") == fixed

    def test_the_first_row_taken_for_the_values_of_max(self):
        source = IMPORTS + "top = x.max(dim=1)[0]\nz = top + y\n"
        error = "RuntimeError: [f 0312 10:15:42.118204 52 binary_op.cc:426] Check failed xshape(3) == yshape(4) Shape not match, x:float32[3,] y:float32[2,4,]"
        assert repaired(source, [4], error) == IMPORTS + "top = x.max(1)\nz = top + y\n"

    def test_forward(self):
        source = IMPORTS + "class Net(nn.Module):\n    def forward(self, x):\n        return x\nNet()(x)\n"
        error = "NotImplementedError: Please implement 'execute' method of <class '__main__.Net'>"
        inside = frame(f"{JITTOR}/__init__.py", 1208, "execute", "raise NotImplementedError")
        assert repaired(source, [6], error, inside) == source.replace("forward", "execute")

    def test_a_rate_is_scaled_in_a_loop(self):
        source = IMPORTS + "for g in opt.param_groups:\n    g['lr'] *= 1 - decay\n"
        fixed = source.replace("*= 1 - decay", "= g.get('lr', opt.lr) * (1 - decay)")
        assert repaired(source, [4], "KeyError: 'lr'") == fixed

    def test_each_backward_gets_the_optimizer_that_steps_after_it(self):
        steps = "a.backward()\nfirst.step()\nb.backward()\nsecond.step()\n"
        source = (
            IMPORTS + "first = nn.SGD(p, 1)\nsecond = nn.SGD(q, 1)\na, b = jt.rand(1), jt.rand(1)\n" + steps
        )
        inside = frame(f"{JITTOR}/nn.py", 1, "backward", "raise RuntimeError")
        error = "RuntimeError: The `backward` variable interface doesn't exist in Jittor."
        fixed = source.replace("a.backward()", "first.backward(a)").replace(
            "b.backward()", "second.backward(b)"
        )
        assert repaired(source, [6], error, inside) == fixed

    def test_a_repeat_is_mended_only_where_it_gets_a_var(self):
        functions = "def f(x):\n    return x.T\ndef g(y):\n    return y.T\ndef h(x):\n    return x.T\n"
        source = (
            IMPORTS
            + "import numpy as np\n"
            + functions
            + "f(jt.rand(2, 2)), g(jt.rand(2, 2)), h(np.eye(2))\n"
        )
        assert repaired(source, [10, 5], NO_VAR.format("T")) == source.replace(".T", ".transpose()", 2)

    def test_a_decorator(self):
        source = IMPORTS + "@jt.inference_mode()\ndef f(x):\n    return x\n"
        error = NO_NAME.format("jittor", "inference_mode")
        assert repaired(source, [3], error) == source.replace("inference_mode", "no_grad")

    def test_a_pair_that_went_into_a_list(self):
        source = IMPORTS + "found = []\nfound.append(jt.rand(2, 2).argmax(1))\ny = jt.concat(found)\n"
        inside = frame(f"{JITTOR}/contrib.py", 260, "concat", "if dim < 0: dim += len(a.shape)")
        error = "AttributeError: 'tuple' object has no attribute 'shape'"
        assert repaired(source, [5], error, inside) == source.replace("argmax(1)", "argmax(1)[0]")

    def test_a_pth_name_that_the_caller_gave(self):
        source = (
            IMPORTS
            + "def keep(path):\n    jt.save(state, path)\nkeep('a.pth')\njt.load('a.pth'), jt.load('b.pth')\n"
        )
        inside = frame(f"{JITTOR}/__init__.py", 59, "safepickle", "pass")
        error = "ModuleNotFoundError: No module named 'torch'"
        assert repaired(source, [5, 4], error, inside) == source.replace("a.pth", "a.pkl")

    def test_a_dataset_that_was_not_built_keeps_its_batch_size(self):
        rows = "class Rows(jt.dataset.Dataset):\n    def __init__(self):\n        self.n = 4\n"
        source = IMPORTS + rows + "jt.dataset.DataLoader(Rows(), batch_size=2)\n"
        inside = frame(f"{JITTOR}/dataset/dataset.py", 166, "set_attrs", "assert hasattr(self, k), k")
        fixed = source.replace("self.n", "super().__init__()\n        self.n")
        assert repaired(source, [6], "AssertionError: batch_size", inside) == fixed

    def test_a_file_that_has_changed_is_not_believed(self):
        log = log_of(frame("train.py", 3, "f", "right = pred == y"), COMPARED_WITH_TUPLE)
        observed = replace(
            pipeline.observe(log), read_source=lambda _: "import jittor\npred = x.argmax(1)\nprint(pred)\n"
        )
        assert pipeline.diagnose(observed, pipeline.Options("en")).findings[0].remedies[0].edits == ()

    def test_a_scan_opens_no_file(self, tmp_path):
        file = tmp_path / "train.py"
        file.write_text(IMPORTS + "pred = x.argmax(1)\nright = pred == y\n")
        (finding,) = pipeline.analyze(
            log_of(frame(file, 4, "f", "right = pred == y"), COMPARED_WITH_TUPLE), lang="en"
        ).findings
        assert "[0]" in finding.remedies[0].text
        assert finding.remedies[0].edits == ()

    def test_only_python_files_are_read(self, tmp_path):
        (tmp_path / "a.py").write_bytes("# coding: gbk\r\nx = '图'\r\n".encode("gbk"))
        (tmp_path / "a.txt").write_text("x")
        assert read_source(str(tmp_path / "a.py")) == "# coding: gbk\nx = '图'\n"
        assert [read_source(str(tmp_path / name)) for name in ("a.txt", "gone.py", "\0.py")] == [None] * 3


def test_an_assert_that_ran_and_failed_is_no_porting_fault():
    frames = frame("/p/train.py", 4, "<module>", "assert torch.cuda.is_available(), 'A GPU is needed.'")
    log = f"[i 0312 10:15:42.118204 52 compiler.py:956] Jittor(1.3.11.0) src: {JITTOR}\nTraceback (most recent call last):\n{frames}AssertionError: A GPU is needed."
    assert "pytorch-habit" not in [finding.cause for finding in pipeline.analyze(log).findings]
