"""Each check, on made-up machines. machines.py says which tool output is recorded."""

import struct

import pytest

from jtriage.live.doctor.display import render_checkup
from jtriage.live.doctor.machine import CannotTellError
from jtriage.model.language import verbatim
from tests.live.machines import add_card, add_toolkit, compiler_failing, healthy_machine
from tests.live.packages import write


@pytest.fixture
def linux(tmp_path):
    return healthy_machine(tmp_path)


@pytest.fixture
def windows(tmp_path):
    return healthy_machine(tmp_path, "windows")


@pytest.mark.parametrize("system", ["linux", "windows", "macos"])
def test_a_machine_without_a_gpu_is_healthy(tmp_path, system):
    report = healthy_machine(tmp_path, system).checkup()
    assert (report.status, report.findings, report.notices, report.ask) == ("healthy", (), (), ())


def test_findings_come_in_the_order_of_the_rows(linux):
    report = linux.but(jittor=None, packages={}, numpy="2.2.6").checkup()
    causes = [finding.cause for finding in report.findings]
    assert causes[:2] == ["broken-install", "numpy2-incompatible"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"numpy": "2.2.6"}, "numpy2-incompatible"),
        ({"jittor": None, "packages": {}}, "broken-install"),
        ({"bits": 32}, "unsupported-platform"),
        ({"extension_suffixes": [".cpython-39d.so"]}, "python-dev-missing"),
        ({"variables": {"cc_path": "g++-99"}}, "compiler-not-found"),
        ({"variables": {"use_cuda": "1"}}, "cuda-not-available"),
        ({"variables": {"nvcc_path": "/no/such/nvcc"}}, "cuda-not-available"),
        ({"variables": {"cc_flags": "-D'open"}}, "bad-compiler-flags"),
        ({"variables": {"JITTOR_HOME": "张三"}, "encoding": "ascii"}, "special-characters-in-path"),
    ],
)
def test_one_fault_gives_one_cause_with_the_row_that_shows_it(linux, changes, cause):
    (finding,) = linux.but(**changes).checkup().findings
    assert (finding.cause, finding.confidence, finding.severity) == (cause, "certain", "error")
    assert len(finding.evidence) == 1


def test_a_missing_dependency_is_named(linux):
    del linux.interpreter.packages["PIL"]
    assert linux.checkup().headline.evidence[0].text.endswith("without pillow")


def test_the_headers_must_be_this_pythons(linux):
    write(linux.root / "base/include/patchlevel.h", '#define PY_VERSION "3.8.10"')
    assert linux.causes() == {"python-dev-missing"}


def test_a_config_script_that_lacks_its_own_tools_says_nothing_of_the_headers(linux):
    linux.programs["python3.9-config"] = "python3.9-config: 17: dirname: not found\n-I/python3.9\n"
    report = linux.checkup()
    assert (report.findings, len(report.notices)) == ((), 1)


def test_a_venv_has_no_config_script_until_the_variable_names_one(linux):
    venv = linux.but(executable=str(linux.root / "venv/python"))
    assert venv.causes() == {"python-dev-missing"}
    assert (
        venv.but(variables={"python_config_path": str(linux.root / "env/python3.9-config")}).causes() == set()
    )


def test_a_space_breaks_pythons_path_but_not_the_caches(linux):
    assert linux.but(home=str(linux.root / "my home")).checkup().findings == ()
    assert "special-characters-in-path" in linux.but(executable="/my env/python").causes()


def test_on_windows_an_odd_path_is_a_warning(windows):
    odd = windows.but(home=str(windows.root / "张 三"))
    assert (odd.causes(), odd.causes("warning")) == (set(), {"special-characters-in-path"})


def test_gcc_is_not_a_name_that_jittor_knows(linux):
    linux.install("bin/gcc", "gcc 9.4.0")
    assert linux.but(variables={"cc_path": "gcc"}).causes() == {"unsupported-compiler"}


@pytest.mark.parametrize(
    ("flag", "message", "causes"),
    [
        ("-fopenmp", "ld: cannot find -lgomp", {"openmp-missing"}),
        ("-shared", "g++: fatal error: cannot execute 'cc1plus'", {"compiler-not-found"}),
        ("-shared", "error writing to a.s: No space left on device", set()),
    ],
)
def test_a_failed_trial_build_is_traced_to_its_part(linux, flag, message, causes):
    compiler_failing(linux, "g++", flag, message)
    assert linux.causes() == causes


