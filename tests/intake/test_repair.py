import html
import json
import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.intake.samples import EXAMPLES, TRACEBACK, banner, colourless, lines, texts, words
from tests.samples import RUNS

RECORD = "[i 0301 08:15:02.000001 20 cuda_flags.cc:49] CUDA enabled."


def each_line(change):
    return lambda log: "\n".join(map(change, colourless(log).split("\n")))


def prefixed(prefix):
    return each_line(lambda line: prefix + line)


def wrapped(width, trim=str):
    return each_line(lambda line: "\n".join(trim(line[n : n + width]) for n in range(0, len(line), width)))


def stacked(*damages):
    def damage(log):
        for each in damages:
            log = each(log)
        return log

    return damage


mailed = each_line(lambda line: "> " + html.escape(line))
curled = each_line(lambda line: re.sub(r'"([^"]*)"', "“\\1”", line.lstrip()).replace("...", "…"))

DAMAGE = {
    "crlf": lambda log: log.replace("\n", "\r\n"),
    "cr-only": lambda log: log.replace("\n", "\r"),
    **{f"escape-as-{name}": lambda log, name=name: log.replace("\x1b", name) for name in ("e", "", "?", "^[", "\\x1b", "\\033", "←")},
    "forum": curled,
    "mail": mailed,
    "mail-twice": stacked(mailed, mailed),
    "no-break-spaces": lambda log: log.replace(" ", "\u00a0").replace("/", "/\u200b"),
    "fenced": lambda log: f"```text\n{log}```\n",
    "indented": prefixed("    "),
    "html": lambda log: "<pre><code>" + html.escape(log).replace("\n", "<br>\n") + "</code></pre>",
    "docker-json": each_line(lambda line: json.dumps({"log": line + "\n", "stream": "stderr"})),
    "iso-time": prefixed("2025-03-01T08:15:02.1234567Z "),
    "jenkins": prefixed("[2025-03-01 08:15:02,123] "),
    "github": prefixed("test\tRun tests\t2025-03-01T08:15:02.1234567Z "),
    "journal": prefixed("Mar  1 08:15:02 gpu1 python[812]: "),
    "kubernetes": prefixed("2025-03-01T08:15:02.1+08:00 stderr F "),
    "mpi": prefixed("[1,0]<stderr>:"),
    "rank": prefixed("[rank0]: "),
    "slurm": prefixed("0: "),
    "compose": prefixed("train-1  | "),
    "docker-build": prefixed("#12 3.456 "),
    "unknown-prefix": prefixed("INFO job=77 worker/3 >> "),
    **{f"wrapped-{width}": wrapped(width) for width in (61, 80, 97, 120, 143)},
    "wrapped-and-trimmed": wrapped(100, str.rstrip),
    "word-wrapped": each_line(lambda line: "\n".join(textwrap.wrap(line, 76, break_on_hyphens=False, expand_tabs=False))),
    "tagged-wrapped-mailed": stacked(prefixed("[1,0]<stderr>:"), wrapped(120), mailed),
    "wrapped-timestamped": stacked(wrapped(80), prefixed("08:15:02 ")),
}  # fmt: skip


@pytest.mark.parametrize("example", EXAMPLES)
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_undone(example, damage):
    assert words(DAMAGE[damage](EXAMPLES[example])) == words(EXAMPLES[example])


@pytest.mark.parametrize("example", ["linear-shape", "worker-exception"])
def test_a_flattened_log_gets_its_lines_back(example):
    flat = colourless(EXAMPLES[example]).replace("\n", " ")
    assert words(flat) == words(EXAMPLES[example])
    assert {line.number for line in lines(flat)} == {1}


def test_a_flattened_compile_failure_keeps_its_deciding_lines():
    log = colourless(EXAMPLES["bitwise-on-floats"])
    deciding = [
        text for text in words(log) if re.search(r" error: |^(Failed r|R)eason|^Compile|^Runtime", text)
    ]
    assert len(deciding) >= 5
    assert set(deciding) <= set(words("It fails like this:\n" + " ".join(log.split()) + "\nThanks"))


