import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from jtriage.model.language import Text
from jtriage.model.text import has_chinese
from jtriage.pipeline import observe
from jtriage.similar import CLOSE, Index, find_similar, index_files
from jtriage.similar.corpus import TriedRemedy, load_corpus
from jtriage.similar.entries import entries_of
from jtriage.similar.fitting import fit_index
from tests.similar.logs import NOVEL, bad_reshape, own_report, similar, traceback

UNRELATED = {
    "npm": "npm ERR! code ERESOLVE\nnpm ERR! ERESOLVE unable to resolve dependency tree\nnpm ERR! Found: react@18.2.0\n",
    "npm, missing file": "npm ERR! code ENOENT\nnpm ERR! syscall open\nnpm ERR! enoent ENOENT: no such file or directory, open '/app/package.json'\n",
    "node": "Error: Cannot find module 'express'\n    at Module._resolveFilename (node:internal/modules/cjs/loader:1075:15)\n    at Module._load (node:internal/modules/cjs/loader:920:27)\n",
    "java": 'Exception in thread "main" java.lang.NullPointerException: Cannot invoke "String.length()" because "s" is null\n\tat com.example.App.main(App.java:14)\n',
    "java, memory": 'Exception in thread "main" java.lang.OutOfMemoryError: Java heap space\n\tat java.base/java.util.Arrays.copyOf(Arrays.java:3537)\n',
    "java, index": 'Exception in thread "main" java.lang.ArrayIndexOutOfBoundsException: Index 5 out of bounds for length 3\n\tat Main.main(Main.java:5)\n',
    "maven": "[INFO] BUILD FAILURE\n[ERROR] Failed to execute goal org.apache.maven.plugins:maven-compiler-plugin:3.8.1:compile on project shop: Compilation failure\n",
    "rust": "error[E0382]: borrow of moved value: `name`\n --> src/main.rs:5:20\nerror: could not compile `hello` due to previous error\n",
    "django": traceback("django.db.utils.OperationalError: no such table: shop_order"),
    "only the class in common": "[i 0301 10:00:00.000001 64 compiler.py:956] Jittor(1.3.9.14) src: /env/jittor\n"
    + traceback("ValueError: widget 7 is bent"),
    "english": "Does anyone know a good place for lunch near the library? The canteen is closed today.",
    "chinese": "请问图书馆周末几点开门？食堂今天有什么好吃的？",
    "greeting": "hello",
    "a bare complaint": "my thing does not work, please help",
    "healthy": "[i 0301 10:00:00.000001 64 compiler.py:956] Jittor(1.3.9.14) src: /env/jittor\n[i 0301 10:00:01.000001 64 cuda_flags.cc:49] CUDA enabled.\nepoch 1 loss 0.31\n",
    "empty": "",
}
DISK = traceback("OSError: [Errno 28] No space left on device")


def index_of(*reports):
    return Index(fit_index(entries_of(reports, observe)))


def ids(neighbours):
    return [neighbour.id for neighbour in neighbours]


def test_a_known_failure_finds_its_cause_without_any_rule():
    best = similar(bad_reshape())[0]
    assert best.cause == "reshape-size-mismatch"
    assert best.score >= CLOSE
    assert best.worked == "Keep the element count"


@pytest.mark.parametrize("log", UNRELATED.values(), ids=UNRELATED)
def test_unrelated_text_has_no_neighbours(log):
    assert similar(log) == ()


@pytest.mark.parametrize(
    "log",
    [
        traceback("AssertionError"),
        traceback("KeyError: 'label'"),
        traceback("RuntimeError: Wrong inputs arguments, Please refer to examples(help(jt.sync_all))."),
        "Segmentation fault (core dumped)",
        "Caught segfault at address 0x10, thread_name: '', flush log...\nSegfault, exit",
        "Aborted (core dumped)",
        "Killed",
    ],
)
def test_a_failure_that_says_little_borrows_no_cause(log):
    assert [n for n in similar(log) if n.cause and n.score >= CLOSE] == []


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("Windows 用户名里带空格，链接器打不开文件", "special-characters-in-path"),
        ("my linker on CentOS is too old", "binutils-too-old"),
    ],
)
def test_a_question_with_no_log_finds_its_threads(question, cause):
    assert cause in [neighbour.cause for neighbour in similar(question)]


