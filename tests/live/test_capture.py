"""The hook, in programs that use a fake of Jittor. tests/programs has what it reports of the real one."""

import os
import shutil
import signal
import subprocess
import sys
from functools import cache
from itertools import takewhile
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pytest

from jtriage.live.running.mailbox import HOOK, Mailbox
from jtriage.live.running.snapshots import collect
from jtriage.model.snapshot import ArrayValue, DictValue, ItemsValue, LayerValue, Snapshot, VarValue
from tests.live.running import PATIENCE, RUN, posix_only

FAKE = str(Path(__file__).parent / "fake_jittor")
NET = """\
import os, sys, traceback
from jittor import Module, Var, nn

class Net(Module):
    def __init__(self, width, classes=3):
        wider = width * 2
        self.body = nn.Sequential(nn.Linear(4, width), nn.Linear(wider, out_features=classes))
        self.spare = [nn.Linear(1, 1)]

    def execute(self, x):
        x = self.body.layers["0"](x)
        return self.body.layers["1"](x)

net = Net(8)
"""
FAIL = "net(Var(2, 4))"
#: What Jittor's handler of SIGSEGV ends in.
C_EXIT = "import ctypes; ctypes.PyDLL(None).exit(1)"


class Ran(NamedTuple):
    output: str
    status: int
    snapshots: list[Snapshot]


@cache
def pythons():
    """One of each version that is installed."""
    root = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = {}
    for name in ("2.7", *(f"3.{minor}" for minor in range(6, 16))):
        path = next(root.glob(f"versions/{name}.*/bin/python"), None) or shutil.which(f"python{name}")
        if path and subprocess.run([path, "-S", "-c", ""], capture_output=True).returncode == 0:
            found[name] = str(path)
    return found | {"{}.{}".format(*sys.version_info): sys.executable}


TOO_OLD = [name for name in pythons() if name in ("2.7", "3.6")]
every_python = pytest.mark.parametrize("version", [name for name in pythons() if name not in TOO_OLD])