@pytest.mark.parametrize(
    "log",
    [
        TRACEBACK,
        "2025-03-01 08:15:02 epoch 1 done\n2025-03-01 08:15:09 epoch 2 done\n" + TRACEBACK,
        "x = table[mask] + a[m] + b[K]\nf(**kwargs, **more)\ny = x**2 + z**3\n**********\n>>> export JT_SYNC=1\n",
        "version `GLIBCXX_3.4.30' not found\nfor you: `python3.x -m jittor_utils.install_cuda`\n",
        "   56 |     z = x & y;\n      |         ~~^~~\nvector<int>&& x\n",
        "first\nFailed reason:[f 0301 08:15:03.1 20 a.cc:1] [f 0301 08:15:03.1 20 a.cc:2] Execute fused operator(0/1) failed: x\n",
        "first\nRuntimeError                              Traceback (most recent call last)\n",
        "".join(f"Train Epoch: {n} [510/766 (67%)] Loss: 1.148782".ljust(80, "7") + "\n" for n in range(9)),
    ],
)
def test_clean_text_is_unchanged(log):
    assert texts(log) == log.splitlines()


def test_real_logs_are_never_rejoined():
    for path in RUNS:
        assert all(line.last == line.number for line in lines(path.read_bytes())), path.name


def test_a_thread_with_one_wrapped_post(real_logs):
    joined = [(line.number, line.last) for line in lines(real_logs["thread-000"]) if line.last > line.number]
    assert joined == [(20, 36), (38, 54), (68, 69), (80, 81), (95, 96), (101, 111)]


def test_a_single_wrapped_line():
    log = TRACEBACK.replace("Shape not match", "Shape not match, x:float32[3,4,] y:float32[5,]")
    last = lines(wrapped(103)(log))[-1]
    assert last == (4, log.splitlines()[-1], 5)


@pytest.mark.parametrize(
    "following", [RECORD, '  File "a.py", line 1, in f', "ValueError: bad", "/src/a.cc:3:1: error: no"]
)
def test_a_full_line_is_not_glued_to_the_next_mark(following):
    full = RECORD.ljust(80, "x")
    assert texts(f"{full}\n{following}\n{wrapped(80)(TRACEBACK)}") == [
        full,
        following,
        *TRACEBACK.splitlines(),
    ]


def test_wide_characters_take_two_columns():
    line = (
        "FileNotFoundError: [Errno 2] No such file or directory: 'D:/数据集/训练用的图片们/第一批/0001.png'"
    )
    assert texts(f"{line[:70]}\n{line[70:]}\n") == [line]


def test_lost_escapes_do_not_eat_letters():
    assert texts(f"[38;5;2m{RECORD} cache[m\ntable[mask]\n") == [f"{RECORD} cache", "table[mask]"]
    assert texts(f"e[38;5;2m{RECORD} cachee[m\ntable[mask]\n") == [f"{RECORD} cache", "table[mask]"]


@pytest.mark.parametrize(
    ("damaged", "repaired"),
    [
        ("**ValueError: bad shape**", ["ValueError: bad shape"]),
        ("`ValueError: bad\nshape`", ["ValueError: bad", "shape"]),
        ("in jittor/**init**.py", ["in jittor/__init__.py"]),
        ("C:\\Users\\Li.cache\\jittor\\msvc", ["C:\\Users\\Li\\.cache\\jittor\\msvc"]),
        ("a.cc:1:1: error: ‘x’ was not declared…", ["a.cc:1:1: error: 'x' was not declared..."]),
        ("Reason：【f 0615 14：44：51.3 24 log.cc：608】 ret（2）", ["Reason:[f 0615 14:44:51.3 24 log.cc:608] ret(2)"]),
        (f"E..{RECORD}\nok", ["E..", RECORD, "ok"]),
        (f"\r 10%|# | 1/9\r 20%|## | 2/9{RECORD}\r 30%|###| 3/9\nok", [" 20%|## | 2/9", RECORD, " 30%|###| 3/9", "ok"]),
        ("\r0.00B [00:00, ?B/s]HTTP Error 404: Not Found\nok", ["0.00B [00:00, ?B/s]", "HTTP Error 404: Not Found", "ok"]),
        ("batch 1 of 3\rbatch 2 of 3\rValueError: bad\rbatch 3 of 3\nok", ["batch 2 of 3", "ValueError: bad", "batch 3 of 3", "ok"]),
        (TRACEBACK.replace("\n", "\\n"), [*TRACEBACK.splitlines()]),
        (curled(TRACEBACK), TRACEBACK.splitlines()),
    ],
)  # fmt: skip
def test_single_repairs(damaged, repaired):
    assert texts(damaged) == repaired