def test_a_diagnosed_cause_brings_its_reports_however_they_are_worded():
    found = similar(NOVEL, causes=["driver-too-old"])
    assert {neighbour.cause for neighbour in found} == {"driver-too-old"}
    assert found[0].why == "It has the same cause, but a different message."


def test_each_diagnosed_cause_gets_a_place():
    causes = ["reshape-size-mismatch", "cuda-out-of-memory", "disk-full"]
    assert {neighbour.cause for neighbour in similar(bad_reshape(), causes=causes)} == set(causes)


def test_reasons_and_remedies_follow_the_language():
    best = similar(bad_reshape(), lang="zh")[0]
    assert all(map(has_chinese, (best.why, best.summary, best.worked)))


def test_says_what_worked_and_what_failed_even_with_no_cause():
    tried = (TriedRemedy(Text("Reboot", "重启"), "failed"), TriedRemedy(Text("Upgrade", "升级"), "worked"))
    (found,) = similar(NOVEL, index=index_of(own_report(remedies=tried)))
    assert (found.cause, found.worked, found.failed) == (None, "Upgrade", "Reboot")
    assert found.why == "It has nearly the same error."


def test_near_duplicates_take_one_place_and_are_excluded_together():
    copies = [own_report(f"copy-{n}", NOVEL.replace("ann", f"user{n}")) for n in range(3)]
    index = index_of(*copies, own_report("disk", DISK))
    assert ids(similar(NOVEL, index=index)) == ["copy-0"]
    assert similar(NOVEL, index=index, exclude=["copy-2", "unknown"]) == ()


def test_a_public_report_ranks_ahead_of_a_reproduction_that_is_about_as_close():
    message = "OSError: cannot write the kernel cache because its disk has no space"
    index = index_of(
        own_report("induced", traceback(message), cause="disk-full", cause_basis="induced"),
        own_report("public", traceback(f"{message} left"), cause="disk-full", cause_basis="reporter"),
    )
    assert ids(similar(traceback(message), index=index, causes=["disk-full"]))[0] == "public"


def test_a_reproduction_says_that_it_is_one_and_comes_once():
    found = similar(bad_reshape(), causes=["reshape-size-mismatch"])
    (reproduction,) = [neighbour for neighbour in found if neighbour.cause == "reshape-size-mismatch"]
    assert reproduction.url is None
    assert "We reproduced this case" in reproduction.why


def test_threads_that_share_an_index_get_the_same_answers():
    logs = [report.log for report in load_corpus()[::8]]
    expected, index = list(map(similar, logs)), Index(index_files.bundled_path().read_bytes())
    assert any(expected)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda log: similar(log, index=index), logs)) == expected


def test_half_a_character_in_a_title_is_replaced():
    (found,) = similar(NOVEL, index=index_of(own_report(title="Voxels \ud83d")))
    assert found.summary == "Voxels ?"


def test_a_damaged_bundled_index_gives_a_remark_and_no_neighbours(monkeypatch, tmp_path):
    monkeypatch.setattr(index_files, "bundled_path", lambda: tmp_path / "absent.sqlite")
    index_files.bundled_index.cache_clear()
    neighbours, remarks = find_similar(observe(bad_reshape()).runs, lang="en")
    assert (neighbours, [remark.id for remark in remarks]) == ((), ["index-unusable"])


def test_a_query_imports_no_numerical_library():
    script = (
        "import sys; from tests.similar.logs import *; assert similar(bad_reshape());"
        "print({'numpy', 'scipy', 'sklearn'} & sys.modules.keys())"
    )
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True).strip() == "set()"