def test_a_compiler_too_old_for_the_trial_is_called_old(linux):
    linux.programs["g++"] = "g++ (GCC) 4.8.5 20150623 (Red Hat 4.8.5-44)"
    compiler_failing(linux, "g++", "-std=c++14", "g++: error: unrecognized command line option '-std=c++14'")
    assert linux.causes() == {"compiler-too-old"}


def test_an_old_libstdcxx(linux):
    linux.answers["load"] = {"error": "/conda/lib/libstdc++.so.6: version `GLIBCXX_3.4.30' not found"}
    assert linux.causes() == {"libstdcxx-too-old"}


def test_a_mac_without_libomp(tmp_path):
    mac = healthy_machine(tmp_path, "macos")
    compiler_failing(mac, "clang++", "-lomp", "ld: library not found for -lomp")
    assert mac.causes() == {"openmp-missing"}
    assert mac.checkup().runs[0].environment.compiler == "clang 14.0.3"


@pytest.mark.parametrize(
    ("arch", "driver", "toolkit", "causes"),
    [
        (75, "11.8", {}, set()),
        (75, "11.8", {"cudnn": None}, {"cudnn-not-found"}),
        (75, "12.4", {"version": "12.4", "cudnn": 9}, {"cudnn9-unsupported"}),
        (75, "11.8", {"version": "12.4"}, {"driver-too-old"}),
        (90, "13.0", {"version": "13.0"}, {"cuda13-unsupported"}),
        (37, "12.4", {"version": "12.4"}, {"toolkit-lacks-gpu-arch"}),
        (75, "11.8", {"version": "10.2"}, {"compiler-too-new-for-nvcc"}),
    ],
)
def test_a_toolkit_that_cannot_be_tried_is_held_against_the_tables(linux, arch, driver, toolkit, causes):
    write(linux.root / "site/jittor/compiler.py")
    add_card(linux, arch, driver)
    add_toolkit(linux, **toolkit)
    assert linux.causes() == causes
    assert linux.but(variables={"nvcc_path": ""}).causes() == set()


def test_a_toolkit_without_a_card_is_an_error_only_if_cuda_is_asked_for(linux):
    add_toolkit(linux)
    assert (linux.causes(), linux.causes("warning")) == (set(), {"no-cuda-device"})
    assert linux.but(variables={"use_cuda": "1"}).causes() == {"no-cuda-device"}


def test_a_wrapper_round_nvcc_hides_the_toolkit(linux):
    add_card(linux, 75)
    add_toolkit(linux)
    linux.install("bin/nvcc", linux.programs["nvcc"])
    assert linux.causes() == {"nvcc-outside-toolkit"}


def test_linux_takes_jittors_own_toolkit_when_there_is_no_other_or_once_it_has_one(linux):
    def nvcc():
        return linux.checkup().runs[0].environment.nvcc

    add_card(linux, 86, "12.4")
    assert nvcc() == "12.2"
    add_toolkit(linux)
    assert nvcc() == "11.8.89"
    (linux.root / "home/.cache/jittor/jtcuda").mkdir(parents=True)
    assert nvcc() == "12.2"


@pytest.mark.parametrize(
    ("jittor", "arch", "driver", "nvcc", "causes"),
    [
        ("1.3.6.4", 75, "11.8", "11.2", {"windows-nvcc-link-flags"}),
        ("1.3.8.5", 61, "12.4", "11.2", {"half-atomics-below-sm70"}),
        ("1.3.7.16", 61, "10.2", "10.2", {"hex-float-old-nvcc"}),
        ("1.3.7.16", 75, "11.8", "11.2", set()),
    ],
)
def test_windows_takes_jittors_own_toolkit_over_an_installed_one(windows, jittor, arch, driver, nvcc, causes):
    add_card(windows, arch, driver)
    add_toolkit(windows)
    windows = windows.but(jittor=jittor)
    assert (windows.checkup().runs[0].environment.nvcc, windows.causes()) == (nvcc, causes)


def test_windows_has_its_own_compiler_and_needs_pythons_import_library(windows):
    banner = "用于 x64 的 Microsoft (R) C/C++ 优化编译器 19.29.30133 版"
    windows.install("home/.cache/jittor/msvc/VC/_/_/_/_/_/bin/cl.exe", banner)
    assert windows.checkup().runs[0].environment.compiler == "cl 19.29.30133"
    (windows.root / "base/libs/python39.lib").unlink()
    assert windows.causes() == {"python-dev-missing"}


