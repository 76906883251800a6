import zipfile

from tools.release_marks import list_modules, read_source, tabulate
from tools.releases import archive_snapshot

OPTIMIZER = "class A:\n    def backward(self):\n        x = 1\n        return x\n\n    def other(self):\n        pass\n"


def release(folder, version, source):
    path = folder / f"{version}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr("jittor/__init__.py", f"__version__ = '{version}'\n")
        wheel.writestr("jittor/src/op.cc", source)
        wheel.writestr("jittor/optim.py", OPTIMIZER)
        wheel.writestr("jittor/test/test_op.py", 'LOG.i("left out")')
    return archive_snapshot(path, read_source)


def test_a_mark_lives_from_its_first_release_to_its_last(tmp_path):
    sources = {"1.3.10.0": 'LOGf << "no";', "1.3.8.0": 'LOGf << "no";', "1.3.9.0": "\nASSERT(a &&\n b);"}
    table = tabulate(release(tmp_path, version, source) for version, source in sources.items())
    assert table.splitlines() == [
        "releases\t1.3.8.0 1.3.9.0 1.3.10.0",
        "jittor/optim.py backward\t3-4:0-2",
        "op.cc f\t1:0-2 2-3:1",
    ]


def test_a_module_lists_every_function_that_it_has_had():
    states = [
        ("jittor/optim.py", OPTIMIZER.encode()),
        ("jittor/optim.py", b"def step(loss):\n    pass\n"),
        ("jittor/test/test_op.py", b"def test_op():\n    pass\n"),
    ]
    assert list_modules(states).splitlines() == [
        "jittor/optim.py\t<module> backward other step",
        "jittor/test/test_op.py\t<module>",
    ]
