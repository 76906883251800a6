"""`jtriage doctor` on real interpreters and the real compiler. Jittor and NumPy are stand-ins."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from click.testing import CliRunner

import jtriage
from jtriage.cli import main
from jtriage.live import interpreter
from jtriage.processes import capture
from tests.live.packages import fake_packages, write
from tests.live.running import PATIENCE, posix_only

CONFIG = Path(sys.base_prefix, "bin/python3-config")
needs_toolchain = pytest.mark.skipif(
    not (sys.platform == "linux" and shutil.which("g++") and CONFIG.is_file()),
    reason="needs Linux, g++ and python3-config",
)


@pytest.fixture
def place(tmp_path, monkeypatch):
    """A folder with the packages, the home and the temporary files, and an environment that uses them."""
    for name in ("home", "temp"):
        (tmp_path / name).mkdir()
    for name in ("JITTOR_HOME", "PYTHONDONTWRITEBYTECODE", "cc_path", "cc_flags", "use_cuda"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTHONPATH", str(fake_packages(tmp_path / "site")))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("nvcc_path", "")
    monkeypatch.setenv("python_config_path", str(CONFIG))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temp"))
    for module in ("machine", "examination"):
        monkeypatch.setattr(f"jtriage.live.doctor.{module}.SECONDS", PATIENCE)
    return tmp_path


def doctor(*options):
    return CliRunner().invoke(main, ["doctor", *map(str, options)])


@needs_toolchain
def test_a_good_environment_is_healthy_and_is_left_as_it_was(place):
    write(place / "site/sitecustomize.py", "print('hello', end='')")
    before = set(place.rglob("*"))
    result = doctor("--python", sys.executable, "--format", "json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["status"], report["findings"], report["notices"]) == (
        0,
        "healthy",
        [],
        [],
    )
    assert {path for path in set(place.rglob("*")) ^ before if "jtriage-home" not in path.parts} == set()


@needs_toolchain
def test_a_file_that_the_real_compiler_refuses_fails_until_the_flags_mend_it(place, monkeypatch):
    write(place / "site/jittor/src/common.h", 'static_assert(sizeof(MENDED), "");\n')
    result = doctor("--python", sys.executable)
    assert result.exit_code == 1
    assert "common.h:1:" in result.stdout.partition("The compiler said")[2]
    monkeypatch.setenv("cc_flags", "'-DMENDED=unsigned int'")
    assert doctor("--python", sys.executable).exit_code == 0


@needs_toolchain
def test_numpy_2_no_compiler_and_an_unwritable_cache_in_the_python_on_the_path(place, monkeypatch):
    fake_packages(place / "site", numpy="2.2.6")
    write(place / "home/.cache")
    (place / "bin").mkdir()
    (place / "bin/python").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setenv("PATH", f"{place / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("cc_path", "no-such-g++")
    result = doctor("--format", "json")
    report = json.loads(result.stdout)
    jsonschema.validate(
        report, json.loads(Path(jtriage.__file__).with_name("report.schema.json").read_text("utf-8"))
    )
    assert (result.exit_code, report["status"]) == (1, "diagnosed")
    causes = {finding["cause"] for finding in report["findings"]}
    assert causes == {"numpy2-incompatible", "compiler-not-found", "cache-not-writable"}


@pytest.mark.parametrize(
    "python", ["no-such-python", "", __file__, Path(__file__).parent, shutil.which("true") or "x"]
)
def test_what_is_no_python_is_refused_in_one_line(python):
    result = doctor("--python", python)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)


@posix_only
def test_a_python_too_old_for_the_probe_is_a_finding(tmp_path):
    python = write(tmp_path / "python", '#!/bin/sh\n[ "$1" = -V ] && echo Python 2.7.18 >&2\n')
    python.chmod(0o755)
    result = doctor("--python", python)
    assert result.exit_code == 1
    assert "unsupported-platform" in result.stdout


def test_the_probe_is_python_3_7_and_needs_only_the_standard_library():
    tree = ast.parse(Path(interpreter.script.__file__).read_text("utf-8"), feature_version=(3, 7))
    imported = [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    imported += [name.name for node in ast.walk(tree) if isinstance(node, ast.Import) for name in node.names]
    assert {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("version.py", "short_version: str = '0'\nversion: str = '1.21.6'"),
        ("_version.py", '{\n "version": "1.21.6"\n}'),
    ],
)
def test_the_version_of_an_older_numpy_is_read_too(tmp_path, file, text):
    assert interpreter.script.package_version("numpy", str(write(tmp_path / file, text).parent)) == "1.21.6"


@needs_toolchain
def test_the_cards_are_read_from_a_fake_driver_library(tmp_path, monkeypatch):
    source = """extern "C" {
    int cuDriverGetVersion(int* v) { *v = 12040; return 0; }
    int cuInit(int) { return 0; }
    int cuDeviceGetCount(int* n) { *n = 2; return 0; }
    int cuDeviceGet(int* d, int i) { *d = i; return 0; }
    int cuDeviceGetName(char* s, int, int d) { s[0] = 'A' + d; return 0; }
    int cuDeviceGetPCIBusId(char* s, int, int d) { s[0] = '0' + d; return 0; }
    int cuDeviceGetAttribute(int* v, int a, int d) { *v = a == 75 ? 6 + 2 * d : 1 + 5 * d; return 0; }
    }"""
    build = ["g++", "-shared", "-fPIC", write(tmp_path / "a.cc", source), "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(build, check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    answer = interpreter.ask([sys.executable], "gpus", timeout=PATIENCE)
    assert answer == {"driver": "12.4", "cards": [["A", 61, "0"], ["B", 86, "1"]]}


def test_a_program_that_hangs_is_stopped():
    assert capture([sys.executable, "-c", "import time; time.sleep(600)"], 0.1).status is None
