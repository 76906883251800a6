import pytest

import jtriage
from jtriage.intake import read
from jtriage.model.events import Traceback
from jtriage.parsing import parse
from jtriage.paths import bundled
from tests.own_rules import HEAD, causes, scan_with

EXAMPLE = (bundled("examples") / "linear-shape.log").read_text("utf-8")
PACKAGE = "/home/user/venv/lib/python3.11/site-packages/jittor"
SCRIPT = "/home/user/project/linear-shape.py"
INSTALLS = [
    PACKAGE,
    "/opt/src/jittor",
    "/jittor",
    "/home/user/jittor/python/jittor",
    "/home/user/project/third_party/jittor",
    "/home/user/我的 代码/jittor-master/python/jittor",
    "/usr/lib/jittor-py3.11.egg/jittor",
    r"D:\code\Jittor\python\jittor",
    r"c:\users\user\anaconda3\envs\jittor\lib\site-packages\jittor",
    "~/src/jittor",
    "./jittor",
    "jittor",
]
SCRIPTS = [
    SCRIPT,
    "/home/user/jittor/train.py",
    "/home/user/jittor/nn.py",
    "/home/user/jittor/my_model/nn.py",
]


def moved(package, script=SCRIPT):
    separator = "\\" if "\\" in package else "/"
    return (
        EXAMPLE.replace(f"{PACKAGE}/", package + separator).replace(PACKAGE, package).replace(SCRIPT, script)
    )


def answer(log):
    return jtriage.analyze(log, lang="en").to_dict()["findings"][0]


def owners_in(log):
    (run,) = parse(read(log))
    return [frame.owner for event in run.events if isinstance(event, Traceback) for frame in event.frames]


def stack(*frames, source=None):
    """Each frame is `file function`."""
    banner = f"[i 0102 03:04:05.678901 12 compiler.py:956] Jittor(1.3.9.14) src: {source}\n" if source else ""
    listed = (f'  File "{file}", line 7, in {name}\n    f(x)\n' for file, name in map(str.split, frames))
    return f"{banner}Traceback (most recent call last):\n{''.join(listed)}ValueError: no good\n"


@pytest.mark.parametrize("banner", [True, False])
@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("package", INSTALLS)
def test_where_is_the_users_line_wherever_jittor_lies(package, script, banner):
    log = moved(package, script)
    finding = answer(log if banner else log[log.index("Traceback") :])
    assert (finding["location"]["file"], finding["location"]["line"]) == (script, 8)
    assert finding["cause"] == "matmul-shape-mismatch"


@pytest.mark.parametrize("package", INSTALLS)
def test_frames_date_a_log_wherever_jittor_lies(package):
    ranges = [
        parse(read(log[log.index("Traceback") :]))[0].environment.jittor_range
        for log in (moved(package), EXAMPLE)
    ]
    assert ranges[0] == ranges[1] is not None


@pytest.mark.parametrize(
    ("frames", "source", "expected"),
    [
        (["a.py <module>", "/opt/jittor/nn.py matmul"], None, "user jittor"),
        (["a.py <module>", "/home/u/jittor/nn.py build_model"], None, "user user"),
        (["a.py <module>", "/home/u/python/jittor/train.py main"], None, "user user"),
        (["/home/u/jittor/nn.py <module>", "/home/u/jittor/nn.py execute"], None, "user user"),
        (["/home/u/jittor/train.py <module>", "/home/u/jittor/nn.py execute"], None, "user user"),
        (["a.py <module>", "/home/u/jittor/nn.py execute"], "/opt/jittor", "user user"),
        (["a.py <module>", "~/jittor/nn.py execute"], "/opt/jittor", "user user"),
        (["a.py <module>", "~/jittor/nn.py execute"], "/home/u/jittor", "user jittor"),
        (["a.py <module>", "~/src/jittor/nn.py added_later"], "/data/u/src/jittor", "user jittor"),
        (["a.py <module>", r"D:\Code\jittor\nn.py added_later"], r"d:\code\jittor", "user jittor"),
        (["/opt/jittor/__init__.py __call__", "/home/u/jittor/nn.py execute"], None, "jittor user"),
        (["/opt/jittor/mine.py <module>", "/opt/jittor/nn.py matmul"], "/opt/jittor", "user jittor"),
        (["/opt/jittor/__init__.py <module>", "/opt/jittor/compiler.py <module>"], None, "jittor jittor"),
        (["/opt/jittor/compiler.py later", "/opt/jittor_utils/__init__.py run_cmd"], None, "jittor jittor"),
        (["a.py <module>", r"D:\src\jittor_init_.py call"], None, "user jittor"),
        (["a.py <module>", f"{PACKAGE}/added_later.py f"], None, "user jittor"),
        (["/opt/conda/envs/jittor/lib/python3.8/runpy.py _run_code", "a.py f"], None, "library user"),
        (["a.py <module>", f"{PACKAGE}_geometric/nn.py execute"], None, "user library"),
    ],
)
def test_owners(frames, source, expected):
    assert owners_in(stack(*frames, source=source)) == expected.split()


def test_ipython_shortens_the_home_folder():
    log = (
        "AssertionError                            Traceback (most recent call last)\n"
        "Cell In[3], line 1\n----> 1 layer(x)\n\n"
        "File ~/src/jittor/nn.py:645, in Linear.execute(self, x)\n"
        "--> 645     x = matmul_transpose(x, self.weight)\n\n"
        "AssertionError: ([32,256,], [10,128,])\n"
    )
    assert owners_in(log) == ["user", "jittor"]


def test_a_checkout_inside_a_projects_folder_does_not_name_the_project():
    log = stack("a.py <module>", "/home/u/JDet/jittor/nn.py matmul")
    assert parse(read(log))[0].environment.project is None


@pytest.mark.parametrize(
    ("test", "fires"),
    [
        ("event = 'traceback'\nlast_owner = 'jittor'", True),
        ("event = 'traceback'\nlast_owner = 'user'", False),
        ("event = 'frame'\nowner = 'user'\nfunction = 'main'", True),
        ("event = 'frame'\nowner = 'user'\nfunction = 'matmul'", False),
    ],
)
def test_a_rule_can_ask_whose_a_frame_is(test, fires):
    rule = f"{HEAD}\n[[match]]\nconfidence = 'likely'\n{test}\n"
    report = scan_with(stack("a.py main", "/opt/jittor/nn.py matmul"), mine=rule)
    assert (("mine", "likely") in causes(report)) is fires