@pytest.fixture
def program(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", FAKE)
    monkeypatch.chdir(tmp_path)

    def run(code, version=None, hooked=True, head=NET, command=None, watch=False):
        Path("train.py").write_text(head + dedent(code), "utf-8")
        mailbox = Mailbox(watch)
        if hooked:
            mailbox.open()
        done = subprocess.run(
            command or [pythons().get(version, sys.executable), "-u", "train.py"],
            env=os.environ | mailbox.variables(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE,
        )
        snapshots = collect(mailbox.folder, done.stdout, done.returncode) if hooked else []
        mailbox.remove()
        return Ran(done.stdout, done.returncode, snapshots)

    return run


def var(*sizes):
    return VarValue("float32", sizes)


@every_python
def test_a_failure_gives_the_layer_how_it_was_built_and_the_calls(program, version):
    (snapshot,) = program(FAIL, version).snapshots
    assert (snapshot.occasion, snapshot.error, snapshot.message) == (
        "raised",
        "AssertionError",
        "sizes differ",
    )
    assert [frame.function for frame in snapshot.frames] == ["<module>", *["__call__", "execute"] * 2]
    assert [(call.inputs, call.output, call.returned) for call in snapshot.calls] == [
        ((var(2, 4),), None, False),
        ((var(2, 4),), var(2, 8), True),
        ((var(2, 8),), None, False),
    ]
    net, _, failing = (snapshot.layers[call.layer] for call in snapshot.calls)
    assert snapshot.layers[net.attrs["body"].layer].attrs["1"] == LayerValue(snapshot.calls[-1].layer)
    assert snapshot.layers[net.attrs["spare"].items[0].layer].arguments == (1, 1)
    assert (failing.type, failing.arguments, failing.keywords) == ("Linear", (16,), {"out_features": 3})
    assert failing.attrs["weight"] == var(3, 16)
    assert [frame.line for frame in failing.built] == [14, 7]
    assert failing.built[-1].variables.items() >= {"width": 8, "wider": 16}.items()
    assert snapshot.frames[2].variables["x"] == var(2, 8)
    assert snapshot.frames[2].span == (None if int(version[2:]) < 11 else (12, 15, 12, 39))


@every_python
def test_the_program_behaves_as_without_the_hook(program, version):
    code = f"""
        import copy, inspect, pickle
        print(sys.path, len(sys.meta_path), "sitecustomize" in sys.modules, type(sys.modules["jittor"].__spec__))
        print(inspect.signature(Net), inspect.signature(nn.Linear), inspect.signature(net.__call__))
        print(pickle.dumps(Net(2).spare[0].in_features), sorted(vars(copy.deepcopy(net))))
        print([len(pickle.dumps(net, protocol)) for protocol in range(5)], sorted(vars(pickle.loads(pickle.dumps(net)))))
        def main():
            big, settings = Var(9), None
            net.spare[0](Var(1, 1))
            nn.Linear(2, 2)(Var(1, 2))
            try:
                {FAIL}
            except AssertionError:
                traceback.print_exc()
            del big
            print("alive:", Var.alive)
        def with_locals(width):
            settings = locals()
            later = nn.Linear(2, 2)
            print(sorted(settings))
        main(), with_locals(3)
        try:
            sys.exit(4)
        except SystemExit:
            traceback.print_exc()
        try:
            nn.Linear(1)
        except TypeError:
            assert False, {FAIL}
    """
    bare, hooked = program(code, version, hooked=False), program(code, version)
    assert "alive: 3" in bare.output
    assert hooked[:2] == bare[:2]
    assert len(hooked.snapshots) == 1


@pytest.mark.parametrize("version", [*TOO_OLD, None])
def test_the_users_sitecustomize_runs_and_little_is_loaded_without_jittor(program, monkeypatch, version):
    Path("own").mkdir()
    Path("own/sitecustomize.py").write_text("print('mine')")
    code = "import sys; print(sys.modules['sitecustomize'].__name__); print(sorted(sys.modules))"
    monkeypatch.setenv("PYTHONPATH", str(Path("own").absolute()))
    hooked = program(code, version, head="")
    assert hooked.output.startswith("mine\nsitecustomize\n")
    assert hooked == program(code, version, head="", hooked=False)


def test_an_import_of_jittor_that_fails_keeps_its_traceback(program):
    Path("jittor.py").write_text("raise RuntimeError('no compiler')")
    assert program("") == program("", hooked=False)


def test_a_jittor_that_the_hook_does_not_fit_is_unharmed(program):
    Path("jittor.py").write_text("")
    code = "import jittor\nprint(1)\nraise KeyError(2)"
    assert program(code, head="")[:2] == program(code, head="", hooked=False)[:2]


def test_a_mailbox_that_has_gone_costs_the_program_nothing(program):
    code = f"""
        import shutil
        shutil.rmtree(os.environ.get("JTRIAGE_CAPTURE", "none"), ignore_errors=True)
        net.spare[0](Var(1, 1))
        {FAIL}
    """
    assert program(code) == program(code, hooked=False)


def test_settings_are_described_and_none_of_the_programs_code_is_run(program):
    ran = program("""
        import argparse, collections, dataclasses, numpy
        def loud(*_): print("RAN")
        class Easy(dict):
            __getattr__ = __repr__ = items = __len__ = loud
        class Base:
            depth = 5
        class Config(Base):
            __getattribute__ = __repr__ = __eq__ = loud
            width, secret = 64, property(loud)
        @dataclasses.dataclass(slots=True)
        class Options:
            best: float = float("inf")
        args = argparse.Namespace(sizes=[1, 2], model=Easy(heads=numpy.int64(4)))
        config, options, images, rows = Config(), Options(), numpy.ones((2, 3)), list(range(1000))
        point = collections.namedtuple("Point", "x y")(1, "\\udc80")
        loop = []
        loop += [loop] * 30
        sys.excepthook = lambda *_: None
        raise ValueError("bad", Var(2))
    """)
    assert not ran.output
    (found,) = ran.snapshots[0].globals.values()
    assert found["args"].attrs == {
        "sizes": ItemsValue("list", (1, 2), 2),
        "model": DictValue({"heads": 4}, 1),
    }
    assert found["config"].attrs == {"depth": 5, "width": 64}
    assert found["options"].attrs == {"best": float("inf")}
    assert found["images"] == ArrayValue("float64", (2, 3))
    assert found["rows"] == ItemsValue("list", (0, 1, 2, 3), 1000)
    assert found["point"].names == ("x", "y")


def test_a_copied_layer_was_built_where_its_original_was(program):
    (snapshot,) = program("import copy\ncopy.deepcopy(net)(Var(2, 4))").snapshots
    failing = snapshot.layers[snapshot.calls[-1].layer]
    assert (failing.arguments, failing.built[-1].line) == ((16,), 7)


def test_an_open_call_outlasts_any_number_of_later_ones(program):
    code = """
        class Loop(Module):
            def execute(self, x):
                for _ in range(1000):
                    net.spare[0](x)
                raise ValueError
        Loop()(Var(7, 1))
    """
    first, *others = program(code).snapshots[0].calls
    assert (first.inputs, first.returned, len(others)) == ((var(7, 1),), False, 400)


@pytest.mark.parametrize(
    ("then", "outputs"),
    [
        ("1 / 0", [var(2, 3), var(2, 8), var(2, 3)]),
        ("good(Var(1, 4)); 1 / 0", [var(1, 3), var(1, 8), var(1, 3)]),
        ("good.layers['1'].in_features = 9; good(Var(2, 4))", [var(2, 3), None, None]),
        ("good.layers['1'].out_features = 9; good(Var(2, 4)); 1 / 0", [var(2, 8), var(2, 3), var(2, 9)]),
    ],
)
def test_late_in_a_loop_no_call_is_reported_with_shapes_that_it_did_not_have(program, then, outputs):
    loop = "good = nn.Sequential(nn.Linear(4, 8), nn.Linear(8, 3))\nfor _ in range(50): good(Var(2, 4))\n"
    (snapshot,) = program(loop + then).snapshots
    assert [call.output for call in snapshot.calls[-3:]] == outputs


def handled(failing, handler, then=""):
    return f"try:\n    {failing}\nexcept Exception as error:\n    {handler}\n{then}"


@pytest.mark.parametrize(
    "code",
    [
        handled("1 / 0", "sys.exit(2)"),
        handled("1 / 0", "exit('failed')"),
        handled("1 / 0", "os._exit(3)"),
        handled("1 / 0", "traceback.print_exc()", "sys.exit(1)"),
        handled("1 / 0", "import logging; logging.exception('no')", "raise SystemExit(1)"),
        handled(FAIL, "print(error)", "sys.exit(1)"),
        "import threading\nthread = threading.Thread(target=lambda: 1 / 0)\nthread.start(); thread.join(); sys.exit(1)",
    ],
)
def test_a_caught_exception_explains_a_failing_status(program, code):
    (snapshot,) = program(code).snapshots
    assert (snapshot.occasion, snapshot.error) == (
        "caught",
        "AssertionError" if FAIL in code else "ZeroDivisionError",
    )


@pytest.mark.parametrize(
    ("code", "errors"),
    [
        (handled(FAIL, "traceback.print_exc()"), []),
        (handled(FAIL, "pass", "sys.exit(1)"), []),
        (handled(FAIL, "traceback.print_exc()", "{}[1]"), ["KeyError"]),
        pytest.param(handled(FAIL, "traceback.print_exc()", "os.kill(os.getpid(), 9)"), [], marks=posix_only),
    ],
)
def test_an_exception_that_the_program_survived_is_left_out(program, code, errors):
    assert [snapshot.error for snapshot in program(code).snapshots] == errors


@pytest.mark.parametrize("method", [pytest.param("fork", marks=posix_only), "spawn"])
def test_of_workers_that_fail_alike_one_is_kept(program, method):
    code = f"""
        import multiprocessing
        def _worker_main():
            try:
                {FAIL}
            except Exception:
                print(traceback.format_exc())
        if __name__ == "__main__":
            workers = [multiprocessing.get_context("{method}").Process(target=_worker_main) for _ in range(2)]
            [worker.start() for worker in workers], [worker.join() for worker in workers]
            os._exit(1)
    """
    (snapshot,) = program(code).snapshots
    assert (snapshot.in_worker, snapshot.calls[-1].inputs) == (True, (var(2, 8),))


@posix_only
def test_it_works_behind_a_shell_script(program):
    ran = program(
        FAIL, command=["sh", "-c", f"{sys.executable} train.py & {sys.executable} train.py; wait; exit 1"]
    )
    assert [snapshot.error for snapshot in ran.snapshots] == ["AssertionError"]


@posix_only
@every_python
def test_a_crash_gives_the_stack_and_the_last_pass(program, version):
    ran = program(f"net.spare[0](Var(5, 1))\ndef 训练():\n    {C_EXIT}\n训练()", version)
    (snapshot,) = ran.snapshots
    assert (ran.output, ran.status, snapshot.occasion) == ("", 1, "crash")
    assert [(frame.function, frame.line) for frame in snapshot.frames] == [("<module>", 18), ("训练", 17)]
    assert [call.output for call in snapshot.calls] == [var(5, 1)]


@posix_only
def test_a_process_that_is_killed_gives_its_last_pass(program):
    (snapshot,) = program("net.spare[0](Var(5, 1))\nos.kill(os.getpid(), 9)").snapshots
    assert (snapshot.occasion, snapshot.frames, len(snapshot.calls)) == ("crash", (), 1)


def test_what_is_watched_is_kept_once_a_line_whatever_follows(program):
    watch = "sys.modules['_jtriage_capture.watch'] = watch = type(sys)('watch')"
    head = f"import sys; {watch}; watch.install = lambda _, report: globals().update(report=report)\n{NET}"
    code = "for _ in range(3): report('odd', {'rows': 5}, net, [Var(2)])\nos._exit(0)"
    (snapshot,) = program(code, head=head, watch=True).snapshots
    seen = snapshot.observation
    assert (seen.kind, seen.figures, seen.inputs) == ("odd", {"rows": 5}, (var(2),))
    assert (snapshot.layers[seen.layer].type, snapshot.frames[-1].line) == ("Net", 16)
    assert "NameError" in program(code, head=head).output


def test_run_removes_its_folder_and_no_capture_places_nothing(program, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    code = f"print(os.environ['PYTHONPATH'], os.listdir(os.environ['TMPDIR']))\n{FAIL}"
    hooked = program(code, hooked=False, command=[*RUN, sys.executable, "train.py"])
    assert f"{HOOK / 'startup'}{os.pathsep}{FAKE} ['jtriage-" in hooked.output
    assert not list(temporary.iterdir())
    plain = program(code, hooked=False, command=[*RUN, "--no-capture", sys.executable, "-u", "train.py"])
    assert plain.output.startswith(f"{FAKE} []")


def test_watch_without_capture_is_refused():
    done = subprocess.run(
        [*RUN, "--watch", "--no-capture", "--lang", "en", "true"], capture_output=True, text=True
    )
    assert (done.returncode, "only one of them" in done.stderr) == (2, True)


IMPATIENT = [
    sys.executable,
    "-c",
    "from jtriage.live.running import hangs; hangs.QUIET_SECONDS = 0.2; from jtriage.__main__ import start; start()",
    *("run", "--lang", "en", "--save", "saved.log", "--"),
]
SEGFAULT = "print(\"Caught segfault at address 0, thread_name: '', flush log...\", flush=True)"


@posix_only
@pytest.mark.parametrize(
    "code",
    [
        f"import threading; threading.Timer(600, print).start()\n{FAIL}",
        f"{SEGFAULT}\nimport time; time.sleep(600)",
    ],
)
def test_a_hang_after_a_failure_is_answered_and_left_running(program, code):
    Path("train.py").write_text(NET + code)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*IMPATIENT, sys.executable, "train.py"], text=True, **pipes) as running:
        before = "".join(takewhile(lambda line: "stop it with Ctrl-C" not in line, running.stdout))
        saved = Path("saved.log").read_text("utf-8")
        assert running.poll() is None
        running.terminate()
        assert not running.stdout.read()
    assert "\njtriage: " in before
    assert "exit code" not in saved
    assert running.returncode == -signal.SIGTERM


@posix_only
def test_a_script_that_goes_on_after_a_failure_does_not_hang(program):
    script = f"{sys.executable} train.py; sleep 1"
    ran = program(f"{SEGFAULT}\n{C_EXIT}", hooked=False, command=[*IMPATIENT, "sh", "-c", script])
    assert (ran.status, "jtriage" in ran.output) == (0, False)