def test_a_finished_build_outweighs_reports_that_a_release_does_not_build(windows):
    windows = windows.but(jittor="1.3.9.14")
    build = write(windows.root / "home/.cache/jittor/jt1.3.9/cl/py3.9.18/os/cpu/ab12/jittor.lock").parent
    write(build / "default/jit_utils_core.cp39-win_amd64.pyd", "MZ" * 100)
    assert windows.causes() == {"msvc-data-cc-cast"}
    write(build / "default/jittor_core.cp39-win_amd64.pyd", "MZ" * 100)
    assert windows.causes() == set()


def test_a_check_that_cannot_tell_gives_a_notice_and_no_verdict(linux):
    def hang(command):
        raise CannotTellError(verbatim("no answer"))

    add_toolkit(linux, "13.0")
    linux.install("bin/nvidia-smi", hang)
    checkup = linux.checkup()
    assert (checkup.status, checkup.runs[0].environment.cuda_enabled) == ("healthy", None)
    assert [notice.id for notice in checkup.notices] == ["not-checked"]
    assert "\n?     CUDA" in render_checkup(checkup, "text")


def test_the_cache_is_where_jittor_remembers_it(linux):
    blocked = write(linux.root / "a-file")
    write(linux.root / "home/.cache/jittor/config.json", f'{{"JITTOR_HOME": "{blocked.as_posix()}"}}')
    assert linux.causes() == {"cache-not-writable"}
    assert linux.but(variables={"JITTOR_HOME": str(linux.root / "new")}).causes() == set()


def test_empty_settings_break_every_import(linux):
    write(linux.root / "home/.cache/jittor/config.json")
    assert linux.causes() == {"corrupt-cache"}


def test_a_core_library_that_is_cut_short(linux):
    build = write(linux.root / "home/.cache/jittor/jt1.3.11/g++9.4.0/py3.9.18/os/cpu/ab12/jittor.lock").parent
    whole = b"\x7fELF\x02\x01".ljust(40, b"\0") + struct.pack("<Q10xHH", 1000, 64, 2).ljust(1088, b"\0")
    core = write(build / "default/jittor_core.cpython-39.so")
    core.write_bytes(whole)
    assert linux.causes() == set()
    core.write_bytes(whole[:-1])
    assert linux.causes() == {"corrupt-cache"}


def test_a_full_disk(linux, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: type("Usage", (), {"free": 1000}))
    assert linux.causes() == {"disk-full"}


def test_a_small_container_on_a_large_host_is_a_warning(linux):
    write(linux.root / "sys/fs/cgroup/memory.max", f"{1024**3}\n")
    assert (linux.causes(), linux.causes("warning")) == (set(), {"compiler-killed"})


@pytest.mark.parametrize(
    ("value", "parses"), [("0", True), (" 1", True), ("True", False), ("1 ", False), ("", False)]
)
def test_a_numeric_flag_is_read_as_jittor_reads_it(linux, value, parses):
    warnings = linux.but(variables={"lazy_execution": value, "log_file": "a.log"}).causes("warning")
    assert warnings == (set() if parses else {"flag-value-unparsable"})


def test_the_text_lists_the_rows_and_then_every_finding_in_full(linux):
    checkup = linux.but(numpy="2.2.6", variables={"cc_path": "g++-99", "lazy_execution": "\x1b[2J"}).checkup()
    text = render_checkup(checkup, "text")
    rows, verdict, *_ = text.split("\n\n")
    marked = [row[:20].split() for row in rows.split("\n") if row[0] not in "o "]
    assert marked == [["FAIL", "NumPy"], ["FAIL", "C++", "compiler"], ["warn", "Variables"]]
    assert verdict == "Jittor will not work here as it is."
    assert all(finding.remedies[0].text[:20] in text for finding in checkup.findings)
    assert "\x1b" not in text


def test_markdown_is_fit_to_post(linux):
    text = render_checkup(linux.but(executable="/home/alice/env/python").checkup("zh"), "markdown")
    assert "alice" not in text
    assert "Python 头文件" in text
    assert "`python-dev-missing`" in text