def test_powershell_dressing_comes_off():
    first, second = banner().splitlines()
    log = (
        f"python : {first}\nAt line:1 char:1\n+ python main.py 2>&1 > log.txt\n+ ~~~~~~~~~~~~~~~~~~~\n"
        "    + CategoryInfo          : NotSpecified: ([i 0301 08:15...jittor:String) [], RemoteException\n"
        f"    + FullyQualifiedErrorId : NativeCommandError\n \n{second}\n"
    )
    assert [line[:2] for line in lines(log) if line.text] == [(1, first), (8, second)]


FRAGMENTS = st.sampled_from(
    [
        *TRACEBACK.splitlines(),
        *banner().splitlines(),
        *"\n\n\n\r \t\b\x1b`>",
        "e[38;5;2m",
        "**",
        "&#10;",
        "你好",
        "2",
        "x" * 80,
    ]
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(FRAGMENTS | st.text(max_size=5), max_size=40).map("".join))
def test_any_text_gives_ordered_lines_that_exist(log):
    found = lines(log)
    assert [line.number for line in found] == sorted(line.number for line in found)
    for line in found:
        assert 1 <= line.number <= line.last <= log.count("\n") + 1
        assert not set(line.text) & set("\n\r\x1b")


def test_double_spacing_is_undone_and_the_numbers_stay():
    found = lines("It fails:\n\n" + TRACEBACK.replace("\n", "\n\n"))
    assert [(line.number, line.text) for line in found[2:]] == list(
        zip((3, 5, 7, 9), TRACEBACK.splitlines(), strict=True)
    )


def test_paragraphs_of_prose_keep_their_blank_lines():
    thread = "It fails.\n\nValueError: bad\n\nAny idea?\n\nThanks\n"
    assert texts(thread) == thread.splitlines()


CRASH = [
    "Caught segfault at address 0x7f, thread_name: '', flush log...",
    "Get signal 4, exit",
    "Aborted (core dumped)",
]


@pytest.mark.parametrize("prefix", ["INFO job=77 worker/3 >> ", "[node-7 gpu2] ", "trainer: "])
def test_an_unknown_prefix_goes_though_it_hides_no_record_or_frame(prefix):
    assert texts(prefixed(prefix)("\n".join(CRASH))) == CRASH


def test_a_script_keeps_its_own_prefix():
    assert texts("trainer: starting\ntrainer: 2 GPUs\ntrainer: done")[1] == "trainer: 2 GPUs"


def test_a_collapsed_crash_among_prose_gets_its_lines_back():
    assert texts(f"Please look:\n{' '.join(CRASH)}\nThanks")[1:-1] == CRASH


def test_a_collapsed_frame_that_lost_its_function_does_not_take_the_next_frame_for_one():
    assert words('File "a.py", line 5, in File "b.py", line 9, in f') == [
        'File "a.py", line 5, in',
        'File "b.py", line 9, in f',
    ]


@pytest.mark.parametrize(
    "line",
    [
        "[w 0301 08:15:02.000001 20 cuda_device_allocator.cc:29] Unable to alloc cuda device memory, use unify memory instead.",
        "python: symbol lookup error: /home/user/.cache/jittor/jt1.3.4/g++7.5.0/py3.7.13/Linux-5.4.0-10xfe/IntelRCoreTMi9x9f/default/cu11.2.152_sm_86/jit/cudnn_conv3d_op.so: undefined symbol: f",
    ],
)
def test_one_line_wrapped_by_mail(line):
    assert texts(DAMAGE["word-wrapped"](line)) == [line]


@pytest.mark.parametrize(
    ("pasted", "repaired"),
    [
        ("ValueError: unexpected </pre> in row 3", "ValueError: unexpected </pre> in row 3"),
        ("OSError: got <p>Not Found</p>", "OSError: got <p>Not Found</p>"),
        ("<pre>KeyError: '</p>'</pre>", "KeyError: '</p>'"),
        ("<p>Run <code>a.py</code></p>", "Run a.py"),
        ("It says: <pre><code>KeyError: 1</code></pre>", "It says: KeyError: 1"),
        ("KeyError: 1</code></pre>", "KeyError: 1"),
    ],
)
def test_a_tag_in_a_message_is_not_markup(pasted, repaired):
    assert texts(f"a\n{pasted}") == ["a", repaired]
